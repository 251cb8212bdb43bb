"""The four query forms and their solution modifiers."""

from dataclasses import replace
from itertools import chain
from typing import NamedTuple, TypeAlias

from lark import Token, v_args
from pyoxigraph import NamedNode, Variable

from approxsparql.syntax.builder.rules import Rules, Written, query_names
from approxsparql.syntax.builder.triples import without_paths
from approxsparql.syntax.diagnostics import position_of
from approxsparql.syntax.tree import (
    Approx,
    ApproxOptions,
    Ask,
    Construct,
    Describe,
    Expression,
    Form,
    From,
    Group,
    GroupKey,
    OrderKey,
    Projection,
    Query,
    Select,
    SubSelect,
    Triple,
    Values,
)

Slice: TypeAlias = tuple[int | None, int | None]  # limit, offset


class Modifiers(NamedTuple):
    group_by: tuple[GroupKey, ...]
    having: tuple[Expression, ...]
    order_by: tuple[OrderKey, ...]
    limit: int | None
    offset: int | None


@v_args(inline=True)
class QueryRules(Rules):
    def query_unit(self, _prologue: object, query: Query) -> Query:
        names = query_names.get()
        return replace(query, prefixes=names.prefixes, base=names.base)

    def query(
        self,
        form: Form,
        dataset: tuple[From, ...],
        where: Group | None,
        modifiers: Modifiers,
        values: Values | None,
    ) -> Query:
        return Query(form, where or Group(()), dataset, *modifiers, values)

    def construct_where(
        self,
        dataset: tuple[From, ...],
        body: tuple[Construct, Group],
        modifiers: Modifiers,
        values: Values | None,
    ) -> Query:
        form, where = body
        return Query(form, where, dataset, *modifiers, values)

    def sub_select(
        self, select: Select, where: Group, modifiers: Modifiers, values: Values | None
    ) -> SubSelect:
        return SubSelect(Query(select, where, (), *modifiers, values), select.position)

    def select(self, keyword: Token, modifier: Token | None, *written: Projection) -> Select:
        # A variable may be listed twice, but Oxigraph wants it once.
        projections: list[Projection] = []
        seen: set[Variable] = set()
        for projection in written:
            if projection.expression or projection.variable not in seen:
                projections.append(projection)
                seen.add(projection.variable)
        return Select(
            tuple(projections) or None,
            None if modifier is None else modifier.value.upper(),
            position_of(keyword),
        )

    def projection(self, variable: Written[Variable]) -> Projection:
        return Projection(variable.value, None, variable.position)

    def computed_projection(self, expression: Expression, alias: Written[Variable]) -> Projection:
        return Projection(alias.value, expression, alias.position)

    def construct(self, template: tuple[Triple, ...]) -> Construct:
        return Construct(template)

    def template(self, *blocks: tuple[Triple, ...]) -> tuple[Triple, ...]:
        return without_paths(chain.from_iterable(blocks))

    def template_as_pattern(
        self, approx: Written[ApproxOptions] | None, template: tuple[Triple, ...]
    ) -> tuple[Construct, Group]:
        where = Group(template)
        if approx is not None:
            where = Group((Approx(where, approx.value, approx.position),))
        return Construct(template), where

    def ask(self) -> Ask:
        return Ask()

    def describe(self, *targets: Written[NamedNode | Variable]) -> Describe:
        return Describe(tuple(target.value for target in targets) or None)

    def dataset(self, *clauses: From) -> tuple[From, ...]:
        return clauses

    def from_clause(self, named: Token | None, graph: Written[NamedNode]) -> From:
        return From(graph.value, named is not None)

    def modifiers(
        self,
        group_by: tuple[GroupKey, ...] | None,
        having: tuple[Expression, ...] | None,
        order_by: tuple[OrderKey, ...] | None,
        slice_: Slice | None,
    ) -> Modifiers:
        return Modifiers(group_by or (), having or (), order_by or (), *(slice_ or (None, None)))

    def group_by(self, *keys: GroupKey) -> tuple[GroupKey, ...]:
        return keys

    def group_key(self, expression: Expression, alias: Written[Variable] | None = None) -> GroupKey:
        return GroupKey(expression, None if alias is None else alias.value)

    def having(self, *conditions: Expression) -> tuple[Expression, ...]:
        return conditions

    def order_by(self, *keys: OrderKey) -> tuple[OrderKey, ...]:
        return keys

    def order_key(self, expression: Expression) -> OrderKey:
        return OrderKey(expression)

    def descending_key(self, expression: Expression) -> OrderKey:
        return OrderKey(expression, descending=True)

    def slice(self, limit: int, offset: int | None) -> Slice:
        return limit, offset

    def offset_first(self, offset: int, limit: int | None) -> Slice:
        return limit, offset
