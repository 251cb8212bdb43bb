"""Mined rules, and the walks that find where they fire."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import Multimap, spread, totals_in_runs
from approxsparql.scoring.arrays import Floats, Ints, Mask

Body = tuple[int, ...]  # relations to follow, in order
MOST_STEPS_PER_SOURCE = 100_000
DOUBT = 3  # wrong predictions imagined for every rule, so that a lucky one stays modest


class Firings(NamedTuple):
    """Rule `rules[i]` leads from source number `owners[i]` to the entity `targets[i]`."""

    owners: Ints
    rules: Ints
    targets: Ints


@dataclass(frozen=True)
class PathRules:
    """Rules such as `worksOn ← colleagueOf ∘ worksOn`, as a trie for each relation.

    A node stands for the body that leads to it, and the root of a relation has that relation's
    number. Each rule is there twice, once from either end.
    """

    children: Multimap  # by parent; the entry at position i is the node `relation_count + i`
    steps: Ints  # by node: the relation that leads to it
    lengths: Ints  # by node: the length of its body, or 0 if that only leads on to other rules
    confidences: Floats  # by node: among the known subjects, and among the known objects

    @classmethod
    def of(cls, rules: Sequence[tuple[int, Body]], relation_count: int) -> tuple[Self, Ints]:
        """The trie of these (predicate, body) pairs, and each one's forward and backward node."""
        ends = [
            ((2 * predicate, *body), (2 * predicate + 1, *(step ^ 1 for step in reversed(body))))
            for predicate, body in rules
        ]
        prefixes = {path[:n] for pair in ends for path in pair for n in range(2, len(path) + 1)}
        roots = [(relation,) for relation in range(relation_count)]
        paths = [*roots, *sorted(prefixes, key=lambda path: (len(path), path))]
        node = {path: number for number, path in enumerate(paths)}
        parents = np.array([node[path[:-1]] for path in paths[relation_count:]], np.int64)
        nodes = np.array([[node[path] for path in pair] for pair in ends], np.int64).reshape(-1, 2)
        lengths = np.zeros(len(paths), np.int64)
        lengths[nodes] = np.array([len(body) for _, body in rules])[:, None]
        steps = np.array([path[-1] for path in paths])
        confidences = np.zeros((len(paths), 2), np.float32)
        return cls(Multimap.of(parents), steps, lengths, confidences), nodes

    def fire(self, adjacency: Adjacency, sources: Ints, relation: int) -> tuple[Firings, Ints]:
        """Where the relation's rules lead from these sources, and along how many paths."""
        entity_bits, node_bits = adjacency.entity_count.bit_length(), len(self.steps).bit_length()
        paths = [
            (owners << node_bits | nodes) << entity_bits | targets
            for owners, nodes, targets in self._walk(adjacency, sources, relation)
        ]
        distinct, ways = np.unique(np.concatenate(paths), return_counts=True)
        targets, rest = distinct & (1 << entity_bits) - 1, distinct >> entity_bits
        return Firings(rest >> node_bits, rest & (1 << node_bits) - 1, targets), ways

    def _walk(self, adjacency: Adjacency, sources: Ints, relation: int) -> Iterator[Firings]:
        owners, nodes = np.arange(len(sources)), np.full(len(sources), relation)
        visited = [sources]
        while len(owners):
            walkers, entries = self.children.find(nodes)
            children = entries + adjacency.relation_count
            questions = adjacency.question(visited[-1][walkers], self.steps[children])
            starts, counts = adjacency.by_question.spans(questions)
            open_ = np.flatnonzero(counts * _affordable(owners[walkers], counts))
            taken, edges = spread(starts[open_], counts[open_])
            walkers, children, there = walkers[open_], children[open_], adjacency.targets[edges]
            # A path that meets itself could lean on the very fact that it predicts.
            onward = np.logical_and.reduce(
                [there != earlier[walkers][taken] for earlier in visited]
            )
            ends = np.flatnonzero(onward & (self.lengths[children] > 0)[taken])
            yield Firings(owners[walkers][taken[ends]], children[taken[ends]], there[ends])
            going_on = np.flatnonzero(onward & self._has_children[children][taken])
            walkers, nodes = walkers[taken[going_on]], children[taken[going_on]]
            owners = owners[walkers]
            visited = [*(earlier[walkers] for earlier in visited), there[going_on]]

    @cached_property
    def mean_confidences(self) -> Floats:
        return np.asarray(self.confidences.mean(axis=1))

    @cached_property
    def _has_children(self) -> Mask:
        return self.children.spans(np.arange(len(self.steps)))[1] > 0


def _affordable(owners: Ints, counts: Ints) -> Mask | bool:
    """Around hubs, a source forgoes its widest steps, which also say the least."""
    if counts.sum() <= MOST_STEPS_PER_SOURCE:
        return True
    if np.bincount(owners, counts).max() <= MOST_STEPS_PER_SOURCE:
        return True
    order = np.lexsort((counts, owners))
    affordable = np.empty(len(counts), bool)
    affordable[order] = totals_in_runs(owners[order], counts[order]) <= MOST_STEPS_PER_SOURCE
    return affordable


@dataclass(frozen=True)
class ConstantRules:
    """Rules such as "what is about ML is funded by the DFG".

    Body and head are both questions, and the rule says that the body's answers answer the head too.
    """

    bodies: Ints
    head_sources: Ints
    confidences: Floats
    by_head: Multimap  # the rules are sorted by their head
    by_body: Multimap  # over `body_order`, keyed by body and the head's relation
    body_order: Ints

    @classmethod
    def of(cls, heads: Ints, bodies: Ints, confidences: Floats, relation_count: int) -> Self:
        """Index rules that are sorted by head."""
        head_sources, head_relations = np.divmod(heads, relation_count)
        keys = bodies * relation_count + head_relations
        order = keys.argsort(kind="stable").astype(np.int32)
        indexes = Multimap.of(heads), Multimap.of(keys[order])
        return cls(bodies, head_sources.astype(np.int32), confidences, *indexes, order)

    def fire_on_targets(self, adjacency: Adjacency, sources: Ints, relation: int) -> Firings:
        """Targets that are like the sources' recorded answers."""
        owners, rules = self.by_head.find(adjacency.question(sources, relation))
        fired, edges = adjacency.by_question.find(self.bodies[rules])
        return Firings(owners[fired], rules[fired], adjacency.targets[edges])

    def fire_on_sources(self, adjacency: Adjacency, sources: Ints, relation: int) -> Firings:
        """Targets that entities like the sources have."""
        owners, edges = adjacency.edges_of(sources)
        answered = adjacency.question(adjacency.targets[edges], adjacency.relations[edges] ^ 1)
        fired, entries = self.by_body.find(answered * adjacency.relation_count + (relation ^ 1))
        rules = self.body_order[entries]
        return Firings(owners[fired], rules, self.head_sources[rules])
