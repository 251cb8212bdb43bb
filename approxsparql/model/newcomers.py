"""Vectors for entities that training never saw, from their neighbours' vectors.

This is GraphSAGE's mean aggregator (Hamilton et al., 2017). Each neighbour sends the vector that
the link predictor would look for at the other end of their edge. The linear layer after the mean is
a ridge regression over entities whose trained vectors are known, so any stored model can have one.
"""

from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import spread
from approxsparql.model.predictor import Predictor
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.encoder import unit
from approxsparql.scoring.predictor import ask, ask_back

MOST_NEIGHBOURS = 32
MOST_TEACHERS = 4_000
RIDGE = 0.1
_ENTITIES_PER_BATCH = 64


@record
class Aggregator:
    relations: Floats  # the predictor's
    to_predictor: Floats
    to_encoder: Floats
    length_line: Floats  # from the log of a degree to that of the predictor's vector's length

    @classmethod
    def fitted(cls, graph: Adjacency, predictor: Predictor, encoder_vectors: Floats) -> Self:
        linked = np.flatnonzero(graph.degrees)
        teachers = linked[:: -(-len(linked) // MOST_TEACHERS)]
        heard = _heard(graph, teachers, predictor.entities, predictor.relations)
        taught = predictor.entities[teachers]
        gram = heard.T @ heard + RIDGE * np.eye(heard.shape[1], dtype=np.float32)
        wanted = heard.T @ np.hstack([unit(taught), encoder_vectors[teachers]])
        to_predictor, to_encoder = np.hsplit(np.linalg.solve(gram, wanted), [taught.shape[1]])
        lengths = np.log(np.linalg.norm(taught, axis=1) + 1e-9)
        length_line = np.linalg.lstsq(_sizes(graph, teachers), lengths)[0]
        return cls(predictor.relations, to_predictor, to_encoder, length_line)

    def vectors(self, graph: Adjacency, entities: Ints, known: Floats) -> tuple[Floats, Floats]:
        """The predictor's and the encoder's. `known` has zeros for a neighbour without one."""
        heard = _heard(graph, entities, known, self.relations)
        lengths = np.exp(_sizes(graph, entities) @ self.length_line)[:, None].astype(np.float32)
        # The regression shortens a direction that it is unsure of. Undoing that inflates scores.
        return heard @ self.to_predictor * lengths, unit(heard @ self.to_encoder)


def _heard(graph: Adjacency, entities: Ints, vectors: Floats, relations: Floats) -> Floats:
    """[entities, d]: the direction of the mean message, from an even sample of a hub's edges."""
    heard = np.zeros((len(entities), vectors.shape[1]), np.float32)
    linked = np.flatnonzero(graph.degrees[entities])
    for first in range(0, len(linked), _ENTITIES_PER_BATCH):
        places = linked[first : first + _ENTITIES_PER_BATCH]
        degrees, offsets = graph.degrees[entities[places]], graph.offsets[entities[places]]
        counts = degrees.clip(max=MOST_NEIGHBOURS)
        owners, turns = spread(np.zeros_like(counts), counts)
        edges = offsets[owners] + turns * degrees[owners] // counts[owners]
        neighbours, steps = vectors[graph.targets[edges]], graph.relations[edges]
        messages = ask(np, neighbours, relations[steps ^ 1])
        messages += ask_back(np, neighbours, relations[steps])
        heard[places] = np.add.reduceat(messages, counts.cumsum() - counts)
    return unit(heard)


def _sizes(graph: Adjacency, entities: Ints) -> Floats:
    return np.stack([np.log1p(graph.degrees[entities]), np.ones(len(entities))], axis=1)
