"""The recorded links as arrays, for walking from many entities at once.

A *fact* is a row (subject, predicate, object) of numbers. It gives two *edges* (source, relation,
target): predicate p is followed forwards as relation 2p, and backwards as relation 2p + 1. So
`relation ^ 1` is a relation's inverse.
"""

from functools import cached_property
from typing import Self

import numpy as np

from approxsparql.model.multimap import DenseMultimap, Multimap, spread
from approxsparql.records import record
from approxsparql.scoring.arrays import Ints, Mask


@record
class Adjacency:
    """Edges sorted by source, relation and target."""

    relation_count: int
    offsets: Ints  # the edges of entity e are offsets[e]:offsets[e + 1]
    relations: Ints
    targets: Ints
    by_question: DenseMultimap  # keyed by question(source, relation)

    @classmethod
    def of(cls, facts: Ints, entity_count: int, predicate_count: int) -> Self:
        subjects, predicates, objects = facts.astype(np.int64).T
        relation_count = 2 * predicate_count
        sources = np.concatenate([subjects, objects])
        questions = sources * relation_count + np.concatenate([2 * predicates, 2 * predicates + 1])
        edges = np.sort(questions * entity_count + np.concatenate([objects, subjects]))
        questions, targets = np.divmod(edges[np.diff(edges, prepend=-1) > 0], entity_count)
        offsets = questions.searchsorted(np.arange(entity_count + 1) * relation_count)
        relations = questions % relation_count
        return cls(relation_count, offsets, relations, targets, DenseMultimap.of(questions))

    @property
    def entity_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def degrees(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def sources(self) -> Ints:
        return np.arange(self.entity_count).repeat(self.degrees)

    @cached_property
    def relation_sizes(self) -> Ints:
        """[relations, 2]: how many sources each one has, and how many edges."""
        counted = self.questions()[1], self.relations
        return np.stack([np.bincount(each, minlength=self.relation_count) for each in counted], 1)

    def facts(self) -> Ints:
        edges = np.stack([self.sources, self.relations // 2, self.targets], axis=1)
        return edges[self.relations % 2 == 0]

    def question(self, sources: Ints, relations: Ints | int) -> Ints:
        """One number for (source, relation, ?)."""
        return sources * self.relation_count + relations

    def questions(self) -> tuple[Ints, Ints]:
        """The source and relation of every question that has a recorded answer."""
        return np.divmod(self.by_question.keys[:-1], self.relation_count)

    def count(self, sources: Ints, relations: Ints | int) -> Ints:
        return self.by_question.spans(self.question(sources, relations))[1]

    def follow(self, sources: Ints, relations: Ints | int) -> tuple[Ints, Ints]:
        """For every recorded answer: which of the sources it belongs to, and the target."""
        owners, edges = self.by_question.find(self.question(sources, relations))
        return owners, self.targets[edges]

    def edges_of(self, sources: Ints) -> tuple[Ints, Ints]:
        """For every edge out of these sources: which of them it belongs to, and its position."""
        return spread(self.offsets[sources], self.degrees[sources])

    def relations_of(self, sources: Ints) -> tuple[Ints, Ints, Ints]:
        """For every relation of these sources: which source, the relation, and how often."""
        keys, starts = self.by_question.keys, self.by_question.starts
        firsts, ends = (
            keys.searchsorted(self.question(each, 0)) for each in (sources, sources + 1)
        )
        owners, slots = spread(firsts, ends - firsts)
        return owners, keys[slots] % self.relation_count, starts[slots + 1] - starts[slots]

    def between(self, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
        """For every edge from `sources[i]` to `targets[i]`: that i, and its position."""
        by_pair, edges = self._by_pair
        owners, entries = by_pair.find(sources * self.entity_count + targets)
        return owners, edges[entries]

    def holds(self, sources: Ints, relation: int, owners: Ints, targets: Ints) -> Mask:
        """Whether each `targets[i]` is a recorded answer for `sources[owners[i]]`."""
        recorded_owners, answers = self.follow(sources, relation)
        recorded = recorded_owners * self.entity_count + answers
        return np.isin(owners * self.entity_count + targets, recorded)

    def records(self, facts: Ints) -> Mask:
        """Whether each of these facts is recorded."""
        owners, edges = self.between(facts[:, 0], facts[:, 2])
        return np.bincount(owners, self.relations[edges] == 2 * facts[owners, 1], len(facts)) > 0

    @cached_property
    def _by_pair(self) -> tuple[Multimap, Ints]:
        pairs = self.sources * self.entity_count + self.targets
        order = pairs.argsort(kind="stable")
        return Multimap.of(pairs[order]), order
