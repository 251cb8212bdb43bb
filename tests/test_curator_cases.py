"""The curator's queries on AIFB do what their comments expect."""

import json
from collections import Counter

import pytest
from graphs import trained
from shared_data import shared_path

CASES = shared_path("cases")
SWRC = "PREFIX : <http://swrc.ontoware.org/ontology#>\n"


@pytest.fixture(scope="module")
def aifb():
    return trained(shared_path("data", "aifb.n3.gz"))


def text_of(number):
    (path,) = CASES.glob(f"{number:02}-*")
    return path.read_text()


def answer(aifb, number):
    result = aifb.query(text_of(number))
    assert result.notices == ()
    return result


def plain(aifb, columns, pattern):
    """The distinct rows, or values of one column."""
    rows = aifb.query(f"{SWRC} SELECT {columns} {{ {pattern} }}").rows
    return {row if row[1:] else row[0] for row in rows}


def score(row, column="score"):
    return float(row[column].value)


def test_projects_on_a_topic(aifb):
    on_topic = plain(aifb, "?p", '?p a :Project ; :isAbout/:name "semantic web"')
    recorded = plain(aifb, "?p", '[] :name "Peter Haase" ; :worksAtProject ?p')
    projects = {row["project"] for row in answer(aifb, 1)}
    assert len(projects) == 10
    assert projects <= on_topic - recorded


def test_shared_topics(aifb):
    result = answer(aifb, 2)
    exact = aifb.query(text_of(2).replace("APPROX TOP 10 WHY ?why", ""))
    assert {r["topic"] for r in result if score(r) == 1} == {row["topic"] for row in exact}
    assert len({row["topic"] for row in result}) == len(result) == len(exact) + 10
    guesses = [
        g for row in result if score(row) < 1 for g in json.loads(row["why"].value)["guesses"]
    ]
    assert len(guesses) >= 10
    assert all(guess["predicate"].endswith(("#isAbout>", "#worksAtProject>")) for guess in guesses)


def test_best_group_per_person(aifb):
    result = answer(aifb, 3)
    people = plain(aifb, "?p", "?p a :Person FILTER NOT EXISTS { ?p :affiliation [] }")
    counts = Counter(row["person"] for row in result)
    assert counts.keys() == people
    assert max(counts.values()) <= 2
    groups = {row["group"] for row in result}
    assert {None} < groups <= {None, *plain(aifb, "?g", "?g a :ResearchGroup")}
    outsiders = [row for row in result if "Extern" in row["person"].value]
    assert sum(bool(row["group"]) and score(row) >= 0.5 for row in outsiders) < len(outsiders) / 50


def test_suggestions_as_turtle(aifb):
    triples = answer(aifb, 4).triples
    assert triples == answer(aifb, 4).triples
    assert max(Counter(triple.subject for triple in triples).values()) == 3
    assert plain(aifb, "?s", "?s :isAbout []").isdisjoint(triple.subject for triple in triples)
    assert len(aifb.query(text_of(4).replace("MIN 0.01", ""))) < len(triples)


def test_recorded_and_expected_counts(aifb):
    result = answer(aifb, 5)
    counts = Counter(g for _, g in plain(aifb, "?p ?g", "?p a :Person ; :affiliation ?g"))
    assert {row["group"]: score(row, "recorded") for row in result} == counts
    assert all(score(row, "expected") >= score(row, "recorded") for row in result)


def test_reviewers_without_conflict(aifb):
    result = answer(aifb, 6)
    assert sum(result.likely) == 20
    author = '?a :name "Peter Haase" .'
    coauthors = plain(aifb, "?r", f"{author} [] :author ?r, ?a")
    sharing = "APPROX TOP ALL MIN 0.3 { ?a :worksAtProject ?p . ?r :worksAtProject ?p }"
    colleagues = {reviewer for reviewer, _ in plain(aifb, "?r", f"{author} {sharing}")}
    assert (coauthors | colleagues).isdisjoint(row["reviewer"] for row in result)


def test_cycle_with_two_answers(aifb):
    result = aifb.query(text_of(7))
    exact = aifb.query(text_of(7).replace("APPROX TOP 20", ""))
    assert len(result) == len(exact) + 20 == len(exact) + sum(result.likely)
    assert all(row["a"].value < row["b"].value for row in result)


def test_how_are_they_related(aifb):
    linking = plain(aifb, "?r", "[ a :Person ] ?r [ a :Project ]")
    assert set() < {row["relation"] for row in answer(aifb, 8)} <= linking


def test_missing_types(aifb):
    lacking = "?p a :InProceedings FILTER NOT EXISTS { ?p a :Publication } BIND(:Publication AS ?c)"
    assert {row[:2] for row in answer(aifb, 9).rows[:5]} == plain(aifb, "?p ?c", lacking)


def test_suspicious_facts(aifb):
    """`benchmarks/planted_facts.py` plants them before training."""
    values = [score(row, "plausibility") for row in answer(aifb, 10)]
    assert len(values) == 20
    assert values == sorted(values)
    assert 0 < values[0] < values[-1] < 1


def test_namesakes(aifb):
    values = [score(row, "similarity") for row in answer(aifb, 11)]
    assert values == sorted(values, reverse=True)
    assert 1 >= values[0] > values[-1] >= -1


def test_stage_suggestions(aifb):
    before = answer(aifb, 3)
    quads = aifb.update(text_of(12), dry_run=True).added_quads
    assert {quad.graph_name.value for quad in quads} == {"urn:suggested"}
    assert aifb.update(text_of(12)).added == 3 * len({r["person"] for r in before if r["group"]})
    assert answer(aifb, 3) == before
