"""The rules of docs/language.md, one at a time."""

from collections import Counter

import pytest
from graphs import PREFIX, PROJECTS, rows, scores, short

import approxsparql
from approxsparql.errors import ModelError, QueryError

ALICE = ":Alice :worksOn ?p"
ALL_PROJECTS = {f"Proj{number}" for number in range(1, 7)}


def notices(database, query):
    return [notice for notice in database.query(PREFIX + query).notices if "rough" not in notice]


@pytest.fixture(scope="module")
def untrained():
    database = approxsparql.open()
    database.load(PROJECTS)
    return database


class TestExactRows:
    def test_a_plain_query_needs_no_model(self, untrained):
        assert rows(untrained, f"SELECT * {{ {ALICE} }}") == [("Proj1",)]

    def test_top_0_takes_any_pattern_and_no_model(self, untrained):
        pattern = ":Alice ?r ?p OPTIONAL { ?p :relatedTo ?t } BIND(1 AS ?one)"
        plain = rows(untrained, f"SELECT * {{ {pattern} }}")
        scored = rows(untrained, f"SELECT * {{ APPROX TOP 0 {{ {pattern} }} }}")
        assert Counter(scored) == Counter((*row, 1.0) for row in plain)

    def test_approx_without_a_model_is_refused(self, untrained):
        with pytest.raises(ModelError, match="approxsparql train"):
            rows(untrained, f"SELECT * {{ APPROX {{ {ALICE} }} }}")

    @pytest.mark.parametrize("neighbour", ["", "?who a :Person ."])
    def test_they_come_as_often_as_without_approx(self, projects, neighbour):
        pattern = ":Bob :worksOn ?p . ?who :worksOn ?p"
        found = rows(projects, f"SELECT ?who {{ {neighbour} APPROX TOP 2 {{ {pattern} }} }}")
        assert Counter(who for who, score in found if score == 1) == {
            "Alice": 1,
            "Bob": 2,
            "Carol": 2,
        }
        assert len(found) == 5 + 2


class TestLikelyRows:
    def test_only_fitting_kinds_are_offered(self, projects):
        assert (
            scores(projects, f"SELECT ?p {{ APPROX TOP ALL {{ {ALICE} }} }}").keys() == ALL_PROJECTS
        )

    def test_a_fact_scores_the_same_from_either_end(self, firm):
        forwards = scores(firm, "SELECT ?p { APPROX TOP 5 { :person3_1 :worksOn ?p } }")
        for project, score in forwards.items():
            backwards = scores(firm, f"SELECT ?w {{ APPROX TOP ALL {{ ?w :worksOn :{project} }} }}")
            assert backwards["person3_1"] == pytest.approx(score, rel=1e-3)

    def test_names_and_order_change_nothing(self, firm):
        one = ":person3_1 :worksOn ?p . ?p :about ?t . ?w :worksOn ?p . ?w :memberOf :team4"
        two = "?b :memberOf :team4 . ?z :about ?t . ?b :worksOn ?z . :person3_1 :worksOn ?z"
        first, second = (rows(firm, f"SELECT ?t {{ APPROX {{ {p} }} }}") for p in (one, two))
        assert first == second != []

    @pytest.mark.parametrize("method", ["", "METHOD MPQE"])
    def test_a_smaller_top_is_a_prefix(self, firm, method):
        query = "SELECT DISTINCT ?w {{ APPROX TOP {} {} {{ ?w :worksOn/:about :topic2 }} }}"
        few, many = (rows(firm, query.format(top, method)) for top in (3, 300))
        assert few == many[: len(few)]
        assert [sum(score < 1 for _, score in found) for found in (few, many)] == [3, 300]

    def test_a_neighbour_restricts_without_changing_scores(self, firm):
        group = "APPROX TOP ALL { :person3_1 :worksOn/:about ?t }"
        free = scores(firm, f"SELECT DISTINCT ?t {{ {group} }}")
        narrow = scores(firm, f"SELECT DISTINCT ?t {{ VALUES ?t {{ :topic7 :topic8 }} {group} }}")
        assert narrow == pytest.approx({t: free[t] for t in ("topic7", "topic8")}, rel=1e-3)

    def test_min(self, projects):
        everything = scores(projects, f"SELECT ?p {{ APPROX {{ {ALICE} }} }}")
        query = f"SELECT ?p {{ APPROX MIN {everything['Proj2'] * 0.99:.9f} {{ {ALICE} }} }}"
        assert list(scores(projects, query)) == ["Proj1", "Proj2"]

    def test_blank_nodes_are_answers_that_join(self, recipes):
        query = "SELECT ?name { APPROX { ?v food:adds food:Garlic } ?v food:name ?name }"
        found = scores(recipes, query)
        assert found.keys() == {"With garlic", "With tomato", "Hearty"}
        assert found["With garlic"] == 1 > found["Hearty"]

    def test_a_name_is_never_guessed(self, recipes):
        query = 'SELECT ?d { APPROX { ?d food:name "Pesto" ; food:uses food:Tomato } }'
        assert list(scores(recipes, query)) == ["Pesto"]

    def test_branches_may_bind_different_variables(self, projects):
        pattern = f"{{ {ALICE} }} UNION {{ :Ivan :interestedIn ?t }}"
        found = rows(projects, f"SELECT ?p ?t {{ APPROX TOP ALL {{ {pattern} }} }}")
        topics = {"ML", "Databases", "Robotics"}
        assert sorted(p or t for p, t, _ in found) == sorted(ALL_PROJECTS | topics)
        assert all((p is None) != (t is None) for p, t, _ in found)

    def test_minus_keeps_rows_that_share_no_variable_with_it(self, projects):
        union = f"{{ {ALICE} }} UNION {{ :Ivan :interestedIn ?t }}"
        found = rows(
            projects, f"SELECT ?t ?p {{ APPROX {{ {union} MINUS {{ ?p :relatedTo :ML }} }} }}"
        )
        assert found[0][:2] == ("Robotics", None)

    @pytest.mark.parametrize(
        ("group", "message"),
        [
            (
                "METHOD MPQE { { %s VALUES ?p { :Proj2 } } UNION { :Dan :worksOn ?p } }",
                "only links",
            ),
            ("{ %s FILTER(?score > 0.1) }", "no value inside the braces"),
            ("{ %s FILTER NOT EXISTS { { ?q :relatedTo :ML FILTER(?q = ?p) } } }", "inner braces"),
        ],
    )
    def test_what_can_not_be_approximated_is_refused(self, projects, group, message):
        with pytest.raises(QueryError, match=f"line 3, column .*{message}"):
            rows(projects, f"SELECT ?p {{ APPROX {group % ALICE} }}")

    def test_method_mpqe_ranks_by_the_pattern(self, firm):
        query = "SELECT ?t { APPROX TOP 1 METHOD MPQE { :person3_1 :worksOn/:about ?t } }"
        assert rows(firm, query)[0] == ("topic3", 1.0)
        query = "SELECT ?w { APPROX TOP 1 METHOD MPQE { ?w :worksOn :project5_0 } }"
        assert rows(firm, query)[-1][0].startswith("person5_")


