"""What a pattern may hold besides links."""

import pytest
from graphs import rows, scores


@pytest.fixture(scope="module")
def alice(projects):
    return scores(projects, "SELECT ?p { APPROX TOP ALL { :Alice :worksOn ?p } }")


class TestVariablePredicates:
    def test_only_those_that_fit_are_offered(self, projects, alice):
        query = "SELECT ?r { APPROX TOP ALL { :Alice ?r :Proj2 } }"
        assert scores(projects, query) == {"worksOn": alice["Proj2"]}

    def test_it_is_the_union_of_all_predicates(self, projects):
        found = rows(projects, "SELECT ?r ?o { APPROX TOP ALL { :Alice ?r ?o } }")
        for predicate in ("worksOn", "colleagueOf", "interestedIn"):
            fixed = scores(projects, f"SELECT ?o {{ APPROX TOP ALL {{ :Alice :{predicate} ?o }} }}")
            assert {o: score for r, o, score in found if r == predicate} == pytest.approx(fixed)

    def test_plain_values_match_exactly_behind_a_guess(self, projects, alice):
        pattern = ":Alice :worksOn ?p . ?p ?r ?text FILTER(isLITERAL(?text))"
        found = scores(projects, f"SELECT ?text {{ APPROX TOP 1 {{ {pattern} }} }}")
        assert found == pytest.approx({"Graph embeddings": 1, "Link prediction": alice["Proj2"]})


class TestOptionalAndBind:
    def test_optional_adds_recorded_values_and_changes_no_score(self, projects, alice):
        pattern = ":Alice :worksOn ?p OPTIONAL { :Bob ?r ?p }"
        found = rows(projects, f"SELECT ?p ?r {{ APPROX TOP ALL {{ {pattern} }} }}")
        assert {p: score for p, _, score in found} == pytest.approx(alice)
        assert {p for p, r, _ in found if r} == {"Proj1", "Proj2"}

    def test_a_second_optional_fills_what_the_first_left_unbound(self, projects):
        pattern = """:Alice :colleagueOf ?w VALUES ?w { :Carol :Ivan }
            OPTIONAL { ?w :interestedIn ?x } OPTIONAL { ?w :colleagueOf ?x }"""
        found = rows(projects, f"SELECT ?w ?x {{ APPROX {{ {pattern} }} }}")
        assert [row[:2] for row in found] == [("Carol", "ML"), ("Ivan", "Grace")]

    def test_a_filter_sees_what_bind_computes(self, projects, alice):
        pattern = ":Alice :worksOn ?p BIND(STRAFTER(STR(?p), 'Proj') AS ?n) FILTER(?n > '4')"
        found = scores(projects, f"SELECT ?n {{ APPROX {{ {pattern} }} }}")
        assert found == pytest.approx({"5": alice["Proj5"], "6": alice["Proj6"]})

    def test_bind_may_give_the_anchor(self, projects, alice):
        pattern = "BIND(IRI(CONCAT(STR(:), 'Alice')) AS ?w) ?w :worksOn ?p"
        assert scores(projects, f"SELECT ?p {{ APPROX {{ {pattern} }} }}") == pytest.approx(alice)


def test_undef_joins_with_anything(projects):
    pattern = "VALUES (?w ?p) { (:Alice UNDEF) (UNDEF :Proj3) } ?w :worksOn ?p"
    found = rows(projects, f"SELECT ?w ?p {{ APPROX TOP 2 {{ {pattern} }} FILTER(?score < 1) }}")
    assert {row[:2] for row in found} == {("Alice", "Proj2"), ("Frank", "Proj3")}


def test_each_branch_of_a_negated_union_lowers_a_row(projects):
    one, other = "{ :Frank :worksOn ?p }", "{ :Dan :worksOn :Proj1 }"
    query = "SELECT ?p {{ APPROX {{ :Alice :worksOn ?p FILTER NOT EXISTS {} }} }}"
    together = scores(projects, query.format(f"{{ {one} UNION {other} }}"))
    apart = scores(projects, query.format(f"{one} FILTER NOT EXISTS {other}"))
    assert together == pytest.approx(apart)
    assert together["Proj2"] < scores(projects, query.format(one))["Proj2"]
