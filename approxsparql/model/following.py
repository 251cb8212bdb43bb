"""A trained model for the graph as it is now, without training.

What was counted from single entities is counted again. Weights and confidences stay.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.drift import Drift
from approxsparql.model.model import Model
from approxsparql.model.newcomers import Aggregator
from approxsparql.model.traits import count_traits, telling_classes
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints


@record
class Numbered:
    """A graph in a model's numbers. New entities come after the trained ones."""

    vocabulary: Vocabulary
    facts: Ints  # [n, 3]
    values: Ints  # [n, 2]: an entity, and a predicate that it has a plain value for
    unusable: int = 0


@record
class Follower:
    trained: Model

    @cached_property
    def as_trained(self) -> Numbered:
        vocabulary, evidence = self.trained.vocabulary, self.trained.facts.evidence
        values = evidence.traits.values(len(vocabulary.plain))
        return Numbered(vocabulary, evidence.adjacency.facts(), values)

    def model_for(self, now: Numbered) -> tuple[Model, Drift]:
        model, vocabulary = self.trained, now.vocabulary
        evidence, size = model.facts.evidence, len(vocabulary.entities)
        graph = Adjacency.of(now.facts, size, len(vocabulary.predicates))
        before, after = self.as_trained.facts, graph.facts()
        added, removed = without(after, before), without(before, after)
        is_present = (graph.degrees > 0) | (np.bincount(now.values[:, 0], minlength=size) > 0)
        deleted = frozenset(np.flatnonzero(~is_present).tolist())

        predictor_vectors, encoder_vectors = self._vectors(graph)
        changed = np.unique(np.concatenate([added, removed])[:, ::2])
        evidence = replace(
            evidence,
            adjacency=graph,
            traits=replace(
                evidence.traits, **count_traits(graph, vocabulary, self._classes, now.values)
            ),
            predictor=evidence.predictor.following(graph, predictor_vectors, changed),
            associations=evidence.associations.following(graph),
            newcomers=len(vocabulary.new),
        )
        new = len(vocabulary.new)
        lost = np.concatenate([without(model.facts.deleted, after), removed])
        drift = Drift(len(before), len(added), len(removed), new, len(deleted), now.unusable)
        return replace(
            model,
            vocabulary=replace(vocabulary, deleted=deleted),
            facts=replace(model.facts, evidence=evidence, deleted=lost),
            vectors=encoder_vectors,
            ranker=replace(model.ranker, vectors=encoder_vectors),
        ), drift

    def _vectors(self, graph: Adjacency) -> tuple[Floats, Floats]:
        """The predictor's and the encoder's."""
        predictor, encoder = self.trained.facts.evidence.predictor.entities, self.trained.vectors
        if len(new := np.arange(len(encoder), graph.entity_count)):
            predictor, encoder = (np.pad(v, [(0, len(new)), (0, 0)]) for v in (predictor, encoder))
            for _ in range(2):  # the second turn reaches those whose neighbours are all new
                predictor[new], encoder[new] = self._aggregator.vectors(graph, new, predictor)
        return predictor, encoder

    @cached_property
    def _aggregator(self) -> Aggregator:
        evidence = self.trained.facts.evidence
        return Aggregator.fitted(evidence.adjacency, evidence.predictor, self.trained.vectors)

    @cached_property
    def _classes(self) -> Ints:
        return telling_classes(self.trained.facts.evidence.adjacency, self.trained.vocabulary)


def without(rows: Ints, others: Ints) -> Ints:
    """The rows that are not among the others."""
    shape = np.maximum(rows.max(axis=0, initial=0), others.max(axis=0, initial=0)) + 1
    keys = [np.ravel_multi_index(tuple(each.T), tuple(shape)) for each in (rows, others)]
    ordered = np.append(np.sort(keys[1]), -1)
    return rows[ordered[ordered[:-1].searchsorted(keys[0])] != keys[0]]
