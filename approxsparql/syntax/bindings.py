"""Give a query's variables values from outside. They go into the tree, so text stays text.

`SELECT ?who ?x { ?who :knows ?x }`  →  `SELECT ?who ?x { VALUES ?who { :Ann } :Ann :knows ?x }`

A value takes its variable's place wherever it can be written, so the query is planned and scored
as if it had been typed there. Where the variable has to stay, its group gets a table of one row.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import pyoxigraph as ox
from pyoxigraph import BlankNode, Literal, NamedNode, Variable

from approxsparql.errors import QueryError
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import with_children
from approxsparql.syntax.scope import children, definitions, in_scope, mentioned
from approxsparql.syntax.tree import Element, Expression, Group, Part, Query

Value: TypeAlias = NamedNode | BlankNode | Literal | ox.Triple
Bindings: TypeAlias = Mapping[str, Value] | Mapping[Variable, Value]

# SPARQL can't name a stored blank node. This function gives the one that has a label.
BLANK_NODE = NamedNode("urn:approxsparql-term:blank-node")


def with_bindings(query: Query, bindings: Bindings | None) -> Query:
    if not bindings:
        return query
    return _Binder(dict(_checked(name, value) for name, value in bindings.items())).query(query)


def _checked(name: str | Variable, value: Value) -> tuple[Variable, Value]:
    if not isinstance(value, Value):
        raise QueryError(f"the value of {name} must be an RDF term, such as Literal({value!r})")
    try:
        return Variable(name.lstrip("?$")) if isinstance(name, str) else name, value
    except ValueError:
        raise QueryError(f"{name!r} is not a variable's name") from None


class _Binder:
    def __init__(self, values: dict[Variable, Value]) -> None:
        self._values = values

    def query(self, query: Query) -> Query:
        self._refuse_rebinding(name for name, _ in definitions(query))
        rest = with_children(replace(query, where=Group(())), self._node)
        kept = [*mentioned(rest)]
        match query.form:
            case tree.Select(None) | tree.Describe(None):
                kept += in_scope(query.where)
        return replace(rest, where=self._group(query.where, kept))

    def _group(self, group: Group, kept: Iterable[Variable] = ()) -> Group:
        self._refuse_rebinding(name for name, _ in definitions(group))
        kept, elements = list(kept), list[Element]()
        for place, element in enumerate(group.elements):
            if isinstance(element, tree.Minus):
                # MINUS removes nothing unless its two sides still share a variable.
                before = in_scope(Group(group.elements[:place]))
                shared = [variable for variable in in_scope(element.group) if variable in before]
                elements.append(replace(element, group=self._group(element.group, shared)))
                kept += shared
            else:
                elements.append(self._node(element))
                kept += _own_variables(elements[-1])
        tables = (_table(v, value) for v, value in self._values.items() if v in kept)
        return Group((*tables, *elements))

    def _node(self, node: Any) -> Any:
        match node:
            case Query():
                return self.query(node)
            case Group():
                return self._group(node)
            case tree.Triple() | tree.TripleTerm():
                return replace(
                    node,
                    subject=self._written(node.subject, NamedNode),
                    predicate=self._written(node.predicate, NamedNode),
                    object=self._written(node.object, NamedNode | Literal),
                )
            case tree.Graph(name, group) | tree.Service(name, group):
                return replace(node, name=self._written(name, NamedNode), group=self._group(group))
            case tree.Approx(group, options):
                self._refuse_rebinding(filter(None, [options.score, options.why]))
                per = tuple(variable for variable in options.per if variable not in self._values)
                return replace(node, group=self._group(group), options=replace(options, per=per))
            case tree.GroupKey(Expression((Variable(),))):
                return node
            case Expression(parts) | tree.Aggregate(parts=parts):
                return replace(node, parts=self._parts(parts))
        return with_children(node, self._node)

    def _written(self, term: Any, allowed: Any) -> Any:
        value = self._values.get(term) if isinstance(term, Variable) else None
        return value if isinstance(value, allowed) else self._node(term)

    def _parts(self, parts: tuple[Part, ...]) -> tuple[Part, ...]:
        written: list[Part] = []
        for part in parts:
            if not (isinstance(part, Variable) and part in self._values):
                written.append(part if isinstance(part, str) else self._node(part))
            elif written[-2:] == ["BOUND", "("]:
                written[-2:] = ["(", Literal(True)]
            else:
                written += _spelled(self._values[part])
        return tuple(written)

    def _refuse_rebinding(self, variables: Iterable[Variable]) -> None:
        for variable in variables:
            if variable in self._values:
                raise QueryError(f"{variable} can't be given a value: the query computes it")


def _own_variables(node: tree.Node) -> Iterator[Variable]:
    """Not those of inner groups, which see to their own."""
    for child in () if isinstance(node, Group | Query) else children(node):
        yield from [child] if isinstance(child, Variable) else _own_variables(child)


def _table(variable: Variable, value: Value) -> Element:
    if isinstance(value, NamedNode | Literal):
        return tree.Values((variable,), ((value,),))
    # With COALESCE Oxigraph knows that the variable is bound, and looks up what follows.
    known = Expression(("COALESCE", "(", *_spelled(value), ",", BLANK_NODE, ")"))
    return Group((tree.Bind(known, variable),))


def _spelled(value: Value) -> tuple[Part, ...]:
    if isinstance(value, BlankNode):
        return tree.Function(BLANK_NODE), "(", Literal(value.value), ")"
    if isinstance(value, ox.Triple):
        arguments = [part for term in value for part in (",", *_spelled(term))]
        return "TRIPLE", "(", *arguments[1:], ")"
    return (value,)
