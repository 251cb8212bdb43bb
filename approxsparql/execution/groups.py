"""Turn each APPROX group into plain SPARQL: cut its likely rows to TOP, and merge them in."""

from dataclasses import replace
from functools import partial

import pyoxigraph as ox

from approxsparql.execution.cut import Cut
from approxsparql.execution.inline import Binding
from approxsparql.execution.likely import MOST_TRIED, LikelyRows, Ranking
from approxsparql.execution.merge import CERTAIN, merged
from approxsparql.execution.oxigraph import Oxigraph
from approxsparql.execution.profile import Profile
from approxsparql.execution.why import why_literals
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.planning.plan import GroupPlan, Plan
from approxsparql.planning.planner import DEFAULT_TOP, used_outside
from approxsparql.planning.sites import Site, sites
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.scope import mentioned
from approxsparql.syntax.tree import Element, Group, Query

MOST_TRIED_ON_OTHERS = 600  # each trial takes a search of the other groups in the scope
CUT_SHORT = (
    "the search was cut short, so likely rows may be missing: "
    "narrow the pattern with an IRI or a plain pattern beside it"
)
CUT_BY_DEFAULT = f"the default TOP {DEFAULT_TOP} left out likely rows: write TOP n or TOP ALL"
_NO_ROWS = Table.empty(())


class GroupRunner:
    def __init__(
        self, plan: Plan, oxigraph: Oxigraph, model: Model | None, profile: Profile
    ) -> None:
        self.plan, self.oxigraph, self.profile = plan, oxigraph, profile
        self.likely = LikelyRows(oxigraph, model, profile) if model else None
        self.notices: list[str] = []

    def plain(self, query: Query, is_trial: bool = False) -> Query:
        """In a trial of one group's rows, its later siblings are still uncut."""
        while site := next(sites(query), None):
            uncut = is_trial and site.boundary == 0
            query = site.replaced_by(self._uncut(site) if uncut else self._merged(site))
        return query

    def sole_group_rows(self, site: Site, distinct: bool) -> list[Binding]:
        """The answer variables and outputs of a group that is the whole query.

        Nothing is left for Oxigraph to do after the exact rows, so it need not find them twice.
        """
        group = self.plan.group_at(site)
        with self.profile.of(group, "Constrain").timed():
            exact = self.oxigraph.select(group.answers, [group.written.group], distinct)
        outputs = (CERTAIN, None) if group.why else (CERTAIN,)
        rows = self._cut(site, self._ranking(site, exact))
        _, likely = self._bindings(group, rows, bool(group.why))
        return [(*row, *outputs) for row in exact] + likely

    def _merged(self, site: Site) -> Element:
        group, ranking = self.plan.group_at(site), self._ranking(site)
        likely = self._bindings(group, self._cut(site, ranking), bool(group.why))
        return merged(site, self.oxigraph.inline, *likely, ranking)

    def _uncut(self, site: Site) -> Element:
        """Only whether a row exists matters here, so the columns that nothing reads can go."""
        group, read = self.plan.group_at(site), set(used_outside(site))
        rows = (ranking := self._ranking(site, is_uncut=True)).rows
        if not (group.late_filters or group.score in read or group.why in read):
            rows = rows.onto(variable.value for variable in read)
        likely = self._bindings(group, rows.best(MOST_TRIED), group.why in read)
        return merged(site, self.oxigraph.inline, *likely, ranking, group.late_filters)

    def _ranking(
        self, site: Site, exact: list[Binding] | None = None, is_uncut: bool = False
    ) -> Ranking:
        group = self.plan.group_at(site)
        if self.likely is None or not group.alternatives:
            return Ranking(_NO_ROWS)
        neighbours = self.plan.neighbours(site)
        if is_uncut:  # then more than the best TOP rows matter
            neighbours = replace(neighbours, are_decisive=False)
        return self.likely.of(group, neighbours, self.plan.is_filtered(group, neighbours), exact)

    def _cut(self, site: Site, ranking: Ranking) -> Table:
        group = self.plan.group_at(site)
        if not len(ranking.rows) and not ranking.rows.lost:
            return ranking.rows
        trial = None
        has_company = (isinstance(n, Group) and n.elements[1:] for n in site.scope.path)
        if not ranking.survive and (group.late_filters or any(has_company)):
            company = site.company
            trial = partial(self._survivors, site, group.why in mentioned(company))
            if group.wanted and any(isinstance(node, tree.Approx) for node in outline(company)):
                depth = min(ranking.depth, max(MOST_TRIED_ON_OTHERS, 2 * group.wanted))
                ranking = replace(ranking, depth=depth)
        with self.profile.of(group, "Merge").timed() as effort:
            cut = Cut.of(group, ranking, trial)
            effort.count += len(cut.rows)
        if cut.left_out and group.hides_the_cut:
            self.notices.append(f"{group.position}: {CUT_BY_DEFAULT}")
        if cut.fell_short:
            self.notices.append(f"{group.position}: {CUT_SHORT}")
        return cut.rows

    def _survivors(self, site: Site, with_why: bool, rows: Table) -> list[int]:
        group = self.plan.group_at(site)

        def scope_around(inline: Element) -> Group:
            scope = site.scope.replaced_by(Group((inline, *group.late_filters)))
            return self.plain(Query(tree.Ask(), scope), is_trial=True).where

        return self.oxigraph.passing(*self._bindings(group, rows, with_why), scope_around)

    def _bindings(
        self, group: GroupPlan, rows: Table, with_why: bool
    ) -> tuple[list[ox.Variable], list[Binding]]:
        keys = [key for key in group.keys if key not in group.answers and key.value in rows.columns]
        variables = [*group.answers, *keys]
        outputs = [group.score, group.why] if with_why and group.why else [group.score]
        if self.likely is None or not len(rows):
            return [*variables, *outputs], []
        if with_why and not group.verified:
            rows = self.likely.matched(group, rows)
        columns = [list(map(ox.Literal, rows.chances.tolist()))]
        if with_why:
            with self.profile.of(group, "Why").timed() as effort:
                columns.append(why_literals(self.likely.model, rows))
                effort.count += len(rows)
        bindings = zip(self.likely.numbering.bindings(rows, variables), *columns, strict=True)
        return [*variables, *outputs], [(*row, *values) for row, *values in bindings]
