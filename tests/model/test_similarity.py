import numpy as np
import pytest
from graphs import model_of


def nearest(model, name, count):
    entities, _ = model.most_similar(model.vocabulary.entity(f"<http://example.org/{name}>"), count)
    return [model.vocabulary.entities[entity][:-1].rpartition("/")[2] for entity in entities]


@pytest.mark.parametrize("name", ["firm", "projects"])
def test_it_is_symmetric_bounded_and_one_only_for_an_entity_itself(name, request):
    model = model_of(request.getfixturevalue(name))
    first, second = np.random.default_rng(0).integers(len(model.vectors), size=(2, 3_000))
    similarities = model.similarity(first, second)
    assert (similarities == model.similarity(second, first)).all()
    assert ((similarities == 1) == (first == second)).all()
    assert abs(similarities).max() == 1


def test_the_most_similar_are_the_best_by_similarity(firm):
    model = model_of(firm)
    entities, similarities = model.most_similar(50, 10_000)
    assert sorted([*entities, 50]) == list(range(len(model.vectors)))
    assert (similarities == model.similarity(entities, np.full(len(entities), 50))).all()
    assert (np.diff(similarities) <= 0).all()
    assert (model.most_similar(50, 3)[0] == entities[:3]).all()


def test_the_nearest_are_of_the_same_kind_and_circle(firm, projects):
    assert all(name.startswith("person7_") for name in nearest(model_of(firm), "person7_3", 5))
    assert all(name.startswith("project7_") for name in nearest(model_of(firm), "project7_0", 3))
    assert set(nearest(model_of(projects), "Bob", 2)) == {"Alice", "Carol"}
