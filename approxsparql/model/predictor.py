"""A trained link predictor."""

from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import Multimap, distinct, mask_of, spread
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.scoring.predictor import ask, ask_back


@record
class Predictor:
    entities: Floats
    relations: Floats
    # Scores have no common zero, so each question keeps the mean score of its recorded answers.
    # The questions are those of the evidence's graph, so a slot there is a slot in `levels`.
    questions: Multimap
    levels: Floats

    @classmethod
    def of(cls, entities: Floats, relations: Floats, adjacency: Adjacency) -> Self:
        levels = _levels(entities, relations, adjacency, adjacency.by_question.keys[:-1])
        return cls(entities, relations, _questions_of(adjacency), np.append(levels, np.float32(0)))

    def following(self, graph: Adjacency, entities: Floats, changed: Ints) -> Self:
        """For a graph in which only the `changed` entities have other edges or vectors."""
        questions, firsts = _questions_of(graph), graph.question(distinct(changed), 0)

        def of_changed(keys: Ints) -> Mask:
            starts, ends = keys.searchsorted([firsts, firsts + graph.relation_count])
            return mask_of(spread(starts, ends - starts)[1], len(keys))

        is_stale, levels = of_changed(questions.keys), np.empty(len(questions.keys), np.float32)
        levels[~is_stale] = self.levels[~of_changed(self.questions.keys)]
        levels[is_stale] = _levels(entities, self.relations, graph, questions.keys[is_stale])
        return type(self)(entities, self.relations, questions, levels)

    def scores(self, sources: Ints, relation: int, targets: Ints) -> Floats:
        """[3, sources, targets]: asked from the source, from the target, and their likeness."""
        vectors = self.entities[sources]
        forwards = ask(np, vectors, self.relations[relation])
        backwards = ask_back(np, vectors, self.relations[relation ^ 1])
        asked = np.concatenate([forwards, backwards, vectors])
        # Copying a few rows is quicker than scoring all; copying most of them is not.
        if len(targets) < len(self.entities) / 2:
            scores = self.entities.take(targets, axis=0) @ asked.T
        else:
            scores = (self.entities @ asked.T)[targets]
        return scores.T.reshape(3, len(sources), len(targets))


def _questions_of(graph: Adjacency) -> Multimap:
    keys = graph.by_question.keys
    return Multimap(keys, np.arange(len(keys) + 1).clip(max=len(keys) - 1))


def _levels(entities: Floats, relations: Floats, graph: Adjacency, questions: Ints) -> Floats:
    owners, all_edges = graph.by_question.find(questions)
    scores = np.empty(len(all_edges), np.float32)
    for first in range(0, len(scores), 500):
        edges = all_edges[batch := slice(first, first + 500)]
        asked = ask(np, entities[graph.sources[edges]], relations[graph.relations[edges]])
        scores[batch] = np.vecdot(asked, entities[graph.targets[edges]])
    return (np.bincount(owners, scores) / np.bincount(owners)).astype(np.float32)
