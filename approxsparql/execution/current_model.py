"""The model that goes with a snapshot of the database."""

from pathlib import Path

from approxsparql.errors import ModelError
from approxsparql.execution.graph_now import graph_now
from approxsparql.inference.threads import one_thread
from approxsparql.model import archive
from approxsparql.model.drift import Drift
from approxsparql.model.following import Follower
from approxsparql.model.model import Model
from approxsparql.model.report import ROUGH_SCORES
from approxsparql.storage import Snapshot


class CurrentModel:
    """Loads a model once, and again when another replaces it. Each cache is swapped whole, so
    threads may share one."""

    def __init__(self) -> None:
        self._trained: tuple[Path | None, Follower | None] = None, None
        self._caught_up: tuple[Follower, int, tuple[Model, Drift]] | None = None

    def keep(self, model: Model) -> None:
        """For a database in memory, which has no model folder."""
        self._trained = None, Follower(model)

    def as_trained(self, snapshot: Snapshot) -> Model | None:
        follower = self._follower(snapshot)
        return follower.trained if follower else None

    def caught_up(self, snapshot: Snapshot) -> tuple[Model, Drift]:
        """The model for the graph as it is now."""
        follower, cached = self._follower(snapshot), self._caught_up
        if follower is None:
            raise ModelError(
                "guesses need a model, and this database has none: run `approxsparql train` first"
            )
        if cached is None or cached[0] is not follower or cached[1] != snapshot.revision:
            cached = self._caught_up = follower, snapshot.revision, _caught_up(follower, snapshot)
        return cached[2]

    def for_queries(self, snapshot: Snapshot) -> tuple[Model, tuple[str, ...]]:
        """With what users should know about it."""
        model, drift = self.caught_up(snapshot)
        return model, (*drift.notices, *[ROUGH_SCORES] * model.report.rough)

    def _follower(self, snapshot: Snapshot) -> Follower | None:
        folder, follower = self._trained
        if snapshot.model_folder != folder:
            folder = snapshot.model_folder
            follower = Follower(archive.load(folder)) if folder else None
            self._trained = folder, follower
        return follower


@one_thread()
def _caught_up(follower: Follower, snapshot: Snapshot) -> tuple[Model, Drift]:
    if now := graph_now(follower, snapshot):
        return follower.model_for(now)
    return follower.trained, Drift(len(follower.trained.facts.evidence.adjacency.targets) // 2)
