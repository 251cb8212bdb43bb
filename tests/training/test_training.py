import re

import numpy as np
import pytest
import torch
from graphs import PROJECTS, company, rows, scores, split, trained, write_facts

import approxsparql
from approxsparql.errors import TrainingError

RECORDED, MISSING = split(company())
QUERY = "SELECT ?p { APPROX TOP 20 { :person3_1 :worksOn ?p } }"


def guesses(database, predicate):
    found = rows(database, f"SELECT ?s ?o {{ APPROX TOP ALL MIN 0.02 {{ ?s :{predicate} ?o }} }}")
    return {(s, predicate, o): score for s, o, score in found if score < 1}


@pytest.fixture
def recorded(tmp_path):
    return write_facts(RECORDED, tmp_path / "recorded.nt")


@pytest.mark.parametrize("predicate", ["worksOn", "memberOf"])
def test_scores_add_up_to_the_missing_facts(firm, predicate):
    found = guesses(firm, predicate)
    missing = [fact for fact in MISSING if fact[1] == predicate]
    assert np.mean([fact in found for fact in missing]) > 0.9
    assert sum(found.values()) == pytest.approx(len(missing), rel=0.4)


def test_a_mirror_makes_a_fact_nearly_certain_and_chance_does_not(firm):
    mirrored = [
        (s, p, o) for s, p, o in MISSING if p == "memberOf" and (o, "employs", s) in RECORDED
    ]
    found = guesses(firm, "memberOf")
    assert np.median([found[fact] for fact in mirrored]) > 0.8
    assert max(guesses(firm, "speaks").values()) < 0.5


def test_a_fact_that_is_missing_with_its_mirror_is_still_found(firm):
    found = guesses(firm, "memberOf")
    both = [(s, p, o) for s, p, o in MISSING if p == "memberOf" and (o, "employs", s) in MISSING]
    assert both
    for fact in both:
        assert fact == max((other for other in found if other[0] == fact[0]), key=found.get)
    assert np.median([found[fact] for fact in both]) > 0.5


def test_one_seed_gives_one_model_whatever_the_order_of_the_file(recorded, tmp_path):
    shuffled = write_facts(RECORDED[::-1], tmp_path / "shuffled.nt")
    first, again, other = (
        trained(file, seed=seed) for file, seed in ((recorded, 1), (shuffled, 1), (recorded, 2))
    )
    for query in (QUERY, QUERY.replace("APPROX", "APPROX METHOD MPQE")):
        assert rows(first, query) == rows(again, query) != rows(other, query)


def test_validation_facts_are_no_evidence(recorded, tmp_path):
    validation = write_facts([*MISSING, ("nobody", "worksOn", "nothing")], tmp_path / "more.nt")
    database = trained(recorded, validation=validation, time_budget=3)
    report = database.info().model
    assert report.held_out == len(MISSING)
    assert "1 validation triples were skipped" in report.notices[0]
    # A language is drawn by chance: only a leak could single out the right one.
    found = guesses(database, "speaks")
    assert np.median([found.get(fact, 0) for fact in MISSING if fact[1] == "speaks"]) < 0.3


def test_a_higher_missing_rate_raises_the_scores(firm, recorded):
    gappy = trained(recorded, missing_rate=0.4, time_budget=3)
    assert sum(guesses(gappy, "worksOn").values()) > 1.3 * sum(guesses(firm, "worksOn").values())


def test_progress_only_moves_forwards():
    shares = []
    trained(PROJECTS, progress=lambda stage, share: shares.append(share))
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert shares[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    "facts",
    [
        [("a", "p", "b")],
        [("a", "p", "a")],
        [(f"n{n}", "p", "a") for n in range(1_500)],
        [("a", "p", "b"), *((f"s{n}", "p", f"o{n}") for n in range(1_500))],
        [("a", "p", "b"), *((f"n{n % 40}", f"p{n % 300}", f"n{n % 41}") for n in range(1_500))],
        [(f"n{n}", "p", f"n{n}") for n in range(1_500)],
    ],
    ids=["one fact", "a loop", "a star", "no paths", "many predicates", "only loops"],
)
def test_odd_graphs(facts, tmp_path):
    database = trained(write_facts(facts, tmp_path / "g.nt"), time_budget=2)
    found = rows(database, "SELECT ?s ?o { APPROX { ?s :p ?o } }")
    assert {(s, o) for s, o, score in found if score == 1} == {
        (s, o) for s, p, o in facts if p == "p"
    }
    assert all(0 < score <= 1 for *_, score in found)


def test_a_predicate_for_each_fact_is_nothing_to_learn_from(tmp_path):
    facts = [(f"s{n % 331}", f"p{n}", f"o{n % 337}") for n in range(1_010)]
    with pytest.raises(TrainingError, match="share a predicate"):
        trained(write_facts(facts, tmp_path / "g.nt"), time_budget=1)


def test_a_graph_of_blank_nodes(tmp_path):
    (tmp_path / "g.ttl").write_text(re.sub(r"(?<!\w):(?=[A-Z])", "_:", PROJECTS.read_text()))
    query = "SELECT ?label { ?a ?p 'Alice' APPROX TOP 1 { ?a :worksOn ?x } ?x ?p ?label }"
    assert list(scores(trained(tmp_path / "g.ttl"), query))[1:] == ["Link prediction"]


def test_of_very_many_predicates_the_rarest_match_exactly(monkeypatch, tmp_path):
    monkeypatch.setattr("approxsparql.training.survey.MOST_LEARNED", 4)
    database = trained(PROJECTS, write_facts([("Bob", "leads", "Proj1")], tmp_path / "g.nt"))
    assert "the 2 rarest predicates" in str(database.info())
    result = database.query("SELECT * { APPROX { ?who <http://example.org/leads> ?what } }")
    assert result.likely == [False] and "too rare" in result.notices[0]
    assert len(rows(database, "SELECT ?p { APPROX TOP 1 { :Alice :worksOn ?p } }")) == 2


@pytest.mark.parametrize(
    "options", [{"device": "tpu"}, {"seed": -1}, {"missing_rate": 10}, {"time_budget": 0}]
)
def test_bad_options(options):
    with pytest.raises(TrainingError, match=next(iter(options)).replace("_", " ")):
        approxsparql.open().train(**options)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused():
    with pytest.raises(TrainingError, match="--device cpu"):
        trained(PROJECTS, device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_from_the_gpu_is_served_on_the_cpu(recorded):
    database = trained(recorded)
    assert database.info().model.device == "cuda"
    assert next(iter(scores(database, QUERY))).startswith("project3_")
