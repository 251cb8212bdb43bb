"""The public object."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from pyoxigraph import NamedNode

from approxsparql.execution import explanation
from approxsparql.execution.current_model import CurrentModel
from approxsparql.execution.info import Info
from approxsparql.execution.labels import label_of
from approxsparql.execution.oxigraph import Oxigraph
from approxsparql.execution.results import Boolean, Result, Term
from approxsparql.execution.runner import run
from approxsparql.model import archive
from approxsparql.model.report import TrainingReport
from approxsparql.planning.planner import plan_query
from approxsparql.storage import RdfFiles, Storage
from approxsparql.syntax.parser import parse_query
from approxsparql.training.options import Options
from approxsparql.training.survey import survey

File = str | os.PathLike[str]


class Database:
    """A graph and its model. Get one from `approxsparql.open`."""

    def __init__(self, path: File | None = None, write: bool = False) -> None:
        self._storage = Storage(None if path is None else Path(path), write)
        self._model = CurrentModel()

    def load(self, *files: File, graph: str | NamedNode | None = None) -> int:
        """Add RDF files, all or nothing, and return the number of new triples.

        `graph` is "default" or an IRI, and overrides the graphs that the files name.
        """
        quads = RdfFiles(files, graph)
        return self._storage.write(quads, prefixes=quads.prefixes).added

    def train(
        self,
        *,
        device: str = "auto",
        seed: int = 0,
        time_budget: float | None = None,
        validation: File | None = None,
        missing_rate: float = 0.1,
        progress: Callable[[str, float], None] | None = None,
    ) -> TrainingReport:
        """Learn a model from the default graph. `progress` gets the stage and the share done."""
        self._storage.require_writable()
        options = Options(device, seed, time_budget, missing_rate, progress)
        known_true = None if validation is None else list(RdfFiles([validation]))
        with self._storage.reading() as snapshot:
            graph = survey(snapshot)

        # By default torch's idle threads spin, which makes it many times slower on a busy machine.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from approxsparql.training.trainer import train  # imports torch, which querying never needs

        model = train(graph, known_true, options)
        if self._storage.path is None:
            self._model.keep(model)
        else:
            self._storage.publish_model(partial(archive.save, model))
        return model.report

    def query(self, text: str, *, base_iri: str | None = None) -> Result:
        """Run a query: the rows of a SELECT, the answer to an ASK, or the triples of the others."""
        query = parse_query(text, base_iri)
        plan = plan_query(query)
        with self._storage.reading() as snapshot:
            if plan is None:
                result = Oxigraph(snapshot.store, query).run(query)
            elif plan.needs_model:
                model, notices = self._model.for_queries(snapshot)
                result = run(plan, snapshot.store, model)
                result = replace(result, notices=(*result.notices, *notices))
            else:
                result = run(plan, snapshot.store, None)
        if isinstance(result, Boolean):
            return result
        # The query's own prefixes come first, and win.
        return replace(result, prefixes={**query.prefixes, **snapshot.prefixes, **query.prefixes})

    def explain(self, text: str, *, base_iri: str | None = None) -> str:
        """The steps that a query would take."""
        plan = plan_query(parse_query(text, base_iri))
        if plan is None:
            return explanation.PLAIN
        with self._storage.reading() as snapshot:
            model = self._model.for_queries(snapshot)[0] if plan.needs_model else None
            return explanation.explain(plan, snapshot.store, model)

    def needs_model(self, text: str, *, base_iri: str | None = None) -> bool:
        plan = plan_query(parse_query(text, base_iri))
        return plan is not None and plan.needs_model

    def info(self) -> Info:
        with self._storage.reading() as snapshot:
            return Info.of(self._storage.path, snapshot, self._model)

    def labels(self, terms: Iterable[Term]) -> dict[Term, str]:
        """The label, name or title of each term that has one."""
        with self._storage.reading() as snapshot:
            found = {term: label_of(snapshot.store, term) for term in set(terms)}
        return {term: label for term, label in found.items() if label is not None}

    def close(self) -> None:
        self._storage.close()
        self._model = CurrentModel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(path: File | None = None, *, write: bool = False) -> Database:
    """Open the database in a folder, read-only unless `write`; without a path, one in memory."""
    return Database(path, write)
