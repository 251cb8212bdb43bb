"""What kind of thing an entity is, and how well it suits an end of a predicate.

An entity's *traits* are the relations that it is a source of, its classes, and the predicates that
it has plain values for, numbered in that order. The last trait is one that everyone has.
"""

from functools import cached_property
from typing import TypedDict

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import ranges, runs, spread
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints, Mask

TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
CLASSES_OF_EVERYTHING = (
    "<http://www.w3.org/2002/07/owl#Thing>",
    "<http://www.w3.org/2002/07/owl#NamedIndividual>",
    "<http://www.w3.org/2000/01/rdf-schema#Resource>",
    "<http://schema.org/Thing>",
    "<https://schema.org/Thing>",
)
MOST_CLASSES = 3_000  # training inverts a matrix of this size


@record
class Traits:
    offsets: Ints  # the traits of entity e are offsets[e]:offsets[e + 1]; none is without
    traits: Ints
    amounts: Floats  # log(1 + how many times the entity has the trait)
    defining: Mask  # its classes; failing those its relations; failing those its values
    shares: Floats  # [relation, trait]: the share of the trait's holders that have the relation
    effects: Floats  # [relation, trait]: a ridge regression of a relation's amount on the others
    literal_count: int

    def fitting(self, relation: int) -> Mask:
        """By entity: whether it is of a kind that has been seen as a source of the relation."""
        if relation not in self._fitting:
            seen = (self.shares[relation] > 0)[self.traits] & self.defining
            fits = np.logical_or.reduceat(seen | (self.traits == relation), self.offsets[:-1])
            if relation % 2 == 0:
                fits[: self.literal_count] = False
            self._fitting[relation] = fits
        return self._fitting[relation]

    def entries_of(self, entities: Ints) -> tuple[Ints, Ints]:
        """For every trait of these entities: which of them has it, and its position."""
        starts = self.offsets[entities]
        return spread(starts, self.offsets[entities + 1] - starts)

    def values(self, plain_count: int) -> Ints:
        """The rows (entity, predicate) of plain values that these traits were counted from."""
        predicates = self.traits - (self.shares.shape[1] - 1 - plain_count)
        entries = np.flatnonzero((predicates >= 0) & (predicates < plain_count))
        rows = np.stack([self.offsets.searchsorted(entries, "right") - 1, predicates[entries]], 1)
        return rows.repeat(np.expm1(self.amounts[entries], dtype="d").round().astype(int), axis=0)

    def affinity(self, entities: Ints, relation: int) -> list[Floats]:
        """How strongly the entities' other traits suggest that they have the relation."""
        starts = self.offsets[entities]
        counts = self.offsets[entities + 1] - starts
        firsts, entries = ranges(starts, counts)
        traits, (shares, surprises) = self.traits[entries], self._hints(relation)
        surprise = surprises[traits]
        return [
            np.maximum.reduceat(shares[traits], firsts),
            np.minimum.reduceat(surprise, firsts),
            np.add.reduceat(surprise, firsts) / counts.astype(np.float32),
            np.add.reduceat(self.effects[relation][traits] * self.amounts[entries], firsts),
            np.log(counts, dtype=np.float32),
        ]

    def _hints(self, relation: int) -> tuple[Floats, Floats]:
        """By trait: its share and the log of that, but 0 for the relation itself."""
        shares = self.shares[relation].copy()
        surprises = np.log(shares + 1e-3)
        shares[relation] = surprises[relation] = 0
        return shares, surprises

    @cached_property
    def _fitting(self) -> dict[int, Mask]:
        return {}


class Counted(TypedDict):
    """The fields of `Traits` that describe single entities."""

    offsets: Ints
    traits: Ints
    amounts: Floats
    defining: Mask


def telling_classes(graph: Adjacency, vocabulary: Vocabulary) -> Ints:
    """Those that tell one kind from another, in the order of their traits.

    A stored model does not list them, so a change here needs a new model format.
    """
    members, classes = _typings(graph, vocabulary)
    sizes = np.bincount(classes, minlength=graph.entity_count)
    if np.count_nonzero(sizes) > 2:
        sizes[sizes == len(np.unique(members))] = 0
    sizes[[n for name in CLASSES_OF_EVERYTHING if (n := vocabulary.entity(name)) is not None]] = 0
    return np.argsort(-sizes, kind="stable")[: min(MOST_CLASSES, np.count_nonzero(sizes))]


def count_traits(graph: Adjacency, vocabulary: Vocabulary, classes: Ints, values: Ints) -> Counted:
    sizes = graph.relation_count, len(classes), len(vocabulary.plain), 1
    first_class, first_value, everyones, width = np.cumsum(sizes)
    trait_of = np.full(graph.entity_count, -1)
    trait_of[classes] = first_class + np.arange(len(classes))
    members, kinds = _typings(graph, vocabulary)
    held = [
        graph.sources * width + graph.relations,
        (members * width + trait_of[kinds])[trait_of[kinds] >= 0],
        values[:, 0] * width + first_value + values[:, 1],
        np.arange(graph.entity_count) * width + everyones,
    ]
    keys, counts = runs(np.sort(np.concatenate(held)))
    offsets, traits = keys.searchsorted(np.arange(graph.entity_count + 1) * width), keys % width

    # How little each trait says of an entity's kind. Having some type says nothing.
    vagueness = np.repeat([1, 0, 2, 3], sizes)
    if (typing := vocabulary.predicate(TYPE)) is not None:
        vagueness[2 * typing] = 3
    least = np.minimum.reduceat(vagueness[traits], offsets[:-1])
    least[np.diff(offsets) == 1] = -1  # a deleted entity is of no kind, and so fits nowhere
    defining = vagueness[traits] == least.repeat(np.diff(offsets))
    amounts = np.log1p(counts).astype(np.float32)
    return Counted(offsets=offsets, traits=traits, amounts=amounts, defining=defining)


def _typings(graph: Adjacency, vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    typing = vocabulary.predicate(TYPE)
    typed = graph.relations == (-1 if typing is None else 2 * typing)
    return graph.sources[typed], graph.targets[typed]
