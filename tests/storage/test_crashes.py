"""A command that is killed, or that runs out of room, leaves the old state or the new.

`--kills N` kills each command that often.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest
from graphs import PREFIX, PROJECTS, write_facts

import approxsparql

pytestmark = pytest.mark.skipif(os.name == "nt", reason="POSIX signals and limits")

COMMANDS = {
    "load": ["load", "../more.nt"],
    "update": ["update", "../change.ru"],
    "train": ["train", "--seed", "1", "--time-budget", "1"],
}
CHANGE = (
    "DELETE { ?s :worksOn ?p } INSERT { ?s :left ?p; :worksOn :Proj1 } WHERE { ?s :worksOn ?p }"
)


def state(folder):
    with approxsparql.open(folder) as database:
        assert database.query(PREFIX + "ASK { APPROX MIN 0 { :Alice :colleagueOf :Carol } }")
        return sorted(
            map(str, database.query("SELECT * { ?s ?p ?o }").rows)
        ), database.info().model.seed


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crashes")
    write_facts([(f"a{n}", "near", f"b{n % 100}") for n in range(12_000)], folder / "more.nt")
    (folder / "change.ru").write_text(PREFIX + CHANGE)
    with approxsparql.open(folder / "kg", write=True) as database:
        database.load(PROJECTS)
        database.train()
    return folder / "kg"


def started(command, original, **options):
    shutil.rmtree(copy := original.with_name("copy"), ignore_errors=True)
    shutil.copytree(original, copy)
    words = [sys.executable, "-m", "approxsparql", *COMMANDS[command], "--db", "."]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(words, cwd=copy, text=True, **pipes, **options), copy


def wait_until_it_writes(process, folder, parts):
    while process.poll() is None and len(list(folder.glob("*-*"))) == parts:
        time.sleep(0.0005)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_any_moment(command, original, request):
    """Two of three kills come after the command has begun to write."""
    start, parts = time.monotonic(), len(list(original.glob("*-*")))
    process, folder = started(command, original)
    wait_until_it_writes(process, folder, parts)
    before_writing, old_manifest = (
        time.monotonic() - start,
        (original / "approxsparql.json").read_text(),
    )
    while (folder / "approxsparql.json").read_text() == old_manifest and process.poll() is None:
        time.sleep(0.0005)
    writing = time.monotonic() - start - before_writing
    assert process.wait() == 0
    states, rng, outcomes = [state(original), state(folder)], random.Random(0), []
    assert states[0] != states[1]

    while len(outcomes) < request.config.getoption("kills"):
        process, folder = started(command, original)
        if len(outcomes) % 3:
            wait_until_it_writes(process, folder, parts)
        time.sleep(rng.uniform(0, 1.3 * writing if len(outcomes) % 3 else before_writing))
        process.kill()
        if process.wait() == -signal.SIGKILL:
            outcomes.append(states.index(state(folder)))
            assert approxsparql.open(folder, write=True).update("INSERT DATA { <a:> <b:> 1 }").added
            assert len(list(folder.glob("*-*"))) == parts
    print(f"\n{command}: {outcomes.count(0)} kills left the old state, {outcomes.count(1)} the new")


@pytest.mark.parametrize("command", COMMANDS)
def test_no_room_for_a_file(command, original):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4_000, 4_000))

    process, folder = started(command, original, preexec_fn=limit_files)
    error = process.communicate()[1].splitlines()[-1]
    assert error.startswith("error: can't write the database") and process.returncode == 1
    assert state(folder) == state(original)
    assert {path.name for path in folder.iterdir()} == {path.name for path in original.iterdir()}
