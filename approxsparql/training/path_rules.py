"""Mine path rules: propose bodies from sampled facts, keep the affordable ones, measure them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.rules import DOUBT, Body, PathRules
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.training.bodies import Proposer
from approxsparql.training.progress import Work

SAMPLED_FACTS = 120_000  # over all predicates
RULES_PER_PREDICATE, RULES_PER_GRAPH = 400, 20_000  # whichever allows more
PATHS_PER_SOURCE = 3_000  # what a relation's rules may cost on average,
PATHS_PER_ANSWER = 30  # plus this for each answer that its sources have
MEASURED_PATHS = 150_000_000  # over all relations


def mine_path_rules(adjacency: Adjacency, rng: Generator, effort: float) -> Work[PathRules]:
    facts = adjacency.facts()
    sizes = np.bincount(facts[:, 1], minlength=adjacency.relation_count // 2)
    shares = sizes**0.5 / (sizes**0.5).sum()
    proposer, costs = Proposer(adjacency), _Costs(adjacency)
    rules: list[tuple[int, Body]] = []
    for predicate in np.flatnonzero(sizes).tolist():
        sample = rng.permutation(facts[facts[:, 1] == predicate])
        sample = sample[: min(5_000, 20 + int(effort * SAMPLED_FACTS * shares[predicate]))]
        bodies, supports = proposer.propose(sample, rng)
        chosen = costs.choose(predicate, bodies, supports / len(sample))
        rules += [
            (predicate, tuple(step for step in body if step >= 0)) for body in chosen.tolist()
        ]
        yield shares[predicate] / 2
    trie, nodes = PathRules.of(rules, adjacency.relation_count)
    right, made = np.zeros((2, len(trie.steps)))
    sources, relations = adjacency.questions()
    for relation, share in enumerate(shares.repeat(2) / 2):
        asked = rng.permutation(sources[relations == relation])
        for fired, hits in _trials(
            trie, adjacency, asked, relation, effort * MEASURED_PATHS * share
        ):
            np.add.at(made, fired, 1.0)
            np.add.at(right, fired[hits], 1.0)
        yield share / 2
    trie.confidences[nodes[:, 0]] = trie.confidences[nodes[:, 1]] = (right / (made + DOUBT))[nodes]
    return trie


class _Costs:
    """Estimates how many paths a body has, from how often two relations meet at an entity."""

    def __init__(self, adjacency: Adjacency) -> None:
        counts = sparse.csr_array(
            (np.ones(len(adjacency.targets)), (adjacency.sources, adjacency.relations)),
            shape=(adjacency.entity_count, adjacency.relation_count),
        )
        has = counts.sign()
        self.sizes, self.holders = counts.sum(axis=0), has.sum(axis=0)
        self.first_steps, self.meetings = (has.T @ counts).toarray(), (counts.T @ counts).toarray()

    def choose(self, predicate: int, bodies: Ints, coverage: Floats) -> Ints:
        """The bodies that explain the most for the paths they walk, within the budget."""
        lengths, longest = (bodies >= 0).sum(axis=1, keepdims=True), bodies.shape[1]
        backwards = np.take_along_axis(bodies, (lengths - 1 - np.arange(longest)) % longest, axis=1)
        backwards = np.where(backwards >= 0, backwards ^ 1, -1)
        cost = np.maximum(
            self._budget_share(2 * predicate, bodies),
            self._budget_share(2 * predicate + 1, backwards),
        )
        order = np.argsort(-(coverage**2) / (cost + 1e-4), kind="stable")
        order = order[cost[order] < 1 / 3]
        most = max(RULES_PER_PREDICATE, 2 * RULES_PER_GRAPH // len(self.sizes))
        return bodies[order[cost[order].cumsum() <= 1][:most]]

    def _budget_share(self, relation: int, bodies: Ints) -> Floats:
        paths = self.first_steps[relation, bodies[:, 0]]
        for before, step in pairwise(bodies.T):
            fan_out = self.meetings[before ^ 1, step] / self.sizes[before].clip(min=1)
            paths = paths * np.where(step >= 0, fan_out, 1)
        budget = PATHS_PER_SOURCE * self.holders[relation] + PATHS_PER_ANSWER * self.sizes[relation]
        return np.asarray(paths / budget)


def _trials(
    trie: PathRules, adjacency: Adjacency, sources: Ints, relation: int, budget: float
) -> Iterator[tuple[Ints, Mask]]:
    """The rule behind each prediction and whether that is recorded, until the paths are spent."""
    for first in range(0, min(len(sources), 8_000), 64):
        batch = sources[first : first + 64]
        (owners, rules, targets), paths = trie.fire(adjacency, batch, relation)
        yield rules, adjacency.holds(batch, relation, owners, targets)
        budget -= paths.sum()
        if budget <= 0:
            return
