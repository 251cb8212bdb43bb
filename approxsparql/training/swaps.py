"""Sample what plausibility learns from: recorded facts, and copies with one end swapped.

The features mask the judged fact, so any recorded fact can be an example, and no holdout is needed.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.circumstances import Circumstances, as_rows
from approxsparql.model.multimap import distinct
from approxsparql.model.traits import Traits
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.training.holdout import pair_numbers
from approxsparql.training.progress import Work
from approxsparql.training.sampling import chances_by, places_by_relation
from approxsparql.training.team import Team

TRUE_CLAIMS = 6_000  # in all the folds; four times as many hardly help, even on large graphs
# They are taken out of the graph a fold at a time, so that it stays nearly whole.
MOST_FOLDS, FOLD_SHARE = 8, 0.01
# A new end is that of another fact, any entity of a fitting kind, or any entity at all.
USUAL, FITTING, ARBITRARY = 0.55, 0.4, 0.05


class Claims(NamedTuple):
    features: Floats
    predicates: Ints
    recorded: Mask


def sample_claims(
    circumstances: Circumstances, effort: float, rng: Generator, team: Team
) -> Work[Claims]:
    """Recorded facts, more evenly by predicate than in the graph, and up to four swaps for each."""
    evidence, graph = circumstances.evidence, circumstances.evidence.adjacency
    facts, found = graph.facts(), []
    pairs, sizes = pair_numbers(facts), np.bincount(facts[:, 1])
    drawn = rng.random(len(facts)) < effort * chances_by(sizes[facts[:, 1]] ** -0.5, TRUE_CLAIMS)
    folds = min(math.ceil(effort * MOST_FOLDS), math.ceil(drawn.mean() / FOLD_SHARE))
    fold_of = rng.integers(folds, size=len(facts))[pairs]
    for fold in np.flatnonzero(np.bincount(fold_of[drawn])):
        # A wrong fact stands either in place of a true one, which is then absent, or beside it.
        asked = drawn & (fold_of == fold)
        kept = facts[~np.isin(pairs, pairs[asked])]
        false = _swapped(facts[asked], kept, evidence.traits, rng)
        claims = np.concatenate([facts[asked], false[~graph.records(false)]])
        is_true = np.arange(len(claims)) < np.count_nonzero(asked)
        claims, is_true = claims[team.share], is_true[team.share]
        thinned = Adjacency.of(kept, graph.entity_count, graph.relation_count // 2)
        around = replace(circumstances, evidence=replace(evidence, adjacency=thinned))
        for places, features in around.of(claims):
            found.append((as_rows(features).astype(np.float32), claims[places, 1], is_true[places]))
            yield len(places) / len(claims) / folds
    return Claims(*map(np.concatenate, zip(*team.pooled(found), strict=True)))


def _swapped(absent: Ints, kept: Ints, traits: Traits, rng: Generator) -> Ints:
    """Each absent fact and as many kept ones, once with another subject and once another object."""
    found, by_predicate = [], places_by_relation(kept[:, 1], len(traits.shares) // 2)
    for predicate in distinct(absent[:, 1]).tolist():
        replaced, others = absent[absent[:, 1] == predicate], kept[by_predicate[predicate]]
        beside = rng.choice(others, min(len(others), len(replaced)), replace=False)
        originals = np.concatenate([replaced, beside])
        for side in (0, 1):
            fits = traits.fitting(2 * predicate + side)
            usual = np.append(replaced[:, 2 * side], others[:, 2 * side])
            pools = usual, np.flatnonzero(fits), len(fits)
            choices = [rng.choice(pool, len(originals)) for pool in pools]
            kinds = rng.choice(len(pools), len(originals), p=[USUAL, FITTING, ARBITRARY])
            found.append(copies := originals.copy())
            copies[:, 2 * side] = np.choose(kinds, choices)
    return np.concatenate(found)
