"""Groups and their elements."""

from typing import TypeAlias

from lark import Token, v_args
from pyoxigraph import Literal, NamedNode, Variable

from approxsparql.syntax import service_spelling
from approxsparql.syntax.builder.rules import Rules, Written
from approxsparql.syntax.diagnostics import Mistake, position_of
from approxsparql.syntax.tree import (
    Approx,
    Bind,
    Element,
    Expression,
    Filter,
    Graph,
    Group,
    Lateral,
    Minus,
    Optional,
    Service,
    Triple,
    TripleTerm,
    Union,
    Values,
)

Cell: TypeAlias = NamedNode | Literal | TripleTerm | None


@v_args(inline=True)
class PatternRules(Rules):
    def braces(self, *contents: Element | tuple[Triple, ...]) -> Group:
        elements: list[Element] = []
        for content in contents:
            elements += content if isinstance(content, tuple) else (content,)
        return Group(tuple(elements))

    def union(self, *branches: Group) -> Union:
        return Union(branches)

    def optional(self, keyword: Token, group: Group) -> Optional:
        return Optional(group, position_of(keyword))

    def minus(self, keyword: Token, group: Group) -> Minus:
        return Minus(group, position_of(keyword))

    def lateral(self, keyword: Token, group: Group) -> Lateral:
        return Lateral(group, position_of(keyword))

    def graph(self, keyword: Token, name: Written[NamedNode | Variable], group: Group) -> Graph:
        return Graph(name.value, group, position_of(keyword))

    def service(
        self,
        keyword: Token,
        silent: Token | None,
        name: Written[NamedNode | Variable],
        group: Group,
    ) -> Service | Approx:
        if isinstance(name.value, NamedNode) and service_spelling.is_reserved(name.value):
            try:
                return Approx(group, service_spelling.options_in(name.value), position_of(keyword))
            except ValueError as error:
                raise Mistake(str(error), name.position) from None
        return Service(name.value, group, silent is not None, position_of(keyword))

    def filter(self, keyword: Token, expression: Expression) -> Filter:
        return Filter(expression, position_of(keyword))

    def bind(self, keyword: Token, expression: Expression, variable: Written[Variable]) -> Bind:
        return Bind(expression, variable.value, position_of(keyword))

    def single_column(
        self, keyword: Token, variable: Written[Variable], *cells: Written[Cell]
    ) -> Values:
        rows = tuple((cell.value,) for cell in cells)
        return Values((variable.value,), rows, position_of(keyword))

    def values(
        self, keyword: Token, variables: tuple[Variable, ...], *rows: Written[tuple[Cell, ...]]
    ) -> Values:
        # Checked here because the tree keeps no position for a row.
        for row in rows:
            if len(row.value) != len(variables):
                reason = "a row of VALUES needs one value for each variable"
                raise Mistake(f"{reason}: {len(variables)}, not {len(row.value)}", row.position)
        return Values(variables, tuple(row.value for row in rows), position_of(keyword))

    def header(self, *variables: Written[Variable]) -> tuple[Variable, ...]:
        return tuple(variable.value for variable in variables)

    def row(self, parenthesis: Token, *cells: Written[Cell]) -> Written[tuple[Cell, ...]]:
        return Written(tuple(cell.value for cell in cells), parenthesis)

    def undef(self, keyword: Token) -> Written[Cell]:
        return Written(None, keyword)
