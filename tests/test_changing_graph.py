"""Guesses follow writes without training, and training can go on from the current model."""

import shutil
from dataclasses import asdict, replace
from statistics import fmean

import numpy as np
import pytest
from graphs import PREFIX, PROJECTS, company, rows, scores, split, trained, write_facts
from pyoxigraph import Quad

import approxsparql
from approxsparql.errors import ModelError, TrainingError
from approxsparql.model.adjacency import Adjacency
from approxsparql.model.associations import answers_by_entity
from approxsparql.model.predictor import Predictor
from approxsparql.model.traits import count_traits

RECORDED, MISSING = split(company())
NEWCOMER = ":nina :memberOf :team3 ; :worksOn :project3_0, :project3_1 . :team3 :employs :nina"
PROJECTS_OF = "SELECT ?x {{ APPROX {1} {{ :{0} :worksOn ?x }} }}".format


@pytest.fixture
def database(firm, tmp_path):
    return approxsparql.open(shutil.copytree(firm.storage.path, tmp_path / "kg"), write=True)


def change(database, verb, triples):
    if not isinstance(triples, str):
        triples = " . ".join(f":{s} :{p} :{o}" for s, p, o in triples)
    database.update(f"{PREFIX} {verb} DATA {{ {triples} }}")


def guesses(database, query):
    return [name for name, score in scores(database, query).items() if score < 1]


def score_of(database, fact):
    subject, predicate, target = fact
    return scores(database, f"SELECT ?x {{ APPROX TOP 50 {{ :{subject} :{predicate} ?x }} }}").get(
        target, 0
    )


@pytest.mark.parametrize("method", ["", "METHOD MPQE"])
def test_a_new_entity_gets_answers_and_is_one(database, method):
    change(database, "INSERT", NEWCOMER)
    assert set(guesses(database, PROJECTS_OF("nina", method))[:2]) == {"project3_2", "project3_3"}
    query = f"SELECT ?x {{ APPROX {method} {{ ?x :worksOn :project3_2 }} }}"
    assert "nina" in guesses(database, query)
    assert database.query(PREFIX + query).notices == ()


def test_a_new_entity_has_reasons_peers_and_plausibility(database):
    change(database, "INSERT", NEWCOMER)
    explained = database.query(PREFIX + "SELECT * { APPROX WHY ?why { :nina :worksOn ?x } }")
    assert "nina" in explained[2]["why"].value
    assert all("person3_" in row["entity"].value for row in database.similar("nina", top=3))
    judged = "SELECT (approx:plausibility(:nina, :memberOf, :{}) AS ?p) {{}}".format
    (right,), (wrong,) = (rows(database, judged(team))[0] for team in ("team3", "team4"))
    assert float(right) > 0.5 > float(wrong)


def test_a_deleted_entity_is_never_offered_until_it_is_back(database):
    person, _, project = next(fact for fact in MISSING if fact[1] == "worksOn")
    assert project in guesses(database, PROJECTS_OF(person, ""))
    its_facts, before = (
        [f for f in RECORDED if project in f],
        scores(database, PROJECTS_OF(person, "")),
    )
    change(database, "DELETE", its_facts)
    for query in (
        PROJECTS_OF(person, "TOP ALL"),
        PROJECTS_OF(person, "TOP ALL METHOD MPQE"),
        "SELECT ?x { APPROX TOP 1 PER ?x { ?x :about ?topic } }",
        f"SELECT ?x {{ VALUES ?x {{ :{project} }} APPROX {{ :{person} ?p ?x }} }}",
    ):
        assert project not in {row[0] for row in rows(database, query)}
    assert f"{project}>" not in database.similar("person0_3", top=1000).serialize().decode()
    about_it = database.query(f"{PREFIX} SELECT ?x {{ APPROX {{ ?x :worksOn :{project} }} }}")
    assert not about_it and "does not occur" in about_it.notices[0]
    change(database, "INSERT", its_facts)
    assert scores(database, PROJECTS_OF(person, "")) == pytest.approx(before, rel=1e-4)


def test_a_deleted_fact_is_no_evidence(database):
    person, _, team = next(
        f for f in MISSING if f[1] == "memberOf" and (f[2], "employs", f[0]) in RECORDED
    )
    before = score_of(database, (person, "memberOf", team))
    change(
        database, "DELETE", [fact for fact in RECORDED if person in fact and fact[1] != "speaks"]
    )
    assert before > 0.9 and score_of(database, (person, "memberOf", team)) < 0.3


def test_a_deleted_fact_loses_what_training_gave_it_also_after_continued_training(database):
    fact = person, _, language = next(fact for fact in RECORDED if fact[1] == "speaks")

    def discounts():
        with database.storage.reading() as snapshot:
            model, _ = database._model.caught_up(snapshot)
        forgetful = replace(model.facts, deleted=model.facts.deleted[:0])
        ends = [
            model.vocabulary.entity(f"<http://example.org/{name}>") for name in (person, language)
        ]
        relation = 2 * model.vocabulary.predicate("<http://example.org/speaks>")
        for source, target, role in ((*ends, relation), (*ends[::-1], relation + 1)):
            asked = np.array([source]), role, np.arange(len(model.vectors))
            clues = forgetful.evidence.clues(*asked[:2])
            (lost,) = forgetful.logits(*asked, clues) - model.facts.logits(*asked, clues)
            assert np.flatnonzero(lost).tolist() == [target]
            yield lost[target]

    change(database, "DELETE", [fact])
    first = list(discounts())
    assert min(first) > 0.3
    change(database, "INSERT", NEWCOMER)
    database.train(continued=True)
    change(database, "INSERT", MISSING[:1])
    assert list(discounts()) == pytest.approx(first, abs=1e-4)


