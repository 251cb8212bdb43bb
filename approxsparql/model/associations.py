"""How well the rest of an entity's facts goes with a popular one, such as "speaks German".

Rules with constants only ever speak for a fact, and count overlapping reasons twice. A regression
of each popular question on all the others does neither.
"""

from dataclasses import dataclass

import numpy as np

from approxsparql.model.multimap import Multimap, spread
from approxsparql.scoring.arrays import Floats, Ints


@dataclass(frozen=True)
class Associations:
    popular: Multimap  # the questions with the most answers; one more stands for "is anything"
    offsets: Ints  # entity e is an answer to answered[offsets[e]:offsets[e + 1]]
    answered: Ints
    effects: Floats  # [question, question]: of answering the second on answering the first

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
