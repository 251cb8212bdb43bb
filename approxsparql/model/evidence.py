"""What speaks for a fact that is not recorded: the features of the classifier.

Training and querying both read them from here. They are the same whichever end is asked for.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.associations import Associations
from approxsparql.model.multimap import mask_of
from approxsparql.model.nearness import STEPS, Trail, trails
from approxsparql.model.predictor import Predictor
from approxsparql.model.rules import ConstantRules, Firings, PathRules
from approxsparql.model.traits import Traits
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints

# The features of a pair. Those in twos are seen from the subject, then from the object.
SCORE, _, LIKENESS, SAME = range(4)
BEST_PATH, _, ALL_PATHS, _, PATH_COUNT, _, MIRROR, SHORT_PATH = range(4, 12)
BEST_CONSTANT, _, ALL_CONSTANTS, _ = range(12, 16)
NEAR = 16  # and one more for each further step
ASSOCIATION = NEAR + STEPS
# These confidences come once more, on a scale that tells 0.9 from 0.99.
_NEARLY_SURE = [BEST_PATH, BEST_PATH + 1, MIRROR, BEST_CONSTANT, BEST_CONSTANT + 1]
SURENESS = ASSOCIATION + 2
PAIR_FEATURES = SURENESS + len(_NEARLY_SURE)
LEVEL = 4  # the predictor's one feature of an end
FEWEST_FOR_RULES = 5  # answers; a question with fewer is seldom the head of a rule with a constant


@record
class Clues:
    """What a walk from some sources has found."""

    paths: tuple[Firings, Ints]  # with the number of ways that each rule fires in
    constants: tuple[Trail, Trail]  # the confidences of those that fire on the subject, and object
    trails: list[Trail]


@record
class Evidence:
    adjacency: Adjacency
    traits: Traits
    predictor: Predictor
    path_rules: PathRules
    constant_rules: ConstantRules
    associations: Associations
    newcomers: int = 0  # how many of the last entities are new since training

    def clues(self, sources: Ints, relation: int) -> Clues:
        asked, constant = (self.adjacency, sources, relation), self.constant_rules
        near, far = (
            Trail(owners, targets, constant.confidences[rules])
            for owners, rules, targets in (
                constant.fire_on_sources(*asked),
                constant.fire_on_targets(*asked),
            )
        )
        constants = (far, near) if relation % 2 else (near, far)
        return Clues(self.path_rules.fire(*asked), constants, trails(self.adjacency, sources))

    def promise(self, clues: Clues) -> Iterator[Trail]:
        """Weights whose sum tells roughly which pairs deserve a close look."""
        (owners, rules, targets), _ = clues.paths
        yield Trail(owners, targets, self.path_rules.mean_confidences[rules] ** 2)
        for owners, targets, confidences in clues.constants:
            yield Trail(owners, targets, confidences**2)
        for owners, targets, weights in clues.trails[1:]:
            yield Trail(owners, targets, weights**2 / 10_000)

    def of_pairs(self, sources: Ints, relation: int, targets: Ints, clues: Clues) -> Floats:
        """[features, sources, targets]"""
        features = np.zeros((PAIR_FEATURES, len(sources) * len(targets)), np.float32)
        is_target = mask_of(targets, self.adjacency.entity_count)
        column = np.empty(len(is_target), np.int64)  # filling it would take long on a large graph
        column[targets] = np.arange(len(targets))

        def among_targets(owners: Ints, ends: Ints) -> tuple[Ints, Ints]:
            (kept,) = is_target.take(ends).nonzero()
            columns = column.take(ends[kept])
            return kept, columns + owners[kept] * len(targets) if len(sources) > 1 else columns

        (owners, rules, ends), ways = clues.paths
        kept, pairs = among_targets(owners, ends)
        self.add_paths(features, pairs, rules[kept], ways[kept])
        for side, (owners, ends, confidences) in enumerate(clues.constants):
            kept, pairs = among_targets(owners, ends)
            confidences = confidences[kept]
            np.maximum.at(features[BEST_CONSTANT + side], pairs, confidences)
            np.add.at(features[ALL_CONSTANTS + side], pairs, confidences)
        if self.newcomers:
            self._fill_in_constants(features, sources, relation, targets)
        for steps, (owners, ends, weights) in enumerate(clues.trails):
            kept, pairs = among_targets(owners, ends)
            np.add.at(features[NEAR + steps], pairs, weights[kept])
        features[SURENESS:] = _sureness(features[_NEARLY_SURE])
        # Small confidences matter as much as large ones.
        features[BEST_PATH:ASSOCIATION] = np.log(1 + 100 * features[BEST_PATH:ASSOCIATION])

        by_pair, side = features.reshape(PAIR_FEATURES, len(sources), len(targets)), relation % 2
        scores = self.predictor.scores(sources, relation, targets)
        by_pair[[SCORE + side, SCORE + 1 - side, LIKENESS]] = scores
        by_pair[SAME] = sources[:, None] == targets
        by_pair[ASSOCIATION + side] = self._association(sources, relation, targets)
        by_pair[ASSOCIATION + 1 - side] = self._association(targets, relation ^ 1, sources).T
        return by_pair

    def of_ends(self, entities: Ints, relation: int) -> Floats:
        """[entities, features], as sources of the relation."""
        by_question = self.adjacency.by_question
        slots, ends = by_question.slots(self.adjacency.question(entities, relation))
        answers = by_question.spans_of(slots, ends)[1]
        amounts = np.log1p(answers)
        hints = best_share, _, _, expected, _ = self.traits.affinity(entities, relation)
        features = [
            answers == 0,
            answers == 1,
            amounts,
            np.log1p(self.adjacency.degrees[entities]),
            self.predictor.levels[slots] * (answers > 0),
            *hints,
            _sureness(best_share),
            amounts - expected,
        ]
        return np.array(features, np.float32).T

    def of_predicate(self, predicate: int) -> Floats:
        return self._of_relations[2 * predicate : 2 * predicate + 2].ravel()

    @cached_property
    def _of_relations(self) -> Floats:
        """[relations, features]: how many sources each one has, and how many answers those have."""
        _, relations = self.adjacency.questions()
        answers = np.diff(self.adjacency.by_question.starts[:-1])
        holders, edges, single = (
            np.bincount(relations, amounts, self.adjacency.relation_count) + 1
            for amounts in (None, answers, answers == 1)
        )
        return np.array([np.log(holders), np.log(edges / holders), single / holders], np.float32).T

    def _fill_in_constants(
        self, features: Floats, sources: Ints, relation: int, targets: Ints
    ) -> None:
        """No rule has a new entity as its constant, and the classifier would hold that against it.
        What the rules say from the other end is the best guess at what they would have said."""
        first_new, side = self.adjacency.entity_count - self.newcomers, relation % 2
        by_pair = features.reshape(PAIR_FEATURES, len(sources), len(targets))
        new_sources, new_targets = (
            (ends >= first_new) & (self.adjacency.count(ends, role) >= FEWEST_FOR_RULES)
            for ends, role in ((sources, relation), (targets, relation ^ 1))
        )
        for feature in (BEST_CONSTANT, ALL_CONSTANTS):
            near, far = by_pair[feature + side], by_pair[feature + 1 - side]
            np.copyto(near, far, where=new_targets)
            np.copyto(far, near, where=new_sources[:, None])

    def _association(self, sources: Ints, relation: int, targets: Ints) -> Floats:
        questions = self.adjacency.question(sources, relation)
        return np.arcsinh(10 * self.associations.scores(questions, targets))

    def add_paths(self, features: Floats, pairs: Ints, rules: Ints, ways: Ints) -> None:
        repeats = np.log(ways, dtype=np.float32)
        for side, confidences in enumerate(self.path_rules.confidences.take(rules, axis=0).T):
            np.maximum.at(features[BEST_PATH + side], pairs, confidences)
            np.add.at(features[ALL_PATHS + side], pairs, confidences)
            np.add.at(features[PATH_COUNT + side], pairs, confidences * repeats)
        lengths = self.path_rules.lengths[rules]
        for feature, length in ((MIRROR, 1), (SHORT_PATH, 2)):
            short = (lengths == length).nonzero()[0]
            np.maximum.at(
                features[feature], pairs[short], self.path_rules.mean_confidences[rules[short]]
            )


def _sureness(confidences: Floats) -> Floats:
    return -np.log(1.01 - confidences)
