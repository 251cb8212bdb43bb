"""Retrieve: MPQE's vector for a variable, and the entities nearest to it."""

from collections.abc import Mapping

import numpy as np

from approxsparql.inference.pattern import Edge, Node, Pattern
from approxsparql.model.model import Model
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.scoring.encoder import encode

MOST_CANDIDATES = 20_000  # so many are scanned for, not looked up


def query_vectors(
    model: Model, pattern: Pattern, variable: str, pinned: Mapping[str, Floats]
) -> list[Floats]:
    """One for each way to read the pattern's UNIONs. Pinned variables count as anchors."""
    vectors = []
    for reading in pattern.readings():
        # Every mention of an anchor is a node of its own, as in training.
        edges: list[tuple[object, int, object]] = []
        anchors: dict[object, Floats] = {}
        for number, edge in enumerate(sorted(set(reading), key=_by_numbers)):
            ends: list[object] = [edge.source, edge.target]
            for end, node in enumerate((edge.source, edge.target)):
                if isinstance(node, int) or (node in pinned and node != variable):
                    ends[end] = number, end
                    anchors[number, end] = (
                        model.vectors[node] if isinstance(node, int) else pinned[node]
                    )
            edges.append((ends[0], edge.relation, ends[1]))
        if any(variable in edge.variables for edge in reading):
            vectors.append(encode(model.encoder, edges, anchors, variable))
    return vectors


def _by_numbers(edge: Edge) -> tuple[int, ...]:
    """An order that names play no part in, since even the order of a sum changes its last bits."""
    ends: tuple[Node, Node] = edge.source, edge.target
    return edge.relation, *(end if isinstance(end, int) else -1 for end in ends)


def candidates(
    model: Model, vectors: list[Floats], fits: Mask, allowed: Ints | None, count: int
) -> Ints:
    """About `count` fitting entities near the vectors, in order of their numbers."""
    if allowed is None and count < MOST_CANDIDATES:
        # A filtered look-up is slow, so the unfit are dropped afterwards.
        found = np.zeros_like(fits)
        for vector in vectors:
            found[model.ranker.nearest(vector, count)] = True
        entities = np.flatnonzero(found & fits)
        if len(entities) >= min(count // 2, np.count_nonzero(fits)):
            return entities
    entities = np.flatnonzero(fits) if allowed is None else allowed[fits[allowed]]
    if len(entities) <= count:
        return entities
    return np.sort(entities[np.argpartition(-cosines(model, vectors, entities), count)[:count]])


def cosines(model: Model, vectors: list[Floats], entities: Ints) -> Floats:
    """With the nearest of the vectors."""
    return np.asarray((model.vectors[entities] @ np.stack(vectors).T).max(axis=1))


def fitting(model: Model, edges: tuple[Edge, ...], variable: str) -> Mask:
    """By entity: whether it is of a kind that suits the variable's place in all of these edges."""
    fits = np.ones(len(model.vectors), bool)
    for source, relation, target in edges:
        for node, role in ((source, relation), (target, relation ^ 1)):
            if node == variable:
                fits &= model.facts.evidence.traits.fitting(role)
    return fits
