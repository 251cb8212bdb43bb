"""From a syntax tree to a plan. The rules cited are those of docs/language.md."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

from pyoxigraph import Variable

from approxsparql.errors import QueryError, UnsupportedQueryError
from approxsparql.planning import alternatives, scores
from approxsparql.planning.bodies import BodyReader
from approxsparql.planning.filters import score_floor
from approxsparql.planning.neighbours import Neighbours
from approxsparql.planning.normal_form import normal_form
from approxsparql.planning.outer import outer_variables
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


def plan_query(query: Query, inserted: Collection[Variable] | None = None) -> Plan | None:
    """None for a plain query. For the WHERE clause of an update, `inserted` is what it writes."""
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
        return Plan(query, unused, calls_functions)

    fresh = (Variable(f"{unused}{number}") for number in count())
    query, notices = normal_form(query, fresh)
    floors = []
    for site in sites(query):
        scores.refuse_clashes(site)
        scores.refuse_score_inside(site.approx)
        floors.append(_score_floor(site))
    row_scores, adds_score = scores.row_scores(query), inserted is None and _lacks_score(query)
    query = scores.name_scores(_with_score(query) if adds_score else query, fresh)
    planner = _GroupPlanner(unused, fresh, inserted)
    groups = tuple(map(planner.plan, sites(query), floors))
    return Plan(query, unused, calls_functions, groups, row_scores, adds_score, tuple(notices))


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
            return [*found, *in_scope(site.approx.group)] if is_grouped(parent) else found
    return found


class _GroupPlanner:
    def __init__(
        self, unused_name: str, fresh: Iterator[Variable], inserted: Collection[Variable] | None
    ) -> None:
        self.unused_name, self.inserted = unused_name, inserted
        self.reader = BodyReader(fresh)

    def plan(self, site: Site, floor: float) -> GroupPlan:
        options, answers = site.approx.options, self._answers(site)
        bodies, late_filters = self._bodies(site, answers) if options.top != 0 else ([], ())
        default_minimum = 0.0 if scores.is_shown(site, self.inserted) else UNMARKED_MINIMUM
        group = GroupPlan(
            written=site.approx,
            graph=site.graph(),
            answers=answers,
            keys=_keys(site) if bodies else (),
            top=_top(site),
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
        joined = outer_variables(site).union(in_scope(site.company))
        body = self.reader.read(site.approx.group, joined)
        even = alternatives.split_uneven_unions(body, set(answers), site.approx.position)
        settled = [alternatives.with_settled_negations(body) for body in even]
        return alternatives.defer_answer_filters(settled, answers)

    def _is_summarised(self, site: Site) -> bool:
        queries = [node for node in site.path if isinstance(node, Query)]
        makes_graph = self.inserted is not None or isinstance(queries[0].form, tree.Construct)
        return not site.is_only_tested and (makes_graph or any(map(is_grouped, queries)))


def _top(site: Site) -> int | None:
    top = site.approx.options.top
    if top == "ALL":
        return None
    top = DEFAULT_TOP if top is None else top
    # Where only its existence matters, one row is as good as many.
    return min(top, 1) if isinstance(site.path[site.boundary], tree.Exists | tree.Minus) else top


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
    shared = (variable for variable in mentioned(scope.path[0]) if variable in outer)
    return tuple(dict.fromkeys([*approx.options.per, *shared]))


def _score_floor(site: Site) -> float:
    groups = [node for node in site.path[site.boundary :] if isinstance(node, Group)]
    return score_floor(groups, site.approx.options.score or SCORE)


def _lacks_score(query: Query) -> bool:
    is_listing = isinstance(query.form, Select) and not is_grouped(query)
    return is_listing and SCORE not in in_scope(query) and scores.has_joint_score(query)


def _with_score(query: Query) -> Query:
    """Rule 7: `SELECT ?x`  →  `SELECT ?x ?score`"""
    assert isinstance(query.form, Select)
    columns = *(query.form.projections or ()), Projection(SCORE)
    return replace(query, form=replace(query.form, projections=columns))
