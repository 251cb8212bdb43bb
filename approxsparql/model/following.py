"""A trained model for the graph as it is now, without training.

What was counted from the changed entities is counted again. Weights and confidences stay.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.associations import answers_by_entity
from approxsparql.model.drift import Drift
from approxsparql.model.evidence import Evidence
from approxsparql.model.model import Model
from approxsparql.model.multimap import Multimap, among, mask_of
from approxsparql.model.newcomers import Aggregator
from approxsparql.model.splicing import Splice
from approxsparql.model.traits import count_traits, telling_classes
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints


@record
class Numbered:
    """What a graph says of some entities, in a model's numbers. New ones come last."""

    vocabulary: Vocabulary
    entities: Ints  # in order
    facts: Ints  # [n, 3]: all that have one of them at either end
    values: Ints  # [n, 2]: one of them, and a predicate that it has a plain value for
    unusable: int = 0


@record
class Follower:
    trained: Model

    def around(self, entities: Ints) -> Numbered:
        """The part of the trained graph that is about these entities."""
        vocabulary, evidence = self.trained.vocabulary, self.trained.facts.evidence
        graph, traits = evidence.adjacency, evidence.traits
        known = entities[entities < graph.entity_count]
        owners, edges = graph.edges_of(known)
        predicates, is_inverse = np.divmod(graph.relations[edges], 2)
        rows = np.column_stack([known[owners], predicates, graph.targets[edges]])
        incoming = rows[(is_inverse == 1) & ~np.isin(rows[:, 2], known), ::-1]

        owners, entries = traits.entries_of(known)
        values = replace(
            traits,
            offsets=owners.searchsorted(np.arange(len(known) + 1)),
            traits=traits.traits[entries],
            amounts=traits.amounts[entries],
        ).values(len(vocabulary.plain))
        values[:, 0] = known[values[:, 0]]
        facts = np.concatenate([rows[is_inverse == 0], incoming])
        return Numbered(vocabulary, entities, facts, values)

    def model_for(self, now: Numbered) -> tuple[Model, Drift]:
        """The entities that `now` leaves out must have kept their facts and values."""
        model, before = self.trained, self.around(now.entities).facts
        added, removed = without(now.facts, before), without(before, now.facts)
        evidence = self._recounted(now)
        graph, valued = evidence.adjacency, np.isin(now.entities, now.values[:, 0])
        deleted = frozenset(now.entities[(graph.degrees[now.entities] == 0) & ~valued].tolist())

        predictor_vectors, encoder_vectors = self._vectors(graph)
        changed = np.concatenate([added, removed])[:, ::2].ravel()
        predictor = evidence.predictor.following(graph, predictor_vectors, changed)
        new, trained_on = len(now.vocabulary.new), len(model.facts.evidence.adjacency.targets) // 2
        evidence = replace(evidence, predictor=predictor, newcomers=new)
        lost = np.concatenate([without(model.facts.deleted, added), removed])
        return replace(
            model,
            vocabulary=replace(now.vocabulary, deleted=deleted),
            facts=replace(model.facts, evidence=evidence, deleted=lost),
            vectors=encoder_vectors,
            ranker=replace(model.ranker, vectors=encoder_vectors),
        ), Drift(trained_on, len(added), len(removed), new, len(deleted), now.unusable)

    def _recounted(self, now: Numbered) -> Evidence:
        """Count a small graph of just these facts, and splice its rows into the whole one's."""
        evidence = self.trained.facts.evidence
        graph, traits, associations = evidence.adjacency, evidence.traits, evidence.associations
        asking, relations = np.divmod(associations.popular.keys[:-1], graph.relation_count)
        mentions = now.entities, now.facts[:, ::2].ravel(), self._classes, asking
        is_mentioned = mask_of(np.concatenate(mentions), len(now.vocabulary.entities))
        mentioned, local = np.flatnonzero(is_mentioned), is_mentioned.cumsum() - 1
        facts, values, rows = now.facts.copy(), now.values.copy(), local[now.entities]
        facts[:, ::2], values[:, 0] = local[facts[:, ::2]], local[values[:, 0]]
        part = Adjacency.of(facts, len(mentioned), graph.relation_count // 2)

        splice = Splice(graph.offsets, now.entities, part.offsets, rows)
        sources = np.arange(len(local)).repeat(np.diff(splice.offsets))
        steps = splice.column(graph.relations, part.relations)
        graph = replace(
            graph,
            offsets=splice.offsets,
            relations=steps,
            targets=splice.column(graph.targets, mentioned[part.targets]),
            by_question=graph.by_question.of(graph.question(sources, steps)),
        )

        counted = count_traits(part, now.vocabulary, local[self._classes], values)
        splice = Splice(traits.offsets, now.entities, counted["offsets"], rows)
        traits = replace(
            traits,
            offsets=splice.offsets,
            traits=splice.column(traits.traits, counted["traits"]),
            amounts=splice.column(traits.amounts, counted["amounts"]),
            defining=splice.column(traits.defining, counted["defining"]),
        )

        popular = Multimap.of(part.question(local[asking], relations))
        offsets, answered = answers_by_entity(part, popular)
        splice = Splice(associations.offsets, now.entities, offsets, rows)
        answered = splice.column(associations.answered, answered)
        associations = replace(associations, offsets=splice.offsets, answered=answered)
        return replace(evidence, adjacency=graph, traits=traits, associations=associations)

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
    return rows[~among(keys[0], np.sort(keys[1]))]
