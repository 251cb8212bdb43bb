"""Rule 8: say where a pattern gets less than it asks for."""

from collections.abc import Iterator
from itertools import islice

import pyoxigraph as ox

from approxsparql.errors import Position
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.planning.plan import GroupPlan, Plan
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import walk
from approxsparql.syntax.tree import Bind, Expression, Group, Term, Triple, Values

MOST_NOTICES = 10


def unknown_terms(plan: Plan, store: ox.Store, vocabulary: Vocabulary) -> list[str]:
    notices = (
        f"{position}: {to_sparql(term, plan.query.prefixes)} {reason}"
        for group in plan.groups
        if group.alternatives
        for position, term, predicate in _named_terms(plan, group)
        if (reason := _reason(term, predicate, store, vocabulary))
    )
    return list(islice(notices, MOST_NOTICES))


def ignored_negations(plan: Plan) -> list[str]:
    return [
        f"{group.written.position}: METHOD MPQE ignores NOT EXISTS and MINUS for likely rows"
        for group in plan.groups
        if not group.verified
        and any(body.negations for root in group.alternatives for body in root.nested())
    ]


def _named_terms(plan: Plan, group: GroupPlan) -> Iterator[tuple[Position | None, Term, object]]:
    """The terms in the group and those given to its variables, each with its triple's predicate.

    A predicate comes with itself.
    """
    ends = set()
    for triple in (node for node in walk(group.written.group) if isinstance(node, Triple)):
        steps = (node for node in walk(triple.predicate) if isinstance(node, ox.NamedNode))
        yield from ((triple.position, step, step) for step in steps)
        yield from (
            (triple.position, end, triple.predicate) for end in (triple.subject, triple.object)
        )
        ends |= {triple.subject, triple.object}
    around = Group((*plan.query.where.elements, *filter(None, [plan.query.values])))
    for node in walk(around):
        match node:
            case Values(variables, rows):
                given = (cell for row in rows for cell in zip(variables, row, strict=True))
                yield from ((node.position, term, None) for v, term in given if term and v in ends)
            case Bind(Expression((ox.NamedNode() as term,)), variable) if variable in ends:
                yield node.position, term, None


def _reason(term: Term, predicate: object, store: ox.Store, vocabulary: Vocabulary) -> str | None:
    def occurs(*pattern: ox.NamedNode | None) -> bool:
        return any(store.quads_for_pattern(pattern[0], pattern[1], pattern[2], ox.DefaultGraph()))

    if isinstance(term, ox.Literal):
        unknown = vocabulary.predicate(predicate) is not None and vocabulary.entity(term) is None
        return "is no category that the model knows, so it must match exactly" if unknown else None
    if not isinstance(term, ox.NamedNode):
        return None
    if term is predicate:
        known = vocabulary.predicate(term) is not None or str(term) in vocabulary.plain
        is_new = not known and occurs(None, term, None)
    else:
        known = vocabulary.entity(term) is not None
        is_new = not known and (occurs(term, None, None) or occurs(None, None, term))
    if is_new:
        return "is new since training, so nothing is guessed about it"
    return None if known else "does not occur in the graph"
