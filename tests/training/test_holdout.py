import numpy as np
import pytest

from approxsparql.training.holdout import Holdout, Labelling
from approxsparql.training.options import Options

OPTIONS = Options("cpu", seed=0, time_budget=None, missing_rate=0.1, progress=None)
LINKS = np.unique(np.random.default_rng(0).integers(1_000, size=(20_000, 2)), axis=0).tolist()
MIRRORED = np.array([fact for s, o in LINKS for fact in ((s, 0, o), (o, 1, s))])


def as_set(facts):
    return set(map(tuple, facts.tolist()))


def test_some_facts_are_held_out_with_their_mirrors_and_more_without():
    held = as_set(Holdout.drawn(MIRRORED, OPTIONS).whole.held)
    both = sum((o, 1 - p, s) in held for s, p, o in held)
    assert len(held) / len(MIRRORED) == pytest.approx(0.127, abs=0.01)
    assert both / len(MIRRORED) == pytest.approx(0.04, abs=0.01)


def test_the_parts_make_up_the_holdout_and_each_puts_the_rest_back():
    holdout = Holdout.drawn(MIRRORED, OPTIONS)
    assert set().union(*(as_set(part.held) for part in holdout.parts)) == as_set(holdout.whole.held)
    for part in holdout.parts:
        assert as_set(part.kept) == as_set(MIRRORED) - as_set(part.held)


def test_folds_share_only_facts_that_one_drew_singly_and_the_other_in_a_pair():
    first, second = (as_set(Holdout.drawn(MIRRORED, OPTIONS, fold).whole.held) for fold in (0, 1))
    assert len(first & second) < 0.07 * len(first)  # independent draws would share 0.127


def test_the_labelling_gives_the_share_of_unrecorded_facts_that_are_held_out():
    true, false, missing_rate, held_share = 1_000, 400, 0.2, 0.1
    missing, held = true * missing_rate, true * (1 - missing_rate) * held_share
    labelling = Labelling.of_drawn(held_share, missing_rate)
    assert labelling.held_out(missing / (missing + false)) == pytest.approx(
        held / (held + missing + false)
    )
