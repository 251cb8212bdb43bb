"""The rules of docs/language.md as properties of seeded, random queries."""

from collections import Counter
from dataclasses import replace

import pytest
from random_patterns import (
    VARIABLE,
    Generator,
    about,
    compatible,
    each_seed,
    likely,
    merged,
    run,
    scored,
)

SEEDS = {"projects": [*range(30), 206, 245], "recipes": range(20), "firm": range(6)}

pytestmark = each_seed(SEEDS)


@pytest.fixture
def case(graph, seed):
    return Generator(graph, seed).case()


def test_exact_rows_are_the_plain_ones_and_no_likely_row_repeats_one(database, case):
    plain = Counter(run(database, case.select(case.pattern)))
    found = scored(database, case.select(case.group("TOP 20")))
    guesses = [binding for binding, _ in likely(found)]
    assert Counter(binding for binding, score in found if score == 1) == plain
    assert len(set(guesses)) == len(guesses) <= 20
    assert plain.keys().isdisjoint(guesses)
    scores = [score for _, score in found]
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score <= 1 for score in scores)


def test_a_smaller_top_is_a_prefix(database, case):
    few, many = (scored(database, case.select(case.group(f"TOP {top}"))) for top in (3, 300))
    assert few == many[: len(few)]
    assert len(likely(few)) == min(3, len(likely(many)))


def test_names_and_order_change_no_score(database, case):
    names = sorted(set(VARIABLE.findall(case.pattern)))
    new = {name: f"?v{len(names) - place:02}" for place, name in enumerate(names)}
    # These depend on what stands before them.
    movable = not any(e.startswith(("MINUS", "OPTIONAL", "BIND")) for e in case.elements)
    elements = case.elements[::-1] if movable else case.elements
    other = replace(
        case,
        elements=tuple(VARIABLE.sub(lambda match: new[match[0]], e) for e in elements),
        answers=tuple(new[name] for name in case.answers),
    )
    first, second = (scored(database, c.select(c.group("TOP ALL"))) for c in (case, other))
    assert dict(second) == about(first)


def test_top_counts_the_survivors_of_a_filter(database, case):
    condition = f"FILTER(!BOUND({case.answers[0]}) || MD5(STR({case.answers[0]})) < '8')"
    few, every = (
        likely(scored(database, case.select(f"{case.group(top)} {condition}")))
        for top in ("TOP 3", "TOP ALL")
    )
    assert few == every[:3]


def test_a_neighbour_joins_with_the_rows_of_the_group_alone(database, case):
    group = case.group("TOP ALL")
    alone = set(scored(database, case.select(group)))
    allowed = run(database, case.select(case.neighbour, "DISTINCT"))
    expected = {}
    for binding, score in sorted(alone, key=lambda row: row[1]):
        expected |= {merged(binding, row): score for row in allowed if compatible(binding, row)}
    for where in (f"{case.neighbour} {group}", f"{group} {case.neighbour}"):
        assert dict(scored(database, case.select(where, "DISTINCT"))) == about(expected)


def test_the_scores_of_sibling_groups_multiply(database, case):
    first, second = case.group("TOP ALL"), f"APPROX TOP ALL {{ {case.neighbour} }}"
    shared = tuple(v for v in case.answers if v in VARIABLE.findall(case.neighbour))
    left, right = (
        dict(scored(database, replace(case, answers=shared).select(group)))
        for group in (first, second)
    )
    expected = {}
    for score, binding in sorted(
        ((left[a] * right[b], merged(a, b)) for a in left for b in right if compatible(a, b)),
        key=lambda row: row[0],
    ):
        expected[binding] = score
    query = replace(case, answers=shared).select(f"{first} {second}", "DISTINCT")
    assert dict(scored(database, query)) == about(expected)


def test_distinct_order_by_and_limit_only_rearrange_the_rows(database, case):
    query = case.select(case.group("TOP 5"), "DISTINCT")
    distinct = list(dict.fromkeys(scored(database, case.select(case.group("TOP 5")))))
    assert scored(database, query) == distinct
    assert scored(database, f"{query} LIMIT 4 OFFSET 1") == distinct[1:5]
    ascending = scored(database, f"{query} ORDER BY ?score")
    assert Counter(ascending) == Counter(distinct)
    assert [score for _, score in ascending] == sorted(score for _, score in distinct)
