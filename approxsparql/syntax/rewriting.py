"""Build one tree from another."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args

from approxsparql.syntax.scope import children
from approxsparql.syntax.tree import Atom, Node, Triple, Values

_Parent = TypeVar("_Parent", bound=Node)
_NODE_TYPES = frozenset(get_args(Node))


def with_children(node: _Parent, change: Callable[[Any], Any]) -> _Parent:
    """The node with each child changed. The cells of VALUES stay as they are."""

    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if type(value) in _NODE_TYPES else value

    if isinstance(node, Atom | Values):
        return node
    parent: Any = node
    return type(parent)(*(changed(getattr(node, name)) for name in parent.__match_args__))


def with_child(node: _Parent, old: Node, new: Node) -> _Parent:
    return with_children(node, lambda child: new if child is old else child)


def inner_nodes(node: Node) -> list[Node]:
    """The children that may hold a pattern or an expression."""
    return [child for child in children(node) if not isinstance(child, Atom | Triple | Values)]


def outline(node: Node) -> Iterator[Node]:
    """As `walk`, but without terms and triples, and so quick also beside a large table."""
    yield node
    if not isinstance(node, Values):
        for child in inner_nodes(node):
            yield from outline(child)
