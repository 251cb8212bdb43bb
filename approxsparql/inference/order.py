"""The order in which a search binds variables: from the anchors towards the answers."""

from collections.abc import Collection
from typing import Self

from approxsparql.inference.pattern import Edge, Node, Pattern
from approxsparql.records import record
from approxsparql.scoring.encoder import distances

Urgency = tuple[float, int]
UTMOST: Urgency = float("inf"), 0


@record
class Order:
    """Of a whole pattern, with all the branches of its UNIONs."""

    pattern: Pattern
    urgencies: dict[str, Urgency]

    @classmethod
    def towards(cls, goals: Collection[str], pattern: Pattern) -> Self:
        """The further from the goals, the more urgent.

        Ties go by a variable's surroundings (colour refinement, as in Weisfeiler and Leman, 1968),
        so that neither names nor the order of writing can change a score.
        """
        arrivals: dict[str, list[Edge]] = {}
        for edge in pattern.positive_edges:
            for variable in edge.variables:
                arrivals.setdefault(variable, []).append(edge.towards(variable))
        colours = {variable: int(variable in goals) for variable in arrivals}
        for _ in range(min(len(arrivals), 8)):
            colours = {
                variable: hash((colours[variable], *sorted(_seen(edge, colours) for edge in edges)))
                for variable, edges in arrivals.items()
            }
        pairs = [
            tuple(edge.variables) for edge in pattern.positive_edges if len(edge.variables) == 2
        ]
        distance = distances(pairs, goals)
        return cls(pattern, {v: (distance.get(v, len(arrivals)), colours[v]) for v in arrivals})

    def urgency(self, node: Node) -> Urgency:
        return (UTMOST[0], node) if isinstance(node, int) else self.urgencies.get(node, UTMOST)

    def directed(self, edge: Edge, unbound: set[str]) -> Edge | None:
        """Away from its bound end, or towards the goals if both are bound; None if neither is."""
        ends = edge.source, edge.target
        target, source = sorted(ends, key=lambda node: (node not in unbound, self.urgency(node)))
        return None if source in unbound else edge.towards(target)


def _seen(edge: Edge, colours: dict[str, int]) -> tuple[int, int]:
    return edge.relation, edge.source if isinstance(edge.source, int) else colours[edge.source]
