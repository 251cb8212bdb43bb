"""One group's likely rows: constrain, search, and leave out what is exact."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from approxsparql.errors import UnsupportedQueryError
from approxsparql.execution.compiler import Compiler
from approxsparql.execution.constraints import Constraints, unbound_in, without_unbound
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
from approxsparql.model.multimap import mask_of
from approxsparql.planning.neighbours import Neighbours
from approxsparql.planning.plan import GroupPlan
from approxsparql.planning.sites import in_graph
from approxsparql.records import record
from approxsparql.scoring.arrays import Mask
from approxsparql.syntax.scope import certain, in_scope

MOST_TRIED = 100_000  # likely rows that are offered to the rest of the scope
LEAST_TRIED_EACH = 100  # for one subject among many
OWNER = "#owner"  # a column that numbers the bindings of the keys; no variable has such a name

_NOT_ENCODABLE = (
    "METHOD MPQE needs a link with an answer variable, fixed predicates, only links in a UNION, "
    "and no BIND, OPTIONAL or filter on other variables: leave it out for this pattern"
)


@record
class Ranking:
    """Likely rows, best first. Of each subject's, `depth` are there, and more if any went."""

    rows: Table  # with a column for each answer variable and each key, and OWNER
    depth: int = 0
    partners: int = 0  # about how many rows of neighbours they will be joined with
    sure_keys: frozenset[str] = frozenset()  # those that all of these rows bind
    survive: bool = False  # whether all of them are sure to survive the rest of the scope


