"""Mined rules, and the walks that find where they fire."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from operator import and_
from typing import NamedTuple, Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import Multimap, runs, spread
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints, Mask

Body = tuple[int, ...]  # relations to follow, in order
# Of each length, from one source. A large graph has more hubs, and so allows each of them less.
FEWEST_PATHS, MOST_PATHS, PATHS_BY_EDGES = 6_000, 100_000, 3_000_000_000
DOUBT = 3  # wrong predictions imagined for every rule, so that a lucky one stays modest
CONFIDENCE_POWER = 4  # a rule twice as sure is worth sixteen times as many paths
_MERIT_CLASSES = 128  # two to each doubling


class Firings(NamedTuple):
    """Rule `rules[i]` leads from source number `owners[i]` to the entity `targets[i]`."""

    owners: Ints
    rules: Ints
    targets: Ints


@record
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
            ((owners << node_bits | nodes) << entity_bits)[taken] | targets
            for owners, nodes, taken, targets in self._walk(adjacency, sources, relation)
        ]
        (packed := np.concatenate(paths)).sort()
        keys, ways = runs(packed)
        targets, rest = keys & (1 << entity_bits) - 1, keys >> entity_bits
        return Firings(rest >> node_bits, rest & (1 << node_bits) - 1, targets), ways

    def _walk(
        self, adjacency: Adjacency, sources: Ints, relation: int
    ) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        """For each length: the owner and node of each step, then each path's last step and end."""
        owners, nodes = np.arange(len(sources)), np.full(len(sources), relation)
        visited, (first_children, child_counts) = [sources], self._children
        budget = max(FEWEST_PATHS, min(MOST_PATHS, PATHS_BY_EDGES // (len(adjacency.targets) + 1)))
        while True:
            walkers, children = spread(first_children[nodes], child_counts[nodes])
            questions = adjacency.question(visited[-1], 0)[walkers] + self.steps[children]
            starts, counts = adjacency.by_question.spans(questions)
            (open_,) = (counts > 0).nonzero()
            if counts.sum() > budget:
                prospects = self._prospects[children[open_]]
                open_ = open_[_affordable(owners[walkers[open_]], counts[open_], prospects, budget)]
            walkers, children = walkers[open_], children[open_]
            taken, edges = spread(starts[open_], counts[open_])
            owners, there = owners[walkers], adjacency.targets[edges]
            visited = [earlier[walkers] for earlier in visited]
            # A path that meets itself could lean on the very fact that it predicts.
            onward = reduce(and_, (there != earlier[taken] for earlier in visited))
            ends = onward & (self.lengths[children] > 0)[taken]
            yield owners, children, taken[ends], there[ends]
            (going_on,) = (onward & (child_counts[children] > 0)[taken]).nonzero()
            taken = taken[going_on]
            if not len(taken):
                return
            owners, nodes = owners[taken], children[taken]
            visited = [*(earlier[taken] for earlier in visited), there[going_on]]

    @cached_property
    def mean_confidences(self) -> Floats:
        return np.asarray(self.confidences.mean(axis=1))

    @cached_property
    def _prospects(self) -> Floats:
        """By node: the best confidence of the rules at and below it."""
        best, (firsts, counts) = self.mean_confidences.clip(min=1e-3), self._children
        parents, children = spread(firsts, counts)
        for _ in range(self.lengths.max()):
            np.maximum.at(best, parents, best[children])
        return best

    @cached_property
    def _children(self) -> tuple[Ints, Ints]:
        """By node: its first child, and how many it has."""
        entries, counts = self.children.spans(np.arange(len(self.steps)))
        root_count = len(self.steps) - self.children.starts[-1]
        return root_count + entries, counts


def _affordable(owners: Ints, counts: Ints, prospects: Floats, budget: int) -> Mask:
    """Around hubs, a source forgoes the steps that lead to the weakest rules, and of those the
    widest. Steps of about one merit stay or go together, which spares a sort."""
    demerits = 2 * np.log2(counts / prospects**CONFIDENCE_POWER)
    demerits[(counts > budget) | (demerits >= _MERIT_CLASSES)] = _MERIT_CLASSES - 1
    classes = owners * _MERIT_CLASSES + demerits.astype(np.int64)
    totals = np.bincount(classes, counts, (owners[-1] + 1) * _MERIT_CLASSES)
    within = totals.reshape(-1, _MERIT_CLASSES).cumsum(axis=1) <= budget
    return within.ravel()[classes]


@record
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
