"""The rules of the language that a grammar can't express."""

from collections.abc import Iterable, Iterator

from pyoxigraph import BlankNode, Variable

from approxsparql.syntax.diagnostics import Mistake
from approxsparql.syntax.scope import (
    children,
    definitions,
    grouping_variables,
    in_scope,
    is_grouped,
    mentioned,
    walk,
)
from approxsparql.syntax.tree import (
    Aggregate,
    Approx,
    Atom,
    Bind,
    Expression,
    Filter,
    Graph,
    Group,
    GroupKey,
    Lateral,
    Node,
    Part,
    Projection,
    Query,
    Select,
    Term,
    Triple,
    Values,
)


def check_query(query: Query) -> None:
    """Raise a Mistake for the first rule that the query breaks."""
    used_labels: set[BlankNode] = set()
    for node in walk(query):
        if isinstance(node, Atom):
            continue
        match node:
            case Query():
                _check_projections(node)
                for key in node.group_by:
                    _check_no_aggregate(key.expression.parts, "GROUP BY")
            case Group():
                _check_binds(node)
                _check_blank_labels(node, used_labels)
            case Filter():
                _check_no_aggregate(node.expression.parts, "FILTER; use HAVING")
            case Bind():
                _check_no_aggregate(node.expression.parts, "BIND")
            case Aggregate():
                _check_no_aggregate(node.parts, "another aggregate")
            case Values():
                _check_columns(node)
            case Approx():
                _check_outputs(node)
                _check_per(node, query)


def _check_projections(query: Query) -> None:
    if not isinstance(query.form, Select):
        return
    grouped = is_grouped(query)
    if query.form.projections is None:
        if grouped:
            reason = "SELECT * can't be used with GROUP BY or an aggregate; list the columns"
            raise Mistake(reason, query.form.position)
        return

    available = set(grouping_variables(query) if grouped else in_scope(query.where))
    if query.values is not None:
        available.update(query.values.variables)
    for projection in query.form.projections:
        if grouped:
            _check_grouped(projection, available)
        if projection.expression and projection.variable in available:
            reason = f"AS needs a new variable, but {projection.variable} is already in use"
            raise Mistake(reason, projection.position)
        available.add(projection.variable)


def _check_grouped(projection: Projection, available: set[Variable]) -> None:
    parts = projection.expression.parts if projection.expression else (projection.variable,)
    for part in parts:
        for name in mentioned(part) if isinstance(part, Term) else ():
            if name not in available:
                reason = f"{name} must be in GROUP BY, or within an aggregate such as"
                raise Mistake(f"{reason} SAMPLE({name})", projection.position)


def _check_no_aggregate(parts: Iterable[Part], place: str) -> None:
    for part in parts:
        if isinstance(part, Aggregate):
            raise Mistake(f"the aggregate {part.name} can't be used in {place}", part.position)


def _check_binds(group: Group) -> None:
    if not any(isinstance(element, Bind | Lateral) for element in group.elements):
        return
    bound: set[Variable] = set()
    for element in group.elements:
        if isinstance(element, Bind) and element.variable in bound:
            reason = f"BIND needs a new variable, but {element.variable} is already in use"
            raise Mistake(reason, element.position)
        if isinstance(element, Lateral):
            for variable in filter(bound.__contains__, _assigned(element)):
                reason = f"{variable} is bound before LATERAL, and can't be assigned within it"
                raise Mistake(reason, element.position)
        bound.update(in_scope(element))


def _assigned(node: Node) -> Iterator[Variable]:
    """The variables that get a value from AS, VALUES, SCORE or WHY, and not from a match."""
    match node:
        case Bind() | Values():
            yield from in_scope(node)
        case Approx(group, options):
            yield from filter(None, (options.score, options.why))
            yield from _assigned(group)
        case Query(form=Select()):
            inner = [name for name, _ in definitions(node)]
            inner += _assigned(node.where)
            inner += node.values.variables if node.values else ()
            yield from filter(in_scope(node).__contains__, inner)
        case Filter():
            pass
        case _:
            for child in children(node):
                yield from _assigned(child)


def _check_blank_labels(group: Group, used: set[BlankNode]) -> None:
    """A label belongs to one basic graph pattern: a run of triples that only FILTERs interrupt."""
    in_this_run: set[BlankNode] = set()
    for element in group.elements:
        if isinstance(element, Triple):
            for term in walk(element):
                if isinstance(term, BlankNode) and term not in in_this_run:
                    if term in used:
                        reason = f"{term} is used in two basic graph patterns; make it a variable"
                        raise Mistake(reason, element.position)
                    used.add(term)
                    in_this_run.add(term)
        elif not isinstance(element, Filter):
            in_this_run.clear()


def _check_columns(values: Values) -> None:
    seen: set[Variable] = set()
    for variable in values.variables:
        if variable in seen:
            raise Mistake(f"VALUES lists {variable} twice", values.position)
        seen.add(variable)


def _check_outputs(approx: Approx) -> None:
    """SCORE and WHY bind as BIND would at the end of the group."""
    bound = set(in_scope(approx.group))
    for keyword, variable in (("SCORE", approx.options.score), ("WHY", approx.options.why)):
        if variable in bound:
            reason = f"{keyword} needs a new variable, but {variable} is already in use"
            raise Mistake(reason, approx.position)
        if variable is not None:
            bound.add(variable)


def _check_per(approx: Approx, root: Node) -> None:
    """Whether a binding from outside the group reaches it is for planning to say."""
    for variable in approx.options.per:
        if not any(variable in _bound_by(node) for node in walk(root)):
            reason = f"PER lists {variable}, which nothing binds, within the group or outside it"
            raise Mistake(reason, approx.position)


def _bound_by(node: Node) -> tuple[Node | None, ...]:
    match node:
        case Triple() | Bind() | Values():
            return in_scope(node)
        case Graph(name) | GroupKey(alias=name) | Projection(name, Expression()):
            return (name,)
        case Approx(options=options):
            return options.score, options.why
    return ()
