"""What a database holds."""

from pathlib import Path
from typing import Self

from pyoxigraph import DefaultGraph

from approxsparql.errors import ModelError
from approxsparql.execution.current_model import CurrentModel
from approxsparql.execution.trained_graphs import trained_graphs
from approxsparql.model.drift import Drift
from approxsparql.model.report import TrainingReport
from approxsparql.records import record
from approxsparql.storage import Snapshot
from approxsparql.storage.endpoint.remote_store import RemoteStore

_OUTDATED = "trained before the last change to the graph"


@record
class Info:
    path: Path | None
    triples: int  # in all graphs; at an endpoint, in the trained ones or the default graph
    named_graphs: int  # at an endpoint, among those
    model: TrainingReport | None
    model_state: str
    drift: Drift | None = None
    endpoint: str | None = None

    @classmethod
    def of(cls, path: Path | None, snapshot: Snapshot, current: CurrentModel) -> Self:
        model, drift, state = None, None, "none yet: run `approxsparql train`"
        try:
            if current.as_trained(snapshot) is not None:
                model, drift = current.caught_up(snapshot)
                state = _OUTDATED if str(drift) else "up to date"
        except ModelError as error:
            state = str(error)
        report, store = model.report if model else None, snapshot.store
        if not isinstance(store, RemoteStore):
            return cls(path, len(store), sum(1 for _ in store.named_graphs()), report, state, drift)

        graphs = trained_graphs(model) if model else [DefaultGraph()]
        size, named = sum(map(store.server.size, graphs)), len(set(graphs) - {DefaultGraph()})
        if model and (origin := snapshot.origin):
            outdated = f"{_OUTDATED}, on {origin.triples:,} triples at {origin.endpoint}"
            state = "trained on as many triples" if size == origin.triples else outdated
        return cls(path, size, named, report, state, endpoint=store.server.address.public)

    @property
    def trained(self) -> bool:
        return self.model is not None

    def __str__(self) -> str:
        graphs = f", with {self.named_graphs:,} named graphs" * bool(self.named_graphs)
        lines = [
            f"Database    {self.path or 'in memory'}",
            *[f"Endpoint    {self.endpoint}"] * bool(self.endpoint),
            f"Triples     {self.triples:,}{graphs}",
            f"Model       {self.model_state}",
            *[f"Changes     {self.drift}"] * bool(str(self.drift or "")),
        ]
        return "\n".join([*lines, *map(str, filter(None, [self.model]))])
