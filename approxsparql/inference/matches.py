"""The best match of each row of a table, which only WHY needs.

It is an array [rows, factors] of facts and their chances, whose product is the match's chance.
None stands for matches that guess nothing.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.reasons import Fact
from approxsparql.scoring.arrays import Floats, Ints

Matches: TypeAlias = NDArray[np.void] | None

NO_FACT = -1  # the factor of a negation, or padding
_PADDING = np.array((NO_FACT, 1.0), [("fact", np.int64), ("chance", np.float64)])


def fact_numbers(graph: Adjacency, sources: Ints, relation: int, targets: Ints) -> Ints:
    """One number for each fact, from whichever end it is seen."""
    subjects, objects = (targets, sources) if relation % 2 else (sources, targets)
    return graph.question(subjects, relation & ~1) * graph.entity_count + objects


def guessed_facts(graph: Adjacency, match: NDArray[np.void]) -> dict[Fact, float]:
    found = {}
    for number, chance in match.tolist():
        if number != NO_FACT and chance < 1:
            question, target = divmod(number, graph.entity_count)
            subject, relation = divmod(question, graph.relation_count)
            found[subject, relation // 2, target] = chance
    return found


def unexcluded(match: NDArray[np.void]) -> float:
    """The chance that none of the negated patterns holds."""
    return float(match["chance"][match["fact"] == NO_FACT].prod())


def single(facts: Ints | int, chances: Floats) -> Matches:
    matches = np.full((len(chances), 1), _PADDING)
    matches["fact"][:, 0], matches["chance"][:, 0] = facts, chances
    return matches


def both(first: Matches, second: Matches) -> Matches:
    present = [matches for matches in (first, second) if matches is not None]
    return np.hstack(present) if present else None


def stacked(parts: Sequence[Matches], lengths: Sequence[int]) -> Matches:
    widths = [matches.shape[1] for matches in parts if matches is not None]
    if not widths:
        return None
    result, first = np.full((sum(lengths), max(widths)), _PADDING), 0
    for matches, length in zip(parts, lengths, strict=True):
        if matches is not None:
            result[first : first + length, : matches.shape[1]] = matches
        first += length
    return result


def best_of(matches: Matches, groups: Ints) -> Matches:
    """The likeliest in each group. Groups are numbered from 0, and none is empty."""
    if matches is None:
        return None
    order = np.lexsort((-matches["chance"].prod(axis=1), groups))
    return matches[order[np.diff(groups[order], prepend=-1) > 0]]
