"""The syntax tree of a query or an update. It is immutable, and prints back to SPARQL.

IRIs are resolved, and the abbreviations `;`, `,`, `[ ]`, `( )`, `<< >>`, `~` and `{| |}` are
expanded to plain triples. Positions take no part in comparisons: two spellings of one query give
equal trees.
"""

from __future__ import annotations

import typing
from collections.abc import Mapping
from dataclasses import field
from typing import TypeAlias

from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Variable

from approxsparql.errors import Position
from approxsparql.records import record

APPROX_NAMESPACE = "urn:approxsparql:"


# Terms


@record
class TripleTerm:
    """`<<( subject predicate object )>>`"""

    subject: Term
    predicate: NamedNode | Variable
    object: Term


Atom: TypeAlias = NamedNode | Literal | BlankNode | Variable
Term: TypeAlias = Atom | TripleTerm
# A text can name a graph by its IRI only. A program can choose any.
AnyGraph: TypeAlias = NamedNode | BlankNode | DefaultGraph


# Property paths


@record
class Inverse:
    """`^path`"""

    path: Path


@record
class Sequence:
    """`step/step`"""

    steps: tuple[Path, ...]


@record
class Alternative:
    """`option|option`"""

    options: tuple[Path, ...]


@record
class Repeat:
    """`path?`, `path*` or `path+`"""

    path: Path
    modifier: typing.Literal["?", "*", "+"]


@record
class NegatedSet:
    """`!(iri|^iri)`"""

    members: tuple[NamedNode | Inverse, ...]


Path: TypeAlias = NamedNode | Inverse | Sequence | Alternative | Repeat | NegatedSet


# Expressions


@record
class Expression:
    """An expression as a flat run of parts: Oxigraph evaluates it, so it needs no structure here.

    A `str` is an operator, a bracket, a comma or a keyword in upper case: `strlen(?x) > -1` is
    `("STRLEN", "(", ?x, ")", ">", "-", 1)`. Brackets around the whole are dropped.
    """

    parts: tuple[Part, ...]


@record
class Exists:
    group: Group
    negated: bool = False
    position: Position | None = field(default=None, compare=False)


@record
class Aggregate:
    """`NAME(DISTINCT parts; SEPARATOR=separator)`. The parts of `COUNT(*)` are `("*",)`."""

    name: str
    parts: tuple[Part, ...]
    distinct: bool = False
    separator: str | None = None
    position: Position | None = field(default=None, compare=False)


@record
class Function:
    """An IRI that is called. Its bracketed arguments are the parts that follow it."""

    iri: NamedNode
    position: Position | None = field(default=None, compare=False)


Part: TypeAlias = str | Term | Exists | Aggregate | Function


# Graph patterns


@record
class Triple:
    """Its position is that of the subject; after `;` of the predicate; after `,` of the object."""

    subject: Term
    predicate: Path | Variable
    object: Term
    position: Position | None = field(default=None, compare=False)


@record
class Group:
    """`{ elements }`"""

    elements: tuple[Element, ...]


@record
class Union:
    branches: tuple[Group, ...]


@record
class Optional:
    group: Group
    position: Position | None = field(default=None, compare=False)


@record
class Minus:
    group: Group
    position: Position | None = field(default=None, compare=False)


@record
class Lateral:
    """`LATERAL { group }`, which is evaluated once for each solution of what stands before it."""

    group: Group
    position: Position | None = field(default=None, compare=False)


@record
class Graph:
    name: NamedNode | Variable
    group: Group
    position: Position | None = field(default=None, compare=False)


@record
class Service:
    name: NamedNode | Variable
    group: Group
    silent: bool = False
    position: Position | None = field(default=None, compare=False)


@record
class Filter:
    expression: Expression
    position: Position | None = field(default=None, compare=False)


@record
class Bind:
    expression: Expression
    variable: Variable
    position: Position | None = field(default=None, compare=False)


@record
class Values:
    """An inline table, in which `None` is UNDEF."""

    variables: tuple[Variable, ...]
    rows: tuple[tuple[NamedNode | Literal | TripleTerm | None, ...], ...]
    position: Position | None = field(default=None, compare=False)


@record
class SubSelect:
    """As parsed, it is the only element of its group; it prints rightly beside others too."""

    query: Query
    position: Position | None = field(default=None, compare=False)


@record
class ApproxOptions:
    """The options as written. The defaults depend on where the group stands, so none is filled."""

    top: int | typing.Literal["ALL"] | None = None
    per: tuple[Variable, ...] = ()
    minimum: float | None = None
    score: Variable | None = None
    why: Variable | None = None
    method: typing.Literal["MPQE"] | None = None


