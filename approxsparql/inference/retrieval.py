"""Retrieve: the entities of a fitting kind that are nearest to MPQE's vectors."""

from itertools import product

import numpy as np

from approxsparql.inference.pattern import Pattern, Reading
from approxsparql.model.model import Model
from approxsparql.model.multimap import distinct
from approxsparql.scoring.arrays import Floats, Ints, Mask

MOST_CANDIDATES = 20_000  # so many are scanned for, not looked up
SCANNED_PER_LOOK_UP = 3_000  # one scan can serve a whole batch of subjects
MOST_SHARES = 8  # a batch of subjects asks for the candidates of so many single ones


def looked_up(model: Model, vectors: list[Floats], count: int) -> list[Ints]:
    """About `count` entities near each vector, of any kind: a filtered look-up is slow."""
    asked = _shares(vectors, count)
    if len(asked) > len(vectors) and count < len(model.vectors) < SCANNED_PER_LOOK_UP * len(asked):
        return _scanned(model.vectors, asked)
    return [model.ranker.nearest(vector, share) for vector, share in asked]


def candidates(
    model: Model, vectors: list[Floats], fits: Mask, allowed: Ints | None, count: int
) -> Ints:
    """About `count` fitting entities near each vector, in order of their numbers."""
    entities = np.flatnonzero(fits) if allowed is None else allowed[fits[allowed]]
    if len(entities) <= count:
        return entities
    if allowed is None and count < MOST_CANDIDATES:
        nearest = distinct(*looked_up(model, vectors, count))
        if len(nearest := nearest[fits[nearest]]) >= count // 2:
            return nearest
    return entities[distinct(*_scanned(model.vectors[entities], _shares(vectors, count)))]


def _scanned(among: Floats, asked: list[tuple[Floats, int]]) -> list[Ints]:
    distances = -np.stack([vector for vector, _ in asked]) @ among.T
    return [row.argpartition(n)[:n] for row, (_, n) in zip(distances, asked, strict=True)]


def share_of(count: int, subjects: int) -> int:
    """Subjects that are searched together are scored on all their candidates, so each needs
    fewer of its own."""
    return count * MOST_SHARES // max(MOST_SHARES, subjects)


def _shares(vectors: list[Floats], count: int) -> list[tuple[Floats, int]]:
    """The mean of several subjects keeps their candidates' number up."""
    asked = []
    for block in vectors:
        if block.ndim == 1:
            asked.append((block, count))
        else:
            asked += [(block.mean(axis=0), count), *product(block, [share_of(count, len(block))])]
    return asked


def cosines(model: Model, vectors: list[Floats], entities: Ints) -> Floats:
    """With the nearest of the vectors."""
    return np.asarray((model.vectors[entities] @ np.vstack(vectors).T).max(axis=1))


def fitting(model: Model, edges: Reading, variable: str) -> Mask:
    """By entity: whether it is of a kind that suits the variable's place in all of these edges."""
    fits = np.ones(len(model.vectors), bool)
    for source, relation, target in edges:
        for node, role in ((source, relation), (target, relation ^ 1)):
            if node == variable:
                fits &= model.facts.evidence.traits.fitting(role)
    return fits


def fitting_somehow(model: Model, pattern: Pattern, variable: str) -> Mask:
    """By entity: whether it suits the variable's places, in at least one branch of each UNION."""
    fits = fitting(model, pattern.edges, variable)
    for choice in pattern.choices:
        fits &= np.any([fitting_somehow(model, b, variable) for b in choice.branches], axis=0)
    return fits
