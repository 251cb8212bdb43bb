"""Draw the candidates of a question, the more often the better they rank."""

import numpy as np
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Clues, Evidence
from approxsparql.model.multimap import among, distinct, places_in_runs
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.training.ranking import Scanner

SURE_RANKS = 8  # the candidate at a lower rank r is drawn with a chance of SURE_RANKS / r
RANKS = 256
RANDOM_CANDIDATES = 12
MOST_POSITIVES = 12  # of a question
# A question with many answers lacks many too. So those numbers grow with its answers, or a few
# blindly drawn candidates would have to stand for hundreds of likely ones.
USUAL_ANSWERS, MOST_GROWTH = 24, 100


def draw_candidates(
    evidence: Evidence,
    held: Adjacency,
    scanner: Scanner,
    fitting: Ints,
    sources: Ints,
    relation: int,
    clues: Clues,
    rng: Generator,
) -> tuple[Ints, Ints, Floats]:
    """Unrecorded pairs, in order: the source's place, the target, and the chance to be drawn."""
    graph, fits = evidence.adjacency, evidence.traits.fitting(relation ^ 1)
    width = graph.entity_count

    def pairs_of(owners: Ints, targets: Ints) -> Ints:
        return owners * width + targets

    recorded = pairs_of(*graph.follow(sources, relation))

    counts = graph.count(sources, relation)
    growth = (1 + counts / USUAL_ANSWERS).clip(max=MOST_GROWTH)

    def eligible(pairs: Ints) -> Ints:
        return pairs[fits[pairs % width] & ~among(pairs, recorded)]

    def by_rank(ranked: Ints) -> tuple[Ints, Floats]:
        pairs = eligible(ranked)
        ranks = (1 + places_in_runs(pairs // width)) / growth[pairs // width]
        return pairs[ranks <= RANKS], SURE_RANKS / ranks[ranks <= RANKS]

    depth = min(len(fitting), int((RANKS * growth + counts).max()))
    everyone = np.arange(len(sources))[:, None]
    predicted = pairs_of(everyone, scanner(sources, depth)).ravel()
    right = eligible(pairs_of(*held.follow(sources, relation)))
    scored, promising = by_rank(predicted), by_rank(_promising(evidence, clues))
    pairs, chances = np.append(scored[0], promising[0]), np.append(scored[1], promising[1])

    blind = min(1, RANDOM_CANDIDATES / len(fitting))
    listed = distinct(pairs, right)
    listed_chances = np.full(len(listed), blind)
    np.maximum.at(listed_chances, listed.searchsorted(pairs), chances)
    right_chances = MOST_POSITIVES * growth / held.count(sources, relation).clip(min=1)
    listed_chances[listed.searchsorted(right)] = right_chances[right // width]
    drawn = rng.random(len(listed)) < listed_chances

    cells = len(sources) * len(fitting)
    owners, places = np.divmod(rng.choice(cells, round(blind * cells), False), len(fitting))
    others = eligible(pairs_of(owners, fitting[places]))
    others = others[~among(others, listed)]

    pairs = np.append(listed[drawn], others)
    drawn_chances = np.append(listed_chances[drawn].clip(max=1), np.full(len(others), blind))
    order = pairs.argsort()
    return *np.divmod(pairs[order], width), drawn_chances[order]


def _promising(evidence: Evidence, clues: Clues) -> Ints:
    """The pairs that rules lead to, each source's strongest first."""
    width = evidence.adjacency.entity_count
    owners, targets, strengths = map(np.concatenate, zip(*evidence.promise(clues), strict=True))
    pairs, totals = _totals(
        owners * width + targets, strengths, (owners.max(initial=0) + 1) * width
    )
    return pairs[np.argsort(pairs // width + 1 / (2 + np.sqrt(totals)))]


def _totals(keys: Ints, amounts: Floats, bound: int) -> tuple[Ints, Floats]:
    """The keys whose amounts add up to something. A table beats sorting, unless it is sparse."""
    listed = None
    if bound > 20 * len(keys):
        listed, keys = np.unique(keys, return_inverse=True)
    totals = np.asarray(np.bincount(keys, amounts), np.float64)
    places = np.flatnonzero(totals > 0)
    return places if listed is None else listed[places], totals[places]
