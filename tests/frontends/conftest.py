import os
import subprocess
import sys

import pytest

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
        self.environment.pop("APPROXSPARQL_DB", None)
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
