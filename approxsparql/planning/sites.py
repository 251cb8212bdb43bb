"""Where in a query an APPROX group stands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pyoxigraph import NamedNode, Variable

from approxsparql.planning.filters import conjuncts_in, is_random
from approxsparql.records import record
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import inner_nodes, with_child
from approxsparql.syntax.scope import certain, in_scope, mentioned
from approxsparql.syntax.tree import Approx, Element, Filter, Group, Node, Query

GraphName = NamedNode | Variable | None  # None is the default graph

# TOP counts the rows that get as far as the nearest of these. Braces, UNION and GRAPH only pass
# rows on.
Boundary = Query | tree.Optional | tree.Minus | tree.Exists | tree.Lateral


@record
class Site:
    path: tuple[Node, ...]  # from the root down to the group

    @property
    def approx(self) -> Approx:
        assert isinstance(self.path[-1], Approx)
        return self.path[-1]

    def upwards(self) -> Iterator[tuple[int, Node, Node]]:
        """Each ancestor, innermost first, with its depth and its child on the way to the group."""
        for depth in reversed(range(len(self.path) - 1)):
            yield depth, self.path[depth], self.path[depth + 1]

    def graph(self, depth: int = -1) -> GraphName:
        """The graph that patterns match in, at that depth."""
        graphs = [node.name for node in self.path[:depth] if isinstance(node, tree.Graph)]
        return graphs[-1] if graphs else None

    @property
    def boundary(self) -> int:
        return next(depth for depth, node, _ in self.upwards() if isinstance(node, Boundary))

    @property
    def is_only_tested(self) -> bool:
        """Under EXISTS or MINUS, whose rows go no further."""
        return any(isinstance(node, tree.Exists | tree.Minus) for node in self.path)

    @cached_property
    def scope(self) -> Site:
        """The group within just what decides whether its rows reach the boundary."""
        path = _deciding(self.path[self.boundary + 1 :], set())
        if (graph := self.graph(self.boundary)) is not None:
            assert isinstance(path[0], Group)
            wrapper = tree.Graph(graph, path[0])
            path = Group((wrapper,)), wrapper, *path
        return Site(path)

    @property
    def company(self) -> Group:
        """The scope without the group."""
        return self.scope.replaced_by(Group(()))

    def replaced_by(self, node: Node, depth: int = -1) -> Any:
        """The root, with the node in place of the group, or of its ancestor at that depth."""
        for above, parent, child in self.upwards():
            if above < depth % len(self.path):
                node = with_child(parent, child, node)
        return node


def in_graph(graph: GraphName, group: Group) -> Group:
    return group if graph is None else Group((tree.Graph(graph, group),))


def sites(query: Query) -> Iterator[Site]:
    """In the order that they are cut: each comes after those whose rows it starts from."""
    return _within((query,))


def _within(boundary: tuple[Node, ...]) -> Iterator[Site]:
    ends = list(_ends(boundary))
    for kind in (Query, Approx, tree.Optional | tree.Minus | tree.Exists | tree.Lateral):
        for path in (path for path in ends if isinstance(path[-1], kind)):
            yield from [Site(path)] if kind is Approx else _within(path)


def _ends(path: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
    """The paths to the next groups and boundaries. Filters and projections see all of a pattern."""
    nodes = inner_nodes(path[-1])
    for node in sorted(nodes, key=lambda node: isinstance(node, Filter | tree.Select)):
        if isinstance(node, Approx | Boundary):
            yield *path, node
        else:
            yield from _ends((*path, node))


def _deciding(path: tuple[Node, ...], needed: set[Variable]) -> tuple[Node, ...]:
    """`{ { APPROX { P } } UNION { Q } OPTIONAL { R } }`  →  `{ { APPROX { P } } }`"""
    node, rest = path[0], path[1:]
    if not rest:
        return path
    if isinstance(node, tree.Union):
        return _deciding(rest, needed)
    if isinstance(node, Group):
        node = Group(_without_idle(node, needed))
        needed = needed.union(*(mentioned(e) for e in node.elements if e is not rest[0]))
    inner = _deciding(rest, needed)
    return with_child(node, rest[0], inner[0]), *inner


def _without_idle(group: Group, needed: set[Variable]) -> tuple[Element, ...]:
    """Leave out a FILTER that draws lots, and an OPTIONAL or BIND whose result nothing reads."""
    kept = [e for e in conjuncts_in(group) if not (isinstance(e, Filter) and is_random(e))]
    if not any(isinstance(element, tree.Optional | tree.Bind) for element in kept):
        return tuple(kept)
    mentions = Counter(variable for element in kept for variable in mentioned(element))
    news, bound = [], set[Variable]()
    for element in kept:
        news.append(set(in_scope(element)) - bound)
        bound.update(certain(element))
    for place, new in reversed(list(enumerate(news))):
        is_read = any(mentions[variable] > 1 or variable in needed for variable in new)
        if isinstance(kept[place], tree.Optional | tree.Bind) and not is_read:
            mentions.subtract(mentioned(kept.pop(place)))
    return tuple(kept)
