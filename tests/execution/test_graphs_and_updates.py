"""APPROX in updates, and over named graphs."""

import pytest
from graphs import PREFIX, PROJECTS, rows, scores, short, trained

import approxsparql
from approxsparql.errors import TrainingError, UnsupportedQueryError

ALICE = "APPROX { :Alice :worksOn ?p }"
LAB, OTHER = "http://example.org/lab", "http://example.org/other"


@pytest.fixture
def lab():
    return trained(PROJECTS)


@pytest.fixture(scope="module")
def named():
    database = approxsparql.open()
    database.load(PROJECTS, graph=LAB)
    database.update(
        f"{PREFIX} INSERT DATA {{ :x :y :z GRAPH :other {{ :Alice :worksOn :Proj4 }} }}"
    )
    database.train(graphs=LAB)
    return database


class TestUpdates:
    def test_only_strong_guesses_are_written_unless_the_score_is(self, lab):
        def added(template):
            update = f"{PREFIX} INSERT {{ {template} }} WHERE {{ {ALICE} }}"
            return {short(q.subject) for q in lab.update(update, dry_run=True).added_quads}

        assert added("?p :suits :Alice") == {"Proj1", "Proj2"}
        assert len(added("?p :suits ?score")) == 6
        assert rows(lab, "SELECT * { ?s :suits ?o }") == []

    def test_deleting_a_score_does_not_write_it(self, lab):
        update = f"DELETE {{ ?p :old ?score }} INSERT {{ :Alice :worksOn ?p }} WHERE {ALICE}"
        assert lab.update(PREFIX + update).added == 1

    def test_an_accepted_guess_is_exact_at_the_next_query(self, lab):
        result = lab.update(f"{PREFIX} INSERT {{ :Alice :worksOn ?p }} WHERE {ALICE}")
        assert (result.added, result.removed) == (1, 0)
        assert scores(lab, f"SELECT ?p {{ {ALICE} }}")["Proj2"] == 1

    def test_a_later_operation_guesses_from_what_an_earlier_one_wrote(self, lab):
        forget = "DELETE WHERE { ?w :worksOn :Proj2 }"
        accept = f"INSERT {{ :Alice :worksOn ?p }} WHERE {ALICE}"
        assert lab.update(f"{PREFIX} {forget} ; {accept}", dry_run=True).added == 0
        assert lab.update(f"{PREFIX} {accept}", dry_run=True).added == 1

    def test_a_template_without_variables(self, lab):
        update = f"{PREFIX} INSERT {{ :a :b :c }} WHERE APPROX {{ :Alice :worksOn :Proj%d }}"
        assert [lab.update(update % n, dry_run=True).added for n in (2, 4)] == [1, 0]

    def test_the_default_top_cutting_gives_a_notice(self, lab):
        update = f"{PREFIX} INSERT {{ ?w :may ?p }} WHERE APPROX MIN 0 {{ ?w :worksOn ?p }}"
        assert "default TOP 10" in lab.update(update).notices[0]

    def test_staged_suggestions_are_neither_evidence_nor_trained_on(self, lab):
        before = rows(lab, f"SELECT ?p {{ {ALICE} }}")
        group = "APPROX TOP 2 PER ?w MIN 0 { ?w :worksOn ?p }"
        assert lab.update(
            f"{PREFIX} INSERT {{ GRAPH :staged {{ ?w :worksOn ?p }} }} WHERE {group}"
        ).added
        assert rows(lab, f"SELECT ?p {{ {ALICE} }}") == before
        lab.train()
        assert rows(lab, f"SELECT ?p {{ {ALICE} }}") == before


class TestNamedGraphs:
    @pytest.mark.parametrize(
        "rest",
        [
            f"FROM :lab {{ {ALICE} }}",
            f"{{ GRAPH :lab {{ {ALICE} }} }}",
            f"FROM NAMED :lab {{ GRAPH :lab {{ :Alice a :Person OPTIONAL {{ {ALICE} }} }} }}",
            "{ APPROX { GRAPH :lab { :Alice :worksOn ?p . ?p :relatedTo+ [] } } }",
        ],
    )
    def test_the_trained_graph_answers_as_a_default_one_does(self, named, projects, rest):
        expected = scores(projects, f"SELECT ?p {{ {ALICE} }}")
        assert scores(named, f"SELECT DISTINCT ?p {rest}") == pytest.approx(expected)

    def test_neighbours_may_read_another_graph(self, named):
        where = f"GRAPH :other {{ ?w :worksOn ?p }} GRAPH :lab {{ {ALICE} }}"
        ((project, score),) = rows(named, f"SELECT ?p {{ {where} }}")
        assert project == "Proj4"
        assert score < 0.5

    @pytest.mark.parametrize(
        ("rest", "message"),
        [
            (f"{{ {ALICE} }}", f"reads the default graph, but the model was trained on <{LAB}>"),
            (f"{{ GRAPH :other {{ {ALICE} }} }}", f"reads <{OTHER}>"),
            (f"FROM :lab FROM :other {{ {ALICE} }}", f"reads <{OTHER}>"),
            (f"FROM NAMED :lab {{ {ALICE} }}", "lacks a FROM"),
        ],
    )
    def test_any_other_graph_is_refused(self, named, rest, message):
        with pytest.raises(UnsupportedQueryError, match=f"line 3, column .*{message}"):
            rows(named, f"SELECT ?p {rest}")

    def test_with_chooses_the_graph_of_an_update(self, named):
        update = f"{PREFIX} WITH :lab INSERT {{ :Alice :worksOn ?p }} WHERE {ALICE}"
        (quad,) = named.update(update, dry_run=True).added_quads
        assert (short(quad.object), quad.graph_name.value) == ("Proj2", LAB)

    def test_a_fact_counts_until_it_has_left_every_trained_graph(self, lab):
        lab.update(f"{PREFIX} COPY DEFAULT TO :other")
        lab.train(graphs=["default", OTHER])
        found = []
        for deletion in ("CLEAR GRAPH :other", "DELETE WHERE { ?w :worksOn :Proj2 }"):
            lab.update(PREFIX + deletion)
            found.append(scores(lab, f"SELECT ?p {{ {ALICE} }}")["Proj2"])
        assert found[0] > 0.5 > found[1]
        notice, _ = lab.query(f"{PREFIX} SELECT * {{ {ALICE} }}").notices
        assert f"also learned from <{OTHER}>" in notice

    def test_a_name_that_is_no_iri(self, lab):
        with pytest.raises(TrainingError, match="'default' or an absolute IRI, not 'staged'"):
            lab.train(graphs="staged")
