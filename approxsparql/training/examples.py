"""Sample the pairs that the classifier learns from.

Every pair of fitting entities is an example, and nearly all are obvious. So the likely ones are
drawn more often, and each example weighs as much as the pairs that it stands for.
"""

import math
from dataclasses import fields, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Evidence
from approxsparql.model.multimap import among, spread
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.training.candidates import draw_candidates
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.progress import Work
from approxsparql.training.ranking import Scanner
from approxsparql.training.sampling import chances_by

SOURCES_PER_BATCH = 16
# Of one relation: the sources that questions are drawn from, and the targets that are ranked.
MOST_WEIGHED, MOST_SCANNED = 20_000, 100_000


@record
class Examples:
    """Questions, and their candidates in the same order."""

    relations: Ints
    source_features: Floats
    relation_features: Floats
    question_weights: Floats
    held_answers: Ints
    sizes: Ints  # how many of the candidates are this question's

    pair_features: Floats
    target_features: Floats
    candidate_weights: Floats
    labels: Mask

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def of_questions(self, questions: Ints) -> Self:
        _, rows = spread((self.sizes.cumsum() - self.sizes)[questions], self.sizes[questions])
        arrays = [getattr(self, field.name) for field in fields(self)]
        by_question, by_candidate = arrays[:6], arrays[6:]
        return type(self)(*(a[questions] for a in by_question), *(a[rows] for a in by_candidate))


def sample_examples(
    evidence: Evidence, held: Adjacency, predictor: PredictorTrainer, count: int, rng: Generator
) -> Work[list[Examples]]:
    """This process's share of about `count` questions. Up to two thirds have a held-out answer."""
    team, graph, parts = predictor.hardware.team, evidence.adjacency, []
    own_rng, (sources, relations) = team.own_rng(rng), held.questions()
    answered = chances_by(held.count(sources, relations) ** 0.75, 2 * count / 3)
    demand = np.bincount(relations, answered, graph.relation_count) + 1
    asked = np.flatnonzero(graph.relation_sizes[:, 0])
    for relation in asked[np.argsort(demand[asked], kind="stable")][team.share].tolist():
        targets = np.flatnonzero(evidence.traits.fitting(relation ^ 1))
        if not len(targets):
            continue
        own, share = relations == relation, demand[relation] / demand.sum()
        spare = (count - answered.sum()) * share
        drawn, weights = _sources(evidence, relation, sources[own], answered[own], spare, own_rng)
        if not len(drawn):
            continue
        scanner = predictor.scanner(relation, _worth_scanning(graph, targets, relation ^ 1))
        order, found = own_rng.permutation(len(drawn)), []
        batches = np.array_split(order, math.ceil(len(order) / SOURCES_PER_BATCH))
        for batch in batches:
            asking = drawn[batch], relation, weights[batch]
            found.append(_with_candidates(evidence, held, scanner, targets, *asking, own_rng))
            is_late = yield team.size * share / len(batches)
            if is_late:
                break
        # Where time ran out, the questions so far stand for the rest too.
        examples, scale = Examples.joined(found), len(batches) / len(found)
        parts.append(replace(examples, question_weights=scale * examples.question_weights))
        yield team.size * share * (1 - 1 / scale)
    return parts


def _sources(
    evidence: Evidence, relation: int, answered: Ints, chances: Floats, spare: float, rng: Generator
) -> tuple[Ints, Floats]:
    """Answered ones by their chances and about `spare` others, and how many each stands for."""
    fitting = np.flatnonzero(evidence.traits.fitting(relation))
    listed = min(len(fitting), max(MOST_WEIGHED, int(4 * spare)))
    others = fitting[np.sort(rng.choice(len(fitting), listed, replace=False, shuffle=False))]
    others = others[~among(others, answered)]
    other_chances = chances_by(_temptation(evidence, others, relation), spare)
    other_drawn = rng.random(len(others)) < other_chances
    drawn = rng.random(len(answered)) < chances
    chances = np.append(chances[drawn], other_chances[other_drawn] * listed / max(1, len(fitting)))
    return np.append(answered[drawn], others[other_drawn]), 1 / chances


def _worth_scanning(graph: Adjacency, targets: Ints, relation: int) -> Ints:
    """Of very many, those with the most edges of the relation, which a predictor favours."""
    if len(targets) <= MOST_SCANNED:
        return targets
    popularity = graph.count(targets, relation) - 1 / (1 + graph.degrees[targets])
    return targets[np.sort(np.argpartition(-popularity, MOST_SCANNED)[:MOST_SCANNED])]


def _temptation(evidence: Evidence, sources: Ints, relation: int) -> Floats:
    """Wrong guesses are most tempting for entities that have the relation, or that should."""
    best_hint, *_ = evidence.traits.affinity(sources, relation)
    return evidence.adjacency.count(sources, relation) ** 0.75 + best_hint + 0.02


def _with_candidates(
    evidence: Evidence,
    held: Adjacency,
    scanner: Scanner,
    fitting: Ints,
    sources: Ints,
    relation: int,
    weights: Floats,
    rng: Generator,
) -> Examples:
    clues = evidence.clues(sources, relation)
    owners, ends, chances = draw_candidates(
        evidence, held, scanner, fitting, sources, relation, clues, rng
    )
    targets, columns = np.unique(ends, return_inverse=True)
    return Examples(
        np.full(len(sources), relation),
        evidence.of_ends(sources, relation),
        np.tile(evidence.of_predicate(relation // 2), (len(sources), 1)),
        weights.astype(np.float32),
        held.count(sources, relation),
        np.bincount(owners, minlength=len(sources)),
        evidence.of_pairs(sources, relation, targets, clues)[:, owners, columns].T,
        evidence.of_ends(targets, relation ^ 1)[columns],
        (1 / chances).astype(np.float32),
        held.holds(sources, relation, owners, ends),
    )
