"""What speaks for a fact that is not recorded: the features of the classifier.

Training and querying both read them from here. They are the same whichever end is asked for.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.predictor import Predictor
from approxsparql.model.rules import ConstantRules, Firings, PathRules
from approxsparql.model.traits import Traits
from approxsparql.scoring.arrays import Floats, Ints

# The features of a pair. Those in twos are seen from the subject, then from the object.
SCORE, _, LIKENESS, SAME = range(4)
BEST_PATH, _, ALL_PATHS, _, PATH_COUNT, _, MIRROR, SHORT_PATH = range(4, 12)
BEST_CONSTANT, _, ALL_CONSTANTS, _ = range(12, 16)
NEAR, _, _ = range(16, 19)  # by one, two and three steps along any predicates
PAIR_FEATURES = 19
HUB_DEGREE = 40  # sharing a neighbour with more edges than this says little, and costs much
_PROMISE = {ALL_PATHS: 1, ALL_PATHS + 1: 1, ALL_CONSTANTS: 1, ALL_CONSTANTS + 1: 1}
_PROMISE |= {NEAR + 1: 0.01, NEAR + 2: 0.01}


class Clue(NamedTuple):
    """Values that are gathered into one feature of (source number, target) pairs."""

    feature: int
    gather: np.ufunc
    owners: Ints
    targets: Ints
    values: Floats


def promise(clues: list[Clue], entity_count: int, source_count: int = 1) -> Floats:
    """A rough sum of the clues, to choose which pairs deserve a close look.

    [sources, entities]; with a `source_count` of 1, summed over the sources.
    """
    sums = np.zeros((source_count, entity_count), np.float32)
    for feature, _, owners, targets, values in clues:
        if weight := _PROMISE.get(feature):
            pairs = owners * entity_count + targets if source_count > 1 else targets
            np.add.at(sums.ravel(), pairs, weight * values * values)
    return sums


@dataclass(frozen=True)
class Evidence:
    adjacency: Adjacency
    traits: Traits
    predictor: Predictor
    path_rules: PathRules
    constant_rules: ConstantRules

    def clues(self, sources: Ints, relation: int) -> list[Clue]:
        """Walk the recorded facts around the sources."""
        return [
            *self._path_clues(sources, relation),
            *self._constant_clues(sources, relation),
            *self._nearness_clues(sources),
        ]

    def of_pairs(self, sources: Ints, relation: int, targets: Ints, clues: list[Clue]) -> Floats:
        """[features, sources, targets]"""
        # One more column takes the clues about all other entities.
        features = np.zeros((PAIR_FEATURES, len(sources), len(targets) + 1), np.float32)
        column = np.full(self.adjacency.entity_count, len(targets))
        column[targets] = np.arange(len(targets))
        for feature, gather, owners, ends, values in clues:
            gather.at(features[feature].ravel(), owners * (len(targets) + 1) + column[ends], values)
        # Small confidences matter as much as large ones.
        features[BEST_PATH:] = np.log1p(100 * features[BEST_PATH:])
        features = features[:, :, :-1]
        side = relation % 2
        features[[SCORE + side, SCORE + 1 - side, LIKENESS]] = self.predictor.scores(
            sources, relation, targets
        )
        features[SAME] = sources[:, None] == targets
        return features

    def of_ends(self, entities: Ints, relation: int) -> Floats:
        """[entities, features], as sources of the relation."""
        answers = self.adjacency.count(entities, relation)
        features = [
            answers == 0,
            answers == 1,
            np.log1p(answers),
            np.log1p(self.adjacency.degrees[entities]),
            self.predictor.level(self.adjacency.question(entities, relation)),
            *self.traits.affinity(entities, relation),
        ]
        return np.array(features, np.float32).T

    def of_predicate(self, predicate: int) -> Floats:
        return self._of_relations[2 * predicate : 2 * predicate + 2].ravel()

    @cached_property
    def _of_relations(self) -> Floats:
        """[relations, features]: how many sources each one has, and how many answers those have."""
        sources, relations = self.adjacency.questions()
        answers = self.adjacency.count(sources, relations)
        holders, edges, single = (
            np.bincount(relations, amounts, self.adjacency.relation_count) + 1
            for amounts in (None, answers, answers == 1)
        )
        return np.array([np.log(holders), np.log(edges / holders), single / holders], np.float32).T

    def _path_clues(self, sources: Ints, relation: int) -> list[Clue]:
        (owners, rules, targets), paths = self.path_rules.fire(self.adjacency, sources, relation)
        confidences, lengths = self.path_rules.confidences[rules], self.path_rules.lengths[rules]
        mean, repeats = (confidences[:, 0] + confidences[:, 1]) / 2, np.log(paths, dtype="f")
        clues = [
            Clue(MIRROR, np.maximum, owners, targets, mean * (lengths == 1)),
            Clue(SHORT_PATH, np.maximum, owners, targets, mean * (lengths == 2)),
        ]
        for side, confidence in enumerate(confidences.T):
            clues += [
                Clue(BEST_PATH + side, np.maximum, owners, targets, confidence),
                Clue(ALL_PATHS + side, np.add, owners, targets, confidence),
                Clue(PATH_COUNT + side, np.add, owners, targets, confidence * repeats),
            ]
        return clues

    def _constant_clues(self, sources: Ints, relation: int) -> list[Clue]:
        def clues(side: int, firings: Firings) -> list[Clue]:
            found = firings.owners, firings.targets, self.constant_rules.confidences[firings.rules]
            best, total = BEST_CONSTANT + side, ALL_CONSTANTS + side
            return [Clue(best, np.maximum, *found), Clue(total, np.add, *found)]

        asked = self.adjacency, sources, relation
        return [
            *clues(relation % 2, self.constant_rules.fire_on_sources(*asked)),
            *clues(1 - relation % 2, self.constant_rules.fire_on_targets(*asked)),
        ]

    def _nearness_clues(self, sources: Ints) -> list[Clue]:
        """Each path counts the less, the more edges the entities along it have."""
        adjacency, clues = self.adjacency, []
        owners, weights = np.arange(len(sources)), np.ones(len(sources), np.float32)
        here = before = sources
        for step in range(3):
            walkers, edges = adjacency.edges_of(here)
            there = adjacency.targets[edges]
            onward = (there != before[walkers]) & (there != here[walkers])
            walkers, there = walkers[onward], there[onward]
            clues.append(Clue(NEAR + step, np.add, owners[walkers], there, weights[walkers]))
            degrees = adjacency.degrees[there]
            narrow = np.flatnonzero(degrees <= HUB_DEGREE)
            walkers = walkers[narrow]
            owners, before, here = owners[walkers], here[walkers], there[narrow]
            weights = weights[walkers] / degrees[narrow].astype(np.float32)
        return clues
