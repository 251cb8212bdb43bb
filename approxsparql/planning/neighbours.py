"""Which plain neighbours of an APPROX group restrict its answers."""

from collections.abc import Sequence

from pyoxigraph import BlankNode, Variable

from approxsparql.syntax import tree
from approxsparql.syntax.scope import certain, in_scope, mentioned, walk
from approxsparql.syntax.tree import Element, Group


def constraints(
    elements: Sequence[Element], place: int, answers: Sequence[Variable], scores: set[Variable]
) -> tuple[tuple[int, ...], ...]:
    """`?p a :Project . FILTER(?p != :X) ?q a :Topic APPROX { :Alice :worksOn ?p }`  →  (0, 1)

    Each set of places, run by itself, gives at least the bindings that can survive the whole
    group. Earlier APPROX groups count, since they have become tables by then.
    """
    chosen: dict[int, Element] = {}
    for other, element in enumerate(elements):
        if _restricts(element, other < place, Group(tuple(chosen.values()))):
            chosen[other] = element
    bound = set(certain(Group(tuple(chosen.values())))) - scores
    visible = scores.union(in_scope(Group(tuple(elements))))
    for other, element in enumerate(elements):
        if isinstance(element, tree.Filter) and visible.intersection(mentioned(element)) <= bound:
            chosen[other] = element
    return tuple(
        places
        for places in connected(chosen)
        if set(answers).intersection(in_scope(Group(tuple(chosen[p] for p in places))))
    )


def connected(elements: dict[int, Element]) -> list[tuple[int, ...]]:
    """The elements' keys, in sets that share no variable: run apart, they make no cross product."""
    components: list[tuple[set[object], list[int]]] = []
    for key, element in elements.items():
        names: set[object] = {n for n in walk(element) if isinstance(n, Variable | BlankNode)}
        touched = [component for component in components if component[0] & names]
        components = [component for component in components if component not in touched]
        keys = [key, *(other for _, others in touched for other in others)]
        components.append((names.union(*(shared for shared, _ in touched)), keys))
    return sorted(tuple(sorted(keys)) for _, keys in components)


def _restricts(element: Element, comes_before: bool, so_far: Group) -> bool:
    match element:
        case tree.Optional() | tree.Minus() | tree.Filter():
            return False
        case tree.Bind(expression):
            return set(mentioned(expression)) <= set(certain(so_far))
        case tree.Approx():
            return comes_before
    # A remote service is asked once, for the final query.
    return not any(isinstance(node, tree.Service) for node in walk(element))
