"""A trained link predictor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import Multimap
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.predictor import ask, ask_back


@dataclass(frozen=True)
class Predictor:
    entities: Floats
    relations: Floats
    # Scores have no common zero, so each question keeps the mean score of its recorded answers.
    questions: Multimap
    levels: Floats

    @classmethod
    def of(cls, entities: Floats, relations: Floats, adjacency: Adjacency) -> Self:
        scores = np.empty(len(adjacency.targets), np.float32)
        for first in range(0, len(scores), 500):
            edges = slice(first, first + 500)
            asked = ask(
                np, entities[adjacency.sources[edges]], relations[adjacency.relations[edges]]
            )
            scores[edges] = np.vecdot(asked, entities[adjacency.targets[edges]])
        keys, starts = adjacency.by_question.keys, adjacency.by_question.starts
        levels = np.add.reduceat(scores, starts[:-2]) / np.diff(starts[:-1])
        return cls(entities, relations, Multimap.of(keys[:-1]), np.append(levels, 0).astype("f"))

    def level(self, questions: Ints) -> Floats:
        positions, known = self.questions.spans(questions)
        return np.where(known, self.levels[positions], 0)

    def scores(self, sources: Ints, relation: int, targets: Ints) -> Floats:
        """[3, sources, targets]: asked from the source, from the target, and their likeness."""
        vectors = self.entities[sources]
        forwards = ask(np, vectors, self.relations[relation])
        backwards = ask_back(np, vectors, self.relations[relation ^ 1])
        asked = np.concatenate([forwards, backwards, vectors])
        return (self.entities[targets] @ asked.T).T.reshape(3, len(sources), len(targets))
