"""The entities that a walk from the sources speaks for most: a first, rough ranking."""

from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import add

import numpy as np

from approxsparql.inference.budget import MOST_REACHED
from approxsparql.inference.expansion import Expansion
from approxsparql.inference.retrieval import share_of
from approxsparql.model.multimap import distinct
from approxsparql.scoring.arrays import Floats, Ints, Mask

PROPOSALS_PER_ANSWER = 0.4  # a question with many recorded answers lacks many too
ODDS_BY_PROMISE = 0.1  # roughly, of a fact being true
UNSUPPORTED = 1e-4  # the chance of a fact that nothing speaks for
_LEAST_DOUBT = 1e-9  # keeps odds finite


def proposals(
    expansions: Sequence[Expansion], fits: Mask, count: int, subjects: Collection[str]
) -> Iterator[Ints]:
    """`subjects` are the other answer variables, each of whose values wants rows of its own."""
    several = [e for e in expansions if e.edge.source in subjects and len(e.sources) > 1]
    for expansion in several:
        if expansion.promise:
            yield _for_each_source(expansion, fits, share_of(count, len(expansion.chosen)))
    if not several:
        answers = min(MOST_REACHED, *(len(e.followed_from_chosen[1]) for e in expansions))
        yield from _for_all(expansions, fits, count + int(PROPOSALS_PER_ANSWER * answers))
    if subjects:  # what is recorded for one of them may be a good guess for another
        reached = (distinct(expansion.followed[1]) for expansion in expansions)
        yield from (entities for entities in reached if len(entities) <= MOST_REACHED)


def _for_all(expansions: Sequence[Expansion], fits: Mask, count: int) -> list[Ints]:
    """The targets that are likeliest on all the edges together, and those that guesses could lift
    the most. What is certain on every edge needs no guess."""
    supports = [(_recorded(e, len(fits)), _promised(e, len(fits))) for e in expansions]
    (targets,) = (fits & (reduce(add, chain(*supports)) > 0)).nonzero()
    odds = np.array([[each[targets] for each in support] for support in supports])
    recorded, promised = (odds / (1 + odds)).swapaxes(0, 1)
    before = recorded.prod(axis=0)
    after = (recorded + (1 - recorded) * (promised + UNSUPPORTED)).prod(axis=0)
    (open_,) = (before < 1).nonzero()
    rankings = [after] if all(len(e.sources) == 1 for e in expansions) else [after, after - before]
    return [_strongest(targets[open_], ranking[open_], count) for ranking in rankings]


def _for_each_source(expansion: Expansion, fits: Mask, count: int) -> Ints:
    (targets,) = (fits & (_promised(expansion, len(fits)) > 0)).nonzero()
    column = np.zeros(len(fits), np.int64)  # 0 gathers what does not fit
    column[targets] = np.arange(1, width := len(targets) + 1)
    strengths = np.zeros(len(expansion.chosen) * width, np.float32)
    for owners, ends, weights in expansion.promise:
        np.add.at(strengths, owners * width + column[ends], weights)
    owners, ends = expansion.followed_from_chosen
    strengths[owners * width + column[ends]] = 0
    return _strongest(targets, strengths.reshape(-1, width)[:, 1:], count).ravel()


def _recorded(expansion: Expansion, entity_count: int) -> Floats:
    """By entity: roughly the odds that a recorded fact leads there from a true source."""
    odds, (owners, targets) = np.zeros(entity_count, np.float32), expansion.followed
    source_odds = expansion.chances / (1 - expansion.chances + _LEAST_DOUBT)
    np.add.at(odds, targets, source_odds.astype(np.float32)[owners])
    return odds


def _promised(expansion: Expansion, entity_count: int) -> Floats:
    """The same for a missing fact."""
    odds = np.zeros(entity_count, np.float32)
    chances = expansion.chances[expansion.sources.searchsorted(expansion.chosen)]
    weights = (ODDS_BY_PROMISE * chances).astype(np.float32)
    for owners, targets, promise in expansion.promise:
        np.add.at(odds, targets, promise * (weights if len(weights) == 1 else weights[owners]))
    return odds


def _strongest(targets: Ints, strengths: Floats, count: int) -> Ints:
    if len(targets) <= count:
        return targets
    return targets[(-strengths).argpartition(count)[..., :count]]
