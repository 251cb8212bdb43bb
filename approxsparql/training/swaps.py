"""Sample what plausibility learns from: recorded facts, and copies with one end swapped.

The features mask the judged fact, so any recorded fact can be an example, and no holdout is needed.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.circumstances import Circumstances, as_rows
from approxsparql.model.traits import Traits
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.training.examples import chances_by
from approxsparql.training.holdout import pair_numbers
from approxsparql.training.progress import Work
from approxsparql.training.recipe import FOLDS

TRUE_CLAIMS = 6_000  # in all the folds; four times as many hardly help, even on large graphs
# A new end is that of another fact, any entity of a fitting kind, or any entity at all.
USUAL, FITTING, ARBITRARY = 0.55, 0.4, 0.05


class Claims(NamedTuple):
    features: Floats
    predicates: Ints
    recorded: Mask


def sample_claims(circumstances: Circumstances, folds: int, rng: Generator) -> Work[Claims]:
    """Recorded facts, more evenly by predicate than in the graph, and up to four swaps for each."""
    evidence, graph = circumstances.evidence, circumstances.evidence.adjacency
    facts, found = graph.facts(), []
    pairs, sizes = pair_numbers(facts), np.bincount(facts[:, 1])
    drawn = rng.random(len(facts)) < chances_by(sizes[facts[:, 1]] ** -0.5, TRUE_CLAIMS)
    fold_of = rng.integers(FOLDS, size=len(facts))[pairs]
    for fold in np.unique(fold_of[drawn])[:folds]:
        # A wrong fact stands either in place of a true one, which is then absent, or beside it.
        asked = drawn & (fold_of == fold)
        kept = facts[~np.isin(pairs, pairs[asked])]
        false = _swapped(facts[asked], kept, evidence.traits, rng)
        claims = np.concatenate([facts[asked], false[~graph.records(false)]])
        thinned = Adjacency.of(kept, graph.entity_count, graph.relation_count // 2)
        around = replace(circumstances, evidence=replace(evidence, adjacency=thinned))
        for places, features in around.of(claims):
            rows = as_rows(features).astype(np.float32)
            found.append((rows, claims[places, 1], places < np.count_nonzero(asked)))
            yield len(places) / len(claims) / folds
    return Claims(*map(np.concatenate, zip(*found, strict=True)))


def _swapped(absent: Ints, kept: Ints, traits: Traits, rng: Generator) -> Ints:
    """Each absent fact and as many kept ones, once with another subject and once another object."""
    found = []
    for predicate in np.unique(absent[:, 1]).tolist():
        replaced, others = (facts[facts[:, 1] == predicate] for facts in (absent, kept))
        originals = np.concatenate([replaced, rng.permutation(others)[: len(replaced)]])
        for side in (0, 1):
            fits = traits.fitting(2 * predicate + side)
            usual = np.concatenate([replaced, others])[:, 2 * side]
            pools = usual, np.flatnonzero(fits), len(fits)
            choices = [rng.choice(pool, len(originals)) for pool in pools]
            kinds = rng.choice(len(pools), len(originals), p=[USUAL, FITTING, ARBITRARY])
            found.append(copies := originals.copy())
            copies[:, 2 * side] = np.choose(kinds, choices)
    return np.concatenate(found)
