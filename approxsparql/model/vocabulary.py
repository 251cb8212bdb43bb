"""The numbers of entities and predicates."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import field, replace
from typing import Self
from urllib.parse import unquote

import numpy as np
import pyoxigraph as ox

from approxsparql.model.multimap import mask_of
from approxsparql.records import record
from approxsparql.scoring.arrays import Ints

Node = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple


@record
class Vocabulary:
    """Terms in N-Triples spelling. They are sorted, so no load order can change a model."""

    entities: list[str]
    predicates: list[str]
    plain: list[str]  # predicates with plain values, which are never guessed
    ignored: list[str] = field(default_factory=list)  # the rarest of very many predicates
    # Since training. New entities are the last ones, and deleted ones keep their place.
    new: dict[str, int] = field(default_factory=dict)
    deleted: frozenset[int] = frozenset()

    def entity(self, term: object) -> int | None:
        place = self.place_of(spelling := str(term))
        number = place if self.entities[place : place + 1] == [spelling] else self.new.get(spelling)
        return None if number in self.deleted else number

    def numbers(self, spellings: Iterable[str]) -> Ints:
        """-1 for those that are no entity."""
        return np.fromiter((-1 if n is None else n for n in map(self.entity, spellings)), np.int64)

    def place_of(self, spelling: str) -> int:
        """Where it would be sorted in among the trained entities."""
        return bisect_left(self.entities, spelling, hi=len(self.entities) - len(self.new))

    def with_entities(self, spellings: Iterable[str]) -> Self:
        unknown = sorted(spelling for spelling in spellings if self.entity(spelling) is None)
        new = {spelling: number for number, spelling in enumerate(unknown, len(self.entities))}
        return replace(self, entities=self.entities + unknown, new=self.new | new) if new else self

    def predicate(self, term: object) -> int | None:
        place = bisect_left(self.predicates, spelling := str(term))
        return place if self.predicates[place : place + 1] == [spelling] else None

    def term(self, entity: int) -> Node:
        return parse_term(self.entities[entity])

    def facts(self, quads: Iterable[ox.Quad]) -> Ints:
        """The links among these quads, as numbers."""
        facts = ((self.entity(s), self.predicate(p), self.entity(o)) for s, p, o, _ in quads)
        return np.array([fact for fact in facts if None not in fact], np.int64).reshape(-1, 3)

    @property
    def literal_count(self) -> int:
        """Literals come first, because a quotation mark sorts before `<` and `_`."""
        return self.place_of("<")


def entities_among(
    terms: list[str], facts: Ints, values: Ints, predicates: Collection[str]
) -> list[int]:
    """The places of the terms that are an end of some fact, or the subject of a plain value."""
    is_entity = mask_of(values[:, 0], len(terms))
    # A predicate that only has a label would pass for a thing of any kind that has one.
    is_entity &= ~np.fromiter(map(predicates.__contains__, terms), bool, len(terms))
    is_entity[facts[:, ::2]] = True
    return np.flatnonzero(is_entity).tolist()


def places(spellings: Iterable[str], among: list[str]) -> Ints:
    """-1 for those that are not there."""
    place = {spelling: number for number, spelling in enumerate(among)}
    return np.array([place.get(spelling, -1) for spelling in spellings], np.int64)


def parse_term(spelling: str) -> Node:
    if spelling.startswith("<"):
        return ox.NamedNode(spelling[1:-1])
    if spelling.startswith("_"):
        return ox.BlankNode(spelling[2:])
    return next(ox.parse(f"_:s <urn:p> {spelling} .", ox.RdfFormat.N_TRIPLES)).object


def local_name(iri: str) -> str:
    return unquote(iri).rstrip("/#").replace("#", "/").rpartition("/")[2]
