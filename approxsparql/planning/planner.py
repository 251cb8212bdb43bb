"""From a syntax tree to a plan. The rules cited are those of docs/language.md."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from pyoxigraph import Variable

from approxsparql.errors import QueryError, UnsupportedQueryError
from approxsparql.planning import alternatives, scores
from approxsparql.planning.bodies import BodyReader
from approxsparql.planning.filters import score_floor
from approxsparql.planning.neighbours import Neighbours, outer_variables
from approxsparql.planning.normal_form import normal_form
from approxsparql.planning.plan import Body, GroupPlan, Plan
from approxsparql.planning.refusals import is_ours, refuse_misuse
from approxsparql.planning.scores import SCORE
from approxsparql.planning.sites import Site, sites
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.scope import children, in_scope, is_grouped, mentioned, walk
from approxsparql.syntax.tree import Approx, Filter, Group, Projection, Query, Select

DEFAULT_TOP = 10
UNMARKED_MINIMUM = 0.5


def plan_query(query: Query, *, for_template: bool = False) -> Plan | None:
    """None for a plain query. A SELECT `for_template` gives an update the rows to write."""
    nodes = list(outline(query))
    ours = [node for node in nodes if is_ours(node)]
    if not ours:
        return None
    for node in nodes:
        refuse_misuse(node)
    unused, names = "_approx", {node.value for node in walk(query) if isinstance(node, Variable)}
    while any(name.startswith(unused) for name in names):
        unused += "_"
    calls_functions = not all(isinstance(node, Approx) for node in ours)
    if not any(isinstance(node, Approx) for node in ours):
        return Plan(query, (), (), False, calls_functions, unused)

    fresh = (Variable(f"{unused}{number}") for number in count())
    query = normal_form(query, fresh)
    floors = []
    for site in sites(query):
        scores.refuse_clashes(site)
        scores.refuse_score_inside(site.approx)
        floors.append(_score_floor(site))
    row_scores, scored = scores.row_scores(query), None if for_template else _with_score(query)
    query = scores.name_scores(scored or query, fresh)
    planner = _GroupPlanner(unused, fresh, for_template)
    groups = tuple(map(planner.plan, sites(query), floors))
    return Plan(query, groups, row_scores, scored is not None, calls_functions, unused)


def used_outside(site: Site) -> list[Variable]:
    """The variables that PER or the rest of the query uses, those of the output first."""
    found = list(site.approx.options.per)
    for _, parent, child in site.upwards():
        if isinstance(parent, tree.Exists | tree.Minus):
            return [*found, *sorted(outer_variables(site), key=str)]
        if not isinstance(parent, tree.Union):
            beside = (node for node in children(parent) if node is not child)
            found[:0] = (variable for node in beside for variable in mentioned(node))
        if isinstance(parent, Query):
            return [*found, *in_scope(site.approx.group) * is_grouped(parent)]
    return found


class _GroupPlanner:
    def __init__(self, unused_name: str, fresh: Iterator[Variable], for_template: bool) -> None:
        self.unused_name, self.for_template = unused_name, for_template
        self.reader = BodyReader(fresh)

    def plan(self, site: Site, floor: float) -> GroupPlan:
        options, answers = site.approx.options, self._answers(site)
        bodies, late_filters = self._bodies(site, answers) if options.top != 0 else ([], ())
        default_minimum = 0.0 if scores.is_shown(site) else UNMARKED_MINIMUM
        group = GroupPlan(
            written=site.approx,
            graph=site.graph(),
            answers=answers,
            keys=_keys(site) if bodies else (),
            top=None
            if options.top == "ALL"
            else DEFAULT_TOP
            if options.top is None
            else options.top,
            minimum=max(floor, default_minimum if options.minimum is None else options.minimum),
            hides_the_cut=options.top is None and self._is_summarised(site),
            alternatives=tuple(bodies),
            late_filters=late_filters,
        )
        if any(isinstance(graph, Variable) for _, graph in group.all_triples()):
            message = (
                f"APPROX can't tell which graph a guess is in: name one in place of {group.graph}"
            )
            raise UnsupportedQueryError(message, group.position)
        return group

    def _answers(self, site: Site) -> tuple[Variable, ...]:
        """Rule 3. A blank node has become a variable, but is none that the user named."""
        own = {v for v in in_scope(site.approx.group) if not v.value.startswith(self.unused_name)}
        return tuple(variable for variable in dict.fromkeys(used_outside(site)) if variable in own)

    def _bodies(
        self, site: Site, answers: tuple[Variable, ...]
    ) -> tuple[list[Body], tuple[Filter, ...]]:
        joined = outer_variables(site).union(in_scope(site.scope.replaced_by(Group(()))))
        body = self.reader.read(site.approx.group, joined)
        even = alternatives.split_uneven_unions(body, set(answers), site.approx.position)
        settled = [alternatives.with_settled_negations(body) for body in even]
        return alternatives.defer_answer_filters(settled, answers)

    def _is_summarised(self, site: Site) -> bool:
        queries = [node for node in site.path if isinstance(node, Query)]
        makes_graph = self.for_template or isinstance(queries[0].form, tree.Construct)
        return not site.is_only_tested and (makes_graph or any(map(is_grouped, queries)))


def _keys(site: Site) -> tuple[Variable, ...]:
    """Rule 5: PER, and the variables through which an outer solution matters to the scope."""
    approx, scope = site.approx, site.scope
    # A likely row carries its keys, and BIND refuses a variable that is bound before it.
    late = {
        element.variable
        for _, parent, child in scope.upwards()
        if isinstance(parent, Group)
        for element in parent.elements[parent.elements.index(child) :]
        if isinstance(element, tree.Bind)
    }
    for variable in (v for v in approx.options.per if v not in in_scope(approx.group)):
        if variable in late or not Neighbours.of(site, lambda _: True).about([variable]):
            raise QueryError(
                f"PER {variable} needs a value before the group is cut: "
                "bind it inside the braces, or in a plain pattern before them",
                approx.position,
            )
    outer = outer_variables(site) - late
    shared = (
        [variable for variable in mentioned(scope.path[0]) if variable in outer] if outer else []
    )
    return tuple(dict.fromkeys([*approx.options.per, *shared]))


def _score_floor(site: Site) -> float:
    groups = [node for node in site.path[site.boundary :] if isinstance(node, Group)]
    elements = [element for group in groups for element in group.elements]
    return score_floor(elements, site.approx.options.score or SCORE)


def _with_score(query: Query) -> Query | None:
    """Rule 7: `SELECT ?x`  →  `SELECT ?x ?score`, if that is due."""
    form = query.form
    if not isinstance(form, Select) or is_grouped(query) or SCORE in in_scope(query):
        return None
    if not scores.has_joint_score(query):
        return None
    return replace(
        query, form=replace(form, projections=(*(form.projections or ()), Projection(SCORE)))
    )
