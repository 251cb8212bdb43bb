"""From a syntax tree to a plan. The rules cited are those of docs/language.md."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from pyoxigraph import Variable

from approxsparql.errors import QueryError, UnsupportedQueryError
from approxsparql.planning import neighbours
from approxsparql.planning.bodies import BodyReader, defer_answer_filters, split_uneven_unions
from approxsparql.planning.filters import score_floor
from approxsparql.planning.plan import Body, GroupPlan, Plan
from approxsparql.syntax import tree
from approxsparql.syntax.scope import in_scope, is_grouped, mentioned, walk
from approxsparql.syntax.tree import Approx, Element, Group, Projection, Query, Select

SCORE = Variable("score")
DEFAULT_TOP = 10
UNMARKED_MINIMUM = 0.5


def plan_query(query: Query) -> Plan | None:
    """None for a plain query."""
    nodes = list(walk(query))
    _refuse_other_spellings(nodes)
    written = [node for node in nodes if isinstance(node, Approx)]
    if not written:
        return None
    query = _spell_out(replace(query, where=_unwrapped(query.where)))
    places = [p for p, element in enumerate(query.where.elements) if isinstance(element, Approx)]
    _refuse_nested(written, query.where)
    _refuse_clashing_scores(query, written)

    unused, names = "_approx", {node.value for node in nodes if isinstance(node, Variable)}
    while any(name.startswith(unused) for name in names):
        unused += "_"
    fresh = (Variable(f"{unused}{number}") for number in count())
    groups = tuple(_plan_group(query, place, fresh) for place in places)
    return Plan(query, groups, unused)


def _plan_group(query: Query, place: int, fresh: Iterator[Variable]) -> GroupPlan:
    elements = query.where.elements
    approx = elements[place]
    assert isinstance(approx, Approx)
    options = approx.options
    if options.per or options.why:
        what = "TOP … PER" if options.per else "WHY"
        raise UnsupportedQueryError(f"{what} is not supported yet", approx.position)

    others = elements[:place] + elements[place + 1 :]
    answers = _answer_variables(replace(query, where=Group(others)), approx)
    alternatives: list[Body] = []
    late_filters: tuple[tree.Filter, ...] = ()
    if options.top != 0:
        if query.dataset:
            raise UnsupportedQueryError(
                "APPROX can't be used with FROM: the model learned from the default graph",
                approx.position,
            )
        bodies = split_uneven_unions(
            BodyReader(fresh).read(approx.group), set(answers), approx.position
        )
        alternatives, late_filters = defer_answer_filters(bodies, answers)

    siblings = [element for element in elements if isinstance(element, Approx)]
    scores = {sibling.options.score or SCORE for sibling in siblings}
    constraints = neighbours.constraints(elements, place, answers, scores)
    read = set(mentioned(Group((*map(_pattern_of, others), *filter(None, [query.values])))))
    settled = {place}.union(*constraints)
    unnamed = sum(sibling.options.score is None for sibling in siblings)
    default_minimum = 0.0 if _is_shown(query, options.score) else UNMARKED_MINIMUM
    minimum = default_minimum if options.minimum is None else options.minimum
    return GroupPlan(
        written=approx,
        place=place,
        score=options.score or (SCORE if unnamed == 1 else next(fresh)),
        answers=answers,
        read_by_neighbours=answers
        if late_filters or scores & read
        else tuple(v for v in answers if v in read),
        top=None if options.top == "ALL" else DEFAULT_TOP if options.top is None else options.top,
        minimum=max(minimum, score_floor(elements, options.score or SCORE)),
        alternatives=tuple(alternatives),
        late_filters=late_filters,
        constraints=constraints,
        filtered=bool(late_filters)
        or query.values is not None
        or any(_may_reject(e, scores) for p, e in enumerate(elements) if p not in settled),
    )


def _answer_variables(rest: Query, approx: Approx) -> tuple[Variable, ...]:
    """Rule 3: those that the rest of the query uses; under an aggregate or `DESCRIBE *`, all."""
    uses_all = is_grouped(rest) or rest.form == tree.Describe(None)
    own = in_scope(approx.group)
    return tuple(v for v in dict.fromkeys(mentioned(rest) + own * uses_all) if v in own)


def _is_shown(query: Query, score: Variable | None) -> bool:
    """Rule 7: whether a group's score reaches the output, by itself or in an expression."""
    if score is None and isinstance(query.form, Select) and not is_grouped(query):
        return True
    carriers = {score or SCORE}
    for element in (*query.where.elements, *query.group_by):
        match element:
            case tree.Bind(expression, alias) | tree.GroupKey(expression, Variable() as alias):
                if carriers.intersection(mentioned(expression)):
                    carriers.add(alias)
    shown = () if isinstance(query.form, tree.Describe) else mentioned(query.form)
    return not carriers.isdisjoint(shown)


