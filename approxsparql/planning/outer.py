"""The outer solutions that an OPTIONAL, EXISTS, MINUS or LATERAL is evaluated for."""

from functools import cached_property
from itertools import takewhile

from pyoxigraph import Variable

from approxsparql.planning.sites import Site
from approxsparql.records import record
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.scope import definitions, in_scope
from approxsparql.syntax.tree import Bind, Element, Filter, Group, Query


@record
class OuterSide:
    """The left operand of an OPTIONAL, MINUS or LATERAL, or what an EXISTS is tried on."""

    group: Group  # with its filters, and what stands after the operator
    depth: int  # of that group, in the site's path
    left: list[Element]
    is_substituted: bool  # whether its values are passed in, rather than joined afterwards
    selected: set[Variable] | None  # a sub-SELECT on the way lets only these in

    @cached_property
    def variables(self) -> set[Variable]:
        bound = set(in_scope(Group(tuple(self.left))))
        return bound if self.selected is None else bound & self.selected


def outer_sides(site: Site) -> list[OuterSide]:
    """Outermost first. Only EXISTS and LATERAL reach into a sub-SELECT, and MINUS compares with
    its own left operand alone."""
    sides: list[OuterSide] = []
    selected: set[Variable] | None = None
    for depth, node, _ in site.upwards():
        if isinstance(node, Query):
            selected = {v for v in in_scope(node) if selected is None or v in selected}
        elif isinstance(node, tree.Exists | tree.Lateral):
            sides.append(_side(site, depth, True, selected))
        elif isinstance(node, tree.Optional) and selected is None:
            sides.append(_side(site, depth, False, None))
        elif isinstance(node, tree.Minus):
            if depth == site.boundary:
                sides.append(_side(site, depth, False, None))
            break
    return sides[::-1]


def outer_variables(site: Site) -> set[Variable]:
    return {variable for side in outer_sides(site) for variable in side.variables}


def substituted_variables(site: Site) -> set[Variable]:
    return {v for side in outer_sides(site) if side.is_substituted for v in side.variables}


def _side(
    site: Site, below: int, is_substituted: bool, selected: set[Variable] | None
) -> OuterSide:
    depth, host, child = next(
        step for step in site.upwards() if step[0] < below and isinstance(step[1], Group | Query)
    )
    group = _solutions_of(host, site) if isinstance(host, Query) else host
    assert isinstance(group, Group)
    patterns = (element for element in group.elements if not isinstance(element, Filter))
    left: list[Element] = list(takewhile(lambda element: element is not child, patterns))
    return OuterSide(group, depth, left, is_substituted, selected)


def _solutions_of(query: Query, site: Site) -> Group:
    """What an EXISTS outside the WHERE clause sees: also the names that AS has given before it."""
    before = takewhile(lambda named: all(named[1] is not n for n in site.path), definitions(query))
    binds = (
        Bind(value, name)
        for name, value in before
        if not any(isinstance(node, tree.Aggregate) for node in outline(value))
    )
    return Group((*query.where.elements, *binds))
