"""Verify: the probability of each binding, from the matches that would make it true.

Variables are bound one at a time, from the anchors towards the answers. A variable that nothing
needs any more is summed out by noisy-or. UNIONs and negations are searches of their own.
"""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from approxsparql.inference import retrieval
from approxsparql.inference.binder import Binder, Request
from approxsparql.inference.factors import Factors
from approxsparql.inference.order import UTMOST, Order, Urgency
from approxsparql.inference.pattern import Choice, Condition, Exclusion, Pattern
from approxsparql.inference.table import Table
from approxsparql.scoring.arrays import Ints

FEW_VALUES = 16  # a variable with no more is as good a start as an anchor


def search(request: Request, pattern: Pattern) -> Table:
    """The bindings of the answer variables."""
    order = Order.towards(request.answers, pattern)
    return _Conjunction(request, pattern, order, set(request.answers), {}).solve()


class _Conjunction:
    def __init__(
        self,
        request: Request,
        pattern: Pattern,
        order: Order,
        kept: set[str],
        outer: Mapping[str, Table],
    ) -> None:
        """`outer` has the values that a conjunction around this one allows, with their chances."""
        self.request, self.pattern, self.order, self.kept = request, pattern, order, kept
        self.edges = list(dict.fromkeys(pattern.edges))
        self.choices, self.checks = list(pattern.choices), list(pattern.checks)
        domains = (Table.certain(table.columns, len(table)) for table in outer.values())
        self.factors = Factors([*pattern.tables, *domains])
        self.unbound = pattern.variables & {v for e in pattern.positive_edges for v in e.variables}
        narrow = self._narrow_variables()
        self.unbound -= narrow.keys()
        self.binder = Binder(request, pattern, order, self.factors, outer, narrow)

    def solve(self) -> Table:
        while True:
            for check in [check for check in self.checks if not check.variables & self.unbound]:
                self._check(check)
            self.factors.forget_all_but(self._needed())
            if not (self.edges or self.choices):
                return self.factors.result()
            self._advance()

    def _needed(self) -> set[str]:
        return self.kept.union(
            *(edge.variables for edge in self.edges),
            *(choice.variables for choice in self.choices),
            *(check.variables for check in self.checks),
        )

    def _narrow_variables(self) -> dict[str, Ints]:
        """One answer variable is always bound last, so narrowing it does not change its scores."""
        domains = {v: self.factors.values(v) for v in self.unbound}
        narrow = {v: d for v, d in domains.items() if d is not None and len(d) <= FEW_VALUES}
        answers = self.request.answers & self.order.urgencies.keys()
        if answers and answers <= narrow.keys():
            del narrow[max(answers, key=lambda v: (len(narrow[v]), self.order.urgency(v)))]
        return narrow

    def _advance(self) -> None:
        """Take the most urgent step from something bound; failing that, make a start."""
        urgency = self.order.urgency
        ready = {e: way for e in self.edges if (way := self.order.directed(e, self.unbound))}
        target = max((way.target for way in ready.values()), key=urgency, default=None)
        choice = max(filter(self._can_start, self.choices), key=self._urgency_of, default=None)
        if choice and (target is None or self._urgency_of(choice) > urgency(target)):
            self._choose(choice)
        elif target is not None:
            arriving = {edge: way for edge, way in ready.items() if way.target == target}
            self.edges = [edge for edge in self.edges if edge not in arriving]
            self.binder.bind(target, arriving.values(), is_new=target in self.unbound)
            self.unbound -= {target}
        elif self.edges:
            self._start()
        else:
            self._choose(max(self.choices, key=self._urgency_of))

    def _urgency_of(self, choice: Choice) -> Urgency:
        return min(map(self.order.urgency, choice.variables & self.unbound), default=UTMOST)

    def _can_start(self, choice: Choice) -> bool:
        bound = choice.variables - self.unbound
        return all(
            any(isinstance(end, int) or end in bound for s, _, t in edges for end in (s, t))
            for branch in choice.branches
            if (edges := branch.positive_edges)
        )

    def _start(self) -> None:
        """With no anchor, start from a restricted variable, or from all that fits an answer."""

        def values(variable: str) -> Ints:
            if (restricted := self.factors.values(variable)) is not None:
                return restricted
            return np.flatnonzero(
                retrieval.fitting(self.request.model, self.pattern.edges, variable)
            )

        def merit(variable: str) -> tuple[bool, float, int, int]:
            restricted = self.factors.values(variable) is not None
            distance, colour = self.order.urgency(variable)
            return restricted, distance if restricted else -distance, -len(values(variable)), colour

        start = max(chain.from_iterable(edge.variables for edge in self.edges), key=merit)
        entities = values(start)
        self.factors.add(Table.certain({start: entities}, len(entities)))
        self.unbound.remove(start)

    def _choose(self, choice: Choice) -> None:
        self.choices.remove(choice)
        restricted = {v for v in choice.variables if self.factors.values(v) is not None}
        kept = choice.variables & (self._needed() | restricted)
        outer = {variable: self.factors.marginal(variable) for variable in restricted}
        branches = [_Conjunction(self.request, b, self.order, kept, outer) for b in choice.branches]
        self.factors.add(Table.stacked([branch.solve() for branch in branches]).onto(kept))
        self.unbound -= choice.variables

    def _check(self, check: Condition | Exclusion) -> None:
        self.checks.remove(check)
        bindings, _ = self.factors.around(check.variables).groups(check.variables)
        if isinstance(check, Condition):
            self.factors.add(bindings[check.passes(bindings)])
        else:
            outer = {variable: self.factors.marginal(variable) for variable in check.variables}
            order = Order.towards(check.variables, check.pattern)
            excluded = _Conjunction(self.request, check.pattern, order, check.variables, outer)
            self.factors.add(bindings.unless(excluded.solve()))
