"""What lies beneath a node, and which variables it mentions, may bind and must bind."""

from collections.abc import Iterable, Iterator
from itertools import chain

from pyoxigraph import Literal, NamedNode, Variable

from approxsparql.syntax.tree import (
    Aggregate,
    Alternative,
    Approx,
    Atom,
    Bind,
    Clear,
    Construct,
    Create,
    DeleteData,
    Describe,
    Drop,
    Exists,
    Expression,
    Filter,
    From,
    Function,
    Graph,
    Group,
    GroupKey,
    InsertData,
    Inverse,
    Lateral,
    Load,
    Minus,
    Modify,
    NegatedSet,
    Node,
    Optional,
    OrderKey,
    Projection,
    Quads,
    Query,
    Repeat,
    Select,
    Sequence,
    Service,
    SubSelect,
    Transfer,
    Triple,
    TripleTerm,
    Union,
    Update,
    Values,
)


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly beneath, terms included, in the order that they are written."""
    if isinstance(node, Atom):
        return ()
    match node:
        case Triple() | TripleTerm():
            return node.subject, node.predicate, node.object
        case Group(nodes) | Union(nodes) | Construct(nodes):
            return nodes
        case Expression(parts) | Aggregate(parts=parts):
            return tuple(part for part in parts if not isinstance(part, str))
        case Optional(group) | Minus(group) | Lateral(group) | Exists(group):
            return (group,)
        case Filter(expression) | OrderKey(expression):
            return (expression,)
        case Graph() | Service():
            return node.name, node.group
        case Bind() | Projection():
            return _present(node.expression, node.variable)
        case Approx(group, options):
            return _present(*options.per, options.score, options.why, group)
        case Values(variables, rows):
            return _present(*variables, *chain.from_iterable(rows))
        case SubSelect(query):
            return (query,)
        case Query():
            modifiers: tuple[Node, ...] = (*node.group_by, *node.having, *node.order_by)
            return _present(node.form, *node.dataset, node.where, *modifiers, node.values)
        case Select(listed) | Describe(listed):
            return listed or ()
        case GroupKey():
            return _present(node.expression, node.alias)
        case Function(iri) | From(NamedNode() as iri):
            return (iri,)
        case Sequence(paths) | Alternative(paths) | NegatedSet(paths):
            return paths
        case Inverse(path) | Repeat(path):
            return (path,)
        case Update(steps) | InsertData(steps) | DeleteData(steps):
            return steps
        case Quads(graph, triples):
            return _present(graph, *triples)
        case Modify():
            return _present(node.with_graph, *node.delete, *node.insert, *node.using, node.where)
        case Load(source, target) | Transfer(_, source, target):
            return _present(source, target)
        case Create(graphs) | Clear(graphs) | Drop(graphs):
            return _present(graphs)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """The node and all beneath it, parents first, also within EXISTS and sub-SELECTs."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(children(current))


def mentioned(node: Node) -> tuple[Variable, ...]:
    """Every variable that occurs, by first occurrence. A sub-SELECT shows only what it projects."""
    match node:
        case Variable():
            return (node,)
        case SubSelect() | Values():
            return in_scope(node)
    return _merged(map(mentioned, children(node)))


def in_scope(node: Node) -> tuple[Variable, ...]:
    """The variables that a solution may bind (SPARQL 1.1 §18.2.1); for a SELECT, its columns.

    The `?score` of a group without SCORE is left out: where it goes is decided in planning.
    """
    match node:
        case Triple() | TripleTerm() | Variable():
            return mentioned(node)
        case Group() | Union() | Optional() | Lateral() | Graph() | Service() | SubSelect():
            return _merged(map(in_scope, children(node)))
        case Bind():
            return (node.variable,)
        case Values():
            return node.variables
        case Approx(group, options):
            return _merged([in_scope(group), filter(None, (options.score, options.why))])
        case Query(form=Select(projections)) if projections is not None:
            return tuple(projection.variable for projection in projections)
        case Query():
            return _merged(map(in_scope, _present(node.where, node.values)))
    return ()


def certain(node: Node) -> tuple[Variable, ...]:
    """Variables that every solution binds. It may miss some, but never names a wrong one."""
    match node:
        case Triple() | TripleTerm() | Variable():
            return mentioned(node)
        case Group() | Lateral() | Graph() | SubSelect():
            return _merged(map(certain, children(node)))
        case Service(group=group, silent=False):
            return certain(group)
        case Union((first, *others)):
            elsewhere = [set(certain(branch)) for branch in others]
            return tuple(v for v in certain(first) if all(v in bound for bound in elsewhere))
        case Bind(Expression((NamedNode() | Literal(),)), variable):
            return (variable,)
        case Values(variables, rows):
            columns = enumerate(variables)
            return tuple(v for i, v in columns if all(row[i] is not None for row in rows))
        case Approx(group, options):
            return _merged([certain(group), filter(None, (options.score,))])
        case Query():
            return _certain_columns(node)
    return ()


def definitions(node: Node) -> list[tuple[Variable, Expression]]:
    """Each `expression AS ?name` of a group or a query, in order."""
    if isinstance(node, Group):
        return [(e.variable, e.expression) for e in node.elements if isinstance(e, Bind)]
    if not isinstance(node, Query):
        return []
    columns = node.form.projections or () if isinstance(node.form, Select) else ()
    keys = [(key.alias, key.expression) for key in node.group_by if key.alias]
    return keys + [(column.variable, column.expression) for column in columns if column.expression]


def is_grouped(query: Query) -> bool:
    """Whether the query has GROUP BY, or an aggregate that makes one group of all rows."""
    projections = (query.form.projections or ()) if isinstance(query.form, Select) else ()
    expressions = (
        *(projection.expression for projection in projections if projection.expression),
        *query.having,
        *(key.expression for key in query.order_by),
    )
    return bool(query.group_by) or any(
        isinstance(part, Aggregate) for expression in expressions for part in expression.parts
    )


def grouping_variables(query: Query) -> tuple[Variable, ...]:
    """The variables that outlast GROUP BY: its bare variables and its aliases."""
    variables = []
    for key in query.group_by:
        match key:
            case GroupKey(alias=Variable() as name) | GroupKey(Expression((Variable() as name,))):
                variables.append(name)
    return tuple(variables)


def _certain_columns(query: Query) -> tuple[Variable, ...]:
    bound = set(certain(query.where))
    if is_grouped(query):
        bound &= set(grouping_variables(query)) - {key.alias for key in query.group_by}
    if query.values is not None:
        bound.update(certain(query.values))
    return tuple(variable for variable in in_scope(query) if variable in bound)


def _present(*nodes: Node | str | None) -> tuple[Node, ...]:
    """Without what is left out, and without keywords such as DEFAULT."""
    return tuple(node for node in nodes if node is not None and not isinstance(node, str))


def _merged(runs: Iterable[Iterable[Variable]]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(runs)))
