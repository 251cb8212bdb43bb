"""The operations of an update, and their templates."""

from itertools import chain, groupby
from typing import TypeAlias

from lark import Token, v_args
from pyoxigraph import NamedNode, Variable

from approxsparql.syntax.builder.rules import Rules, Written, query_names
from approxsparql.syntax.builder.triples import without_paths
from approxsparql.syntax.diagnostics import Mistake, position_of
from approxsparql.syntax.tree import (
    ApproxOptions,
    Clear,
    Create,
    DeleteData,
    Drop,
    Element,
    From,
    Graph,
    GraphOrDefault,
    Graphs,
    Group,
    InsertData,
    Load,
    Modify,
    Operation,
    Quads,
    Template,
    Transfer,
    Triple,
    Update,
)

Templates: TypeAlias = Written[tuple[Template, Template]]  # to delete, to insert


@v_args(inline=True)
class UpdateRules(Rules):
    def update_unit(self, *parts: object) -> Update:
        operations = tuple(part for part in parts if isinstance(part, Operation))
        return Update(operations, query_names.get().prefixes)

    def insert_data(self, keyword: Token, quads: Template) -> InsertData:
        return InsertData(quads, position_of(keyword))

    def delete_data(self, keyword: Token, quads: Template) -> DeleteData:
        return DeleteData(quads, position_of(keyword))

    def delete_where(
        self, keyword: Token, approx: Written[ApproxOptions] | None, template: Template
    ) -> Modify:
        if approx is not None:
            reason = "DELETE WHERE removes the triples that it matches, so none can be a guess"
            raise Mistake(f"{reason}; write DELETE {{ … }} WHERE APPROX {{ … }}", approx.position)
        elements: list[Element] = []
        for quads in template:
            if quads.graph is None:
                elements += quads.triples
            else:
                elements.append(Graph(quads.graph, Group(quads.triples), quads.triples[0].position))
        base = query_names.get().base
        return Modify(template, (), Group(tuple(elements)), (), None, base, position_of(keyword))

    def modify(
        self,
        with_graph: Written[NamedNode] | None,
        templates: Templates,
        using: tuple[From, ...],
        where: Group,
    ) -> Modify:
        return Modify(
            *templates.value,
            where,
            using,
            None if with_graph is None else with_graph.value,
            query_names.get().base,
            (with_graph or templates).position,
        )

    def with_clause(self, keyword: Token, graph: Written[NamedNode]) -> Written[NamedNode]:
        return Written(graph.value, keyword)

    def templates(self, keyword: Token, delete: Template, insert: Template | None) -> Templates:
        return Written((delete, insert or ()), keyword)

    def insert_only(self, keyword: Token, insert: Template) -> Templates:
        return Written(((), insert), keyword)

    def quads(self, *contents: Quads | tuple[Triple, ...]) -> Template:
        """Neighbouring blocks of one graph are joined and empty ones dropped: neither matters."""
        blocks = (part if isinstance(part, Quads) else Quads(None, part) for part in contents)
        runs = groupby((block for block in blocks if block.triples), lambda block: block.graph)
        return tuple(
            Quads(graph, without_paths(chain.from_iterable(block.triples for block in run)))
            for graph, run in runs
        )

    def graph_block(
        self, name: Written[NamedNode | Variable], triples: tuple[Triple, ...]
    ) -> Quads:
        return Quads(name.value, triples)

    def load(
        self,
        keyword: Token,
        silent: Token | None,
        source: Written[NamedNode],
        graph: NamedNode | None,
    ) -> Load:
        return Load(source.value, graph or "DEFAULT", silent is not None, position_of(keyword))

    def create(self, keyword: Token, silent: Token | None, graph: NamedNode) -> Create:
        return Create(graph, silent is not None, position_of(keyword))

    def clear(self, keyword: Token, silent: Token | None, graphs: Graphs) -> Clear:
        return Clear(graphs, silent is not None, position_of(keyword))

    def drop(self, keyword: Token, silent: Token | None, graphs: Graphs) -> Drop:
        return Drop(graphs, silent is not None, position_of(keyword))

    def transfer(
        self, verb: Token, silent: Token | None, source: GraphOrDefault, target: GraphOrDefault
    ) -> Transfer:
        return Transfer(verb.value.upper(), source, target, silent is not None, position_of(verb))

    def named_graph(self, name: Written[NamedNode]) -> NamedNode:
        return name.value

    def graph_keyword(self, keyword: Token) -> str:
        return keyword.upper()
