import random
from dataclasses import replace

import numpy as np
import pytest
from graphs import company, model_of, split, trained, write_facts

from approxsparql.model import ends, peers
from approxsparql.model.following import Follower, without

RECORDED, MISSING = split(company())
NO_FACTS = np.empty((0, 3), np.int64)


def numbered(model, facts):
    vocabulary, iri = model.vocabulary, "<http://example.org/{}>".format
    entity, predicate = vocabulary.entity, vocabulary.predicate
    return np.array([(entity(iri(s)), predicate(iri(p)), entity(iri(o))) for s, p, o in facts])


def walking(model, facts):
    follower = Follower(model)
    whole = follower.around(np.arange(len(follower.trained.vectors)))
    return follower.model_for(replace(whole, facts=facts))[0]


def judged(model, *facts):
    return model.plausibility(numbered(model, facts))


@pytest.mark.parametrize("beside_the_true_team", [True, False], ids=["added", "replaced"])
def test_wrong_facts_come_last_though_they_were_trained_on_with_mirrors(
    beside_the_true_team, tmp_path
):
    rng = random.Random(0)
    moved = rng.sample([fact for fact in RECORDED if fact[1] == "memberOf"], 20)
    teams = [f"team{number}" for number in range(30)]
    wrong = [(s, p, rng.choice([team for team in teams if team != o])) for s, p, o in moved]
    facts = {*RECORDED, *wrong, *((o, "employs", s) for s, _, o in wrong)}
    if not beside_the_true_team:
        facts -= {*moved, *((o, "employs", s) for s, _, o in moved)}
    model = model_of(trained(write_facts(facts, tmp_path / "planted.nt")))
    memberships = sorted(fact for fact in facts if fact[1] == "memberOf")
    lowest = judged(model, *memberships).argsort()[:25]
    assert sum(memberships[place] in wrong for place in lowest) >= 18


def test_true_facts_are_plausible_whether_or_not_they_were_trained_on(firm):
    recorded, missing = (
        judged(model_of(firm), *(fact for fact in facts if fact[1] == "worksOn"))
        for facts in (RECORDED, MISSING)
    )
    assert np.median(recorded) > 0.9
    assert np.median(missing) == pytest.approx(np.median(recorded), abs=0.03)


def test_a_fact_of_chance_is_in_doubt_and_one_of_the_wrong_kind_is_not(firm):
    model = model_of(firm)
    assert 0.3 < np.median(judged(model, *(f for f in RECORDED if f[1] == "speaks"))) < 0.8
    nonsense = ("person1_1", "worksOn", "language2"), ("topic1", "memberOf", "team1")
    assert judged(model, *nonsense).max() < 0.1


@pytest.mark.parametrize("name", ["firm", "projects"])
@pytest.mark.parametrize("sampled", [False, True], ids=["whole", "sampled as in hubs"])
def test_no_link_between_the_ends_counts(name, sampled, request, monkeypatch):
    if sampled:
        monkeypatch.setattr(ends, "MOST_EDGES", 3)
        monkeypatch.setattr(peers, "MOST_PEER_EDGES", 12)
    model, rng = model_of(request.getfixturevalue(name)), np.random.default_rng(0)
    facts = model.facts.evidence.adjacency.facts()
    for fact in rng.permutation(facts)[:40, None]:
        links = facts[np.isin(facts[:, ::2], fact[0, ::2]).all(axis=1)]
        unlinked = walking(model, without(facts, links))
        mirrored = walking(model, np.concatenate([facts, fact[:, ::-1]]))
        expected = pytest.approx(model.plausibility(fact), rel=1e-9)
        assert unlinked.plausibility(fact) == expected
        assert mirrored.plausibility(fact) == expected


def test_a_value_does_not_depend_on_the_batch(firm):
    model, rng = model_of(firm), np.random.default_rng(0)
    entities, predicates = len(model.vocabulary.entities), len(model.vocabulary.predicates)
    arbitrary = rng.integers((entities, predicates, entities), size=(2_000, 3))
    facts = rng.permutation([*numbered(model, RECORDED * 2), *arbitrary, (5, 0, 5)])
    together = model.plausibility(facts)
    assert ((together > 0) & (together < 1)).all()
    alone = [model.plausibility(fact[None])[0] for fact in facts[:200]]
    assert alone == pytest.approx(together[:200], rel=1e-9)
    assert model.plausibility(NO_FACTS).shape == (0,)


def test_it_follows_a_write(firm):
    model, claim = model_of(firm), ("person1_1", "memberOf", "team2")
    old = [f for f in RECORDED if "person1_1" in f and f[1] != "speaks"]
    new = [("person1_1", "worksOn", f"project2_{number}") for number in range(3)]
    kept = without(model.facts.evidence.adjacency.facts(), numbered(model, old))
    transferred = walking(model, np.concatenate([kept, numbered(model, new)]))
    assert judged(model, claim) < 0.1
    assert judged(transferred, claim) > 0.9


def test_a_tiny_graph_gets_rough_values_in_a_sensible_order(projects):
    model = model_of(projects)
    assert not model.predates_plausibility
    recorded, likely, unlikely, nonsense = judged(
        model, *(("Alice", "worksOn", o) for o in ("Proj1", "Proj2", "Proj3", "Robotics"))
    )
    assert min(recorded, likely) > 0.5 > max(unlikely, nonsense)
    assert np.median(model.plausibility(model.facts.evidence.adjacency.facts())) > 0.8
