"""Queries about a database's own facts, and a server to send them to."""

import random
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from approxsparql import Database

COMMAND = [sys.executable, "-m", "approxsparql"]
# A child's peak memory starts from its parent's, so a small process comes between.
_METER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(bool(status))
"""


def measured(command: list[str | Path]) -> tuple[float, float]:
    """The seconds that a command takes, and its peak of resident memory in MB. Linux only."""
    seconds, megabytes = subprocess.check_output([sys.executable, "-c", _METER, *command]).split()
    return float(seconds), float(megabytes)


def one_hop_queries(database: Database, count: int, seed: int) -> list[str]:
    """For subjects and predicates that are drawn evenly from those that occur together."""
    pairs = database.query("SELECT DISTINCT ?s ?p { ?s ?p ?o FILTER(isIRI(?s) && isIRI(?o)) }")
    drawn = random.Random(seed).sample(sorted(f"{s} {p}" for s, p in pairs), count)
    return [f"SELECT ?x {{ APPROX {{ {pair} ?x }} }}" for pair in drawn]


@contextmanager
def serving(path: Path) -> Iterator[tuple[int, str]]:
    """The process and the address of a server with the default settings, on loopback."""
    command = [*COMMAND, "serve", "--db", path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.pid, re.search(r"http://(\S+)/sparql", server.stderr.readline())[1]
        finally:
            server.terminate()


def post(connection: HTTPConnection, query: str) -> tuple[int, bytes]:
    headers = {"Content-Type": "application/sparql-query"}
    connection.request("POST", "/sparql", query.encode(), headers)
    response = connection.getresponse()
    return response.status, response.read()
