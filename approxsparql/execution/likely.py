"""One group's likely rows: constrain, search, and leave out what is exact."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from approxsparql.errors import UnsupportedQueryError
from approxsparql.execution.compiler import Compiler
from approxsparql.execution.inline import Binding
from approxsparql.execution.numbering import Numbering
from approxsparql.execution.oxigraph import Oxigraph
from approxsparql.execution.profile import Profile
from approxsparql.inference.batches import batches
from approxsparql.inference.binder import Request
from approxsparql.inference.budget import Budget
from approxsparql.inference.pattern import Pattern
from approxsparql.inference.rows import scored_rows
from approxsparql.inference.table import MOST_ROWS, UNBOUND, Table
from approxsparql.inference.unverified import can_encode
from approxsparql.model.model import Model
from approxsparql.planning.neighbours import Neighbours
from approxsparql.planning.plan import GroupPlan
from approxsparql.planning.sites import in_graph
from approxsparql.syntax.scope import certain, in_scope

MOST_TRIED = 100_000  # likely rows that are offered to the rest of the scope
LEAST_TRIED_EACH = 100  # for one subject among many

_NOT_ENCODABLE = (
    "METHOD MPQE needs a link with an answer variable, fixed predicates, only links in a UNION, "
    "and no BIND, OPTIONAL or filter on other variables: leave it out for this pattern"
)


@dataclass(frozen=True)
class Ranking:
    """Likely rows, best first. Of each subject's, `depth` are there, and one more if any went."""

    rows: Table
    depth: int
    partners: int = 0  # about how many rows of neighbours they will be joined with


class LikelyRows:
    def __init__(self, oxigraph: Oxigraph, model: Model, profile: Profile) -> None:
        self.oxigraph, self.model, self.profile = oxigraph, model, profile
        self.numbering = Numbering(model.vocabulary)
        self.compiler = Compiler(oxigraph, self.numbering, model)

    def of(
        self, group: GroupPlan, neighbours: Neighbours, filtered: bool, exact: list[Binding] | None
    ) -> Ranking:
        """The rows have a column for each answer variable and each key."""
        answers = frozenset(variable.value for variable in group.answers)
        with self.profile.of(group, "Constrain").timed() as effort:
            tables = self._constraints(group, neighbours)
            allowed = [_without_unbound(table, answers).onto(answers) for table in tables]
            patterns = [pattern.restricted(allowed) for pattern in self._patterns(group)]
            exact = self._exact(group, neighbours) if exact is None else exact
            effort.count += len(exact)
        # A key that is a neighbour's variable comes with the answers that it goes with.
        keyed = [_without_unbound(table, answers) for table in tables if table.variables - answers]
        keys = {key.value for key in group.keys}.union(*(table.variables for table in keyed))
        recorded = self.numbering.table(group.answers, exact)
        ranking = self._search(group, patterns, answers & keys, filtered, recorded)
        rows = ranking.rows
        for table in keyed:
            open_ = {name for name, terms in rows.columns.items() if UNBOUND in terms}
            rows = rows.join(table.onto(table.variables - open_))
        partners = max(map(len, tables), default=0)
        return Ranking(self._best_first(group, rows), ranking.depth, partners)

    def matched(self, group: GroupPlan, rows: Table) -> Table:
        """The rows with their best matches, which METHOD MPQE has not looked for."""
        request = replace(self._request(group, filtered=True), verified=True)
        wanted, _ = rows.groups(request.answers)
        allowed = [_without_unbound(wanted, request.answers)]
        found = scored_rows(request, [p.restricted(allowed) for p in self._patterns(group)])
        unmatched = wanted.unless(Table.certain(found.columns, len(found)))
        found = Table.stacked([found, unmatched])
        return self._best_first(group, rows.join(replace(found, chances=np.ones(len(found)))))

    def _constraints(self, group: GroupPlan, neighbours: Neighbours) -> list[Table]:
        wanted = {*group.answers, *group.keys}
        return [
            self.compiler.table([v for v in in_scope(constraint) if v in wanted], [constraint])
            for constraint in neighbours.about(wanted)
        ]

    def _patterns(self, group: GroupPlan) -> list[Pattern]:
        patterns = list(map(replace(self.compiler, graph=group.graph).pattern, group.alternatives))
        answers = frozenset(variable.value for variable in group.answers)
        linked = (pattern for pattern in patterns if pattern.positive_edges)
        if not group.verified and not all(can_encode(pattern, answers) for pattern in linked):
            raise UnsupportedQueryError(_NOT_ENCODABLE, group.position)
        return patterns

    def _exact(self, group: GroupPlan, neighbours: Neighbours) -> list[Binding]:
        """Neighbours narrow the work, unless they could bind what the group leaves unbound."""
        pattern = group.written.group
        even = set(group.answers) <= set(certain(pattern))
        narrowing = neighbours.about(group.answers) if even else []
        return self.oxigraph.select(group.answers, [*narrowing, in_graph(group.graph, pattern)])

    def _search(
        self,
        group: GroupPlan,
        patterns: Sequence[Pattern],
        subjects: frozenset[str],
        filtered: bool,
        recorded: Table,
    ) -> Ranking:
        parts = list(batches(self._request(group, filtered), patterns, subjects))
        room = MOST_ROWS if group.wanted is None else MOST_TRIED
        count = max(1, sum(len(batch.subjects) for batch in parts))
        depth = max(room // count, LEAST_TRIED_EACH, 2 * (group.wanted or 0))
        found = [recorded[:0]]
        for batch in parts:
            request = self._request(group, filtered or batch.scanned)
            with self.profile.of(group, "Verify").timed() as effort:
                narrowed = (
                    [p.restricted([batch.subjects]) for p in patterns] if subjects else patterns
                )
                rows = scored_rows(request, narrowed)
                rows = rows[rows.chances >= group.minimum].unless(recorded)
                effort.count += len(rows)
                if len(rows) > depth:
                    rows = self._best_first(group, rows)
                    rows = rows[rows.places(subjects) <= depth]
            found.append(rows)
        return Ranking(Table.stacked(found), depth)

    def _request(self, group: GroupPlan, filtered: bool) -> Request:
        edges = len(self.model.facts.evidence.adjacency.targets)
        return Request(
            self.model,
            frozenset(variable.value for variable in group.answers),
            Budget.of(edges, group.top, filtered),
            group.verified,
            traced=group.why is not None,
            retrieval=self.profile.of(group, "Retrieve"),
        )

    def _best_first(self, group: GroupPlan, rows: Table) -> Table:
        names = (variable.value for variable in reversed((*group.answers, *group.keys)))
        ties = [self.numbering.sort_keys(rows.columns[n]) for n in names if n in rows.columns]
        return rows[np.lexsort([*ties, -rows.chances])]


def _without_unbound(table: Table, answers: frozenset[str]) -> Table:
    """An answer variable that a neighbour leaves unbound joins with anything."""
    open_ = {name for name in answers & table.variables if UNBOUND in table.columns[name]}
    return table.onto(table.variables - open_) if open_ else table
