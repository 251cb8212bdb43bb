"""APPROX under the other operators of SPARQL."""

import pytest
from graphs import PREFIX, rows, scores

from approxsparql.execution import likely

ALICE, FRANK = "APPROX TOP 1 { :Alice :worksOn ?p }", "APPROX TOP 1 { :Frank :worksOn ?p }"


def names(database, query):
    return {row[:-1] for row in rows(database, query)}


@pytest.fixture(params=["scanned", "indexed"])
def either_join(request, monkeypatch):
    """Large tables are merged in other forms than small ones."""
    if request.param == "indexed":
        monkeypatch.setattr("approxsparql.execution.merge.MOST_COMPARISONS", -1)


@pytest.mark.usefixtures("either_join")
class TestTopPerOuterBinding:
    @pytest.mark.parametrize(
        "inner",
        [
            "OPTIONAL { APPROX TOP 1 { ?x :worksOn :Proj3 } FILTER(?x != ?w) }",
            "OPTIONAL APPROX TOP 1 { ?x :worksOn :Proj3 FILTER(?x != ?w) }",
            "LATERAL { APPROX TOP 1 { ?x :worksOn :Proj3 FILTER(?x != ?w) } }",
        ],
    )
    def test_also_of_a_variable_that_only_a_filter_uses(self, projects, inner):
        found = rows(projects, f"SELECT ?w ?x {{ VALUES ?w {{ :Alice :Frank }} {inner} }}")
        guesses = {w: x for w, x, score in found if score < 1}
        assert len(found) == 2 * 3
        assert guesses["Alice"] == "Frank" != guesses["Frank"]

    def test_an_outer_variable_that_is_unbound_is_no_key(self, projects):
        fill = "OPTIONAL { APPROX TOP 1 { ?w :interestedIn ?t } }"
        found = rows(
            projects, f"SELECT ?w ?t {{ ?w a :Person OPTIONAL {{ ?w :interestedIn ?t }} {fill} }}"
        )
        assert len(found) == 9
        assert [row[:2] for row in found if row[2] < 1] == [("Ivan", "Robotics")]

    def test_each_outer_solution_gets_only_its_own_rows(self, projects):
        fill = "OPTIONAL { APPROX TOP 1 { ?w :worksOn ?p } FILTER(?score < 1) }"
        found = rows(projects, f"SELECT ?w ?p {{ VALUES ?w {{ :Dan UNDEF }} {fill} }}")
        assert [w for w, _, _ in found] == ["Frank", "Dan"]

    def test_lateral_on_a_computed_variable(self, projects):
        where = "VALUES ?x { :Alice } BIND(?x AS ?w) LATERAL { APPROX TOP 1 { ?w :worksOn ?p } }"
        assert list(scores(projects, f"SELECT ?p {{ {where} }}")) == ["Proj1", "Proj2"]

    def test_exists_sees_an_earlier_column(self, projects):
        columns = "(?t AS ?u) (EXISTS { APPROX { :Ivan :interestedIn ?u } } AS ?may)"
        found = rows(projects, f"SELECT {columns} {{ ?t a :Topic }}")
        assert [topic for topic, may in found if may == "true"] == ["Robotics"]

    def test_lateral_limits_each_subject_to_its_best(self, projects):
        inner = "SELECT * { APPROX { ?w :worksOn ?p } FILTER(?score < 1) } LIMIT 1"
        query = f"SELECT ?w ?p {{ VALUES ?w {{ :Alice :Frank }} LATERAL {{ {inner} }} }}"
        assert names(projects, query) == {("Alice", "Proj2"), ("Frank", "Proj3")}

    def test_exists_in_a_column(self, projects):
        query = "SELECT ?w (EXISTS { APPROX { ?w :worksOn :Proj3 } } AS ?may) { ?w a :Person }"
        assert {w for w, may in rows(projects, query) if may == "true"} == {"Dan", "Erin", "Frank"}

    def test_exists_within_exists_sees_both_outer_solutions(self, projects):
        inner = "APPROX { ?w :worksOn ?p } ?p :relatedTo ?t FILTER(?score < 1)"
        outer = f"?w :interestedIn ?t FILTER EXISTS {{ {inner} }}"
        query = f"SELECT ?w {{ ?w a :Person FILTER EXISTS {{ {outer} }} }}"
        assert set(rows(projects, query)) == {("Alice",), ("Bob",), ("Frank",)}

    def test_blank_nodes_as_outer_values(self, recipes):
        test = "EXISTS { APPROX MIN 0.0001 { ?v food:adds food:Garlic } }"
        assert (
            len(
                rows(recipes, f"SELECT ?n {{ [] food:variant ?v . ?v food:name ?n FILTER {test} }}")
            )
            == 3
        )


