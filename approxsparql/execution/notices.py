"""Rule 8: say where a pattern gets less than it asks for."""

from collections.abc import Iterator
from itertools import islice

import pyoxigraph as ox

from approxsparql.errors import Position
from approxsparql.execution.functions import ModelFunctions
from approxsparql.execution.trained_graphs import partly_read_graphs, trained_graphs
from approxsparql.model.model import Model
from approxsparql.planning.plan import Plan
from approxsparql.planning.refusals import PLAUSIBILITY
from approxsparql.planning.sites import Site, sites
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import children, walk
from approxsparql.syntax.tree import (
    APPROX_NAMESPACE,
    Bind,
    Expression,
    Filter,
    Node,
    Query,
    SubSelect,
    Term,
    Triple,
    Values,
)

MOST_NOTICES = 10


def foreseeable(plan: Plan, store: ox.Store, model: Model | None) -> list[str]:
    """Those that need no search."""
    if model is None:
        return []
    return [
        *_unknown_terms(plan, store, model),
        *partly_read_graphs(plan, model),
        *_ignored_negations(plan),
        *plan.notices,
    ]


def _unknown_terms(plan: Plan, store: ox.Store, model: Model) -> list[str]:
    notices = (
        f"{position}: {to_sparql(term, plan.query.prefixes)} {reason}"
        for site in sites(plan.query)
        if plan.group_at(site).alternatives
        for position, term, predicate in _named_terms(site)
        if (reason := _reason(term, predicate, store, model))
    )
    return list(islice(notices, MOST_NOTICES))


def _ignored_negations(plan: Plan) -> list[str]:
    return [
        f"{group.written.position}: METHOD MPQE ignores NOT EXISTS and MINUS for likely rows"
        for group in plan.groups
        if not group.verified
        and any(body.negations for root in group.alternatives for body in root.nested())
    ]


def about_functions(plan: Plan, functions: ModelFunctions) -> Iterator[str]:
    for iri, unknown in functions.unknown.items():
        first, *others = unknown
        shown = (
            str(first) if isinstance(first, ox.Triple) else to_sparql(first, plan.query.prefixes)
        )
        more = f" and {len(others):,} more" * bool(others)
        yield (
            f"approx:{iri.removeprefix(APPROX_NAMESPACE)} is unbound for {shown}{more}: "
            "the model knows only entities of the graph, and the links and categories of training"
        )
    if PLAUSIBILITY in functions.called and functions.model.predates_plausibility:
        yield "an earlier version trained this model, so plausibility is rough: train again"


def _named_terms(site: Site) -> Iterator[tuple[Position | None, Term, object]]:
    """The terms in the group and those given to its variables, each with its triple's predicate.

    A predicate comes with itself.
    """
    ends, verbs = set(), set()
    for triple in (node for node in walk(site.approx.group) if isinstance(node, Triple)):
        steps = (node for node in walk(triple.predicate) if isinstance(node, ox.NamedNode))
        yield from ((triple.position, step, step) for step in steps)
        yield from (
            (triple.position, end, triple.predicate) for end in (triple.subject, triple.object)
        )
        ends |= {triple.subject, triple.predicate, triple.object}
        verbs.add(triple.predicate)
    query = next(node for _, node, _ in site.upwards() if isinstance(node, Query))
    for node in _outside_sub_selects(query):
        match node:
            case Values(variables, rows):
                cells = (cell for row in rows for cell in zip(variables, row, strict=True))
                given = [(v, term) for v, term in cells if term and v in ends]
                yield from ((node.position, t, t if v in verbs else None) for v, t in given)
            case Bind(Expression((ox.NamedNode() as term,)), variable) if variable in ends:
                yield node.position, term, term if variable in verbs else None
            case Filter(Expression((variable, "=", ox.NamedNode() as term))) if variable in ends:
                yield node.position, term, term if variable in verbs else None


def _outside_sub_selects(node: Node) -> Iterator[Node]:
    yield node
    for child in () if isinstance(node, SubSelect | Triple | Values) else children(node):
        yield from _outside_sub_selects(child)


def _reason(term: Term, predicate: object, store: ox.Store, model: Model) -> str | None:
    def occurs(s: ox.NamedNode | None, p: ox.NamedNode | None, o: ox.NamedNode | None) -> bool:
        return any(any(store.quads_for_pattern(s, p, o, g)) for g in trained_graphs(model))

    vocabulary = model.vocabulary
    if isinstance(term, ox.Literal):
        unknown = vocabulary.predicate(predicate) is not None and vocabulary.entity(term) is None
        return "is no category that the model knows, so it must match exactly" if unknown else None
    if not isinstance(term, ox.NamedNode):
        return None
    if term is predicate and str(term) in vocabulary.ignored:
        return "is too rare to have been learned, so it must match exactly"
    if term is predicate:
        known = vocabulary.predicate(term) is not None or str(term) in vocabulary.plain
        is_new = not known and occurs(None, term, None)
    else:
        known = vocabulary.entity(term) is not None
        is_new = not known and (occurs(term, None, None) or occurs(None, None, term))
    if is_new:
        what = "is new since training" if term is predicate else "has no predicate that was learned"
        return f"{what}, so nothing is guessed about it"
    return None if known else "does not occur in the graph"
