"""How well the rest of an entity's facts goes with a popular one, such as "speaks German".

Rules with constants only ever speak for a fact, and count overlapping reasons twice. A regression
of each popular question on all the others does neither.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import Multimap, spread
from approxsparql.scoring.arrays import Floats, Ints


@dataclass(frozen=True)
class Associations:
    popular: Multimap  # the questions with the most answers; one more stands for "is anything"
    offsets: Ints  # entity e is an answer to answered[offsets[e]:offsets[e + 1]]
    answered: Ints
    effects: Floats  # [question, question]: of answering the second on answering the first

    def following(self, graph: Adjacency) -> Self:
        return type(self)(self.popular, *answers_by_entity(graph, self.popular), self.effects)

    def scores(self, questions: Ints, entities: Ints) -> Floats:
        """[questions, entities]: how well each entity suits; 0 if the question is not popular."""
        scores = np.zeros((len(questions), len(entities)), np.float32)
        rows, places = self.popular.find(questions)
        if len(rows):
            starts = self.offsets[entities]
            counts = self.offsets[entities + 1] - starts
            reasons = self.answered[spread(starts, counts)[1]]
            effects = self.effects[places[:, None], reasons]
            scores[rows] = np.add.reduceat(effects, counts.cumsum() - counts, axis=1)
        return scores


def answers_by_entity(graph: Adjacency, popular: Multimap) -> tuple[Ints, Ints]:
    """The `offsets` and `answered` of `Associations`."""
    questions, edges = graph.by_question.find(popular.keys[:-1])
    width, everyone = len(popular.keys), np.arange(graph.entity_count + 1)
    keys = np.sort(np.append(graph.targets[edges] * width + questions, everyone[1:] * width - 1))
    return keys.searchsorted(everyone * width), keys % width