class TestPer:
    def test_a_neighbours_variable(self, projects):
        where = "?w :colleagueOf ?c APPROX TOP 1 PER ?w { ?c :worksOn ?p } FILTER(?score < 1)"
        found = names(projects, f"SELECT ?w ?c ?p {{ {where} }}")
        assert len({w for w, _, _ in found}) == len(found) == 9
        assert {("Bob", "Alice", "Proj2"), ("Erin", "Frank", "Proj3")} <= found

    @pytest.mark.parametrize(("path", "tolerance"), [(":worksOn", 1e-3), (":worksOn/:about", 0.1)])
    def test_many_subjects_take_few_searches(self, firm, path, tolerance, monkeypatch):
        searches, search = [], likely.scored_rows
        monkeypatch.setattr(likely, "scored_rows", lambda *a: searches.append(a) or search(*a))
        found = rows(
            firm, f"SELECT ?w ?x {{ APPROX TOP 2 PER ?w {{ ?w {path} ?x }} FILTER(?score < 1) }}"
        )
        assert len(found) == 2 * 360
        assert len(searches) < 360 / 10
        for person in ("person0_0", "person17_5", "person29_11"):
            query = f"SELECT ?x {{ APPROX TOP 2 {{ :{person} {path} ?x }} FILTER(?score < 1) }}"
            alone = pytest.approx(list(scores(firm, query).values()), abs=tolerance)
            assert [score for w, _, score in found if w == person] == alone

    def test_a_random_sample_of_subjects_is_drawn_once(self, firm):
        sample = "{ SELECT DISTINCT ?w { ?w :memberOf [] } ORDER BY RAND() LIMIT 5 }"
        where = f"{sample} APPROX TOP 1 PER ?w {{ ?w :worksOn ?p }} FILTER(?score < 1)"
        assert len(rows(firm, f"SELECT * {{ {where} }}")) == 5

    def test_a_filter_that_rejects_all_that_was_tried_gives_a_notice(self, firm, monkeypatch):
        monkeypatch.setattr("approxsparql.execution.likely.LEAST_TRIED_EACH", 4)
        monkeypatch.setattr("approxsparql.execution.likely.MOST_TRIED", 4)
        where = "APPROX TOP 1 PER ?w { ?w :worksOn ?p } FILTER(?p = :project0_0)"
        assert "cut short" in firm.query(f"{PREFIX} SELECT * {{ {where} }}").notices[0]


