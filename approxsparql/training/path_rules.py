"""Mine path rules: propose bodies from sampled facts, keep the affordable ones, measure them."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.rules import DOUBT, Body, PathRules
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.training.bodies import Proposer
from approxsparql.training.progress import Work
from approxsparql.training.sampling import places_by_relation
from approxsparql.training.team import Team

SAMPLED_FACTS = 120_000  # over all predicates
RULES_PER_PREDICATE, RULES_PER_GRAPH = 400, 20_000  # whichever allows more
PATHS_PER_SOURCE = 3_000  # what a relation's rules may cost on average,
PATHS_PER_ANSWER = 30  # plus this for each answer that its sources have
MEASURED_PATHS = 150_000_000  # over all relations
MEASURED_SOURCES = 8_000  # of one relation


def mine_path_rules(
    adjacency: Adjacency, rng: Generator, effort: float, team: Team
) -> Work[PathRules]:
    facts, rng = adjacency.facts(), team.own_rng(rng)
    by_predicate = places_by_relation(facts[:, 1], adjacency.relation_count // 2)
    sizes = np.array([len(places) for places in by_predicate])
    shares = sizes**0.5 / (sizes**0.5).sum()
    own = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 0) :][team.share]
    proposer, costs = Proposer(adjacency), _Costs(adjacency)
    rules: list[tuple[int, Body]] = []
    for predicate in own.tolist():
        count = min(5_000, sizes[predicate], 20 + int(effort * SAMPLED_FACTS * shares[predicate]))
        sample = facts[rng.choice(by_predicate[predicate], count, replace=False)]
        bodies, supports = proposer.propose(sample, rng)
        chosen = costs.choose(predicate, bodies, supports / len(sample))
        rules += [
            (predicate, tuple(step for step in body if step >= 0)) for body in chosen.tolist()
        ]
        yield team.size * shares[predicate] / 2

    trie, nodes = PathRules.of(team.pooled(rules), adjacency.relation_count)
    tallies = np.zeros((2, len(trie.steps)))
    sources, relations = adjacency.questions()
    by_relation = places_by_relation(relations, adjacency.relation_count)
    for relation in np.append(2 * own, 2 * own + 1).tolist():
        holders, share = sources[by_relation[relation]], shares[relation // 2] / 2
        asked = rng.choice(holders, min(len(holders), 64 + int(effort * MEASURED_SOURCES)), False)
        tallies += _tallies(trie, adjacency, asked, relation, effort * MEASURED_PATHS * share)
        yield team.size * share / 2
    right, made = np.sum(team.pooled([tallies]), axis=0)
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
        """A body costs its widest step: a hub is dear even if few paths lead on from it."""
        widest = paths = self.first_steps[relation, bodies[:, 0]]
        for before, step in pairwise(bodies.T):
            fan_out = self.meetings[before ^ 1, step] / self.sizes[before].clip(min=1)
            paths = paths * np.where(step >= 0, fan_out, 1)
            widest = np.maximum(widest, paths)
        budget = PATHS_PER_SOURCE * self.holders[relation] + PATHS_PER_ANSWER * self.sizes[relation]
        return np.asarray(widest / budget)


def _tallies(
    trie: PathRules, adjacency: Adjacency, sources: Ints, relation: int, budget: float
) -> Floats:
    """[2, rules]: the recorded predictions of each, and all of them, until the paths are spent."""
    tallies = np.zeros((2, len(trie.steps)))
    for first in range(0, len(sources), 64):
        batch = sources[first : first + 64]
        (owners, rules, targets), paths = trie.fire(adjacency, batch, relation)
        np.add.at(tallies[0], rules[adjacency.holds(batch, relation, owners, targets)], 1.0)
        np.add.at(tallies[1], rules, 1.0)
        budget -= paths.sum()
        if budget <= 0:
            break
    return tallies
