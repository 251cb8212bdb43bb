"""What can be read off a FILTER without evaluating it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from pyoxigraph import Literal, Variable

from approxsparql.syntax import iris
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.tree import Element, Exists, Expression, Filter, Group, Node, Part

_NUMBERS = iris.XSD_INTEGER, iris.XSD_DECIMAL, iris.XSD_DOUBLE
_RANDOM = "RAND", "UUID", "STRUUID", "BNODE"


def conjuncts(filter: Filter) -> list[Filter]:
    """`FILTER(?a > 1 && (!EXISTS { P }))`  →  `FILTER(?a > 1)` and `FILTER NOT EXISTS { P }`"""
    return [Filter(Expression(parts), filter.position) for parts in _split(filter.expression.parts)]


def conjuncts_in(group: Group) -> list[Element]:
    """The group's elements, with each filter split up."""
    return [p for e in group.elements for p in (conjuncts(e) if isinstance(e, Filter) else [e])]


def score_floor(groups: Iterable[Group], score: Variable) -> float:
    """`FILTER(?score > 0.5)`  →  0.5. No row below it can survive, even in a product of scores."""
    floors = [0.0]
    for filter in (e for group in groups for e in conjuncts_in(group) if isinstance(e, Filter)):
        match filter.expression.parts:
            case (Variable() as variable, ">" | ">=", Literal() as bound):
                if variable == score and bound.datatype in _NUMBERS:
                    with suppress(ValueError):  # "high"^^xsd:double is no number
                        floors.append(float(bound.value))
    return max(floors)


def is_random(node: Node) -> bool:
    """Whether running it twice may give two results."""
    calls = (inner.parts for inner in outline(node) if isinstance(inner, Expression))
    return any(part in _RANDOM for parts in calls for part in parts if isinstance(part, str))


def _split(parts: tuple[Part, ...]) -> list[tuple[Part, ...]]:
    depth, outermost = 0, []
    for place, part in enumerate(parts):
        depth += (part == "(") - (part == ")")
        if depth == 0:
            outermost.append(place)
    if parts[0] == "(" and outermost == [len(parts) - 1]:
        return _split(parts[1:-1])
    cuts = [place for place in outermost if parts[place] == "&&"]
    if cuts and not any(parts[place] == "||" for place in outermost):
        spans = pairwise([-1, *cuts, len(parts)])
        return [piece for start, end in spans for piece in _split(parts[start + 1 : end])]
    match parts:
        case ("!", Exists() as exists) | ("!", "(", Exists() as exists, ")"):
            return [(replace(exists, negated=not exists.negated),)]
    return [parts]
