import random
import re

import pytest
from graphs import DATASETS, PROJECTS, rows, short, trained


def likely(database, query):
    result = database.query((DATASETS / query).read_text())
    return [short(row[-2]) for row, guess in zip(result, result.likely, strict=True) if guess]


def test_the_example(projects):
    result = projects.query((DATASETS / "projects/ml-projects.rq").read_text())
    assert result.variables == ("project", "score")
    assert [short(row["project"]) for row in result] == ["Proj1", "Proj2", "Proj6"]
    assert result.likely == [False, True, True]
    assert "rough" in result.notices[0]


@pytest.mark.parametrize("seed", range(4))
def test_proj2_comes_first_for_any_seed_and_any_names(seed, tmp_path):
    text = PROJECTS.read_text()
    names = sorted(set(re.findall(r"(?<=\s):(\w+)", text)))
    numbers = random.Random(seed).sample(range(100), len(names))
    alias = {name: f"n{number}" for name, number in zip(names, numbers, strict=True)}
    (tmp_path / "g.ttl").write_text(re.sub(r"(?<=\s):(\w+)", lambda m: f":{alias[m[1]]}", text))
    database = trained(tmp_path / "g.ttl", seed=seed)

    query = f"SELECT ?p {{ APPROX {{ :{alias['Alice']} :{alias['worksOn']} ?p }} }}"
    _, (first, best), (_, second), *_ = rows(database, query)
    assert first == alias["Proj2"]
    assert best > 1.5 * second


def test_the_guess_follows_the_evidence(tmp_path):
    """With Alice's colleagues on Proj6 instead, that is the guess."""
    text = PROJECTS.read_text().replace(":Proj1, :Proj2", ":Proj1, :Proj6")
    (tmp_path / "g.ttl").write_text(text)
    assert likely(trained(tmp_path / "g.ttl"), "projects/ml-projects.rq") == ["Proj6", "Proj2"]


@pytest.mark.parametrize(
    ("graph", "query", "best"),
    [
        ("projects", "missing-interests", {"Robotics"}),
        ("projects", "team-mates", {"Alice", "Bob", "Carol", "Grace", "Heidi", "Ivan"}),
        ("recipes", "missing-cuisine", {"Italian"}),
        ("recipes", "forgotten-ingredient", {"Coriander"}),
    ],
)
def test_the_other_queries(graph, query, best, request):
    assert likely(request.getfixturevalue(graph), f"{graph}/{query}.rq")[0] in best