def _may_reject(element: Element, scores: set[Variable]) -> bool:
    """A bound on the score only ever cuts the list of likely rows short."""
    if isinstance(element, tree.Filter):
        return not scores.issuperset(mentioned(element))
    return isinstance(element, tree.Minus | tree.Service | tree.Bind | Approx)


def _pattern_of(element: Element) -> Element:
    return element.group if isinstance(element, Approx) else element


def _spell_out(query: Query) -> Query:
    """`SELECT *`  →  `SELECT ?a ?b`, in Oxigraph's order, before any helper variable is added."""
    if not isinstance(query.form, Select) or query.form.projections is not None:
        return query
    columns = sorted(in_scope(query), key=lambda variable: variable.value)
    return replace(query, form=replace(query.form, projections=tuple(map(Projection, columns))))


def _unwrapped(where: Group) -> Group:
    """`{ { APPROX { P } } Q }`  →  `{ APPROX { P } Q }`"""

    def unwrap(element: Element) -> Element:
        if isinstance(element, Group) and len(element.elements) == 1:
            inner = unwrap(element.elements[0])
            return inner if isinstance(inner, Approx) else element
        return element

    match where.elements:
        case (Group() as only,):
            return _unwrapped(only)
    return Group(tuple(map(unwrap, where.elements)))


def _refuse_other_spellings(nodes: list[tree.Node]) -> None:
    for node in nodes:
        if isinstance(node, tree.Function) and node.iri.value.startswith(tree.APPROX_NAMESPACE):
            name = node.iri.value.removeprefix(tree.APPROX_NAMESPACE)
            raise UnsupportedQueryError(f"approx:{name} is not supported yet", node.position)
        if isinstance(node, tree.Service) and node.name.value.startswith(tree.APPROX_NAMESPACE):
            message = "the SERVICE spelling is not supported yet: write APPROX { … }"
            raise UnsupportedQueryError(message, node.position)


def _refuse_nested(written: list[Approx], where: Group) -> None:
    for approx in written:
        if not any(approx is element for element in where.elements):
            raise UnsupportedQueryError(
                "APPROX is not supported here yet: it must stand directly in the outermost WHERE "
                "clause, not under braces, OPTIONAL, UNION, EXISTS, MINUS, GRAPH or a sub-SELECT",
                approx.position,
            )


def _refuse_clashing_scores(query: Query, written: list[Approx]) -> None:
    """Rule 7: a score is never mixed up with a value of the query's own."""
    patterns = map(_pattern_of, query.where.elements)
    bound = set(in_scope(Group((*patterns, *filter(None, [query.values])))))
    bound.update(key.alias for key in query.group_by if key.alias)
    if isinstance(query.form, Select):
        bound.update(p.variable for p in query.form.projections or () if p.expression)
    for approx in sorted(written, key=lambda approx: approx.options.score is None):
        score = approx.options.score
        if (score or SCORE) in bound:
            raise QueryError(
                f"the query binds {score or SCORE} itself: "
                "name another variable for this group's score with SCORE ?v",
                approx.position,
            )
        if (score or SCORE) in mentioned(approx.group):
            raise QueryError(
                f"{score or SCORE} has no value inside the braces: "
                "put the FILTER after them, or write APPROX MIN p",
                approx.position,
            )
        bound.update(filter(None, [score]))