class LikelyRows:
    def __init__(self, oxigraph: Oxigraph, model: Model, profile: Profile) -> None:
        self.oxigraph, self.model, self.profile = oxigraph, model, profile
        self.numbering = Numbering(model.vocabulary)
        self.compiler = Compiler(oxigraph, self.numbering, model)

    def of(
        self, group: GroupPlan, neighbours: Neighbours, filtered: bool, exact: list[Binding] | None
    ) -> Ranking:
        with self.profile.of(group, "Constrain").timed() as effort:
            tables, patterns = self._constraints(group, neighbours), self._patterns(group)
            exact = self._exact(group, neighbours) if exact is None else exact
            effort.count += len(exact)
        recorded = self.numbering.table(group.answers, exact)
        found, depths, owner_count = [], [], 0
        survive = _all_survive(group, neighbours, tables)
        for case in Constraints.cases(group, tables):
            restricted = [pattern.restricted(case.allowed) for pattern in patterns]
            rows, depth = self._search(
                group, restricted, case.subjects, filtered, recorded, survive
            )
            rows = case.with_keys(rows)
            distinct, owners = rows.groups(case.keys)
            found.append(replace(rows, columns={**rows.columns, OWNER: owners + owner_count}))
            depths.append(depth)
            owner_count += len(distinct)
        return Ranking(
            self._best_first(group, Table.stacked(found)),
            min(depths),
            partners=max(map(len, tables), default=0),
            sure_keys=frozenset().union(*(t.variables - unbound_in(t) for t in tables)),
            survive=survive,
        )

    def matched(self, group: GroupPlan, rows: Table) -> Table:
        """The rows with their best matches, which METHOD MPQE has not looked for."""
        request = replace(self._request(group, filtered=True), verified=True)
        wanted, _ = rows.groups(request.answers)
        allowed = [without_unbound(wanted, request.answers)]
        found = scored_rows(request, [p.restricted(allowed) for p in self._patterns(group)])
        unmatched = wanted.unless(Table.certain(found.columns, len(found)))
        found = Table.stacked([found, unmatched])
        return rows.join(replace(found, chances=np.ones(len(found))))

    def _constraints(self, group: GroupPlan, neighbours: Neighbours) -> list[Table]:
        wanted = {*group.answers, *group.keys}
        return [
            self.compiler.table([v for v in in_scope(constraint) if v in wanted], [constraint])
            for constraint in neighbours.about(wanted)
        ]

    def _patterns(self, group: GroupPlan) -> list[Pattern]:
        patterns = list(map(replace(self.compiler, graph=group.graph).pattern, group.alternatives))
        linked = (pattern for pattern in patterns if pattern.positive_edges)
        if not group.verified and not all(can_encode(p, group.answer_names) for p in linked):
            raise UnsupportedQueryError(_NOT_ENCODABLE, group.position)
        return patterns

    def _exact(self, group: GroupPlan, neighbours: Neighbours) -> list[Binding]:
        """Neighbours narrow the work, unless they could bind what the group leaves unbound."""
        narrowing = neighbours.about(group.answers) if _binds_every_answer(group) else []
        pattern = in_graph(group.graph, group.written.group)
        return self.oxigraph.select(group.answers, [*narrowing, pattern])

    def _search(
        self,
        group: GroupPlan,
        patterns: Sequence[Pattern],
        subjects: frozenset[str],
        filtered: bool,
        recorded: Table,
        survive: bool,
    ) -> tuple[Table, int]:
        """The rows, and how many of each subject's there was room for."""
        parts = list(batches(self._request(group, filtered), patterns, subjects))
        room = MOST_ROWS if group.wanted is None else MOST_TRIED
        count = max(1, sum(batch.size for batch in parts))
        depth = max(room // count, LEAST_TRIED_EACH, 2 * (group.wanted or 0))
        if survive and group.wanted:
            depth = group.wanted + 1
        found, unanswered = [recorded[:0]], self._unanswered(recorded)
        for batch in parts:
            with self.profile.of(group, "Verify").timed() as effort:
                request = self._request(group, filtered or batch.scanned, unanswered)
                rows = scored_rows(request, batch.patterns)
                rows = rows[rows.chances >= group.minimum] if group.minimum else rows
                rows = rows.unless(recorded)
                effort.count += len(rows)
                if len(rows) > depth:
                    rows = rows.best_of_each(subjects, depth + 1)
                if len(rows) > 2 * (depth + 1) * batch.size:  # for many ties
                    rows = self._best_first(group, rows)
                    rows = rows[rows.places(subjects) <= depth]
            found.append(rows)
        return Table.stacked(found), depth

    def _unanswered(self, recorded: Table) -> Mask | None:
        """With one answer variable, the search need not look at the exact rows' entities."""
        if len(recorded.columns) != 1:
            return None
        (terms,) = recorded.columns.values()
        return ~mask_of(self.model.entities_among(terms[terms != UNBOUND]), len(self.model.vectors))

    def _request(self, group: GroupPlan, filtered: bool, unanswered: Mask | None = None) -> Request:
        edges = len(self.model.facts.evidence.adjacency.targets)
        return Request(
            self.model,
            group.answer_names,
            Budget.of(edges, group.top, filtered),
            group.verified,
            traced=group.why is not None,
            retrieval=self.profile.of(group, "Retrieve"),
            unanswered=unanswered,
        )

    def _best_first(self, group: GroupPlan, rows: Table) -> Table:
        names = (variable.value for variable in reversed((*group.answers, *group.keys)))
        ties = [self.numbering.sort_keys(rows.columns[n]) for n in names if n in rows.columns]
        return rows[np.lexsort([*ties, -rows.chances])]


def _all_survive(group: GroupPlan, neighbours: Neighbours, allowed: list[Table]) -> bool:
    """Whether a row that the search is allowed to find is sure to survive the rest of the scope."""
    return (
        neighbours.are_decisive
        and len(allowed) == len(neighbours.constraints)  # one that was not run may have no rows
        and not any(map(unbound_in, allowed))
        and not group.late_filters
        and (not allowed or _binds_every_answer(group))
    )


def _binds_every_answer(group: GroupPlan) -> bool:
    return set(group.answers) <= set(certain(group.written.group))
