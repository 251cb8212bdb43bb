"""Where most entities are left out, a search must still find the rows that a full scan finds."""

import pytest
from graphs import PREFIX, company, rows, split, trained, write_facts

TEAMS = [f"team{number}" for number in range(0, 200, 8)]


@pytest.fixture(scope="module")
def corporation(tmp_path_factory):
    recorded, _ = split(company(teams=200))
    return trained(write_facts(recorded, tmp_path_factory.mktemp("kg") / "g.nt"))


def guesses(database, top, pattern):
    found = rows(database, f"SELECT DISTINCT ?x {{ APPROX TOP {top} {{ {pattern} }} }}")
    return {x: score for x, score in found if score < 1}


def strong(found):
    return {row: score for row, score in found.items() if score > 0.1}


@pytest.mark.parametrize(
    "pattern",
    [
        ":{team} :employs ?x",
        ":{team} :employs/:worksOn/^:worksOn ?x",
        ":{team} :employs ?x . ?x :speaks :language1",
        "?x :memberOf :{team} FILTER NOT EXISTS {{ ?x :speaks :language1 }}",
    ],
)
def test_no_strong_guess_is_missed(corporation, pattern):
    few, scanned = (
        strong(
            {
                (team, x): score
                for team in TEAMS
                for x, score in guesses(corporation, top, pattern.format(team=team)).items()
            }
        )
        for top in (300, "ALL")
    )
    assert scanned and few == pytest.approx(scanned, rel=1e-4)


def test_a_hub_that_lacks_many_facts_gets_as_many_rows_as_top_asks_for(corporation):
    assert len(guesses(corporation, 300, "?x :speaks :language1")) == 300


def test_each_of_many_subjects_gets_its_strong_guesses(corporation):
    teams = " ".join(f":{team}" for team in TEAMS)
    query = f"SELECT ?t ?x {{ VALUES ?t {{ {teams} }} APPROX TOP 10 PER ?t {{ ?t :employs ?x }} }}"
    together = {(team, x): score for team, x, score in rows(corporation, query) if score < 1}
    apart = {
        (team, x): score
        for team in TEAMS
        for x, score in guesses(corporation, 10, f":{team} :employs ?x").items()
    }
    assert len(together) == 10 * len(TEAMS)
    assert strong(apart) and strong(together) == pytest.approx(strong(apart), rel=1e-4)


def test_recorded_answers_take_no_places_of_a_subjects_likely_rows(corporation):
    query = "SELECT ?x ?l { VALUES ?l { :language1 } APPROX TOP 300 PER ?l { ?x :speaks ?l } }"
    assert sum(score < 1 for *_, score in rows(corporation, query)) == 300


def test_a_negation_that_leaves_too_few_candidates_is_noticed(corporation):
    pattern = ":team0 :employs ?x FILTER NOT EXISTS { ?x :speaks [] }"
    few, many, every = (
        corporation.query(f"{PREFIX} SELECT ?x {{ APPROX TOP {top} {{ {pattern} }} }}")
        for top in (3, 300, "ALL")
    )
    assert len(many) < len(every) and "cut short" in many.notices[0]
    assert not few.notices and not every.notices
