"""Choose a query's or an update's graphs from outside its text."""

from dataclasses import replace
from typing import TypeGuard, overload

from approxsparql.syntax.tree import From, Modify, Operation, Query, Update


@overload
def reading_by_default(tree: Query, dataset: tuple[From, ...]) -> Query: ...
@overload
def reading_by_default(tree: Update, dataset: tuple[From, ...]) -> Update: ...
def reading_by_default(tree: Query | Update, dataset: tuple[From, ...]) -> Query | Update:
    """Wherever the text chooses none itself."""
    if not dataset:
        return tree
    if isinstance(tree, Update):
        steps = (replace(s, using=dataset) if _is_open(s) else s for s in tree.operations)
        return replace(tree, operations=tuple(steps))
    return replace(tree, dataset=tree.dataset or dataset)


def chooses_graphs(operation: Operation) -> bool:
    """By USING or WITH."""
    return isinstance(operation, Modify) and bool(operation.using or operation.with_graph)


def _is_open(operation: Operation) -> TypeGuard[Modify]:
    return isinstance(operation, Modify) and not chooses_graphs(operation)
