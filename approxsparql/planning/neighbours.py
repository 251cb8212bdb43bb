"""What the patterns around an APPROX group say about its rows, before they are searched for."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from pyoxigraph import Variable

from approxsparql.planning.filters import is_random
from approxsparql.planning.outer import OuterSide, outer_sides
from approxsparql.planning.sites import Site, in_graph
from approxsparql.records import record
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.scope import certain, in_scope, mentioned
from approxsparql.syntax.tree import Approx, Element, Filter, Group, Projection, Query, Select

IsCut = Callable[[Approx], bool]  # whether another group has become a table by then


@record
class Neighbours:
    """`?p a :Project . ?q a :Topic APPROX { :Alice :worksOn ?p } FILTER(?p != :X)`

    Here `{ ?p a :Project FILTER(?p != :X) }` and `{ ?q a :Topic }` are constraints: run by itself,
    each gives at least the bindings that can survive.
    """

    constraints: tuple[Group, ...]
    others: tuple[Element, ...]  # what can only be tried on the rows afterwards
    are_decisive: bool  # whether every row that the constraints allow survives

    @classmethod
    def of(cls, site: Site, is_cut: IsCut) -> "Neighbours":
        pieces, outer, others = list[Group](), set[Variable](), list[Element]()
        for side in (sides := outer_sides(site)):
            graph = site.graph(side.depth)
            pieces += [in_graph(graph, part) for part in _outer_pieces(side, outer, is_cut)]
            outer.update(side.variables)
        for depth, parent, child in site.scope.upwards():
            if isinstance(parent, Group):
                beside = [element for element in parent.elements if element is not child]
                joined = _joined(beside, outer, is_cut)
                chosen = joined + _safe_filters(parent, joined, outer, is_cut)
                pieces += [in_graph(site.scope.graph(depth), part) for part in connected(chosen)]
                others += [e for e in beside if not any(e is other for other in chosen)]
        return cls(tuple(connected(pieces)), tuple(others), are_decisive=not sides and not others)

    def about(self, variables: Iterable[Variable]) -> list[Group]:
        wanted = set(variables)
        return [group for group in self.constraints if wanted.intersection(in_scope(group))]


def connected(elements: Sequence[Element]) -> list[Group]:
    """In groups that share no variable: run apart, they make no cross product."""
    components: list[tuple[set[Variable], list[int]]] = []
    for place, element in enumerate(elements):
        names = set(mentioned(element))
        touched = [component for component in components if component[0] & names]
        components = [component for component in components if component not in touched]
        places = [place, *(other for _, others in touched for other in others)]
        components.append((names.union(*(shared for shared, _ in touched)), places))
    ordered = sorted(sorted(places) for _, places in components)
    return [Group(tuple(elements[place] for place in places)) for places in ordered]


def _outer_pieces(side: OuterSide, outer: set[Variable], is_cut: IsCut) -> Iterator[Group]:
    for part in connected(side.left + _safe_filters(side.group, side.left, outer, is_cut)):
        shown = [variable for variable in in_scope(part) if variable in side.variables]
        if shown and _stands_alone(part, outer):
            if side.selected is not None:
                form = Select(tuple(map(Projection, shown)), "DISTINCT")
                part = Group((tree.SubSelect(Query(form, part)),))
            yield part


def _joined(elements: list[Element], outer: set[Variable], is_cut: IsCut) -> list[Element]:
    """Those that every surviving row joins with."""
    chosen: list[Element] = []
    bound: set[Variable] = set()
    for element in elements:
        if isinstance(element, tree.Optional | tree.Minus | tree.Lateral | Filter):
            continue
        if isinstance(element, tree.Bind) and not bound.issuperset(mentioned(element.expression)):
            continue
        if _can_run_early(element, is_cut) and _stands_alone(element, outer - bound):
            chosen.append(element)
            bound.update(certain(element))
    return chosen


def _safe_filters(
    group: Group, patterns: list[Element], outer: set[Variable], is_cut: IsCut
) -> list[Element]:
    """The group's filters that see the same in the patterns alone as in the whole."""
    filters = [element for element in group.elements if isinstance(element, Filter)]
    if not filters:
        return []
    unsure = outer.union(in_scope(group)).difference(certain(Group(tuple(patterns))))
    return [f for f in filters if unsure.isdisjoint(mentioned(f)) and _can_run_early(f, is_cut)]


def _can_run_early(element: Element, is_cut: IsCut) -> bool:
    """A remote service is slow to ask, and what is random would differ the next time."""
    return not is_random(element) and not any(
        isinstance(node, tree.Service) or (isinstance(node, Approx) and not is_cut(node))
        for node in outline(element)
    )


def _stands_alone(element: Element, outer: set[Variable]) -> bool:
    return outer.intersection(mentioned(element)) <= set(in_scope(element))
