"""The operators of a match's probability. Facts are taken to be independent."""

import numpy as np

from approxsparql.scoring.arrays import Floats, Ints

# A guess stays clear of 0 and 1, so that it never passes for a fact.
LEAST, MOST = 1e-30, 0.9999


def sigmoid(logits: Floats) -> Floats:
    """Into [LEAST, MOST], squeezed rather than clipped, so that no two guesses come to tie."""
    return LEAST + MOST / (1 + np.exp(-logits.astype(np.float64).clip(-60, 60)))


def both(first: Floats, second: Floats) -> Floats:
    return first * second


def unless(chances: Floats, excluded: Floats) -> Floats:
    return chances * (1 - excluded)


def any_of(chances: Floats, groups: Ints, count: int) -> Floats:
    """Noisy-or within each group. Only a group with a certain member gets 1."""
    certain = chances == 1
    none = np.bincount(groups, np.log1p(-np.where(certain, 0, chances) / (1 + 1e-12)), count)
    combined = np.minimum(-np.expm1(none), 1 - 1e-12)
    combined[groups[certain]] = 1
    return combined


def as_score(chances: Floats) -> Floats:
    """Six significant digits, strictly between 0 and 1."""
    chances = chances.clip(1e-300, 0.999999)
    scale = 10.0 ** (5 - np.floor(np.log10(chances)))
    return np.asarray(np.round(chances * scale) / scale)
