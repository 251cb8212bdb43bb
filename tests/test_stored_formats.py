"""`stored/format-N.tar.xz` is datasets/recipes, loaded and trained when format N was new.

Never write one again: a version that can't open it has lost users' data.
"""

import tarfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from graphs import model_of, rows

import approxsparql
from approxsparql.model import archive
from approxsparql.model.following import Follower

SCORES = {
    1: 0.0377621,
    2: 0.0871364,
    3: 0.0871364,
    4: 0.0871364,
    5: 0.0871364,
}  # as each format's own version gave it


@pytest.fixture(params=range(1, archive.FORMAT + 1))
def format(request):
    return request.param


@pytest.fixture
def database(format, tmp_path):
    with tarfile.open(Path(__file__).parent / "stored" / f"format-{format}.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    return approxsparql.open(tmp_path / "kg")


def test_it_opens_whole_and_answers(database, format):
    assert database.info().triples == 98
    query = "SELECT ?c { APPROX TOP 1 { food:Pesto food:cuisine ?c } }"
    assert rows(database, query) == [("Italian", pytest.approx(SCORES[format], rel=1e-3))]
    assert len(rows(database, query.replace("TOP 1", "METHOD MPQE"))) == 3


@pytest.mark.parametrize("stride", [1, 3])
def test_counting_again_gives_what_it_has_stored(database, stride):
    model = model_of(database)
    follower = Follower(model)
    again, drift = follower.model_for(follower.around(np.arange(0, len(model.vectors), stride)))
    assert not drift.share
    for part in ("traits", "associations", "adjacency"):
        stored, counted = (asdict(getattr(m.facts.evidence, part)) for m in (model, again))
        np.testing.assert_equal(counted, stored)


def test_it_has_plausibility_and_similarity(database):
    model = model_of(database)
    assert model.report.graphs == ["default"]
    assert np.median(model.plausibility(model.facts.evidence.adjacency.facts())) > 0.8
    basil = model.vocabulary.entity("<http://example.org/food/Basil>")
    (nearest,), _ = model.most_similar(basil, 1)
    assert model.vocabulary.entities[nearest] == "<http://example.org/food/OliveOil>"


def test_a_classifier_of_plausibility_is_stored_and_its_lack_is_known(firm, tmp_path):
    trained = model_of(firm)
    facts = trained.facts.evidence.adjacency.facts()
    for model, predates in ((trained, False), (replace(trained, plausibility_classifier={}), True)):
        (folder := tmp_path / str(predates)).mkdir()
        archive.save(model, folder)
        loaded = archive.load(folder)
        assert loaded.predates_plausibility == predates
        assert loaded.plausibility(facts) == pytest.approx(model.plausibility(facts))
