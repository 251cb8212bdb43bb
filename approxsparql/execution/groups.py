"""Turn each APPROX group into plain SPARQL: cut its likely rows to TOP, and merge them in."""

from collections.abc import Sequence
from dataclasses import replace

import pyoxigraph as ox

from approxsparql.execution.likely import LikelyRows
from approxsparql.execution.oxigraph import Binding, Oxigraph
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.planning.plan import GroupPlan, Plan
from approxsparql.planning.planner import DEFAULT_TOP, SCORE
from approxsparql.syntax import tree
from approxsparql.syntax.scope import is_grouped
from approxsparql.syntax.tree import Element, Expression, Group

MOST_TRIED = 100_000  # likely rows that are offered to the rest of the group
MOST_TRIED_ON_SIBLINGS = 600  # each batch takes a search of the later groups
CUT_SHORT = (
    "the search was cut short, so likely rows may be missing: "
    "narrow the pattern with an IRI or a plain pattern beside it"
)
CUT_BY_DEFAULT = f"the default TOP {DEFAULT_TOP} left out likely rows: write TOP n or TOP ALL"
_CERTAIN = ox.Literal(1.0)


class GroupRunner:
    def __init__(self, plan: Plan, oxigraph: Oxigraph, model: Model | None) -> None:
        self.plan, self.oxigraph = plan, oxigraph
        self.likely = LikelyRows(oxigraph, model) if model else None
        self.notices: list[str] = []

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
        if self.likely is None or not group.alternatives:
            return Table.certain({}, 0)
        return self.likely.of(group, elements, exact)

    def _cut(self, group: GroupPlan, rows: Table, elements: list[Element]) -> Table:
        """Rule 5: the best TOP among the rows that survive the whole enclosing group."""
        # One row more tells whether the default TOP cut anything off.
        wanted = len(rows) if group.top is None else group.top + self._hides_the_cut(group)
        if len(elements) > 1 or group.filtered:
            rows = self._first_survivors(group, rows, elements, wanted)
        if self._hides_the_cut(group) and len(rows) >= wanted:
            self._note(group, CUT_BY_DEFAULT)
        kept = rows[: group.top]
        good_enough = kept.chances[-1] if 0 < len(kept) == group.top else group.minimum
        if rows.lost > good_enough:
            self._note(group, CUT_SHORT)
        return kept

    def _first_survivors(
        self, group: GroupPlan, rows: Table, elements: list[Element], wanted: int
    ) -> Table:
        """Try ever larger batches, best first, until enough have survived."""
        later = [other for other in self.plan.groups if other.place > group.place]
        most = MOST_TRIED_ON_SIBLINGS if later and group.top is not None else MOST_TRIED

        def where_around(inline: Element) -> Group:
            trial = list(elements)
            trial[group.place] = Group((inline, *group.late_filters))
            for other in later:
                # Only whether a row exists matters here, so the columns that nothing reads can go.
                uncut = self._likely(other, trial).onto(v.value for v in other.read_by_neighbours)
                trial[other.place] = self._merged(other, uncut.best(MOST_TRIED))
            return Group((self._with_joint_score(trial), *filter(None, [self.plan.query.values])))

        found, first, size = [rows[:0]], 0, max(32, 2 * wanted)
        while first < len(rows) and sum(map(len, found)) < wanted:
            if first >= max(most, 2 * wanted):
                return replace(Table.stacked(found), lost=1.0)
            batch = rows[first : first + size]
            variables, scored = [*group.answers, group.score], self._scored(group, batch)
            found.append(batch[self.oxigraph.passing(variables, scored, where_around)])
            first, size = first + size, 4 * size
        return Table.stacked(found)

    def _merged(self, group: GroupPlan, rows: Table) -> Element:
        """`{ { P } BIND(1e0 AS ?score) } UNION { VALUES (?x ?score) { the likely rows } }`"""
        exact = Group((group.written.group, tree.Bind(Expression((_CERTAIN,)), group.score)))
        if not len(rows):
            return exact
        inline = self.oxigraph.inline([*group.answers, group.score], self._scored(group, rows))
        return tree.Union((exact, Group((inline, *group.late_filters))))

    def _scored(self, group: GroupPlan, rows: Table) -> list[Binding]:
        bindings = self.likely.numbering.bindings(rows, group.answers) if self.likely else []
        scores = map(ox.Literal, rows.chances.tolist())
        return [(*row, score) for row, score in zip(bindings, scores, strict=True)]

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

    def _note(self, group: GroupPlan, notice: str) -> None:
        self.notices.append(f"{group.written.position}: {notice}")


def product_of(groups: Sequence[GroupPlan]) -> Expression:
    return Expression(tuple(part for group in groups for part in ("*", group.score))[1:])
