"""Build one tree from another."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args

from approxsparql.syntax.scope import children
from approxsparql.syntax.tree import Atom, Node, Triple, Values

_Parent = TypeVar("_Parent", bound=Node)
_NODE_TYPES = frozenset(get_args(Node))
_UNCHANGED = Atom | Values
_LEAVES = frozenset({*get_args(Atom), Triple, Values})


def with_children(node: _Parent, change: Callable[[Any], Any]) -> _Parent:
    """The node with each child changed. The cells of VALUES stay as they are."""

    def changed(value: Any) -> Any:
        if type(value) is tuple:
            return value and tuple(map(changed, value))
        return change(value) if type(value) in _NODE_TYPES else value

    if isinstance(node, _UNCHANGED):
        return node
    parent: Any = node
    return type(parent)(*[changed(getattr(node, name)) for name in parent.__match_args__])


def with_child(node: _Parent, old: Node, new: Node) -> _Parent:
    return with_children(node, lambda child: new if child is old else child)


def inner_nodes(node: Node) -> list[Node]:
    """The children that may hold a pattern or an expression."""
    return [child for child in children(node) if type(child) not in _LEAVES]


def outline(node: Node) -> Iterator[Node]:
    """As `walk`, but without terms and triples, and so quick also beside a large table."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if type(current) is not Values:
            pending += inner_nodes(current)[::-1]