@record
class Approx:
    """`APPROX options { group }`. After WHERE, OPTIONAL, UNION... it gets a group of its own."""

    group: Group
    options: ApproxOptions = ApproxOptions()
    position: Position | None = field(default=None, compare=False)


Element: TypeAlias = (
    Triple
    | Group
    | Union
    | Optional
    | Minus
    | Lateral
    | Graph
    | Service
    | Filter
    | Bind
    | Values
    | SubSelect
    | Approx
)


# Queries


@record
class Projection:
    """`?variable` or `(expression AS ?variable)`"""

    variable: Variable
    expression: Expression | None = None
    position: Position | None = field(default=None, compare=False)


@record
class Select:
    """`SELECT *` has no projections."""

    projections: tuple[Projection, ...] | None
    modifier: typing.Literal["DISTINCT", "REDUCED"] | None = None
    position: Position | None = field(default=None, compare=False)


@record
class Construct:
    """`CONSTRUCT WHERE` is given the template that it stands for."""

    template: tuple[Triple, ...]


@record
class Ask:
    pass


@record
class Describe:
    """`DESCRIBE *` has no targets."""

    targets: tuple[NamedNode | Variable, ...] | None


Form: TypeAlias = Select | Construct | Ask | Describe


@record
class From:
    """`FROM graph` or `FROM NAMED graph`; in an update, the same with USING"""

    graph: AnyGraph
    named: bool = False


@record
class GroupKey:
    """`expression` or `(expression AS ?alias)` in GROUP BY"""

    expression: Expression
    alias: Variable | None = None


@record
class OrderKey:
    expression: Expression
    descending: bool = False


@record
class Query:
    """A query or the body of a sub-SELECT.

    `prefixes` serve only to abbreviate what is shown. `base` is part of the meaning, because
    `IRI()` resolves against it.
    """

    form: Form
    where: Group
    dataset: tuple[From, ...] = ()
    group_by: tuple[GroupKey, ...] = ()
    having: tuple[Expression, ...] = ()
    order_by: tuple[OrderKey, ...] = ()
    limit: int | None = None
    offset: int | None = None
    values: Values | None = None
    prefixes: Mapping[str, str] = field(default_factory=dict, compare=False)
    base: str | None = None


# Updates


@record
class Quads:
    """`GRAPH graph { triples }`, or without a graph just the triples"""

    graph: NamedNode | Variable | None
    triples: tuple[Triple, ...]


Template: TypeAlias = tuple[Quads, ...]
GraphOrDefault: TypeAlias = NamedNode | typing.Literal["DEFAULT"]
Graphs: TypeAlias = GraphOrDefault | typing.Literal["NAMED", "ALL"]


@record
class InsertData:
    quads: Template
    position: Position | None = field(default=None, compare=False)


@record
class DeleteData:
    quads: Template
    position: Position | None = field(default=None, compare=False)


@record
class Modify:
    """`WITH with_graph DELETE { } INSERT { } USING using WHERE { }`

    `DELETE WHERE` is given the clauses that it stands for. Each operation may have another `base`.
    """

    delete: Template
    insert: Template
    where: Group
    using: tuple[From, ...] = ()
    with_graph: NamedNode | None = None
    base: str | None = None
    position: Position | None = field(default=None, compare=False)


@record
class Load:
    source: NamedNode
    target: GraphOrDefault = "DEFAULT"
    silent: bool = False
    position: Position | None = field(default=None, compare=False)


@record
class Create:
    graph: NamedNode
    silent: bool = False
    position: Position | None = field(default=None, compare=False)


@record
class Clear:
    graphs: Graphs
    silent: bool = False
    position: Position | None = field(default=None, compare=False)


@record
class Drop:
    graphs: Graphs
    silent: bool = False
    position: Position | None = field(default=None, compare=False)


@record
class Transfer:
    """`verb source TO target`"""

    verb: typing.Literal["ADD", "COPY", "MOVE"]
    source: GraphOrDefault
    target: GraphOrDefault
    silent: bool = False
    position: Position | None = field(default=None, compare=False)


Operation: TypeAlias = InsertData | DeleteData | Modify | Load | Create | Clear | Drop | Transfer


@record
class Update:
    """`operation ; operation`. `prefixes` serve only to abbreviate what is shown.

    A program may set `default_graph`, to have another graph stand in for the default one.
    """

    operations: tuple[Operation, ...]
    prefixes: Mapping[str, str] = field(default_factory=dict, compare=False)
    default_graph: NamedNode | BlankNode | None = None


Node: TypeAlias = (
    Update
    | Operation
    | Quads
    | Query
    | Form
    | Projection
    | From
    | GroupKey
    | OrderKey
    | Element
    | Expression
    | Exists
    | Aggregate
    | Function
    | Path
    | Term
)
