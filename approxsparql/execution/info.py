"""What a database holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from approxsparql.errors import ModelError
from approxsparql.execution.current_model import CurrentModel
from approxsparql.model.drift import Drift
from approxsparql.model.report import TrainingReport
from approxsparql.storage import Snapshot


@dataclass(frozen=True)
class Info:
    path: Path | None
    triples: int  # in all graphs
    named_graphs: int
    model: TrainingReport | None
    model_state: str
    drift: Drift | None = None

    @classmethod
    def of(cls, path: Path | None, snapshot: Snapshot, current: CurrentModel) -> Self:
        size = path, len(snapshot.store), sum(1 for _ in snapshot.store.named_graphs())
        try:
            if current.as_trained(snapshot) is None:
                return cls(*size, None, "none yet: run `approxsparql train`")
            model, drift = current.caught_up(snapshot)
        except ModelError as error:
            return cls(*size, None, str(error))
        state = "trained before the last change to the graph" if str(drift) else "up to date"
        return cls(*size, model.report, state, drift)

    @property
    def trained(self) -> bool:
        return self.model is not None

    def __str__(self) -> str:
        graphs = f", with {self.named_graphs:,} named graphs" * bool(self.named_graphs)
        lines = [
            f"Database    {self.path or 'in memory'}",
            f"Triples     {self.triples:,}{graphs}",
            f"Model       {self.model_state}",
            *[f"Changes     {self.drift}"] * bool(str(self.drift or "")),
        ]
        return "\n".join([*lines, *map(str, filter(None, [self.model]))])
