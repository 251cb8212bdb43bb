"""How well the rest of an entity's facts goes with a popular one, such as "speaks German".

Rules with constants only ever speak for a fact, and count overlapping reasons twice. A regression
of each popular question on all the others does neither.
"""

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import Multimap, ranges
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints


@record
class Associations:
    popular: Multimap  # the questions with the most answers; one more stands for "is anything"
    offsets: Ints  # entity e is an answer to answered[offsets[e]:offsets[e + 1]]
    answered: Ints
    effects: Floats  # [question, question]: of answering the second on answering the first

    def scores(self, questions: Ints, entities: Ints) -> Floats:
        """[questions, entities]: how well each entity suits; 0 if the question is not popular."""
        scores = np.zeros((len(questions), len(entities)), np.float32)
        slots, ends = self.popular.slots(questions)
        (rows,) = (slots < ends).nonzero()
        if len(rows):
            starts = self.offsets[entities]
            firsts, entries = ranges(starts, self.offsets[entities + 1] - starts)
            cells = slots[rows, None] * self.effects.shape[1] + self.answered[entries]
            scores[rows] = np.add.reduceat(self.effects.take(cells), firsts, axis=1)
        return scores


def answers_by_entity(graph: Adjacency, popular: Multimap) -> tuple[Ints, Ints]:
    """The `offsets` and `answered` of `Associations`."""
    questions, edges = graph.by_question.find(popular.keys[:-1])
    width, everyone = len(popular.keys), np.arange(graph.entity_count + 1)
    keys = np.sort(np.append(graph.targets[edges] * width + questions, everyone[1:] * width - 1))
    return keys.searchsorted(everyone * width), keys % width
