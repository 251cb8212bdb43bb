"""Between RDF terms and the numbers that a search works with."""

from collections.abc import Sequence

import numpy as np
import pyoxigraph as ox

from approxsparql.execution.inline import Binding
from approxsparql.execution.results import Term
from approxsparql.inference.table import UNBOUND, Table
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.scoring.arrays import Floats, Ints


class Numbering:
    """The model's entities by their own numbers, and after them any other term that comes up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._others: list[Term] = []
        self._numbers: dict[Term | None, int] = {None: UNBOUND}

    def table(self, variables: Sequence[ox.Variable], rows: Sequence[Binding]) -> Table:
        columns = {
            variable.value: np.array([self._number(row[place]) for row in rows], np.int64)
            for place, variable in enumerate(variables)
        }
        return Table.certain(columns, len(rows))

    def bindings(self, table: Table, variables: Sequence[ox.Variable]) -> list[Binding]:
        columns = []
        for numbers in (table.column(variable.value).tolist() for variable in variables):
            terms = {number: self._term(number) for number in set(numbers)}
            columns.append(map(terms.__getitem__, numbers))
        return list(zip(*columns, strict=True)) if columns else [()] * len(table)

    def sort_keys(self, numbers: Ints) -> Ints | Floats:
        """Keys that order terms by their spelling, as the vocabulary's own numbers do."""
        entities = self.vocabulary.entities
        if numbers.max(initial=0) < len(entities):
            return numbers
        spellings = [str(term) for term in self._others]
        ranks = np.argsort(sorted(range(len(spellings)), key=spellings.__getitem__))
        gaps = np.array([self.vocabulary.place_of(spelling) for spelling in spellings])
        keys = gaps - 1 + (ranks + 1) / (len(ranks) + 1)
        return np.where(
            numbers < len(entities), numbers, keys[(numbers - len(entities)).clip(min=0)]
        )

    def _number(self, term: Term | None) -> int:
        if term not in self._numbers:
            assert term is not None
            number = self.vocabulary.entity(term)
            if number is None:
                number = len(self.vocabulary.entities) + len(self._others)
                self._others.append(term)
            self._numbers[term] = number
        return self._numbers[term]

    def _term(self, number: int) -> Term | None:
        if number >= len(self.vocabulary.entities):
            return self._others[number - len(self.vocabulary.entities)]
        return None if number == UNBOUND else self.vocabulary.term(number)
