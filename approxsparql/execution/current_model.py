"""The model that goes with a snapshot of the database."""

from pathlib import Path

from approxsparql.errors import ModelError
from approxsparql.execution.trained_graphs import trained_graphs
from approxsparql.model import archive
from approxsparql.model.model import Model
from approxsparql.model.report import ROUGH_SCORES
from approxsparql.storage import Snapshot
from approxsparql.storage.graphs import moved

WithNotices = tuple[Model, tuple[str, ...]]


class CurrentModel:
    """Loads a model once, and again when another replaces it. Each cache is swapped whole, so
    threads may share one."""

    def __init__(self) -> None:
        self._trained: tuple[Path | None, Model | None] = None, None
        self._caught_up: tuple[Model, int, WithNotices] | None = None

    def keep(self, model: Model) -> None:
        """For a database in memory, which has no model folder."""
        self._trained = None, model

    def as_trained(self, snapshot: Snapshot) -> Model | None:
        folder, model = self._trained
        if snapshot.model_folder != folder:
            model = archive.load(snapshot.model_folder) if snapshot.model_folder else None
            self._trained = snapshot.model_folder, model
        return model

    def for_queries(self, snapshot: Snapshot) -> WithNotices:
        """The model walking the graph as it is now, and what users should know about it."""
        model = self.as_trained(snapshot)
        if model is None:
            raise ModelError(
                "guesses need a model, and this database has none: run `approxsparql train` first"
            )
        cached = self._caught_up
        if cached is None or cached[0] is not model or cached[1] != snapshot.revision:
            cached = self._caught_up = model, snapshot.revision, _caught_up(model, snapshot)
        current, notices = cached[2]
        return current, (*notices, *[ROUGH_SCORES] * model.report.rough)


def _caught_up(model: Model, snapshot: Snapshot) -> WithNotices:
    """A small change is laid over the model's adjacency, and a bulk change rebuilds that."""
    change = snapshot.changes_since(model.report.revision)
    store, graphs = snapshot.store, trained_graphs(model)
    if change is None:
        quads = (
            quad for graph in graphs for quad in store.quads_for_pattern(None, None, None, graph)
        )
        notice = "the graph has had a large change since training: run `approxsparql train` again"
        return model.with_facts(model.vocabulary.facts(quads)[0]), (notice,)
    new = [quad for quad in change.added if quad.graph_name in graphs]
    gone = [
        quad
        for quad in change.removed
        if quad.graph_name in graphs and not any(moved(quad, g) in store for g in graphs)
    ]
    if not new and not gone:
        return model, ()
    (added, unknown), (removed, _) = map(model.vocabulary.facts, (new, gone))
    notice = (
        f"guesses ignore {unknown:,} of the triples added since training, whose entities or "
        "predicates the model does not know: run `approxsparql train` again"
    )
    return model.with_changes(added, removed), (notice,) * bool(unknown)
