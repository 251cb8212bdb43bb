"""What a folder remembers of its endpoint, and what happens when the two no longer match."""

import json
import shutil

import pytest
import rdflib
from graphs import PREFIX, PROJECTS, rows, scores
from servers import oxigraph_with

import approxsparql
from approxsparql.errors import ModelError, StorageError, UnsupportedQueryError
from approxsparql.storage.endpoint import server as servers

ALICE = "SELECT ?p { APPROX { :Alice :worksOn ?p } }"


def test_the_folder_has_only_the_model_and_a_format_that_older_versions_refuse(folder, server):
    manifest = json.loads((folder / "approxsparql.json").read_text())
    assert (manifest["format"], manifest["store"]) == (2, None)
    assert manifest["origin"]["endpoint"] == server.url
    assert f"Endpoint    {server.url}" in str(approxsparql.open(folder).info())


def test_a_folder_with_data_keeps_its_format_and_takes_no_endpoint(server, tmp_path):
    approxsparql.open(tmp_path, write=True).load(PROJECTS)
    assert json.loads((tmp_path / "approxsparql.json").read_text())["format"] == 1
    with pytest.raises(StorageError, match="holds data of its own"):
        approxsparql.open(tmp_path, write=True, endpoint=server.url).train()


def test_data_that_arrives_during_training_is_not_hidden(server, tmp_path):
    def meanwhile(*_):
        if not (tmp_path / "kg").exists():
            approxsparql.open(tmp_path / "kg", write=True).load(PROJECTS)

    with pytest.raises(StorageError, match="holds data of its own"):
        approxsparql.open(tmp_path / "kg", write=True, endpoint=server.url).train(
            progress=meanwhile
        )


def test_plain_queries_need_no_folder(server, tmp_path):
    database = approxsparql.open(tmp_path / "kg", endpoint=server.url)
    assert rows(database, "SELECT ?p { :Alice :worksOn ?p }") == [("Proj1",)]
    with pytest.raises(ModelError, match="approxsparql train"):
        rows(database, ALICE)
    assert not (tmp_path / "kg").exists()


def test_the_server_is_only_read(folder, server):
    for database in (approxsparql.open(folder, write=True), approxsparql.open(endpoint=server.url)):
        with pytest.raises(StorageError, match="only reads"):
            database.load(PROJECTS)
        with pytest.raises(StorageError, match="only reads"):
            database.update("CLEAR ALL")
    with pytest.raises(StorageError, match="only reads"):
        rdflib.Graph(store="ApproxSPARQL").open(str(folder))


def test_the_functions_are_refused(folder):
    with pytest.raises(UnsupportedQueryError, match="can't call approx:plausibility"):
        rows(approxsparql.open(folder), "SELECT (approx:similarity(:Alice, :Bob) AS ?x) {}")


def test_another_address_must_have_the_same_graph(folder):
    with oxigraph_with(PROJECTS.read_bytes()) as mirror:
        moved = approxsparql.open(folder, endpoint=mirror.url)
        assert rows(moved, ALICE) == rows(approxsparql.open(folder), ALICE)
        mirror.update(PREFIX + "DELETE WHERE { :Bob ?p ?o }")
        with pytest.raises(ModelError, match="run `approxsparql train` on this endpoint"):
            rows(approxsparql.open(folder, endpoint=mirror.url), ALICE)


def test_a_change_on_the_server_is_in_the_exact_rows_and_is_noticed(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "_COUNTING_SHARE", 1)
    with oxigraph_with(PROJECTS.read_bytes()) as server:
        path = shutil.copytree(folder, tmp_path / "kg")
        (database := approxsparql.open(path, write=True, endpoint=server.url)).train()
        server.update(
            PREFIX + "DELETE DATA { :Alice :worksOn :Proj1 } ; "
            "INSERT DATA { :Alice :worksOn :Proj2, :Proj7 }"
        )
        found = scores(database, ALICE)
        assert {name for name in found if found[name] == 1} == {"Proj2", "Proj7"}
        assert "guesses rest on the old graph" in database.query(PREFIX + ALICE).notices[-1]
        assert "before the last change" in str(database.info())

        database.train(continued=True)
        assert not any("old graph" in notice for notice in database.query(PREFIX + ALICE).notices)
        assert scores(database, ALICE)["Proj1"] < 0.99
