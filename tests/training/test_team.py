"""Training under a real torchrun, with gloo on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from graphs import PROJECTS, company, model_of, rows, split, write_facts

import approxsparql

RECORDED, MISSING = split(company())
TORCHRUN = [sys.executable, "-m", "torch.distributed.run"]
TRAIN = ["-m", "approxsparql", "train", "--device", "cpu", "--db"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def loaded(file, path):
    with approxsparql.open(path, write=True) as database:
        database.load(file)
    return path


@pytest.fixture
def recorded(tmp_path):
    return loaded(write_facts(RECORDED, tmp_path / "firm.nt"), tmp_path / "kg")


@pytest.fixture
def machines():
    """Starts one process for each list of arguments, as the torchrun of each machine would."""

    def start(*arguments):
        place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "LOCAL_RANK": "0"}
        team = os.environ | place | {"TORCHELASTIC_RUN_ID": "a", "WORLD_SIZE": str(len(arguments))}
        for rank, words in enumerate(arguments):
            command, own = [sys.executable, *TRAIN, *words], team | {"RANK": str(rank)}
            process = subprocess.Popen(command, env=own, stderr=subprocess.PIPE, text=True)
            started.enter_context(process)
            started.callback(process.kill)
            yield process

    with ExitStack() as started:
        yield lambda *arguments: list(start(*arguments))


def test_two_processes_make_the_model_that_one_makes(firm, recorded):
    launch = ["--nproc-per-node", "2", "--master-addr", "127.0.0.1", "--master-port", free_port()]
    done = subprocess.run(
        [*TORCHRUN, *launch, *TRAIN, recorded], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Entities") == done.stderr.count(" 0% Learning links") == 1

    together = approxsparql.open(recorded)
    ours, alone = (model_of(each).facts.evidence.predictor.levels for each in (together, firm))
    assert np.corrcoef(ours, alone)[0, 1] > 0.95
    query = "SELECT ?s ?o { APPROX TOP ALL MIN 0.02 { ?s :worksOn ?o } }"
    guessed = {(s, "worksOn", o): score for s, o, score in rows(together, query) if score < 1}
    missing = [fact for fact in MISSING if fact[1] == "worksOn"]
    assert np.mean([fact in guessed for fact in missing]) > 0.9
    assert sum(guessed.values()) == pytest.approx(len(missing), rel=0.4)


def test_other_graphs_and_options_are_refused_by_all(machines, recorded, tmp_path):
    for process in machines([recorded], [loaded(PROJECTS, tmp_path / "other"), "--seed", "1"]):
        assert "rank 0 and 1 differ in their graphs and options" in process.communicate()[1]
        assert process.returncode == 1


def test_a_process_that_dies_ends_the_others_and_leaves_no_model(machines, recorded, tmp_path):
    leader, other = machines([recorded], [shutil.copytree(recorded, tmp_path / "copy")])
    assert any("Learning links" in line for line in leader.stderr)
    other.kill()
    message = leader.communicate(timeout=120)[1]
    assert "lost touch" in message and "Traceback" not in message and leader.returncode == 1
    assert approxsparql.open(recorded).info().model is None
