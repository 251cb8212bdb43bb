"""The operators of a match's probability. Different facts are taken to be independent."""

import numpy as np

from approxsparql.scoring.arrays import Floats, Ints, Tensor

# A guess stays clear of 0 and 1, so that it never passes for a fact.
LEAST, MOST = 1e-30, 0.9999
FAINT = 0.25  # a row below this rests on weak guesses, or on several
_ALMOST = 1 - 1e-12
_MIXER = 0x1E3779B97F4A7C15  # an odd number with no pattern, to hash two numbers into one


def sigmoid(logits: Floats) -> Floats:
    """Into [LEAST, MOST], squeezed rather than clipped, so that no two guesses come to tie."""
    return LEAST + MOST / (1 + np.exp(-logits.astype(np.float64).clip(-60, 60)))


def both(first: Floats, second: Floats) -> Floats:
    return first * second


def unless(chances: Floats, excluded: Floats) -> Floats:
    return chances * (1 - excluded)


def any_of(chances: Floats, hinges: Ints, groups: Ints, count: int) -> tuple[Floats, Ints]:
    """Noisy-or within each group, and the hinge of the group's best member.

    Members that hinge on the same fact stand or fall together, so only the best of them counts.
    Without that, one guess would become near certain by being reached in many recorded ways.
    """
    best, best_hinges = np.zeros(count), np.full(count, -1)
    np.maximum.at(best, groups, chances)
    leaders = chances == best[groups]
    np.maximum.at(best_hinges, groups[leaders], hinges[leaders])
    if count == len(chances):
        return best, best_hinges

    ways, members = np.unique(hinges * _MIXER + groups, return_inverse=True)
    way_chances, way_groups = np.zeros(len(ways)), np.empty(len(ways), np.int64)
    np.maximum.at(way_chances, members, chances.clip(max=_ALMOST))
    way_groups[members] = groups
    combined = -np.expm1(np.bincount(way_groups, np.log1p(-way_chances), count))
    return np.where(best == 1, 1, combined.clip(max=_ALMOST)), best_hinges


def bent(chances: Tensor, powers: Tensor, knee: float = FAINT) -> Tensor:
    """Raise the part below the knee to a power: one under 1 lifts faint rows, in their order."""
    faint = chances.clip(max=knee)
    return chances - faint + knee * (faint / knee) ** powers


def as_score(chances: Floats) -> Floats:
    """Six significant digits, strictly between 0 and 1."""
    chances = chances.clip(1e-300, 0.999999)
    scale = 10.0 ** (5 - np.floor(np.log10(chances)))
    return np.asarray(np.round(chances * scale) / scale)


def as_similarity(cosines: Floats) -> Floats:
    """Six decimals: the rest is the noise of single precision."""
    return np.round(cosines.astype(np.float64), 6)
