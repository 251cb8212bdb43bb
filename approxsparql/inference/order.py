"""The order in which a search binds variables: from the anchors towards the answers."""

from collections.abc import Collection

from approxsparql.inference.pattern import Edge, Node
from approxsparql.scoring.encoder import distances

Urgency = tuple[int, int]


def urgencies(edges: tuple[Edge, ...], answers: Collection[str]) -> dict[str, Urgency]:
    """A sort key for each variable: the further from the answers, the greater.

    Ties go by the variable's surroundings (colour refinement, as in Weisfeiler and Leman, 1968),
    so that neither names nor the order of writing can change a score.
    """
    arrivals: dict[str, list[Edge]] = {}
    for edge in edges:
        for variable in edge.variables:
            arrivals.setdefault(variable, []).append(edge.towards(variable))
    colours: dict[Node, int] = {variable: -1 - (variable in answers) for variable in arrivals}
    for _ in arrivals:
        colours = {
            variable: hash((colours[variable], *sorted(_seen(edge, colours) for edge in incoming)))
            for variable, incoming in arrivals.items()
        }
    inner = [(edge.source, edge.target) for edge in edges if len(edge.variables) == 2]
    distance = distances(inner, answers)
    return {v: (distance.get(v, len(arrivals)), colours[v]) for v in arrivals}


def _seen(edge: Edge, colours: dict[Node, int]) -> tuple[int, int]:
    return edge.relation, edge.source if isinstance(edge.source, int) else colours[edge.source]
