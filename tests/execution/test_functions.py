import pytest
from graphs import PREFIX, PROJECTS, rows, short
from pyoxigraph import NamedNode

import approxsparql
from approxsparql.errors import ModelError, QueryError
from approxsparql.model.model import Model

EVERY_FACT = "SELECT ?w ?p (approx:plausibility(?w, :worksOn, ?p) AS ?v) { ?w :worksOn ?p }"


def value(database, call):
    return float(rows(database, f"SELECT ({call} AS ?v) {{}}")[0][0])


def test_plausibility_tells_a_likely_fact_from_an_odd_one(projects):
    likely, odd = (
        value(projects, f"approx:plausibility(:Alice, :worksOn, :Proj{n})") for n in "24"
    )
    assert 0 < odd < likely < 1


def test_many_calls_give_what_single_ones_give(firm):
    found = rows(firm, EVERY_FACT)
    assert len(found) > 1000
    for w, p, plausibility in found[::200]:
        single = value(firm, f"approx:plausibility(:{w}, :worksOn, :{p})")
        assert float(plausibility) == pytest.approx(single, rel=1e-4)


def test_a_filter_and_a_limit_see_the_real_values(firm):
    expected = [row for row in rows(firm, EVERY_FACT) if float(row[2]) > 0.5][:100]
    where = "?w :worksOn ?p BIND(approx:plausibility(?w, :worksOn, ?p) AS ?v) FILTER(?v > 0.5)"
    assert rows(firm, f"SELECT ?w ?p ?v {{ {where} }} LIMIT 100") == expected != []


def test_a_limit_spares_the_calls_beyond_it(firm, monkeypatch):
    asked, similarity = [], Model.similarity
    monkeypatch.setattr(Model, "similarity", lambda m, a, b: asked.extend(a) or similarity(m, a, b))
    pairs = "?a :speaks [] . ?b :speaks [] FILTER(approx:similarity(?a, ?b) > -2)"
    assert len(rows(firm, f"SELECT * {{ {pairs} }} LIMIT 100")) == 100
    assert len(asked) < 1000


def test_an_unknown_term_gives_no_value_and_a_notice(projects):
    result = projects.query(f"{PREFIX} SELECT (approx:similarity(:Alcie, :Bob) AS ?v) {{}}")
    assert result.rows == [(None,)]
    assert "approx:similarity is unbound for :Alcie" in result.notices[0]


def test_an_interrupted_call_fails_the_query(firm, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Model, "plausibility", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rows(firm, EVERY_FACT + " LIMIT 1")


def test_a_function_needs_a_model():
    database = approxsparql.open()
    database.load(PROJECTS)
    assert database.needs_model(PREFIX + EVERY_FACT)
    with pytest.raises(ModelError, match="approxsparql train"):
        rows(database, EVERY_FACT)


class TestSimilar:
    def test_it_lists_what_the_function_gives(self, firm):
        found = firm.similar(NamedNode("http://example.org/person3_1"), top=5)
        values = [float(row["similarity"].value) for row in found]
        assert values == sorted(values, reverse=True)
        others = [short(row["entity"]) for row in found]
        assert all(other.startswith("person3_") for other in others)
        calls = (f"approx:similarity(:{other}, :person3_1)" for other in others)
        assert [value(firm, call) for call in calls] == pytest.approx(values, abs=1e-5)

    @pytest.mark.parametrize(
        "name",
        [
            "<http://example.org/Proj2>",
            "http://example.org/Proj2",
            ":Proj2",
            "Proj2",
            "link PREDICTION",
        ],
    )
    def test_an_entity_may_be_named_in_any_usual_way(self, projects, name):
        assert projects.similar(name) == projects.similar(NamedNode("http://example.org/Proj2"))

    def test_an_unknown_or_ambiguous_name_is_refused(self, tmp_path):
        (tmp_path / "twins.ttl").write_text(
            f'{PREFIX} :a :name "Kim" ; :knows :b . :b :name "Kim"@en ; :knows :a .'
        )
        database = approxsparql.open()
        database.load(tmp_path / "twins.ttl")
        database.train()
        with pytest.raises(QueryError, match=r"fits 2 entities.*example.org/a>"):
            database.similar("Kim")
        with pytest.raises(QueryError, match="no entity with the IRI or label 'Lee'"):
            database.similar("Lee")
