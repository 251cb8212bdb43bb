"""Set facts aside, to stop and to calibrate on."""

import math
from typing import Self

import numpy as np
from pyoxigraph import Quad

from approxsparql.errors import TrainingError
from approxsparql.model.following import without
from approxsparql.records import record
from approxsparql.scoring.arrays import Ints, Mask, Tensor
from approxsparql.training.options import Options
from approxsparql.training.survey import Survey

SINGLE_SHARE = 0.10
PAIR_SHARE = 0.03  # of linked pairs, hidden whole: a fact's mirror may be missing with it
ENOUGH_HELD = 25_000
FEWEST_HELD = 100
PARTS = 4  # fewer in a large graph, which hardly misses its held-out facts


@record
class Labelling:
    """How held-out facts relate to truth: P(held out) = share × sigmoid(z + shift).

    Here sigmoid(z) is the probability that an unrecorded fact is true. The facts that are really
    missing pass for wrong answers, so even a certain fact is labelled right only `share` of the
    time. And a graph with more facts missing raises every fact's odds, by `shift`.
    """

    share: float
    shift: float

    @classmethod
    def of_drawn(cls, held_share: float, missing_rate: float) -> Self:
        held = held_share * (1 - missing_rate)  # as a share of all true facts
        return cls(held / (held + missing_rate), math.log1p(held / missing_rate))

    def held_out(self, true: Tensor) -> Tensor:
        """The probability of being held out, from that of being true."""
        return self.share * true / (true + (1 - true) * math.exp(-self.shift))


@record
class Trial:
    """A graph that lacks some facts, to be found again."""

    kept: Ints
    held: Ints
    labelling: Labelling
    # Between entities that are still linked, only facts that were drawn singly can be held out.
    labelling_if_linked: Labelling

    @classmethod
    def of_drawn(cls, facts: Ints, hidden: Mask, scale: float, missing_rate: float) -> Self:
        singly = scale * SINGLE_SHARE
        either = 1 - (1 - singly) * (1 - scale * PAIR_SHARE)
        labellings = (Labelling.of_drawn(share, missing_rate) for share in (either, singly))
        return cls(facts[~hidden], facts[hidden], *labellings)


@record
class Holdout:
    """Embeddings learn without all the held-out facts. The classifier meets them a part at a time,
    with the other parts put back: so it sees nearly the graph that it will serve."""

    whole: Trial
    parts: list[Trial]

    @classmethod
    def drawn(cls, facts: Ints, options: Options, fold: int = 0) -> Self:
        """The folds of one seed hold out different facts."""
        rng, missing_rate = np.random.default_rng(options.seed), options.missing_rate
        scale = min(1, ENOUGH_HELD / len(facts) / (SINGLE_SHARE + PAIR_SHARE))
        ends, pairs = facts[:, ::2], pair_numbers(facts)
        # A draw from 0 to 1 hides the fact, and the draw's size picks the part.
        single = rng.random(len(facts)) / (scale * SINGLE_SHARE) - fold
        paired = rng.random(len(facts))[pairs] / (scale * PAIR_SHARE) - fold
        hidden = (np.floor(single) == 0) | (np.floor(paired) == 0)
        # Nothing could be learned about an entity that lost its last fact.
        hidden &= np.isin(ends, ends[~hidden]).all(axis=1)
        whole, count = Trial.of_drawn(facts, hidden, scale, missing_rate), math.ceil(PARTS * scale)
        if count == 1:
            return cls(whole, [whole])
        in_part = [
            hidden & ((np.floor(single * count) == part) | (np.floor(paired * count) == part))
            for part in range(count)
        ]
        return cls(whole, [Trial.of_drawn(facts, m, scale / count, missing_rate) for m in in_part])

    @classmethod
    def given(cls, facts: Ints, validation: Ints, missing_rate: float) -> Self:
        """Validation facts are some of the missing ones, and never quite all."""
        missing = len(facts) * missing_rate / (1 - missing_rate)
        at_least = max(missing, len(validation) / 0.9)
        labelling = Labelling(len(validation) / at_least, math.log(at_least / missing))
        trial = Trial(facts, validation, labelling, labelling)
        return cls(trial, [trial])


def pair_numbers(facts: Ints) -> Ints:
    """Facts get the same number if they link the same two entities, in either direction."""
    ends = np.sort(facts[:, ::2], axis=1)
    return np.unique(ends[:, 0] * (ends.max() + 1) + ends[:, 1], return_inverse=True)[1]


def set_aside(
    survey: Survey, validation: list[Quad] | None, options: Options
) -> tuple[Holdout, list[str]]:
    """The holdout, which is empty on a graph too small to calibrate on, and notices about it."""
    facts, missing_rate, notices = survey.facts, options.missing_rate, []
    if validation is not None:
        usable = without(np.unique(survey.vocabulary.facts(validation), axis=0), facts)
        if not len(usable):
            raise TrainingError(
                "the validation file is of no use: it needs links between entities of the graph, "
                "by predicates of the graph, that the graph itself lacks"
            )
        if len(usable) >= FEWEST_HELD:
            if skipped := len(set(validation)) - len(usable):
                notices.append(
                    f"{skipped:,} validation triples were skipped: they are recorded already, "
                    "are plain values, or have terms that the graph lacks"
                )
            return Holdout.given(facts, usable, missing_rate), notices
        notices.append(
            f"the validation file was not used: it has {len(usable)} usable facts, "
            f"and calibration takes {FEWEST_HELD}"
        )
    if len(facts) * SINGLE_SHARE >= FEWEST_HELD:
        holdout = Holdout.drawn(facts, options)
        if len(holdout.whole.held) >= FEWEST_HELD // 2:
            return holdout, notices
    return Holdout.given(facts, facts[:0], missing_rate), notices
