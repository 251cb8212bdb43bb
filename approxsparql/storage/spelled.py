"""Triples as arrays of numbers, read from their N-Triples spelling a chunk at a time."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

import numpy as np
import pyoxigraph as ox

from approxsparql.records import record
from approxsparql.scoring.arrays import Ints
from approxsparql.storage.graphs import Graph

_CHUNK_BYTES = 1 << 20
# The object is either a value, which is a literal or a triple term, or else an entity.
_LINE = re.compile(r'([^ ]++) ([^ ]++) (?:((?:"|<<).*)|(.*)) \.\n')


@record
class Triples:
    """Each triple once. The terms are numbered in the order that they came in."""

    entities: list[str]
    predicates: list[str]
    links: Ints  # [n, 3]: subject, predicate and object
    values: Ints  # [n, 3]: subject, predicate, and the hash of a value's spelling
    few_values: dict[int, set[str]]  # of each predicate that has few enough to be kept

    def numbered_values(self, spellings: Collection[str]) -> Ints:
        """For each row of `values`: the place of its value among these, or -1."""
        hashes = _hashes(spellings)
        order = np.append(hashes.argsort(), -1)
        places = order[hashes[order[:-1]].searchsorted(self.values[:, 2])]
        return np.where(np.append(hashes, 0)[places] == self.values[:, 2], places, -1)


def triples_of_graphs(store: ox.Store, graphs: Iterable[Graph], few: int = 0) -> Triples:
    """Of their merge. A predicate's values are kept if there are at most `few` different ones."""
    reader = _Reader(few)
    for graph in graphs:
        store.dump(output=reader, format=ox.RdfFormat.N_TRIPLES, from_graph=graph)
    return reader.triples()


def triples_of_quads(quads: Iterable[ox.Quad]) -> Triples:
    reader = _Reader(few=0)
    ox.serialize((quad.triple for quad in quads), reader, ox.RdfFormat.N_TRIPLES)
    return reader.triples()


class _Reader(io.BytesIO):
    """A file that numbers the lines written to it, and holds only the latest."""

    def __init__(self, few: int) -> None:
        self._few = few
        self._entities = defaultdict[str, int](count().__next__)
        self._predicates = defaultdict[str, int](count().__next__)
        self._seen_values = defaultdict[int, set[str]](set)
        self._links: list[Ints] = []
        self._values: list[Ints] = []

    def write(self, data: Any) -> int:
        written = super().write(data)
        if self.tell() > _CHUNK_BYTES and b"\n" in bytes(data):
            self._number_whole_lines()
        return written

    def triples(self) -> Triples:
        self._number_whole_lines()
        few_values = {p: seen for p, seen in self._seen_values.items() if len(seen) <= self._few}
        links, values = _distinct(self._links), _distinct(self._values)
        return Triples(list(self._entities), list(self._predicates), links, values, few_values)

    def _number_whole_lines(self) -> None:
        lines, end, rest = self.getvalue().rpartition(b"\n")
        super().__init__()
        super().write(rest)
        cells = _LINE.split((lines + end).decode())
        subjects = _numbers(self._entities, cells[1::5])
        predicates = _numbers(self._predicates, cells[2::5])
        is_value = np.fromiter(map(bool, cells[3::5]), bool, len(subjects))
        values, objects = (list(filter(None, cells[column::5])) for column in (3, 4))
        heads = np.column_stack([subjects, predicates])
        self._links.append(np.column_stack([heads[~is_value], _numbers(self._entities, objects)]))
        self._values.append(np.column_stack([heads[is_value], _hashes(values)]))
        for predicate, value in zip(predicates[is_value].tolist(), values, strict=True):
            if len(seen := self._seen_values[predicate]) <= self._few:
                seen.add(value)


def _numbers(numbering: defaultdict[str, int], spellings: list[str]) -> Ints:
    return np.fromiter(map(numbering.__getitem__, spellings), np.int64, len(spellings))


def _hashes(spellings: Collection[str]) -> Ints:
    """They differ from process to process, so they may only be compared."""
    return np.fromiter(map(hash, spellings), np.int64, len(spellings))


def _distinct(chunks: list[Ints]) -> Ints:
    rows = np.concatenate(chunks)
    chunks.clear()
    rows = rows[np.lexsort((rows[:, 2], rows[:, 0] << 32 | rows[:, 1]))]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    return rows[is_new]
