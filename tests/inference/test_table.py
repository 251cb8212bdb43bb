import itertools
import random

import numpy as np
import pytest

from approxsparql.inference.table import Table


def random_table(rng, names):
    bindings = rng.sample(list(itertools.product(range(3), repeat=len(names))), 2 ** len(names))
    columns = dict(zip(names, np.array(bindings).T, strict=True))
    return Table.independent(columns, np.array([rng.choice([1.0, rng.random()]) for _ in bindings]))


def as_dict(table):
    names = sorted(table.columns)
    return {
        tuple((name, int(table.columns[name][row])) for name in names): table.chances[row]
        for row in range(len(table))
    }


@pytest.mark.parametrize("seed", range(10))
def test_join_is_the_natural_join(seed):
    rng = random.Random(seed)
    left, right = (random_table(rng, rng.sample("abcde", rng.randint(1, 4))) for _ in range(2))
    expected = {
        tuple(sorted({*a, *b})): p * q
        for a, p in as_dict(left).items()
        for b, q in as_dict(right).items()
        if len({*a, *b}) == len(dict(a + b))
    }
    assert as_dict(left.join(right)) == pytest.approx(expected)


def test_many_guesses_never_add_up_to_a_fact():
    table = Table.independent(
        {"x": np.array([0] * 50 + [1, 1])}, np.array([0.9999] * 50 + [1, 0.5])
    )
    guess, fact = table.onto("x").chances
    assert 0.9999 < guess < 1 == fact


def test_a_join_that_is_too_large_keeps_the_likely_rows_and_says_what_it_lost(monkeypatch):
    monkeypatch.setattr("approxsparql.inference.table.MOST_ROWS", 100)
    left = Table.independent({"a": np.arange(50)}, np.linspace(0.9, 0.1, 50))
    joined = left.join(Table.certain({"b": np.arange(10)}, 10))
    kept = len(joined) // 10
    assert 0 < len(joined) <= 100
    assert set(joined.columns["a"]) == set(range(kept))
    assert joined.lost == left.chances[kept]


@pytest.mark.parametrize("names", ["", "a", "ab"])
def test_the_best_of_each_binding_stay_with_their_ties(names):
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(-1, 3, size=300) for name in "ab"} | {"row": np.arange(300)}
    table = Table.independent(columns, 10.0 ** -rng.integers(30, size=300))
    owners = table.groups(names)[1]
    better = (owners[:, None] == owners) & (table.chances[:, None] < table.chances)
    kept = table.best_of_each(names, 4).columns["row"]
    assert kept.tolist() == np.flatnonzero(better.sum(axis=1) < 4).tolist()
