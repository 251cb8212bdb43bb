"""Retrieve: MPQE's vector for a variable, and the entities nearest to it."""

from collections.abc import Collection, Mapping

import numpy as np

from approxsparql.inference.pattern import Edge, Node, Pattern, Reading
from approxsparql.model.model import Model
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.scoring.encoder import encode

MOST_CANDIDATES = 20_000  # so many are scanned for, not looked up
MOST_SHARES = 4  # a batch of subjects asks for the candidates of so many single ones


def query_vectors(
    model: Model,
    pattern: Pattern,
    variable: str,
    pinned: Mapping[str, Ints],
    subjects: Collection[str] = (),
) -> list[Floats]:
    """For each way to read the UNIONs, a vector, or [n, d] for the n values of a pinned subject.

    Any other pinned variable is an anchor amid its values.
    """
    amid = {v: model.entities_among(values) for v, values in pinned.items() if v != variable}
    starts: dict[Node, Floats] = {
        v: model.vectors[e].mean(axis=0) for v, e in amid.items() if len(e)
    }
    if several := [v for v, entities in amid.items() if v in subjects and len(entities) > 1]:
        widest = max(several, key=lambda v: (len(amid[v]), amid[v].tolist()))
        starts[widest] = model.vectors[amid[widest]]
    return [_encoded(model, reading, variable, starts) for reading in pattern.readings(variable)]


def _encoded(model: Model, reading: Reading, target: str, starts: Mapping[Node, Floats]) -> Floats:
    anchors: dict[Node, Floats] = {}

    def node(end: Node) -> Node:
        """Every mention of an anchor is a node of its own, as in training."""
        if isinstance(end, str) and end not in starts:
            return end
        anchors[len(anchors)] = model.vectors[end] if isinstance(end, int) else starts[end]
        return len(anchors) - 1

    edges = [(node(s), r, node(t)) for s, r, t in sorted(set(reading), key=_by_numbers)]
    return np.asarray(encode(model.encoder, edges, anchors, target))


def _by_numbers(edge: Edge) -> tuple[int, ...]:
    """An order that names play no part in, since even the order of a sum changes its last bits."""
    ends = edge.source, edge.target
    return edge.relation, *(end if isinstance(end, int) else -1 for end in ends)


def candidates(
    model: Model, vectors: list[Floats], fits: Mask, allowed: Ints | None, count: int
) -> Ints:
    """About `count` fitting entities near each vector, in order of their numbers."""
    asked = [pair for block in vectors for pair in _shares(block, count)]
    if allowed is None and count < MOST_CANDIDATES:
        # A filtered look-up is slow, so the unfit are dropped afterwards.
        found = np.zeros_like(fits)
        for vector, share in asked:
            found[model.ranker.nearest(vector, share)] = True
        nearest = np.flatnonzero(found & fits)
        if len(nearest) >= min(count // 2, int(np.count_nonzero(fits))):
            return nearest
    entities = np.flatnonzero(fits) if allowed is None else allowed[fits[allowed]]
    if len(entities) <= count:
        return entities
    closeness = np.stack([vector for vector, _ in asked]) @ model.vectors[entities].T
    near = [np.argpartition(-row, n)[:n] for row, (_, n) in zip(closeness, asked, strict=True)]
    return entities[np.unique(np.concatenate(near))]


def _shares(block: Floats, count: int) -> list[tuple[Floats, int]]:
    """Subjects that are searched together are scored on all their candidates, so each needs
    fewer of its own. Their mean keeps the number up."""
    if block.ndim == 1:
        return [(block, count)]
    share = count * MOST_SHARES // max(MOST_SHARES, len(block))
    return [(block.mean(axis=0), count), *((vector, share) for vector in block)]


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
