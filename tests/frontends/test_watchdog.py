"""The watchdog against a query that would keep Oxigraph busy for days."""

import os
import signal
import subprocess
import sys

import pytest

STUCK = """
import sys
from pyoxigraph import Literal, NamedNode, Store
from approxsparql.frontends.watchdog import ending_process_when_stopped

def started():
    print("started", flush=True)
    return Literal(1)

tables = " ".join(f"VALUES ?v{n} {{ 0 1 2 3 4 5 6 7 8 9 }}" for n in range(12))
query = f"SELECT (COUNT(*) AS ?n) {{ {{ SELECT (<urn:started>() AS ?x) {{}} }} {tables} }}"
with ending_process_when_stopped(float(sys.argv[1])):
    print(list(Store().query(query, custom_functions={NamedNode("urn:started"): started})))
"""


@pytest.fixture
def stuck():
    processes = []

    def start(timeout):
        command = [sys.executable, "-c", STUCK, timeout]
        pipe = subprocess.PIPE
        processes.append(subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()


def test_the_timeout_ends_the_process(stuck):
    process = stuck("0.2")
    _, errors = process.communicate(timeout=60)
    assert errors == "error: the query was stopped after its timeout of 0.2 s\n"
    assert process.returncode == 124


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_ctrl_c_ends_the_process(stuck):
    process = stuck("inf")
    assert process.stdout.readline() == "started\n"
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert (errors, process.returncode) == ("error: interrupted\n", 130)
