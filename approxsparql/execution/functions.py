"""`approx:plausibility` and `approx:similarity`, for the length of one query."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
import pyoxigraph as ox

from approxsparql.execution.callbacks import Callback
from approxsparql.execution.results import Term
from approxsparql.inference.threads import one_thread
from approxsparql.model.model import Model
from approxsparql.planning.refusals import PLAUSIBILITY, SIMILARITY
from approxsparql.scoring.probability import as_score, as_similarity
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.scope import is_grouped
from approxsparql.syntax.tree import Ask, Query

CALLS_ANSWERED_SINGLY = 32  # in all, or for each row of a LIMIT
FEWEST_EXPECTED = 32

_Call = tuple[str, tuple[int, ...]]  # a function's IRI, and the numbers of its arguments
_Result = TypeVar("_Result")


class ModelFunctions:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.unknown: dict[str, dict[Term, None]] = {}  # by function, what it had no value for
        self._values: dict[_Call, ox.Literal] = {}
        self._waiting: dict[_Call, None] = {}
        self._patience = np.inf  # how many more calls are answered at once

    @property
    def called(self) -> set[str]:
        return {iri for iri, _ in self._values}

    def by_iri(self) -> dict[ox.NamedNode, Callback]:
        return {ox.NamedNode(iri): partial(self._value, iri) for iri in (PLAUSIBILITY, SIMILARITY)}

    def batched(self, attempt: Callable[[], _Result], query: Query) -> _Result:
        """Oxigraph asks row by row, and the model is far quicker on many rows at once. So a query
        with many calls is run once to collect them, and once more when their values are known."""
        self._patience = self._patience_with(query)
        result = attempt()
        if not self._waiting:
            return result
        self._compute(list(self._waiting))
        self._waiting, self._patience = {}, np.inf
        return attempt()

    def _patience_with(self, query: Query) -> int:
        """Collecting reads all rows, so a query that may stop early gets its chance to."""
        stops = [
            (node.offset or 0) + (node.limit or 1)
            for node in outline(query)
            if isinstance(node, Query)
            and (node.limit is not None or isinstance(node.form, Ask))
            and not (node.order_by or is_grouped(node))
        ]
        return CALLS_ANSWERED_SINGLY * max([1, *(max(FEWEST_EXPECTED, rows) for rows in stops)])

    def _value(self, iri: str, *arguments: Term) -> ox.Literal | None:
        vocabulary, numbers = self.model.vocabulary, []
        for place, term in enumerate(arguments):
            is_predicate = iri == PLAUSIBILITY and place == 1
            number = vocabulary.predicate(term) if is_predicate else vocabulary.entity(term)
            if number is None:
                is_plain = iri == PLAUSIBILITY and vocabulary.predicate(arguments[1]) is None
                self.unknown.setdefault(iri, {})[arguments[1] if is_plain else term] = None
                return None
            numbers.append(number)
        call = iri, tuple(numbers)
        if call not in self._values:
            if self._patience <= 0:
                self._waiting[call] = None
                return None
            self._patience -= 1
            self._compute([call])
        return self._values[call]

    @one_thread()
    def _compute(self, calls: list[_Call]) -> None:
        for iri in {iri for iri, _ in calls}:
            rows = [numbers for other, numbers in calls if other == iri]
            if iri == PLAUSIBILITY:
                values = as_score(self.model.plausibility(np.array(rows)))
            else:
                values = as_similarity(self.model.similarity(*np.array(rows).T))
            literals = map(ox.Literal, values.tolist())
            self._values.update(zip(((iri, row) for row in rows), literals, strict=True))
