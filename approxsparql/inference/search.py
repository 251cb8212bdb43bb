"""Verify: the probability of each binding, from the matches that would make it true.

Variables are bound one at a time, from the anchors towards the answers. A variable's candidates
are those that MPQE retrieves and those that a walk reaches, and each is scored on every edge that
joins it to what is already bound. A variable that is no longer needed is summed out by noisy-or.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from approxsparql.inference import retrieval
from approxsparql.inference.edges import Expansion
from approxsparql.inference.factors import Factors
from approxsparql.inference.order import Urgency, urgencies
from approxsparql.inference.pattern import Choice, Condition, Edge, Exclusion, Node, Pattern
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.model.multimap import places_in_runs
from approxsparql.scoring.arrays import Floats, Ints

STABLE_TOP = 300  # up to this TOP, the candidates are the same whatever TOP is
INNER_CANDIDATES = 200
MOST_REACHED = 5_000  # entities that recorded facts add to the candidates
GUESSED_SOURCES = 6  # values of an existential variable that facts are guessed for
FEW_VALUES = 16  # a variable with no more is as good a start as an anchor
PAIR_BUDGET = 4_000_000


@dataclass
class Search:
    """One search, and what it has left to spend."""

    model: Model
    answers: frozenset[str]
    breadth: int  # candidates for an answer variable
    pairs_left: int = PAIR_BUDGET
    cut_short: bool = False

    @classmethod
    def for_top(
        cls, model: Model, answers: frozenset[str], top: int | None, filtered: bool
    ) -> Self:
        """Where a filter may reject most rows, the nearest entities are not enough."""
        if top is None or filtered:
            return cls(model, answers, max(retrieval.MOST_CANDIDATES, 2 * (top or 0)))
        return cls(model, answers, 2 * max(top, STABLE_TOP))

    def count_for(self, variable: str, recorded: int) -> int:
        """How many candidates to retrieve. Recorded answers take up places among the nearest."""
        wanted = self.breadth if variable in self.answers else INNER_CANDIDATES
        return wanted + min(recorded, MOST_REACHED)

    def run(self, pattern: Pattern) -> Table:
        """The bindings of the answer variables."""
        return _Conjunction(
            self, pattern, _Scope.of(pattern, self.answers), set(self.answers), {}
        ).solve()


@dataclass(frozen=True)
class _Scope:
    """The pattern that MPQE encodes, with all branches of its UNIONs, and its order of binding."""

    whole: Pattern
    urgency: dict[str, Urgency]

    @classmethod
    def of(cls, pattern: Pattern, goals: Collection[str]) -> Self:
        return cls(pattern, urgencies(pattern.positive_edges, goals))


class _Conjunction:
    def __init__(
        self,
        search: Search,
        pattern: Pattern,
        scope: _Scope,
        kept: set[str],
        inherited: Mapping[str, Table],
    ) -> None:
        """`inherited` has the values of an enclosing conjunction's variables, with their chances."""
        self.search, self.model = search, search.model
        self.pattern, self.scope, self.kept, self.inherited = pattern, scope, kept, inherited
        self.urgency = scope.urgency
        self.edges = list(dict.fromkeys(pattern.edges))
        self.choices, self.checks = list(pattern.choices), list(pattern.checks)
        domains = (table.with_chances(np.ones(len(table))) for table in inherited.values())
        self.factors = Factors([*pattern.tables, *domains])
        linked = {variable for edge in pattern.positive_edges for variable in edge.variables}
        self.unbound = linked & pattern.variables
        self._tested = {v for c in self.checks if isinstance(c, Condition) for v in c.variables}
        self.pinned = self._pin_narrow_variables()

    def solve(self) -> Table:
        while True:
            for check in [check for check in self.checks if not check.variables & self.unbound]:
                self._check(check)
            pending: list[Edge | Choice | Condition | Exclusion]
            pending = [*self.edges, *self.choices, *self.checks]
            self.factors.forget_all_but(self.kept.union(*(part.variables for part in pending)))
            if not pending:
                return self.factors.result()
            self._advance()

    def _pin_narrow_variables(self) -> dict[str, Floats]:
        """Start from variables with few values. A sole answer variable is bound last all the same,
        so that narrowing it down does not change its scores."""
        domains = {v: self.factors.values(v) for v in self.unbound}
        narrow = {v: d for v, d in domains.items() if d is not None and len(d) <= FEW_VALUES}
        answers = self.search.answers & self.urgency.keys()
        if answers and answers <= narrow.keys():
            del narrow[max(answers, key=lambda v: (len(narrow[v]), self.urgency[v]))]
        self.unbound -= narrow.keys()
        known = {variable: self._entities(values) for variable, values in narrow.items()}
        return {v: self.model.vectors[e].mean(axis=0) for v, e in known.items() if len(e)}

    def _advance(self) -> None:
        """Take the most urgent step that starts from something bound; failing that, make a start."""
        ready = {edge: directed for edge in self.edges if (directed := self._ready(edge))}
        targets = [edge.target for edge in ready.values()]
        choices = [choice for choice in self.choices if self._can_start(choice)]
        target = max(targets, key=self._rank, default=None)
        choice = max(choices, key=self._choice_rank, default=None)
        if choice and (target is None or self._choice_rank(choice) > self._rank(target)):
            self._choose(choice)
        elif target is not None:
            self.edges = [e for e in self.edges if e not in ready or ready[e].target != target]
            self._bind(target, {edge for edge in ready.values() if edge.target == target})
        elif self.edges:
            self._start(max(self.unbound & _variables(self.edges), key=self._promise_as_start))
        else:
            self._choose(max(self.choices, key=self._choice_rank))

    def _ready(self, edge: Edge) -> Edge | None:
        """The edge pointing away from its bound end, or towards the answers if both are bound."""
        ends = sorted(
            (edge.source, edge.target), key=lambda n: (n not in self.unbound, self._rank(n))
        )
        return None if ends[1] in self.unbound else edge.towards(ends[0])

    def _rank(self, node: Node) -> tuple[float, int]:
        return (np.inf, node) if isinstance(node, int) else self.urgency[node]

    def _choice_rank(self, choice: Choice) -> tuple[float, int]:
        return min(map(self._rank, choice.variables & self.unbound), default=(np.inf, 0))

    def _can_start(self, choice: Choice) -> bool:
        return all(
            any(
                isinstance(node, int) or node in self.pattern.variables - self.unbound
                for source, _, target in branch.positive_edges
                for node in (source, target)
            )
            or not branch.positive_edges
            for branch in choice.branches
        )

    def _promise_as_start(self, variable: str) -> tuple[bool, float, int, int]:
        values, (distance, colour) = self.factors.values(variable), self.urgency[variable]
        if values is None:
            fitting = retrieval.fitting(self.model, self.pattern.edges, variable)
            return False, -distance, -int(fitting.sum()), colour
        return True, distance, -len(values), colour

    def _start(self, variable: str) -> None:
        if self.factors.values(variable) is None:
            fitting = np.flatnonzero(retrieval.fitting(self.model, self.pattern.edges, variable))
            self.factors.add(Table.certain({variable: fitting}, len(fitting)))
        self.unbound.remove(variable)

    def _bind(self, target: Node, edges: set[Edge]) -> None:
        incoming = sorted(edges, key=lambda edge: (edge.relation, self._rank(edge.source)))
        expansions = [self._expansion(edge) for edge in incoming]
        candidates = self._candidates(target, expansions)
        for expansion in expansions:
            self._match(expansion, candidates)
        self.unbound -= {target}

    def _expansion(self, edge: Edge) -> Expansion:
        source, relation, _ = edge
        facts = self.model.facts
        if isinstance(source, int):
            anchor = np.array([source])
            is_literal_subject = relation % 2 == 0 and source < facts.evidence.traits.literal_count
            return Expansion(facts, edge, anchor, anchor[:0] if is_literal_subject else anchor)
        sources = self._entities(self.factors.values(source))
        chosen = sources[facts.evidence.traits.fitting(relation)[sources]]
        if source not in self.search.answers and len(chosen) > GUESSED_SOURCES:
            chosen = self._worth_guessing_for(source, relation, chosen)
        return Expansion(facts, edge, sources, chosen)

    def _worth_guessing_for(self, variable: str, relation: int, entities: Ints) -> Ints:
        """For each binding of the answers so far, the likely values that lack the most facts."""
        matches = self.factors.take({variable})
        self.factors.add(matches)
        worth = np.zeros(1 + max(matches.columns[variable].max(initial=0), entities.max()))
        worth[entities] = self.model.facts.gaps(entities, relation)
        if outside := self.inherited.get(variable):
            rows = outside[np.isin(outside.columns[variable], entities)]
            worth[rows.columns[variable]] *= rows.chances
        matches = matches.onto({variable, *self.search.answers})
        values, (_, groups) = matches.columns[variable], matches.groups(self.search.answers)
        order = np.lexsort((-matches.chances * worth[values], groups))
        best = values[order[places_in_runs(groups[order]) < GUESSED_SOURCES]]
        return np.intersect1d(best, entities)

    def _candidates(self, target: Node, expansions: list[Expansion]) -> Ints:
        if isinstance(target, int):
            return np.array([target])
        fits = retrieval.fitting(self.model, self.pattern.edges, target)
        allowed = self.factors.values(target)
        if allowed is not None:
            allowed = self._entities(allowed)
            fits &= np.bincount(allowed, minlength=len(fits)) > 0
        # Values that an earlier step or a condition came up with all deserve a score.
        if target not in self.unbound or target in self.inherited or target in self._tested:
            count = max(self.search.breadth, retrieval.MOST_CANDIDATES)
            if np.count_nonzero(fits) <= count:
                return np.flatnonzero(fits)
        else:
            recorded = min(len(e.reach()) if len(e.sources) == 1 else 0 for e in expansions)
            count = self.search.count_for(target, recorded)
        vectors = retrieval.query_vectors(self.model, self.scope.whole, target, self.pinned)
        found = np.zeros_like(fits)
        found[retrieval.candidates(self.model, vectors, fits, allowed, count)] = True
        for expansion in expansions:
            found[expansion.proposals()] = True
            reached = np.bincount(expansion.reach(), minlength=len(fits)) > 0
            if np.count_nonzero(reached) <= MOST_REACHED:
                found |= reached
        return np.flatnonzero(found & fits)

    def _match(self, expansion: Expansion, candidates: Ints) -> None:
        affordable = max(GUESSED_SOURCES, self.search.pairs_left // 2 // max(1, len(candidates)))
        if len(expansion.chosen) > affordable:
            gaps = self.model.facts.gaps(expansion.chosen, expansion.edge.relation)
            chosen = np.sort(expansion.chosen[np.argsort(-gaps, kind="stable")[:affordable]])
            expansion = Expansion(expansion.facts, expansion.edge, expansion.sources, chosen)
            self.search.cut_short = True
        self.search.pairs_left -= len(expansion.chosen) * len(candidates)
        self.factors.add(Table.stacked([expansion.recorded(), expansion.guessed(candidates)]))

    def _choose(self, choice: Choice) -> None:
        self.choices.remove(choice)
        others: list[Edge | Choice | Condition | Exclusion] = [
            *self.edges,
            *self.choices,
            *self.checks,
        ]
        restricted = {v for v in choice.variables if self.factors.values(v) is not None}
        kept = choice.variables & self.kept.union(restricted, *(part.variables for part in others))
        bound = {v: self.factors.marginal(v) for v in restricted}
        branches = [
            _Conjunction(self.search, branch, self.scope, kept, bound).solve()
            for branch in choice.branches
        ]
        self.factors.add(Table.stacked(branches).onto(kept))
        self.unbound -= choice.variables

    def _check(self, check: Condition | Exclusion) -> None:
        self.checks.remove(check)
        matches = self.factors.take(check.variables)
        if isinstance(check, Condition):
            bindings, groups = matches.groups(check.variables)
            self.factors.add(matches[check.passes(bindings)[groups]])
        else:
            bound = {variable: matches.onto([variable]) for variable in check.variables}
            inner = _Conjunction(
                self.search,
                check.pattern,
                _Scope.of(check.pattern, check.variables),
                check.variables,
                bound,
            )
            self.factors.add(matches.unless(inner.solve()))

    def _entities(self, terms: Ints | None) -> Ints:
        """Terms that the model does not know are numbered after its entities."""
        assert terms is not None
        return terms[terms < len(self.model.vectors)]


def _variables(edges: list[Edge]) -> set[str]:
    return {variable for edge in edges for variable in edge.variables}
