"""The public object."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Self

from pyoxigraph import NamedNode, Variable

from approxsparql.errors import TrainingError, UnsupportedQueryError
from approxsparql.execution import explanation, notices, remote
from approxsparql.execution.current_model import CurrentModel
from approxsparql.execution.info import Info
from approxsparql.execution.labels import WeakLabeller, labels_of
from approxsparql.execution.oxigraph import Oxigraph
from approxsparql.execution.profile import Profile
from approxsparql.execution.results import Boolean, Result, Solutions, Term
from approxsparql.execution.runner import run
from approxsparql.execution.similar import most_similar
from approxsparql.execution.trained_graphs import (
    graphs_to_train_on,
    refuse_other_graphs,
    trained_graphs,
)
from approxsparql.execution.update_result import UpdateResult
from approxsparql.execution.updates import run_update
from approxsparql.model import archive
from approxsparql.model.model import Model
from approxsparql.model.report import TrainingReport
from approxsparql.planning.plan import Plan
from approxsparql.planning.planner import plan_query
from approxsparql.storage import RdfFiles, Snapshot, Storage
from approxsparql.storage.endpoint.remote_store import RemoteStore
from approxsparql.storage.manifest import Origin
from approxsparql.syntax.bindings import Bindings, with_bindings
from approxsparql.syntax.parser import parse_query, parse_update
from approxsparql.syntax.tree import Query, Update
from approxsparql.training.options import MISSING_RATE, Options
from approxsparql.training.survey import survey

File = str | os.PathLike[str]


class Database:
    """A graph and its model. Get one from `approxsparql.open`."""

    def __init__(
        self, path: File | None = None, write: bool = False, endpoint: str | None = None
    ) -> None:
        self.storage = Storage(None if path is None else Path(path), write, endpoint=endpoint)
        self._model = CurrentModel()
        self._labeller = WeakLabeller(self.labels)

    def load(
        self,
        *files: File,
        graph: str | NamedNode | None = None,
        format: str | None = None,
        lenient: bool = False,
    ) -> int:
        """Add RDF files or URLs, all or nothing, and return the number of new triples.

        `graph` is "default" or an IRI, and overrides the graphs that the files name. `format`, such
        as "nt.gz", overrides their extensions. `lenient` percent-encodes what makes an IRI invalid.
        """
        quads = RdfFiles(files, graph, format, lenient)
        return self.storage.write(quads, prefixes=quads.prefixes).added

    def train(
        self,
        *,
        graphs: Iterable[str | NamedNode] | str | NamedNode | None = None,
        continued: bool = False,
        device: str = "auto",
        seed: int = 0,
        time_budget: float | None = None,
        validation: File | None = None,
        missing_rate: float | None = None,
        progress: Callable[[str, float], None] | None = None,
    ) -> TrainingReport:
        """Learn a model from some graphs. `progress` gets the stage and the share done.

        If `continued`, it starts from the current model, and keeps its graphs and calibration.
        """
        self.storage.require_writable()
        if continued and (graphs, validation, missing_rate) != (None, None, None):
            raise TrainingError("continued training takes no graphs, validation or missing rate")
        known_true = None if validation is None else list(RdfFiles([validation]))
        with self.storage.reading() as snapshot:
            # A server keeps no journal, so there it takes a reading of the graph to catch up.
            now = replace(snapshot, revision=-1) if snapshot.origin else snapshot
            if current := self._model.caught_up(now) if continued else None:
                graphs, missing_rate = current[0].report.graphs, current[0].report.missing_rate
            rate = MISSING_RATE if missing_rate is None else missing_rate
            options = Options(device, seed, time_budget, rate, progress)
            graph = survey(snapshot, graphs_to_train_on(graphs))
            origin = snapshot.store.origin if isinstance(snapshot.store, RemoteStore) else None

        # By default torch's idle threads spin, which makes it many times slower on a busy machine.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from approxsparql.training.trainer import train  # imports torch, which querying never needs

        return train(graph, known_true, options, current, partial(self._keep, origin))

    def query(
        self,
        text: str | Query,
        *,
        base_iri: str | None = None,
        prefixes: Mapping[str, str] | None = None,
        bindings: Bindings | None = None,
    ) -> Result:
        """Run a query: the rows of a SELECT, the answer to an ASK, or the triples of the others.

        `prefixes` count as declared, and `bindings` give variables a value throughout.
        """
        query = text if isinstance(text, Query) else parse_query(text, base_iri, prefixes)
        query = with_bindings(query, bindings)
        plan = plan_query(query)
        with self.storage.reading() as snapshot:
            result = self._run(query, plan, snapshot, Profile())
        if isinstance(result, Boolean):
            return result
        prefixes = snapshot.prefixes_after(query.prefixes)
        return replace(result, prefixes=prefixes, labeller=self._labeller)

    def update(
        self,
        text: str | Update,
        *,
        base_iri: str | None = None,
        prefixes: Mapping[str, str] | None = None,
        bindings: Bindings | None = None,
        dry_run: bool = False,
    ) -> UpdateResult:
        """Run a SPARQL update, all or nothing. A dry run only lists what would change."""

        def solve(where: Query, inserted: Collection[Variable], snapshot: Snapshot) -> Solutions:
            where = with_bindings(where, bindings)
            rows = self._run(where, plan_query(where, inserted), snapshot, Profile())
            assert isinstance(rows, Solutions)
            return rows

        update = text if isinstance(text, Update) else parse_update(text, base_iri, prefixes)
        return run_update(update, self.storage, solve, dry_run)

    def explain(
        self, text: str | Query, *, base_iri: str | None = None, analyze: bool = False
    ) -> str:
        """The steps that a query would take. To `analyze` runs it, for their rows and times."""
        query = text if isinstance(text, Query) else parse_query(text, base_iri)
        plan, profile = plan_query(query), Profile() if analyze else None
        with self.storage.reading() as snapshot:
            model, _ = self._model_for(plan, snapshot)
            if profile:
                start = perf_counter()
                result = self._run(query, plan, snapshot, profile)
                ending = [explanation.total(result, perf_counter() - start), *result.notices]
            else:
                ending = notices.foreseeable(plan, snapshot.store, model) if plan else []
        return "\n".join([*explanation.explain(plan, model, profile), *ending])

    def similar(self, entity: Term | str, *, top: int = 10) -> Solutions:
        """The entities most like one, given as a term, an IRI, a prefixed name or a label."""
        with self.storage.reading() as snapshot:
            model, caveats = self._current_model(snapshot)
            rows = most_similar(entity, top, snapshot, model)
        return replace(rows, notices=caveats, labeller=self._labeller)

    def needs_model(self, text: str, *, base_iri: str | None = None) -> bool:
        plan = plan_query(parse_query(text, base_iri))
        return plan is not None and plan.needs_model

    def info(self) -> Info:
        with self.storage.reading() as snapshot:
            return Info.of(self.storage.path, snapshot, self._model)

    def labels(self, terms: Iterable[Term]) -> dict[Term, str]:
        """The label, name or title of each term that has one."""
        with self.storage.reading() as snapshot:
            return labels_of(snapshot.store, terms)

    def close(self) -> None:
        self.storage.close()
        self._model = CurrentModel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep(self, origin: Origin | None, model: Model) -> None:
        if self.storage.path is None:
            self._model.keep(model)
            if origin:
                self.storage.remember(origin)
        else:
            self.storage.publish_model(partial(archive.save, model), origin)

    def _run(self, query: Query, plan: Plan | None, snapshot: Snapshot, profile: Profile) -> Result:
        if plan is None:
            return Oxigraph(snapshot.store, query).run(query)
        model, caveats = self._model_for(plan, snapshot)
        result = run(plan, snapshot.store, model, profile)
        if model and isinstance(snapshot.store, RemoteStore):
            result = remote.without_blank_guesses(result, snapshot.store)
        return replace(result, notices=(*result.notices, *caveats))

    def _model_for(
        self, plan: Plan | None, snapshot: Snapshot
    ) -> tuple[Model | None, tuple[str, ...]]:
        if plan is None or not plan.needs_model:
            return None, ()
        if plan.calls_functions and isinstance(snapshot.store, RemoteStore):
            raise UnsupportedQueryError(
                "an endpoint can't call approx:plausibility or approx:similarity: "
                "load the data into a database for them"
            )
        model, caveats = self._current_model(snapshot)
        refuse_other_graphs(plan, model)
        return model, caveats

    def _current_model(self, snapshot: Snapshot) -> tuple[Model, tuple[str, ...]]:
        model, caveats = self._model.for_queries(snapshot)
        if snapshot.origin and isinstance(store := snapshot.store, RemoteStore):
            caveats += remote.drift_notices(store, snapshot.origin, trained_graphs(model))
        return model, caveats


def open(path: File | None = None, *, write: bool = False, endpoint: str | None = None) -> Database:
    """Open the database in a folder, read-only unless `write`; without a path, one in memory.

    With the URL of a SPARQL `endpoint` the data stays there, and the database has only the model.
    """
    return Database(path, write, endpoint)
