"""The recorded facts that speak for a guessed one, in a form that a person can check."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Evidence
from approxsparql.model.model import Model
from approxsparql.model.multimap import places_in_runs
from approxsparql.model.rules import Body, Firings, PathRules
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints

Fact = tuple[int, int, int]  # subject, predicate, object

MOST_REASONS = 3
MOST_RULES = 8  # of each sort, that are followed for one guess
WEAKEST = 0.2  # a reason's merit, as a share of the best one's
MERIT_PER_STEP = 0.75  # a short chain is easier to check
SUBJECTS_PER_BATCH = 32


@record
class Reason:
    """A chain of facts from a guess's subject to its object, and the confidence of the rule that
    follows such chains. Where no rule fires it is one fact like the guess, with no confidence."""

    facts: tuple[Fact, ...]
    confidence: float | None


class _Route(NamedTuple):
    confidence: float
    steps: Body
    through: dict[int, int]  # the entities that a rule fixes, by the number of steps to them

    @property
    def merit(self) -> float:
        return self.confidence * MERIT_PER_STEP ** len(self.steps)


def reasons_for(model: Model, guesses: Iterable[Fact]) -> dict[Fact, list[Reason]]:
    """Best first."""
    evidence, found = model.facts.evidence, {}
    asked: defaultdict[int, defaultdict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for subject, predicate, target in guesses:
        asked[predicate][subject].add(target)
    for predicate, targets in asked.items():
        subjects = sorted(targets)
        for first in range(0, len(subjects), SUBJECTS_PER_BATCH):
            batch = subjects[first : first + SUBJECTS_PER_BATCH]
            pairs = [(owner, target) for owner, s in enumerate(batch) for target in targets[s]]
            routes = _routes(evidence, np.array(batch), 2 * predicate, pairs)
            for owner, target in pairs:
                guess = batch[owner], predicate, target
                chains = _chains(evidence.adjacency, guess, routes[owner, target])
                found[guess] = list(islice(chains, MOST_REASONS)) or _lookalike(model, guess)
    return found


def _routes(
    evidence: Evidence, subjects: Ints, relation: int, pairs: Sequence[tuple[int, int]]
) -> dict[tuple[int, int], list[_Route]]:
    """The strongest rules that fire on each pair of a subject's place and a target."""
    graph, paths, constants = evidence.adjacency, evidence.path_rules, evidence.constant_rules
    wanted = np.array([owner * graph.entity_count + target for owner, target in pairs])
    routes: dict[tuple[int, int], list[_Route]] = {pair: [] for pair in pairs}

    def strongest(
        firings: Firings, confidences: Floats
    ) -> Iterator[tuple[list[_Route], int, float]]:
        keys = firings.owners * graph.entity_count + firings.targets
        kept = np.flatnonzero(np.isin(keys, wanted))
        kept = kept[np.lexsort((-confidences[firings.rules[kept]], keys[kept]))]
        for place in kept[places_in_runs(keys[kept]) < MOST_RULES]:
            owner, rule, target = (int(column[place]) for column in firings)
            yield routes[owner, target], rule, float(confidences[rule])

    asked = graph, subjects, relation
    for found, rule, confidence in strongest(paths.fire(*asked)[0], paths.mean_confidences):
        found.append(_Route(confidence, _body(paths, rule, graph.relation_count), {}))
    # A rule with a constant is shown by one example: another entity that bears it out.
    for fire in (constants.fire_on_sources, constants.fire_on_targets):
        for found, rule, confidence in strongest(fire(*asked), constants.confidences):
            constant, step = divmod(int(constants.bodies[rule]), graph.relation_count)
            if fire == constants.fire_on_sources:
                found.append(_Route(confidence, (step ^ 1, step, relation), {1: constant}))
            else:
                found.append(_Route(confidence, (relation, step ^ 1, step), {2: constant}))
    return routes


def _body(rules: PathRules, node: int, relation_count: int) -> Body:
    steps = []
    while node >= relation_count:
        steps.append(int(rules.steps[node]))
        slot = rules.children.starts.searchsorted(node - relation_count, side="right") - 1
        node = int(rules.children.keys[slot])
    return tuple(reversed(steps))


def _chains(graph: Adjacency, guess: Fact, routes: list[_Route]) -> Iterator[Reason]:
    """Mirrored predicates give many rules along the same entities, and one of them is enough."""
    routes, seen = sorted(routes, key=lambda r: (-r.merit, r.steps)), set()
    for route in routes:
        if route.merit < WEAKEST * routes[0].merit:
            return
        stops = _stops(graph, guess[0], guess[2], route)
        if stops and stops not in seen:
            seen.add(stops)
            edges = zip(stops, route.steps, stops[1:], strict=False)
            facts = ((t, r // 2, s) if r % 2 else (s, r // 2, t) for s, r, t in edges)
            yield Reason(tuple(facts), route.confidence)


def _stops(graph: Adjacency, start: int, end: int, route: _Route) -> tuple[int, ...] | None:
    """Distinct entities along the route. Those with few edges say the most."""
    leading = [np.array([end])]  # for each stop, from the last: what gets from there to the end
    for place in reversed(range(1, len(route.steps))):
        entities = np.unique(graph.follow(leading[-1], route.steps[place] ^ 1)[1])
        leading.append(
            entities[entities == route.through[place]] if place in route.through else entities
        )

    def onward(stops: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(stops) > len(route.steps):
            yield stops
            return
        reached = graph.follow(np.array(stops[-1:]), route.steps[len(stops) - 1])[1]
        options = np.intersect1d(reached, leading[-len(stops)], assume_unique=True)
        for entity in options[graph.degrees[options].argsort(kind="stable")][:MOST_RULES].tolist():
            if entity not in stops:
                yield from onward((*stops, entity))

    return next(onward((start,)), None)


def _lookalike(model: Model, guess: Fact) -> list[Reason]:
    """The recorded fact that differs from the guess by the most similar subject or object."""
    (subject, predicate, target), graph = guess, model.facts.evidence.adjacency
    subjects = graph.follow(np.array([target]), 2 * predicate + 1)[1]
    targets = graph.follow(np.array([subject]), 2 * predicate)[1]
    facts = [(s, predicate, target) for s in subjects.tolist()]
    facts += [(subject, predicate, o) for o in targets.tolist()]
    if not facts:
        return []
    replaced = np.repeat([subject, target], [len(subjects), len(targets)])
    likeness = model.similarity(replaced, np.concatenate([subjects, targets]))
    return [Reason((facts[int(likeness.argmax())],), None)]
