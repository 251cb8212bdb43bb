"""How much one end of a fact is like its *peers*: the other entities that the fact is true of.

Is Ann in the robotics group? Her peers are its members, and each of her edges, such as "wrote this
paper", is shared by more or fewer of them than chance would have it. Rules with constants say much
the same, but their stored confidences have counted the very fact that is judged.
"""

import numpy as np

from approxsparql.model.ends import Ends
from approxsparql.model.multimap import Multimap
from approxsparql.model.rules import DOUBT
from approxsparql.scoring.arrays import Floats, Ints, Mask

MOST_PEER_EDGES = 8_000  # about: peers that have more between them are sampled
HUB = 1_000  # an entity with more edges is no peer


def likeness_to_peers(ends: Ends, shares: Floats) -> dict[str, Floats]:
    """`shares` has, by relation, the share of its holders that also have the ends' relation."""
    graph, (owners, edges), (holders, _) = ends.graph, ends.edges, ends.elsewhere
    peers, shared = _sharing(ends)

    # Of the other entities with the same edge: how many are peers, and how many could be.
    alike = graph.count(graph.targets[edges], graph.relations[edges] ^ 1) - 1
    alike_peers = shared * ((ends.opposite.answers + 1) / (peers + 1))[owners]
    eligible = np.maximum(alike * shares[graph.relations[edges]], alike_peers)
    confidences = alike_peers / (eligible + DOUBT)
    by_chance = peers[owners] * (eligible / (holders[owners] + 1)).clip(max=1)
    lifts = np.log((shared + 0.5) / (by_chance + 0.5))
    comparable = ends.totals(owners, alike > 0) + 0.5

    def best(amounts: Floats) -> Floats:
        found = np.zeros(len(ends))
        np.maximum.at(found, owners, amounts)
        return found

    confidence = ends.totals(owners, confidences)
    pro, contra = (ends.totals(owners, signed.clip(min=0)) for signed in (lifts, -lifts))
    return {
        "peers": np.log1p(peers),
        "best confidence": np.log1p(100 * best(confidences)),
        "all confidences": np.log1p(100 * confidence),
        "mean confidence": np.log1p(100 * confidence / comparable),
        "best lift": best(lifts),
        "worst lift": best(-lifts),
        "lifts for": np.log1p(pro),
        "lifts against": np.log1p(contra),
        "mean lift": (pro - contra) / comparable,
        "shared with any peer": ends.totals(owners, shared > 0) / comparable,
        "shared with each peer": np.log1p(ends.totals(owners, shared / (peers[owners] + 1))),
    }


def _sharing(ends: Ends) -> tuple[Ints, Ints]:
    """How many peers are sampled for each end, and how many of those have each of its edges."""
    graph, (owners, edges) = ends.graph, ends.edges

    def sampled(entities: Ints, strides: Ints) -> Mask:
        return (entities % strides == 0) & (graph.degrees[entities] <= HUB)

    def keys(groups: Ints, edges: Ints) -> Ints:
        kinds = graph.question(graph.targets[edges], graph.relations[edges])
        return groups * graph.entity_count * graph.relation_count + kinds

    # Facts with the same other end share one tally, and each takes itself out of it afterwards.
    strides = 1 + _edges_of_peers(ends) // MOST_PEER_EDGES
    _, firsts, groups = np.unique(
        strides * graph.entity_count + ends.others, return_index=True, return_inverse=True
    )
    peer_groups, peers = graph.follow(ends.others[firsts], ends.relation ^ 1)
    kept = sampled(peers, strides[firsts][peer_groups])
    peer_groups, (holders, peer_edges) = peer_groups[kept], graph.edges_of(peers[kept])
    tally = Multimap.of(np.sort(keys(peer_groups[holders], peer_edges)))
    itself = ends.recorded & sampled(ends.entities, strides)
    return (
        np.bincount(peer_groups, minlength=len(firsts))[groups] - itself,
        tally.spans(keys(groups[owners], edges))[1] - itself[owners],
    )


def _edges_of_peers(ends: Ends) -> Ints:
    def edges(entities: Ints) -> Ints:
        degrees = ends.graph.degrees[entities]
        return degrees * (degrees <= HUB)

    others, places = np.unique(ends.others, return_inverse=True)
    owners, peers = ends.graph.follow(others, ends.relation ^ 1)
    totals = np.bincount(owners, edges(peers), len(others)).astype(np.int64)
    return totals[places] - edges(ends.entities) * ends.recorded
