"""One group's likely rows: constrain, search, and leave out what is exact."""

from collections.abc import Sequence

import numpy as np

from approxsparql.errors import UnsupportedQueryError
from approxsparql.execution.compiler import Compiler, Numbering
from approxsparql.execution.oxigraph import Binding, Oxigraph
from approxsparql.inference.binder import Request
from approxsparql.inference.budget import Budget
from approxsparql.inference.rows import scored_rows
from approxsparql.inference.table import UNBOUND, Table
from approxsparql.inference.unverified import can_encode
from approxsparql.model.model import Model
from approxsparql.planning.plan import GroupPlan
from approxsparql.syntax.scope import certain, in_scope
from approxsparql.syntax.tree import Element, Group

_NOT_ENCODABLE = (
    "METHOD MPQE needs a link with an answer variable, only links in a UNION, "
    "and filters on answer variables alone: leave it out for this pattern"
)


class LikelyRows:
    def __init__(self, oxigraph: Oxigraph, model: Model) -> None:
        self.oxigraph, self.model = oxigraph, model
        self.numbering = Numbering(model.vocabulary)
        self.compiler = Compiler(oxigraph, self.numbering)

    def of(
        self, group: GroupPlan, elements: Sequence[Element], exact: list[Binding] | None
    ) -> Table:
        """Best first. `elements` are those of the WHERE clause, with earlier groups made plain."""
        neighbours = [Group(tuple(elements[p] for p in places)) for places in group.constraints]
        allowed = [self._allowed(group, component) for component in neighbours]
        rows = self._search(group, allowed)
        exact = self._exact(group, neighbours) if exact is None else exact
        recorded = self.numbering.table(group.answers, exact)
        rows = rows[rows.chances >= group.minimum].unless(recorded)
        ties = [self.numbering.sort_keys(rows.columns[v.value]) for v in reversed(group.answers)]
        return rows[np.lexsort([*ties, -rows.chances])]

    def _allowed(self, group: GroupPlan, neighbours: Group) -> Table:
        shared = [variable for variable in in_scope(neighbours) if variable in group.answers]
        table = self.compiler.table(shared, [neighbours])
        # A variable that a neighbour leaves unbound joins with anything.
        return table.onto(name for name, terms in table.columns.items() if UNBOUND not in terms)

    def _search(self, group: GroupPlan, allowed: list[Table]) -> Table:
        patterns = [self.compiler.pattern(body) for body in group.alternatives]
        answers = frozenset(variable.value for variable in group.answers)
        linked = (pattern for pattern in patterns if pattern.positive_edges)
        if not group.verified and not all(can_encode(pattern, answers) for pattern in linked):
            raise UnsupportedQueryError(_NOT_ENCODABLE, group.written.position)
        edges = len(self.model.facts.evidence.adjacency.targets)
        budget = Budget.of(edges, group.top, group.filtered)
        return scored_rows(Request(self.model, answers, budget), patterns, allowed, group.verified)

    def _exact(self, group: GroupPlan, neighbours: list[Group]) -> list[Binding]:
        """Neighbours narrow the work, unless they could bind what the group leaves unbound."""
        even = set(group.answers) <= set(certain(group.written.group))
        return self.oxigraph.select(group.answers, [*neighbours * even, group.written.group])
