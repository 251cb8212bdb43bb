"""The folder: who may use it, what neighbours see, and what a crash leaves."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from pyoxigraph import Literal, NamedNode, Quad

from approxsparql.errors import DataError, StorageError
from approxsparql.storage import Change, Storage

ONE, TWO = (Quad(NamedNode("urn:s"), NamedNode("urn:p"), Literal(number)) for number in (1, 2))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def quads(storage):
    with storage.reading() as snapshot:
        return set(snapshot.store)


def saving(text):
    return lambda folder: (folder / "weights").write_text(text)


def failing(*_):
    raise DataError("broken")


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def path(tmp_path):
    Storage(tmp_path / "db", write=True).write([ONE])
    return tmp_path / "db"


def test_a_missing_folder_is_refused_to_a_reader_and_created_only_by_a_write(tmp_path):
    with pytest.raises(StorageError, match="there is no database at"):
        Storage(tmp_path / "db")
    writer = Storage(tmp_path / "db", write=True)
    assert quads(writer) == set()
    assert contents(tmp_path) == {}
    writer.write([])
    assert quads(Storage(tmp_path / "db")) == set()


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize(
    ("name", "message"),
    [("notes.txt", "is a file"), ("notes.txt/db", "is a file"), (".", "not an approxsparql")],
)
def test_what_is_no_database_is_refused_and_left_alone(tmp_path, name, message, write):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(StorageError, match=message):
        Storage(tmp_path / name, write)
    assert contents(tmp_path) == {tmp_path / "notes.txt": b"mine"}


@pytest.mark.parametrize("name", [".", "db", "new/parents/db"])
def test_a_failed_first_write_leaves_nothing(tmp_path, name):
    with pytest.raises(DataError):
        Storage(tmp_path / name, write=True).write(map(failing, [ONE]))
    assert list(tmp_path.iterdir()) == []


def test_a_newer_format_is_refused(path):
    (path / "approxsparql.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(StorageError, match=r"format version 99.*upgrade"):
        Storage(path)


@pytest.mark.parametrize("content", ["", "{", "[]", '{"format": 1}'])
def test_a_damaged_manifest_is_reported(path, content):
    (path / "approxsparql.json").write_text(content)
    with pytest.raises(StorageError, match="damaged"):
        Storage(path, write=True)


def test_a_lost_store_is_reported_and_never_written_over(path):
    shutil.rmtree(next(path.glob("store-*")))
    with pytest.raises(StorageError, match="damaged"):
        quads(Storage(path))
    with pytest.raises(StorageError, match="can't write"):
        Storage(path, write=True).write([TWO])


def test_a_damaged_store_is_reported(path):
    for file in path.glob("store-*/oxigraph/*.sst"):
        file.write_bytes(b"junk")
    with pytest.raises(StorageError, match="can't read the database"):
        quads(Storage(path))


def test_a_damaged_journal_means_a_bulk_change(path):
    next(path.glob("store-*/journal.json")).write_text("junk")
    with Storage(path).reading() as snapshot:
        assert snapshot.changes_since(0) is None


def test_a_reader_may_not_write(path):
    with pytest.raises(StorageError, match="reading only"):
        Storage(path).write([TWO])


def test_reading_writes_nothing(path):
    before = contents(path)
    assert quads(Storage(path)) == {ONE}
    assert contents(path) == before


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_folder_without_write_permission_can_be_read(path):
    for entry in [path, *path.rglob("*")]:
        entry.chmod(0o555)
    # Permissions don't bind root, so root checks as nobody, who can't reach pytest's folders.
    run = python(
        "import os, pathlib, shutil, sys, tempfile\n"
        "from approxsparql.storage import Storage\n"
        "with tempfile.TemporaryDirectory() as root:\n"
        "    os.chmod(root, 0o755)\n"
        "    path = shutil.copytree(sys.argv[1], pathlib.Path(root, 'db'))\n"
        "    user = os.geteuid()\n"
        "    os.seteuid(user or 65534)\n"
        "    try:\n"
        "        with Storage(path).reading() as snapshot: print(len(snapshot.store))\n"
        "        Storage(path, write=True).write([])\n"
        "    finally:\n"
        "        os.seteuid(user)\n",
        path,
    )
    assert run.stdout == "1\n"
    assert "StorageError: can't write the database" in run.stderr


def test_a_reader_keeps_its_snapshot_and_then_sees_the_write(path):
    reader, writer = Storage(path), Storage(path, write=True, lock_timeout=0)
    writer.publish_model(saving("old"))
    with reader.reading() as snapshot:
        writer.write([TWO], removed=[ONE])
        writer.publish_model(saving("new"))
        assert set(snapshot.store) == {ONE}
        assert snapshot.changes_since(0) == Change(frozenset([ONE]))
        assert (snapshot.model_folder / "weights").read_text() == "old"
    with reader.reading() as snapshot:
        assert set(snapshot.store) == {TWO}
        assert (snapshot.model_folder / "weights").read_text() == "new"

    writer.write([])  # clears away what the reader had pinned
    assert len(list(path.glob("store-*"))) == len(list(path.glob("model-*"))) == 1


def test_a_second_writer_gives_up_while_readers_go_on(path):
    def meanwhile():
        assert quads(Storage(path)) == {ONE}
        with pytest.raises(StorageError, match="still being written"):
            Storage(path, write=True, lock_timeout=0.05).write([TWO])
        yield TWO

    assert Storage(path, write=True).write(meanwhile()).added == 1


def test_a_failed_save_keeps_the_old_model(path):
    storage = Storage(path, write=True)
    storage.publish_model(saving("old"))
    before = contents(path)
    with pytest.raises(DataError):
        storage.publish_model(failing)
    assert contents(path) == before


KILLED_BEFORE_COMMIT = """
import os, pathlib, signal, sys
from pyoxigraph import Literal, NamedNode, Quad
from approxsparql.storage import Storage

def kill_once_the_store_is_written(event, arguments):
    if event == "os.rename" and len(list(path.glob("store-*/journal.json"))) > stores:
        os.kill(os.getpid(), signal.SIGKILL)

path = pathlib.Path(sys.argv[1])
stores = len(list(path.glob("store-*")))
sys.addaudithook(kill_once_the_store_is_written)
Storage(path, write=True).write([Quad(NamedNode("urn:s"), NamedNode("urn:p"), Literal(9))])
"""


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize(("name", "before"), [("db", {ONE}), ("new", set())])
def test_a_killed_writer_leaves_the_old_state_and_no_lock(path, name, before):
    path = path.with_name(name)
    assert python(KILLED_BEFORE_COMMIT, path).returncode == -signal.SIGKILL
    storage = Storage(path, write=True, lock_timeout=0)
    assert quads(storage) == before
    storage.write([TWO])
    assert quads(storage) == before | {TWO}
    assert len(list(path.glob("store-*"))) == 1
