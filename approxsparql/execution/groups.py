"""Turn each APPROX group into plain SPARQL: constrain, search, cut to TOP, merge."""

from collections.abc import Sequence

import pyoxigraph as ox

from approxsparql.execution.compiler import Compiler, Numbering
from approxsparql.execution.oxigraph import Binding, Oxigraph
from approxsparql.inference.rows import likely_rows
from approxsparql.inference.table import UNBOUND, Table
from approxsparql.model.model import Model
from approxsparql.planning.plan import GroupPlan, Plan
from approxsparql.planning.planner import SCORE
from approxsparql.syntax import tree
from approxsparql.syntax.scope import certain, in_scope, is_grouped
from approxsparql.syntax.tree import Element, Expression, Group

MOST_TRIED = 100_000  # likely rows that are offered to the rest of the group
CUT_SHORT = (
    "the search was cut short, so likely rows may be missing: "
    "narrow the pattern with an IRI or a plain pattern beside it"
)
_CERTAIN = ox.Literal(1.0)


class GroupRunner:
    def __init__(self, plan: Plan, oxigraph: Oxigraph, model: Model | None) -> None:
        self.plan, self.oxigraph, self.model = plan, oxigraph, model
        self.notices: list[str] = []
        if model:
            self.numbering = Numbering(model.vocabulary)
            self.compiler = Compiler(oxigraph, self.numbering)

    def plain_where(self) -> Group:
        """Groups are cut in the order written, each with the later ones still uncut."""
        elements = list(self.plan.query.where.elements)
        for group in self.plan.groups:
            rows = self._cut(group, self._likely(group, elements), elements)
            elements[group.place] = self._merged(group, rows)
        return self._with_joint_score(elements)

    def sole_group_rows(self, distinct: bool) -> list[Binding]:
        """The answer variables and score of a group that is the whole query.

        Nothing is left for Oxigraph to do after the exact rows, so it need not find them twice.
        """
        (group,), elements = self.plan.groups, list(self.plan.query.where.elements)
        exact = self.oxigraph.select(group.answers, [group.written.group], distinct)
        rows = self._cut(group, self._likely(group, elements, exact), elements)
        return [(*row, _CERTAIN) for row in exact] + self._scored(group, rows)

    def _likely(
        self, group: GroupPlan, elements: Sequence[Element], exact: list[Binding] | None = None
    ) -> Table:
        """The group's likely rows, best first."""
        if not group.alternatives:
            return Table.certain({}, 0)
        assert self.model
        neighbours = [[elements[place] for place in places] for places in group.constraints]
        allowed = [self._allowed(group, component) for component in neighbours]
        joined = [element for component in neighbours for element in component]
        found = likely_rows(
            self.model,
            [self.compiler.pattern(body) for body in group.alternatives],
            allowed,
            answers=[variable.value for variable in group.answers],
            top=group.top,
            filtered=group.filtered,
            verify=group.written.options.method is None,
        )
        self._note(group, found.notices)
        exact = self._exact(group, joined) if exact is None else exact
        rows = found.rows.unless(self.numbering.table(group.answers, exact))
        return rows[rows.chances >= group.minimum]

    def _allowed(self, group: GroupPlan, neighbours: list[Element]) -> Table:
        shared = [v for v in in_scope(Group(tuple(neighbours))) if v in group.answers]
        table = self.compiler.table(shared, neighbours)
        # A variable that a neighbour leaves unbound joins with anything.
        return table.onto(name for name, terms in table.columns.items() if UNBOUND not in terms)

    def _exact(self, group: GroupPlan, neighbours: list[Element]) -> list[Binding]:
        """Neighbours narrow the work, unless they could bind what the group leaves unbound."""
        even = set(group.answers) <= set(certain(group.written.group))
        return self.oxigraph.select(
            group.answers, [Group(tuple(neighbours * even)), group.written.group]
        )

    def _cut(self, group: GroupPlan, rows: Table, elements: list[Element]) -> Table:
        """Rule 5: the best TOP among the rows that survive the whole enclosing group."""
        # One row more tells whether the default TOP cut anything off.
        wanted = len(rows) if group.top is None else group.top + self._hides_the_cut(group)
        if len(elements) > 1 or group.filtered:
            survivors, first, step = [rows[:0]], 0, max(32, 2 * wanted)
            while first < len(rows) and sum(map(len, survivors)) < wanted:
                if first >= MOST_TRIED:
                    self._note(
                        group,
                        [CUT_SHORT],
                    )
                    break
                survivors.append(self._survivors(group, rows[first : first + step], elements))
                first, step = first + step, 4 * step
            rows = Table.stacked(survivors)
        if self._hides_the_cut(group) and len(rows) >= wanted:
            self._note(
                group, [f"the default TOP {group.top} left out likely rows: write TOP n or TOP ALL"]
            )
        kept = rows[: group.top]
        if rows.lost > (kept.chances[-1] if len(kept) == group.top != 0 else group.minimum):
            self._note(group, [CUT_SHORT])
        return kept

    def _survivors(self, group: GroupPlan, rows: Table, elements: list[Element]) -> Table:
        def where_around(inline: Element) -> Group:
            trial = list(elements)
            trial[group.place] = Group((inline, *group.late_filters))
            for later in (later for later in self.plan.groups if later.place > group.place):
                trial[later.place] = self._merged(later, self._likely(later, trial)[:MOST_TRIED])
            return Group((self._with_joint_score(trial), *filter(None, [self.plan.query.values])))

        variables = [*group.answers, group.score]
        return rows[self.oxigraph.passing(variables, self._scored(group, rows), where_around)]

    def _merged(self, group: GroupPlan, rows: Table) -> Element:
        """`{ { P } BIND(1e0 AS ?score) } UNION { VALUES (?x ?score) { the likely rows } }`"""
        exact = Group((group.written.group, tree.Bind(Expression((_CERTAIN,)), group.score)))
        if not len(rows):
            return exact
        inline = self.oxigraph.inline([*group.answers, group.score], self._scored(group, rows))
        return tree.Union((exact, Group((inline, *group.late_filters))))

    def _scored(self, group: GroupPlan, rows: Table) -> list[Binding]:
        bindings = self.numbering.bindings(rows, group.answers) if len(rows) else []
        return [
            (*row, ox.Literal(p)) for row, p in zip(bindings, rows.chances.tolist(), strict=True)
        ]

    def _with_joint_score(self, elements: list[Element]) -> Group:
        """Rule 7: `?score` is the product over the groups without SCORE."""
        unnamed = [group for group in self.plan.groups if group.written.options.score is None]
        if len(unnamed) < 2:
            return Group(tuple(elements))
        joint, after = tree.Bind(product_of(unnamed), SCORE), unnamed[-1].place + 1
        return Group((*elements[:after], joint, *elements[after:]))

    def _hides_the_cut(self, group: GroupPlan) -> bool:
        query = self.plan.query
        summarises = is_grouped(query) or isinstance(query.form, tree.Construct)
        return summarises and group.written.options.top is None

    def _note(self, group: GroupPlan, notices: Sequence[str]) -> None:
        self.notices += [f"{group.written.position}: {notice}" for notice in notices]


def product_of(groups: Sequence[GroupPlan]) -> Expression:
    return Expression(tuple(part for group in groups for part in ("*", group.score))[1:])
