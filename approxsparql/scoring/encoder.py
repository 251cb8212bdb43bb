"""MPQE (Daza and Cochez, 2020): an R-GCN that turns any pattern graph into a query vector.

A step computes `h(v) = relu(W0 h(v) + Σ W_r h(u) + b)` over the edges into v, in both directions.
Each W_r is a mix of shared rank-one bases, `U diag(g_r) V`: the basis decomposition of
Schlichtkrull et al. (2018), which makes a batch two matrix products whatever its relations are.
The readout is `tm`: the target's state after as many steps as the pattern is deep.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from approxsparql.scoring.arrays import Tensor, Weights

Node = TypeVar("Node", bound=Hashable)


def encode(
    weights: Weights,
    edges: Sequence[tuple[Node, Tensor, Node]],
    anchors: Mapping[Node, Tensor],
    target: Node,
) -> Tensor:
    """The unit query vector of the target, [..., d].

    Edges are (source, relation [...], target), and anchors have unit vectors [..., d].
    """
    arrivals: dict[Node, list[tuple[Node, Tensor]]] = defaultdict(list)
    for source, relation, end in edges:
        arrivals[end].append((source, relation))
        arrivals[source].append((end, relation ^ 1))
    distance = distances([(source, end) for source, _, end in edges], [target])

    def start(node: Node) -> Tensor:
        # Many graphs declare no types, so a variable's type is what its edges imply.
        types = [weights["types"][relation] for _, relation in arrivals[node]]
        return sum(types) / len(types)

    gates = {node: [weights["gates"][r] for _, r in arrivals[node]] for node in distance}
    states = {node: anchors[node] if node in anchors else start(node) for node in distance}
    for steps_left in reversed(range(max(1, *distance.values()))):
        # A node further away than the steps left can no longer reach the target.
        hearers = [node for node in states if distance[node] <= steps_left]
        senders = dict.fromkeys(source for node in hearers for source, _ in arrivals[node])
        sent = {node: states[node] @ weights["send"] for node in senders}
        for node in hearers:
            messages = zip(arrivals[node], gates[node], strict=True)
            heard = sum(sent[source] * gate for (source, _), gate in messages)
            state = states[node] @ weights["self"] + heard @ weights["receive"] + weights["bias"]
            states[node] = state.clip(min=0) if steps_left else state
        states = {node: states[node] for node in hearers}
    return unit(states[target])


def unit(vectors: Tensor) -> Tensor:
    return vectors / ((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12) ** 0.5


def distances(pairs: Sequence[Sequence[Node]], origins: Iterable[Node]) -> dict[Node, int]:
    """How many undirected steps from the nearest origin each reachable node is."""
    found = dict.fromkeys(origins, 0)
    queue = list(found)
    for node in queue:
        for pair in pairs:
            for near, far in (pair, pair[::-1]):
                if near == node and far not in found:
                    found[far] = found[node] + 1
                    queue.append(far)
    return found
