"""What a database holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from approxsparql.errors import ModelError
from approxsparql.execution.current_model import CurrentModel
from approxsparql.model.report import TrainingReport
from approxsparql.storage import Snapshot


@dataclass(frozen=True)
class Info:
    path: Path | None
    triples: int  # in all graphs
    named_graphs: int
    model: TrainingReport | None
    model_state: str

    @classmethod
    def of(cls, path: Path | None, snapshot: Snapshot, current: CurrentModel) -> Self:
        try:
            model = current.as_trained(snapshot)
        except ModelError as error:
            model, state = None, str(error)
        else:
            if model is None:
                state = "none yet: run `approxsparql train`"
            elif model.report.revision == snapshot.revision:
                state = "up to date"
            else:
                state = "trained before the last change to the graph"
        graphs = sum(1 for _ in snapshot.store.named_graphs())
        return cls(path, len(snapshot.store), graphs, model.report if model else None, state)

    @property
    def trained(self) -> bool:
        return self.model is not None

    def __str__(self) -> str:
        graphs = f", with {self.named_graphs:,} named graphs" * bool(self.named_graphs)
        lines = [
            f"Database    {self.path or 'in memory'}",
            f"Triples     {self.triples:,}{graphs}",
            f"Model       {self.model_state}",
        ]
        return "\n".join([*lines, *map(str, filter(None, [self.model]))])