class TestTheJointScore:
    def test_is_unbound_where_no_group_took_part(self, projects):
        where = f"{ALICE} UNION {FRANK} UNION {{ :Dan :worksOn ?p }} FILTER(!BOUND(?score))"
        assert set(rows(projects, f"SELECT ?p {{ {where} }}")) == {("Proj3", None), ("Proj4", None)}

    def test_multiplies_through_optional_and_a_sub_select(self, projects):
        second = "APPROX TOP 1 SCORE ?b { ?p :relatedTo ?t } FILTER(?b < 1)"
        apart = (
            f"SELECT ?p ?t ?a ?b {{ {ALICE.replace('{', 'SCORE ?a {')} OPTIONAL {{ {second} }} }}"
        )
        expected = {(p, t): a * b for p, t, a, b in rows(projects, apart)}
        unnamed = second.replace("SCORE ?b", "").replace("?b", "?score")
        for first in (ALICE, f"{{ SELECT * {{ {ALICE} }} }}"):
            found = rows(projects, f"SELECT ?p ?t {{ {first} OPTIONAL {{ {unnamed} }} }}")
            assert {(p, t): score for p, t, score in found} == pytest.approx(expected)

    def test_a_group_that_is_only_tested_adds_no_column(self, projects):
        query = f"{PREFIX} SELECT * {{ ?p a :Project MINUS {{ {ALICE} }} }}"
        assert projects.query(query).variables == ("p",)

    def test_branches_may_share_a_name_for_it(self, projects):
        where = f"{ALICE} UNION {FRANK}"
        named = where.replace("TOP 1", "TOP 1 SCORE ?s")
        assert rows(projects, f"SELECT * {{ {named} }}") == rows(
            projects, f"SELECT * {{ {where} }}"
        )


def test_top_counts_after_the_patterns_around_a_union(projects):
    query = f"SELECT ?p {{ ?p :relatedTo :Robotics {ALICE} UNION {{ :Dan :worksOn ?p }} }}"
    assert list(scores(projects, query)) == ["Proj6"]


def test_describe_takes_the_strong_rows(projects):
    graph = projects.query(f"{PREFIX} DESCRIBE * {{ APPROX {{ :Alice :worksOn ?p }} }}")
    assert {triple.subject.value[-5:] for triple in graph} == {"Proj1", "Proj2"}


def test_a_template_may_show_the_score(projects):
    group = "APPROX { :Alice :worksOn ?p }"
    graph = projects.query(f"{PREFIX} CONSTRUCT {{ ?p :score ?score }} {{ {group} }}")
    found = [float(triple.object.value) for triple in graph]
    assert found == list(scores(projects, f"SELECT ?p {{ {group} }}").values())


def test_a_bind_that_can_not_see_the_score_does_not_show_it(projects):
    where = "APPROX SCORE ?s { :Alice :worksOn ?p } { BIND(?s AS ?copy) }"
    assert rows(projects, f"SELECT ?p ?copy {{ {where} }}") == [("Proj1", None), ("Proj2", None)]


def test_a_value_beside_a_sub_selects_score_is_no_score(projects):
    inner = "SELECT * { APPROX TOP 1 SCORE ?s { :Alice :worksOn ?p } }"
    assert len(rows(projects, f"SELECT ?p {{ {{ {inner} }} UNION {{ :Dan :worksOn ?s }} }}")) == 4


class TestRandomParts:
    def test_each_row_gets_a_value_of_its_own(self, projects):
        where = "APPROX { :Alice :worksOn ?p BIND(UUID() AS ?id) }"
        found = rows(projects, f"SELECT ?p ?id {{ {where} }}")
        assert len({p for p, _, _ in found}) == len({id for _, id, _ in found}) == len(found) == 6

    def test_the_rest_of_such_a_filter_counts_before_top(self, projects):
        where = f"{ALICE} FILTER(RAND() < 2 && ?p != :Proj2)"
        assert list(scores(projects, f"SELECT ?p {{ {where} }}")) == ["Proj1", "Proj6"]


def test_a_negation_on_an_outer_variable_gives_a_notice(projects):
    inner = "APPROX { :Alice :worksOn ?p FILTER NOT EXISTS { ?w :worksOn ?p } }"
    result = projects.query(f"{PREFIX} SELECT * {{ VALUES ?w {{ :Bob }} OPTIONAL {inner} }}")
    assert len(result) == 4
    assert "sees the recorded data only" in result.notices[0]


def test_now_is_one_moment(projects):
    where = f"BIND(NOW() AS ?now) OPTIONAL {{ {ALICE} FILTER(?now = NOW()) }}"
    assert list(scores(projects, f"SELECT ?p {{ {where} }}")) == ["Proj1", "Proj2"]
