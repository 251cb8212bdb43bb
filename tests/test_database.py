import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from graphs import PREFIX, PROJECTS, rows, scores, write_facts

import approxsparql
from approxsparql.errors import ModelError, StorageError

QUERY = "SELECT ?p { APPROX { :Alice :worksOn ?p } }"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original") / "kg"
    with approxsparql.open(folder, write=True) as database:
        database.load(PROJECTS)
        database.train()
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "kg")


def test_a_saved_model_answers_as_it_did_in_memory(folder, projects):
    for query in (QUERY, QUERY.replace("APPROX", "APPROX METHOD MPQE")):
        assert rows(approxsparql.open(str(folder)), query) == rows(projects, query)


def test_querying_imports_nothing_heavy(folder):
    program = (
        "import sys, approxsparql\n"
        f"assert len(approxsparql.open({str(folder)!r}).query({PREFIX + QUERY!r})) == 6\n"
        "print(*{'torch', 'scipy', 'rdflib'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


def test_a_reader_can_not_train(folder):
    with pytest.raises(StorageError, match="write=True"):
        approxsparql.open(folder).train()


def test_a_new_fact_is_exact_and_is_evidence_at_once(folder, tmp_path):
    reader, query = approxsparql.open(folder), "SELECT ?p { APPROX { :Frank :worksOn ?p } }"
    before = scores(reader, query)
    facts = [("Frank", "worksOn", "Proj5")]
    approxsparql.open(folder, write=True).load(write_facts(facts, tmp_path / "new.nt"))
    after = scores(reader, query)
    assert after["Proj5"] == 1
    assert after["Proj6"] > 2 * before["Proj6"]
    assert "before the last change" in str(reader.info())


def test_a_reader_takes_up_a_new_model(folder, tmp_path):
    reader, writer = approxsparql.open(folder), approxsparql.open(folder, write=True)
    writer.load(
        write_facts([("Bob", "leads", "Proj1"), ("Dan", "leads", "Proj3")], tmp_path / "n.nt")
    )
    query = "SELECT ?p { APPROX { :Bob :leads ?p } }"
    assert list(scores(reader, query)) == ["Proj1"]
    writer.train()
    assert "Proj2" in scores(reader, query)


def test_queries_and_writes_go_on_during_training(folder):
    other, seen = approxsparql.open(folder, write=True), []

    def meanwhile(stage, share):
        if not seen:
            other.update(PREFIX + "INSERT DATA { :Alice :worksOn :Proj9 }")
            seen.append(scores(other, QUERY))

    approxsparql.open(folder, write=True).train(progress=meanwhile)
    assert seen[0]["Proj9"] == scores(other, QUERY)["Proj9"] == 1
    assert other.info().drift.new_entities == 1


@pytest.mark.parametrize("name", ["model.json", "entities.txt", "arrays.safetensors", "index.hnsw"])
@pytest.mark.parametrize("end", [b"", b"\xff" * 20], ids=["cut", "overwritten"])
def test_a_damaged_model_says_how_to_recover(folder, name, end):
    (file,) = folder.rglob(name)
    file.write_bytes(file.read_bytes()[:-20] + end)
    database = approxsparql.open(folder, write=True)
    with pytest.raises(ModelError, match=r"damaged.*approxsparql train"):
        rows(database, QUERY)
    assert rows(database, QUERY.replace("APPROX", "")) == [("Proj1",)]
    database.train()
    assert len(rows(database, QUERY)) == 6


def test_a_model_from_a_newer_version_is_refused(folder):
    (card,) = folder.rglob("model.json")
    card.write_text(json.dumps({"format": 99}))
    with pytest.raises(ModelError, match="newer version"):
        rows(approxsparql.open(folder), QUERY)


def test_threads_may_share_a_database(folder):
    database = approxsparql.open(folder)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: rows(database, QUERY), range(20)))
    assert results == [rows(database, QUERY)] * 20