class TestTopCountsLast:
    @pytest.mark.parametrize(
        "where",
        [
            "?p :relatedTo :Databases APPROX TOP 2 { %s }",
            "APPROX TOP 2 { %s } ?p :relatedTo :Databases",
            "APPROX TOP 2 { %s } FILTER(?p IN (:Proj3, :Proj4))",
            "APPROX TOP 2 { %s FILTER(?p IN (:Proj3, :Proj4)) }",
            "APPROX TOP 2 { %s VALUES ?p { :Proj3 :Proj4 } }",
            "APPROX TOP 2 { %s } MINUS { ?p :relatedTo ?t FILTER(?t != :Databases) }",
            "APPROX TOP 2 { %s } OPTIONAL { :Dan ?r ?p } FILTER(BOUND(?r))",
            "BIND(:Databases AS ?t) ?p :relatedTo ?t { APPROX TOP 2 { %s } }",
        ],
    )
    def test_after_the_rest_of_the_group(self, projects, where):
        assert scores(projects, f"SELECT ?p {{ {where % ALICE} }}").keys() == {"Proj3", "Proj4"}

    def test_a_filter_may_want_entities_far_from_the_nearest(self, firm):
        query = 'SELECT ?w { APPROX { ?w :worksOn :project1_0 } FILTER(CONTAINS(STR(?w), "n29_")) }'
        assert len(rows(firm, query)) == 10

    def test_after_a_filter_on_the_score(self, projects):
        _, (_, best), runner_up, *_ = rows(projects, f"SELECT ?p {{ APPROX {{ {ALICE} }} }}")
        query = f"SELECT ?p {{ APPROX TOP 1 {{ {ALICE} }} FILTER(?score < {best * 0.99:.9f}) }}"
        assert rows(projects, query) == [runner_up]

    def test_siblings_are_cut_in_order_and_their_scores_multiply(self, projects):
        alice = scores(projects, f"SELECT ?p {{ APPROX {{ {ALICE} }} }}")
        frank = scores(projects, "SELECT ?p { APPROX { :Frank :worksOn ?p } }")
        query = f"SELECT ?p {{ APPROX TOP 1 {{ {ALICE} }} APPROX {{ :Frank :worksOn ?p }} }}"
        expected = {p: alice[p] * frank[p] for p in ("Proj1", "Proj2")}
        assert scores(projects, query) == pytest.approx(expected, rel=1e-4)


