"""Rewrites of one APPROX group and what is around it."""

from collections.abc import Iterator
from dataclasses import replace

from pyoxigraph import Variable

from approxsparql.planning.filters import conjuncts_in, is_random
from approxsparql.planning.outer import outer_sides, outer_variables
from approxsparql.planning.sites import Site
from approxsparql.syntax import tree
from approxsparql.syntax.scope import certain, in_scope, mentioned
from approxsparql.syntax.tree import Bind, Element, Exists, Expression, Filter, Group, Query


def with_lifted_parts(site: Site, notices: list[str]) -> Query | None:
    """`OPTIONAL APPROX { P FILTER(?outer) }`  →  `OPTIONAL { APPROX { P } FILTER(?outer) }`

    A filter that would see an outer variable without APPROX goes on seeing it. What is random
    leaves the braces too, to be evaluated once for each row.
    """
    approx, is_all_of_optional = site.approx, _is_all_of_optional(site)
    looks_out = is_all_of_optional or any(isinstance(n, Exists | tree.Lateral) for n in site.path)
    outer = outer_variables(site).difference(in_scope(approx.group)) if looks_out else set()
    parts = conjuncts_in(approx.group)

    def must_leave(part: Element) -> bool:
        if isinstance(part, Filter) and outer.intersection(mentioned(part)):
            return True
        if approx.options.top == 0 or not (isinstance(part, Filter | Bind) and is_random(part)):
            return False
        others = Group(tuple(other for other in parts if other is not part))
        return set(in_scope(part)).isdisjoint(mentioned(others))

    lifted = [part for part in parts if must_leave(part)]
    if not lifted:
        return None
    for part in lifted:
        match part:
            case Filter(Expression((Exists(negated=True),)), position) if approx.options.top != 0:
                notices.append(
                    f"{position}: this NOT EXISTS uses a variable from outside APPROX, "
                    "so it sees the recorded data only"
                )
    kept = Group(tuple(part for part in parts if part not in lifted))
    group = Group((replace(approx, group=kept), *lifted))
    return site.replaced_by(group, site.boundary + 1 if is_all_of_optional else -1)


def with_open_keys_flagged(site: Site, fresh: Iterator[Variable]) -> Query | None:
    """`OPTIONAL { ?s :p ?o } OPTIONAL { APPROX { ?s :p ?o } }`  →  `BIND(BOUND(?o) AS ?flag)`
    between the two, and `PER ?flag`.

    A solution that leaves `?o` unbound then joins with its own TOP rows, and not with the others'.
    """
    approx = site.approx
    if not isinstance(site.path[site.boundary], tree.Optional) or approx.options.top == 0:
        return None
    side = outer_sides(site)[-1]
    unsure = side.variables.difference(certain(Group(tuple(side.left))))
    flags = {next(fresh): v for v in mentioned(site.scope.path[0]) if v in unsure}
    if not flags:
        return None
    flagged = replace(approx, options=replace(approx.options, per=(*approx.options.per, *flags)))
    optional = site.path[site.boundary]
    elements: list[Element] = []
    for element in side.group.elements:
        if element is optional:
            elements += [Bind(Expression(("BOUND", "(", v, ")")), f) for f, v in flags.items()]
            element = Site(site.path[site.boundary :]).replaced_by(flagged)
        elements.append(element)
    return site.replaced_by(Group(tuple(elements)), side.depth)


def _is_all_of_optional(site: Site) -> bool:
    between = site.path[site.boundary + 1 : -1]
    return isinstance(site.path[site.boundary], tree.Optional) and all(
        isinstance(node, Group) and len(node.elements) == 1 for node in between
    )
