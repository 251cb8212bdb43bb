"""Verify: the probability of each binding, from the matches that would make it true.

Variables are bound one at a time, from the anchors towards the answers. A variable that nothing
needs any more is summed out by noisy-or. UNIONs and negations are searches of their own.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from approxsparql.inference import matches, retrieval
from approxsparql.inference.binder import Binder, Request
from approxsparql.inference.budget import FEW_VALUES
from approxsparql.inference.factors import Factors
from approxsparql.inference.order import UTMOST, Order, Urgency
from approxsparql.inference.pattern import Choice, Exclusion, Pattern, PlainStep
from approxsparql.inference.table import MOST_ROWS, Table
from approxsparql.scoring.arrays import Ints

MOST_PLAIN_ROWS = 200_000  # that Oxigraph is given to filter or extend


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
        tabled = set().union(*(table.variables for table in pattern.tables))
        self.unbound = pattern.variables - (tabled - pattern.linked)
        narrow = self._narrow_variables()
        self.unbound -= narrow.keys()
        self.binder = Binder(request, pattern, order, self.factors, outer, narrow)

    def solve(self) -> Table:
        while True:
            for check in list(self.checks):
                if not check.variables & self.unbound:
                    self._check(check)
            self.factors.forget_all_but(self._needed())
            if (dead_end := self.factors.dead_end()) is not None:
                return replace(Table.empty(self.kept), lost=dead_end.lost)
            if not (self.edges or self.choices):
                return self.factors.result()
            self._advance()

    def _needed(self) -> set[str]:
        return self.kept.union(
            *(edge.variables for edge in self.edges),
            *(choice.variables for choice in self.choices),
            *(check.variables for check in self.checks),
            *(check.outputs for check in self.checks if isinstance(check, PlainStep)),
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
        found, order = [], self.order
        for done, branch in enumerate(choice.branches):
            if not self.order.pattern.is_fully_read:
                order = replace(order, pattern=self.order.pattern.taking(branch))
            with self.request.budget.shared_by(len(choice.branches) - done):
                found.append(_Conjunction(self.request, branch, order, kept, outer).solve())
        self.factors.add(Table.stacked(found).onto(kept).best(MOST_ROWS))
        self.unbound -= choice.variables

    def _check(self, check: PlainStep | Exclusion) -> None:
        self.checks.remove(check)
        around = self.factors.around(check.variables)
        bindings, _ = around.groups(check.variables)
        if isinstance(check, PlainStep):
            if len(bindings) > MOST_PLAIN_ROWS:
                bindings, _ = around.best(MOST_PLAIN_ROWS).groups(check.variables)
            self.factors.add(replace(check.apply(bindings), lost=bindings.lost))
            self.unbound -= check.outputs
            return
        outer = {variable: self.factors.marginal(variable) for variable in check.variables}
        order = Order.towards(check.variables, check.pattern)
        request = replace(self.request, unanswered=None)
        excluded = _Conjunction(request, check.pattern, order, check.variables, outer)
        left = bindings.unless(excluded.solve())
        if self.request.traced:
            left = replace(left, matches=matches.single(matches.NO_FACT, left.chances))
        self.factors.add(left)
