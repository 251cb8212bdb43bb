"""Sample the pairs that the classifier learns from.

Every pair of fitting entities is an example, and nearly all are obvious. So the likely ones are
drawn more often, and each example weighs as much as the pairs that it stands for.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Evidence
from approxsparql.model.multimap import spread
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.training.candidates import Scanner, draw_candidates
from approxsparql.training.progress import Work

SOURCES_PER_BATCH = 16


@dataclass(frozen=True)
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
    evidence: Evidence, held: Adjacency, scanner: Scanner, count: int, rng: Generator
) -> Work[Examples]:
    """About `count` questions: up to two thirds have a held-out answer, and the rest none."""
    graph, parts = evidence.adjacency, []
    sources, relations = held.questions()
    answered = chances_by(held.count(sources, relations) ** 0.75, 2 * count / 3)
    demand = np.bincount(relations, answered, graph.relation_count) + 1
    for relation in np.unique(graph.relations).tolist():
        if not evidence.traits.fitting(relation ^ 1).any():
            continue
        own, fitting = relations == relation, np.flatnonzero(evidence.traits.fitting(relation))
        others = np.setdiff1d(fitting, sources[own], assume_unique=True)
        wanted = (count - answered.sum()) * demand[relation] / demand.sum()
        chances = np.zeros(graph.entity_count)
        chances[others] = chances_by(_temptation(evidence, others, relation), wanted)
        chances[sources[own]] = answered[own]
        drawn = np.flatnonzero(rng.random(len(chances)) < chances)
        for first in range(0, len(drawn), SOURCES_PER_BATCH):
            batch = drawn[first : first + SOURCES_PER_BATCH]
            weights = 1 / chances[batch]
            parts.append(_with_candidates(evidence, held, scanner, batch, relation, weights, rng))
        yield demand[relation] / demand.sum()
    return Examples.joined(parts)


def _temptation(evidence: Evidence, sources: Ints, relation: int) -> Floats:
    """Wrong guesses are most tempting for entities that have the relation, or that should."""
    best_hint, *_ = evidence.traits.affinity(sources, relation)
    return evidence.adjacency.count(sources, relation) ** 0.75 + best_hint + 0.02


def _with_candidates(
    evidence: Evidence,
    held: Adjacency,
    scanner: Scanner,
    sources: Ints,
    relation: int,
    weights: Floats,
    rng: Generator,
) -> Examples:
    clues = evidence.clues(sources, relation)
    owners, ends, chances = draw_candidates(evidence, held, scanner, sources, relation, clues, rng)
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


def chances_by(importance: Floats, expected: float) -> Floats:
    """In proportion to importance, but at most 1, with about the expected sum."""
    chances = importance * expected / max(importance.sum(), 1e-9)
    for _ in range(3):
        chances = (chances * expected / max(chances.clip(max=1).sum(), 1e-9)).clip(max=1)
    return chances
