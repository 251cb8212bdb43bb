"""MPQE's vectors for the variables of a pattern."""

from collections.abc import Collection, Mapping

import numpy as np

from approxsparql.inference.pattern import Edge, Node, Pattern, Reading
from approxsparql.model.model import Model
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.encoder import encode


class Encoder:
    """For one search, which asks for the same vector in each branch of a UNION and at its end."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._known: dict[tuple[Reading, str], Floats] = {}

    def vectors(
        self,
        pattern: Pattern,
        variable: str,
        pinned: Mapping[str, Ints],
        subjects: Collection[str] = (),
    ) -> list[Floats]:
        """For each way to read the UNIONs, a vector, or [n, d] for n values of a pinned subject.

        Any other pinned variable is an anchor amid its values.
        """
        model, readings = self._model, pattern.readings(variable)
        amid = {v: model.entities_among(values) for v, values in pinned.items() if v != variable}
        starts: dict[Node, Floats] = {
            v: model.vectors[e].mean(axis=0) for v, e in amid.items() if len(e)
        }
        if several := [v for v, entities in amid.items() if v in subjects and len(entities) > 1]:
            widest = max(several, key=lambda v: (len(amid[v]), amid[v].tolist()))
            starts[widest] = model.vectors[amid[widest]]
        known = {} if starts else self._known
        for reading in readings:
            if (reading, variable) not in known:
                known[reading, variable] = _encoded(model, reading, variable, starts)
        return [known[reading, variable] for reading in readings]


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