def test_a_class_decides_at_once_what_fits():
    database, query = trained(PROJECTS), PROJECTS_OF("Alice", "TOP ALL")
    change(
        database, "INSERT", ":Proj7 a :Project ; <http://www.w3.org/2000/01/rdf-schema#label> 'N'"
    )
    assert "Proj7" in guesses(database, query)
    database.update(PREFIX + "DELETE DATA { :Proj7 a :Project }; INSERT DATA { :Proj7 a :Topic }")
    assert "Proj7" not in guesses(database, query)
    database.update("CLEAR ALL")
    assert rows(database, "SELECT * { APPROX { ?s :worksOn ?o } }") == []


def test_a_bulk_change_gives_what_small_ones_give(tmp_path):
    database, label = trained(PROJECTS), "<http://www.w3.org/2000/01/rdf-schema#label>"
    change(database, "INSERT", f":Nina :colleagueOf :Bob ; {label} 'Nina', 'N' . :Bob {label} 'B'")
    change(database, "DELETE", f":Dan :worksOn :Proj3 ; {label} 'Dan' . :Nina {label} 'N'")
    query = "SELECT * { APPROX TOP ALL { ?s :worksOn ?o } }"
    before = rows(database, query), database.info().drift
    elsewhere = [(f"a{number}", "b", "c") for number in range(11_000)]
    database.load(write_facts(elsewhere, tmp_path / "more.nt"), graph="urn:other")
    assert (rows(database, query), database.info().drift) == before


def test_small_changes_give_the_counts_of_the_whole_graph(database):
    change(database, "INSERT", NEWCOMER + " . :nina :worksOn :nina")
    change(database, "INSERT", MISSING[::9])
    change(database, "DELETE", [f for f in RECORDED if "person0_0" in f] + RECORDED[::40])
    with database.storage.reading() as snapshot:
        model, _ = database._model.caught_up(snapshot)
    evidence, vocabulary = model.facts.evidence, model.vocabulary
    facts = vocabulary.facts(Quad(*row) for row in database.query("SELECT ?s ?p ?o { ?s ?p ?o }"))
    graph = Adjacency.of(facts, len(vocabulary.entities), len(vocabulary.predicates))
    np.testing.assert_equal(asdict(evidence.adjacency), asdict(graph))
    for name, counted in count_traits(graph, vocabulary, facts[:0, 0], facts[:0, :2]).items():
        np.testing.assert_equal(getattr(evidence.traits, name), counted)
    associations = evidence.associations
    np.testing.assert_equal(
        (associations.offsets, associations.answered),
        answers_by_entity(graph, associations.popular),
    )
    predictor = Predictor.of(evidence.predictor.entities, evidence.predictor.relations, graph)
    np.testing.assert_allclose(evidence.predictor.levels, predictor.levels, atol=1e-4)


def test_info_says_how_far_the_graph_has_moved_and_a_query_when_it_matters(database):
    change(database, "INSERT", NEWCOMER + " . :nina :likes :team3")
    change(database, "DELETE", RECORDED[:2])
    assert "(facts added: 4; facts removed: 2; new entities: 1; triples" in str(database.info())
    assert database.query(PREFIX + PROJECTS_OF("nina", "")).notices == ()
    change(database, "INSERT", MISSING)
    (notice,) = database.query(PREFIX + PROJECTS_OF("nina", "")).notices
    assert "train --continue" in notice


def test_continued_training_learns_the_changes_and_keeps_the_calibration(database):
    late, still_missing = MISSING[::2], [f for f in MISSING[1::2] if f[1] == "worksOn"]
    before = fmean(score_of(database, fact) for fact in still_missing)
    change(database, "INSERT", late)
    change(database, "INSERT", NEWCOMER)
    change(database, "DELETE", [fact for fact in RECORDED if "person0_0" in fact])
    report = database.train(continued=True)
    assert report.notices == () and "continued" in str(report)
    assert "up to date" in str(database.info())
    assert set(guesses(database, PROJECTS_OF("nina", ""))[:2]) == {"project3_2", "project3_3"}
    assert fmean(score_of(database, f) for f in still_missing) == pytest.approx(before, abs=0.1)


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ([("team1", "rivals", "team2")], "a predicate"),
        ([(f"temp{number}", "memberOf", "team1") for number in range(1500)], "more than 50%"),
    ],
)
def test_continued_training_starts_afresh_when_it_must(database, facts, reason):
    change(database, "INSERT", facts)
    (notice,) = database.train(continued=True, time_budget=1).notices
    assert "afresh" in notice and reason in notice


def test_what_continued_training_refuses(database):
    with pytest.raises(TrainingError, match="missing rate"):
        database.train(continued=True, missing_rate=0.2)
    with pytest.raises(ModelError, match="has none"):
        approxsparql.open().train(continued=True)
