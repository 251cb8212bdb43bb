import json

import pytest
from graphs import PREFIX
from pyoxigraph import Literal

from approxsparql.syntax.iris import RDF_JSON


def guesses(database, options, pattern):
    """Those of each likely row, with its score."""
    query = f"{PREFIX} SELECT * {{ APPROX {options} WHY ?why {{ {pattern} }} }}"
    result = database.query(query)
    assert [row["why"] is not None for row in result] == list(result.likely)
    assert {row["why"].datatype for row in result if row["why"]} == {RDF_JSON}
    likely = (row for row in result if row["why"])
    return [(json.loads(row["why"].value)["guesses"], float(row["score"].value)) for row in likely]


def spelled(fact):
    return " ".join(fact[role] for role in ("subject", "predicate", "object"))


def short(fact):
    return spelled(fact).replace("<http://example.org/", "").replace(">", "")


def test_it_names_the_guess_and_the_facts_behind_it(projects):
    [([guess], score)] = guesses(projects, "TOP 1", ":Alice :worksOn ?p")
    assert (short(guess), guess["probability"]) == ("Alice worksOn Proj2", score)
    best = guess["support"][0]
    assert list(map(short, best["facts"])) == ["Alice colleagueOf Bob", "Bob worksOn Proj2"]
    assert 0 < best["confidence"] < 1


def test_a_row_may_rest_on_several_guesses_but_lists_no_recorded_fact(projects):
    pattern = ":Alice :worksOn :Proj2, :Proj1 . :Frank :worksOn :Proj3"
    [(listed, score)] = guesses(projects, "", pattern)
    assert sorted(map(short, listed)) == ["Alice worksOn Proj2", "Frank worksOn Proj3"]
    assert listed[0]["probability"] * listed[1]["probability"] == pytest.approx(score, rel=1e-4)


@pytest.mark.parametrize("options", ["TOP 40", "TOP 1 PER ?w", "TOP 5 METHOD MPQE"])
def test_every_guess_has_support_that_is_recorded_and_leads_to_it(firm, options):
    found = guesses(firm, options, "?w :memberOf :team3 ; :worksOn ?p")
    assert found
    for guess in (guess for listed, _ in found for guess in listed):
        assert not firm.query(f"ASK {{ {spelled(guess)} }}")
        assert guess["support"]
        for reason in guess["support"]:
            assert firm.query(f"ASK {{ {' . '.join(map(spelled, reason['facts']))} }}")
            ends = {fact[role] for fact in reason["facts"] for role in ("subject", "object")}
            touched = ends & {guess["subject"], guess["object"]}
            assert len(touched) == (1 if reason["confidence"] is None else 2)


def test_categories_and_blank_nodes_are_spelled_as_terms(recipes):
    [([guess], _)] = guesses(recipes, "TOP 1", "?d food:cuisine ?c")
    assert guess["object"] == str(Literal(guess["object"].strip('"')))
    [([guess], _)] = guesses(recipes, "TOP 1", "?v food:adds food:Garlic")
    assert guess["subject"].startswith("_:")


def test_it_accounts_for_a_negation(projects):
    pattern = ":Alice :worksOn ?p FILTER NOT EXISTS { :Frank :worksOn ?p }"
    _, row = projects.query(f"{PREFIX} SELECT * {{ APPROX TOP 1 WHY ?why {{ {pattern} }} }}")
    why = json.loads(row["why"].value)
    expected = pytest.approx(float(row["score"].value), rel=1e-4)
    assert why["guesses"][0]["probability"] * why["negation"] == expected


def test_a_filter_may_read_it(projects):
    where = 'APPROX TOP 1 WHY ?why { :Alice :worksOn ?p } FILTER(CONTAINS(STR(?why), "Proj4"))'
    (row,) = projects.query(f"{PREFIX} SELECT ?p {{ {where} }}")
    assert row["p"].value.endswith("Proj4")
