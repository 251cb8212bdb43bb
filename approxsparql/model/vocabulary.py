"""The numbers of entities and predicates."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
import pyoxigraph as ox

from approxsparql.scoring.arrays import Ints

Node = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple


@dataclass(frozen=True)
class Vocabulary:
    """Terms in N-Triples spelling. They are sorted, so no load order can change a model."""

    entities: list[str]
    predicates: list[str]
    plain: list[str]  # predicates with plain values, which are never guessed

    def entity(self, term: object) -> int | None:
        return _position(self.entities, str(term))

    def predicate(self, term: object) -> int | None:
        return _position(self.predicates, str(term))

    def term(self, entity: int) -> Node:
        return parse_term(self.entities[entity])

    def facts(self, quads: Iterable[ox.Quad]) -> tuple[Ints, int]:
        """The links among these quads as numbers, and how many more have unknown terms."""
        facts, unknown = [], 0
        for subject, predicate, value, _ in quads:
            fact = self.entity(subject), self.predicate(predicate), self.entity(value)
            if None not in fact:
                facts.append(fact)
            elif not isinstance(value, ox.Literal) or _position(self.plain, str(predicate)) is None:
                unknown += 1
        return np.array(facts, np.int64).reshape(-1, 3), unknown

    @property
    def literal_count(self) -> int:
        """Literals come first, because a quotation mark sorts before `<` and `_`."""
        return bisect_left(self.entities, "<")


def parse_term(spelling: str) -> Node:
    if spelling.startswith("<"):
        return ox.NamedNode(spelling[1:-1])
    if spelling.startswith("_"):
        return ox.BlankNode(spelling[2:])
    return next(ox.parse(f"_:s <urn:p> {spelling} .", ox.RdfFormat.N_TRIPLES)).object


def _position(spellings: list[str], spelling: str) -> int | None:
    position = bisect_left(spellings, spelling)
    return position if spellings[position : position + 1] == [spelling] else None


def local_name(iri: str) -> str:
    return unquote(iri).rstrip("/#").replace("#", "/").rpartition("/")[2]
