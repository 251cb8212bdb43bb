"""Wherever a group stands, its rows follow from those that it has alone."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from urllib.parse import quote

import pytest
from graphs import PREFIX
from random_patterns import Generator, about, each_seed, kind_of, likely, run, scored

SEEDS = {"projects": range(100, 125), "recipes": range(100, 115)}
TOP = 2

pytestmark = each_seed(SEEDS)


@pytest.fixture
def generator(graph, seed):
    return Generator(graph, seed)


@pytest.fixture
def case(generator):
    """Its first answer variable is the key, which every row binds."""
    case = generator.case()
    key = case.elements[0].split()[0]
    return replace(case, answers=tuple(dict.fromkeys([key, *case.answers])))


@pytest.fixture
def outer(generator, case):
    """A plain pattern that binds the key, and no other variable of the group."""
    key = case.answers[0]
    return f"{key} {generator.step(kind_of(key))[0]} [] ."


@pytest.fixture
def alone(database, case):
    return scored(database, case.select(case.group("TOP ALL"), "DISTINCT"))


def keys_of(database, case, pattern):
    return {key for (key,) in run(database, f"SELECT {case.answers[0]} {{ {pattern} }}")}


def best_scores(rows, top=None):
    """By key. Scores, because which of two tied rows is kept may hinge on a last digit."""
    found = defaultdict(list)
    for (key, *_), score in likely(rows):
        found[key].append(score)
    ranked = ((key, sorted(scores, reverse=True)[:top]) for key, scores in found.items())
    return {(key, place): score for key, scores in ranked for place, score in enumerate(scores)}


def strong_keys(database, case):
    """A threshold that no key's score is near, and the keys above it."""
    narrow = replace(case, answers=case.answers[:1])
    rows = scored(database, narrow.select(case.group("TOP ALL"), "DISTINCT"))
    scores = sorted({0, 1, *(score for _, score in rows)})
    low, high = max(pairwise(scores), key=lambda gap: gap[1] - gap[0] * 1.5)
    return (low + high) / 2, {key for (key,), score in rows if score >= high}


def test_per_keeps_the_best_of_each_key(database, case, alone):
    group = case.group(f"TOP {TOP} PER {case.answers[0]}")
    found = scored(database, case.select(group, "DISTINCT"))
    assert best_scores(found) == about(best_scores(alone, TOP))
    assert dict(found) == about({binding: dict(alone)[binding] for binding, _ in found})


def test_optional_cuts_for_each_outer_binding_and_keeps_them_all(database, case, outer, alone):
    keys = keys_of(database, case, outer)
    query = case.select(f"{outer} OPTIONAL {{ {case.group(f'TOP {TOP}')} }}", "DISTINCT")
    rows = run(database, query)
    matched = [(row[:-1], float(row[-1].value)) for row in rows if row[-1] is not None]
    expected = [(binding, score) for binding, score in alone if binding[0] in keys]
    assert best_scores(matched) == about(best_scores(expected, TOP))
    assert {b for b, s in matched if s == 1} == {b for b, s in expected if s == 1}
    assert {row[0] for row in rows if row[-1] is None} == keys - {b[0] for b, _ in expected}


@pytest.mark.parametrize("keyword", ["FILTER EXISTS", "FILTER NOT EXISTS", "MINUS"])
def test_a_test_holds_from_min_upwards(database, case, outer, keyword):
    threshold, strong = strong_keys(database, case)
    keys = keys_of(database, case, outer)
    found = keys_of(database, case, f"{outer} {keyword} {{ {case.group(f'MIN {threshold:f}')} }}")
    assert found == (keys & strong if keyword == "FILTER EXISTS" else keys - strong)


def test_each_branch_of_a_union_has_its_own_rows(database, case):
    first, second = case.group("TOP 1"), case.group("TOP 3")
    apart = [row for group in (first, second) for row in scored(database, case.select(group))]
    together = scored(database, case.select(f"{first} UNION {second}"))
    assert Counter(together) == Counter(apart)


def test_a_sub_select_passes_the_score_on_or_keeps_only_strong_rows(database, case):
    inner = case.select(case.group("TOP 4"))
    with_score = inner.replace(" {", " ?score {", 1)
    assert scored(database, case.select(f"{{ {with_score} }}")) == scored(database, inner)
    strong = [binding for binding, score in scored(database, inner) if score >= 0.5]
    assert Counter(run(database, case.select(f"{{ {inner} }}"))) == Counter(strong)


def test_an_aggregate_sums_the_rows_of_select_star(database, case):
    where = f"{{ {case.group('TOP 5')} }}"
    rows = scored(database, f"SELECT * {where}")
    ((count, total),) = run(database, f"SELECT (COUNT(*) AS ?n) (SUM(?score) AS ?sum) {where}")
    assert int(count.value) == len(rows)
    assert float(total.value) == pytest.approx(sum(score for _, score in rows))


def test_ask_construct_and_update_take_the_strong_rows(database, case):
    key, where = case.answers[0], f"WHERE {{ {case.group('TOP ALL')} }}"
    rows = scored(database, f"SELECT DISTINCT {key} {where}")
    strong = {binding[0] for binding, score in rows if score >= 0.5}
    template = f"{{ :found :is {key} }}"
    assert {t.object for t in database.query(f"{PREFIX} CONSTRUCT {template} {where}")} == strong
    preview = database.update(f"{PREFIX} INSERT {template} {where}", dry_run=True)
    assert {quad.object for quad in preview.added_quads} == strong
    assert database.query(f"{PREFIX} ASK {where}") or not strong


def test_the_service_spelling_and_why_change_no_row(database, case):
    per = quote(case.answers[0][1:])
    service = f"SERVICE <urn:approxsparql:approx?top={TOP}&per={per}&why=w> {{ {case.pattern} }}"
    rows = run(database, case.select(service).replace(" {", " ?w {", 1))
    plain = scored(database, case.select(case.group(f"TOP {TOP} PER {case.answers[0]}")))
    assert [(tuple(row[:-2]), float(row[-1].value)) for row in rows] == plain
    for *_, why, score in rows:
        assert why is None if score.value == "1" else json.loads(why.value)["guesses"]