class TestGuessesAreMarked:
    def test_select_star_gets_the_score_last(self, projects):
        result = projects.query(
            PREFIX + "SELECT * { APPROX { ?z :worksOn ?a . [] :colleagueOf ?z } }"
        )
        assert result.variables == ("a", "z", "score")

    def test_distinct_keeps_the_best_score(self, projects):
        where = "{ APPROX TOP ALL { :Ivan :worksOn ?p } ?p :relatedTo ?t }"
        every = rows(projects, f"SELECT ?t {where}")
        assert scores(projects, f"SELECT DISTINCT ?t {where}") == dict(reversed(every))

    def test_limit_and_offset_count_from_the_best(self, projects):
        query = f"SELECT ?p {{ APPROX {{ {ALICE} }} }}"
        assert rows(projects, query + " LIMIT 2 OFFSET 1") == rows(projects, query)[1:3]

    def test_order_by_is_kept(self, projects):
        found = scores(projects, f"SELECT ?p {{ APPROX {{ {ALICE} }} }} ORDER BY DESC(?p)")
        assert list(found) == sorted(ALL_PROJECTS, reverse=True)

    def test_a_hidden_score_must_be_strong(self, projects):
        weak = ":Alice :worksOn :Proj4"
        assert not projects.query(f"{PREFIX} ASK {{ APPROX {{ {weak} }} }}")
        assert projects.query(f"{PREFIX} ASK {{ APPROX MIN 0 {{ {weak} }} }}")
        assert (
            rows(projects, f"SELECT ?p {{ APPROX SCORE ?s {{ {ALICE} }} FILTER(?s < 0.1) }}") == []
        )
        count = "SELECT (COUNT(*) AS ?n) {{ APPROX {} {{ :Alice :worksOn ?p }} :Dan ?r ?p }}"
        assert [rows(projects, count.format(o)) for o in ("", "MIN 0")] == [[("0",)], [("2",)]]

    def test_a_score_shown_through_an_expression_counts_as_shown(self, projects):
        query = f"SELECT ?p ?pct {{ APPROX SCORE ?s {{ {ALICE} }} BIND(100 * ?s AS ?pct) }}"
        assert len(rows(projects, query)) == 6

    def test_construct_takes_the_best_first(self, projects):
        query = f"CONSTRUCT {{ :Alice :may ?p }} {{ APPROX MIN 0 {{ {ALICE} }} }} LIMIT 2"
        assert {short(t.object) for t in projects.query(PREFIX + query)} == {"Proj1", "Proj2"}

    def test_a_query_may_not_bind_the_score_itself(self, projects):
        query = "SELECT * {{ :Alice :interestedIn ?score APPROX {} {{ :Alice :worksOn ?p }} }}"
        with pytest.raises(QueryError, match=r"SCORE \?v"):
            rows(projects, query.format(""))
        assert len(rows(projects, query.format("SCORE ?s"))) == 6


class TestNotices:
    @pytest.mark.parametrize(
        ("pattern", "notice"),
        [
            (":Alcie :worksOn ?p", "line 3, column 22: :Alcie does not occur"),
            (":Alice :wroksOn ?p", ":wroksOn does not occur"),
            (":Alice :colleageOf+ ?p", ":colleageOf does not occur"),
            ("VALUES ?w { :Alcie } ?w :worksOn ?p", ":Alcie does not occur"),
            ("?w :worksOn ?p FILTER(?w = :Alcie)", ":Alcie does not occur"),
            ('?p :relatedTo "ML"', '"ML" is no category'),
        ],
    )
    def test_unknown_terms(self, projects, pattern, notice):
        query = f"SELECT ?p {{ APPROX {{ {pattern} }} }}"
        assert rows(projects, query) == []
        assert notice in notices(projects, query)[0]

    def test_the_default_top_cutting_an_aggregate(self, projects):
        query = "SELECT (SUM(?score) AS ?n) {{ APPROX {} {{ ?who :worksOn ?p }} }}"
        assert "default TOP 10" in notices(projects, query.format(""))[0]
        assert notices(projects, query.format("TOP ALL")) == []

    @pytest.mark.parametrize("method", ["", "METHOD MPQE"])
    def test_an_unknown_iri_spoils_only_its_own_branch(self, projects, method):
        query = f"SELECT ?t {{{{ APPROX {method} {{{{ {{}} ?p :relatedTo ?t }}}} }}}}"
        union = query.format(f"{{ :Alcie :worksOn ?p }} UNION {{ {ALICE} }}")
        assert rows(projects, union) == rows(projects, query.format(f"{ALICE} ."))
        assert ":Alcie does not occur" in notices(projects, union)[0]

    def test_method_mpqe_ignoring_a_negation(self, projects):
        query = f"SELECT ?p {{ APPROX METHOD MPQE {{ {ALICE} MINUS {{ :Bob :worksOn ?p }} }} }}"
        assert "ignores NOT EXISTS and MINUS" in notices(projects, query)[0]

    def test_a_search_cut_short(self, firm, monkeypatch):
        query = "SELECT * { APPROX { ?who :worksOn ?p } }"
        assert notices(firm, query) == []
        monkeypatch.setattr("approxsparql.inference.budget.PAIR_BUDGET", 5_000)
        assert "cut short" in notices(firm, query)[0]
