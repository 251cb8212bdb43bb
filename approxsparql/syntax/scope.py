"""What lies beneath a node, and which variables it mentions, may bind and must bind."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import Any

from pyoxigraph import Literal, NamedNode, Variable

from approxsparql.syntax.tree import (
    Aggregate,
    Alternative,
    Approx,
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

_CHILDREN: dict[type, Callable[[Any], tuple[Node, ...]]] = {
    **dict.fromkeys((Triple, TripleTerm), attrgetter("subject", "predicate", "object")),
    **dict.fromkeys((Optional, Minus, Lateral, Exists), lambda node: (node.group,)),
    **dict.fromkeys((Filter, OrderKey), lambda node: (node.expression,)),
    **dict.fromkeys((Graph, Service), attrgetter("name", "group")),
    **dict.fromkeys((Expression, Aggregate), lambda node: _present(*node.parts)),
    **dict.fromkeys((Bind, Projection), lambda node: _present(node.expression, node.variable)),
    Group: attrgetter("elements"),
    Union: attrgetter("branches"),
    Approx: lambda node: _present(
        *node.options.per, node.options.score, node.options.why, node.group
    ),
    Values: lambda node: _present(*node.variables, *chain.from_iterable(node.rows)),
    SubSelect: lambda node: (node.query,),
    Query: lambda q: _present(
        q.form, *q.dataset, q.where, *q.group_by, *q.having, *q.order_by, q.values
    ),
    Select: lambda node: node.projections or (),
    Describe: lambda node: node.targets or (),
    Construct: attrgetter("template"),
    GroupKey: lambda node: _present(node.expression, node.alias),
    Function: lambda node: (node.iri,),
    From: lambda node: (node.graph,) if isinstance(node.graph, NamedNode) else (),
    Sequence: attrgetter("steps"),
    Alternative: attrgetter("options"),
    NegatedSet: attrgetter("members"),
    **dict.fromkeys((Inverse, Repeat), lambda node: (node.path,)),
    Update: attrgetter("operations"),
    **dict.fromkeys((InsertData, DeleteData), attrgetter("quads")),
    Quads: lambda node: _present(node.graph, *node.triples),
    Modify: lambda m: _present(m.with_graph, *m.delete, *m.insert, *m.using, m.where),
    **dict.fromkeys((Load, Transfer), lambda node: _present(node.source, node.target)),
    Create: lambda node: (node.graph,),
    **dict.fromkeys((Clear, Drop), lambda node: _present(node.graphs)),
}


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly beneath, terms included, in the order that they are written."""
    listing = _CHILDREN.get(type(node))
    return listing(node) if listing else ()


def walk(node: Node) -> Iterator[Node]:
    """The node and all beneath it, parents first, also within EXISTS and sub-SELECTs."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if listing := _CHILDREN.get(type(current)):
            pending += listing(current)[::-1]


def mentioned(node: Node) -> tuple[Variable, ...]:
    """Every variable that occurs, by first occurrence. A sub-SELECT shows only what it projects."""
    match node:
        case Variable():
            return (node,)
        case NamedNode() | Literal():
            return ()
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
    return tuple([node for node in nodes if node is not None and not isinstance(node, str)])


def _merged(runs: Iterable[Iterable[Variable]]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(runs)))
