import os
import re
import shutil
import subprocess
import sys

import pytest
from graphs import ODD_LABEL, PROJECTS
from pyoxigraph import Literal
from terminal import Screen

import approxsparql

GRAPH = """\
@prefix ex: <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:ann ex:knows ex:bob .
ex:bob rdfs:label "Bob \\u001B[31m[bold]" .
"""


class Shell:
    """Runs the real command in a folder of its own, with a cache of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"
        self.environment = {**os.environ, "APPROXSPARQL_CACHE": str(self.cache)}
        self.environment["XDG_STATE_HOME"] = str(folder / "state")
        for name in ("APPROXSPARQL_DB", "APPROXSPARQL_ENDPOINT", "NO_COLOR", "COLUMNS", "LINES"):
            self.environment.pop(name, None)
        self._processes = []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def start(self, *words, **streams):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        command = [sys.executable, "-m", "approxsparql", *words]
        self._processes.append(
            subprocess.Popen(
                command, cwd=self.folder, env=self.environment, encoding="utf-8", **streams
            )
        )
        return self._processes[-1]

    def run(self, *words, stdin="", status=0):
        process = self.start(*words)
        output, errors = process.communicate(stdin, timeout=300)
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(words, status, output, errors)

    def error(self, *words, stdin="", status=1):
        """The message of a command that must fail cleanly."""
        run = self.run(*words, stdin=stdin, status=status)
        assert run.stdout == ""
        assert "Traceback" not in run.stderr
        return run.stderr

    def serve(self, *words):
        """A server on a free port of loopback. Its `url` is the endpoint's."""
        server = self.start("serve", "--port", "0", *words)
        server.url = re.search(r"http://\S+/sparql", server.stderr.readline())[0]
        return server

    def repl(self, *words):
        self._processes.append(Screen(["repl", *words], self.folder, self.environment))
        return self._processes[-1]

    def close(self):
        for process in self._processes:
            process.kill()


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path)
    shell.write("graph.ttl", GRAPH)
    shell.write("known.rq", "SELECT ?who { ?s <http://example.org/knows> ?who }")
    yield shell
    shell.close()


@pytest.fixture(scope="module")
def module_shell(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("shell"))
    yield shell
    shell.close()


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The folder of a trained database, which no test may change."""
    path = tmp_path_factory.mktemp("lab") / "kg"
    with approxsparql.open(path, write=True) as database:
        database.load(PROJECTS)
        database.update(
            "INSERT { :odd rdfs:label ?label } WHERE {} ; INSERT DATA { GRAPH :g { :a :b :c } }",
            prefixes=database.query("SELECT * {}").prefixes,
            bindings={"label": Literal(ODD_LABEL)},
        )
        database.train()
    return path


@pytest.fixture
def own_lab(lab, tmp_path):
    return shutil.copytree(lab, tmp_path / "kg")
