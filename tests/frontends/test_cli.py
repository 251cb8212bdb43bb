"""The commands, run as a user runs them."""

import codecs
import contextlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import approxsparql
from approxsparql.frontends.cli import app

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "datasets" / "projects"
BOB = "?who\n<http://example.org/bob>\n"

posix_only = pytest.mark.skipif(os.name == "nt", reason="POSIX terminals and pipes")


def on_terminal(shell, *words):
    """All that the command writes to a terminal."""
    screen, terminal = os.openpty()
    shell.environment |= {"TERM": "xterm", "COLUMNS": "100"}
    process = shell.start(*words, stdout=terminal, stderr=terminal)
    os.close(terminal)
    written = b""
    with contextlib.suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(screen, 4096):
            written += chunk
    os.close(screen)
    assert process.wait() == 0, written
    return written.decode()


def without_colour(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


@pytest.fixture
def loaded(shell):
    with approxsparql.open(shell.folder / "approxsparql.db", write=True) as database:
        database.load(shell.folder / "graph.ttl")
    return shell


def test_every_command_and_option_is_documented():
    manual = (ROOT / "docs" / "command-line.md").read_text("utf-8")
    sections = {part.partition("\n")[0]: part for part in manual.split("\n## ")}
    documented = [(app, manual)]
    documented += [(command, sections[f"`{name}`"]) for name, command in app.commands.items()]
    for command, text in documented:
        options = {name for param in command.params for name in param.opts if name[0] == "-"}
        assert options <= set(re.findall(r"--[a-z-]+", text)), command.name


def test_the_launcher_is_the_same_command(shell):
    launched = subprocess.check_output([sys.executable, ROOT / "cli.py", "--version"], text=True)
    assert launched == shell.run("--version").stdout
    assert re.fullmatch(r"approxsparql \d\S+\n", launched)


def test_load_then_a_bare_query(shell):
    assert shell.run("load", "graph.ttl").stdout == "Added 2 triples to approxsparql.db\n"
    run = shell.run("query", "known.rq")
    assert (run.stdout, run.stderr) == (BOB, "")


def test_the_environment_names_the_database_unless_an_option_does(shell):
    shell.environment["APPROXSPARQL_DB"] = "kg"
    named = "<urn:g> { <urn:s> <urn:p> 1 }"
    assert shell.run("load", "-", "--graph", "default", stdin=named).stdout.endswith(" to kg\n")
    assert shell.run("query", "-", stdin="ASK { <urn:s> ?p 1 }").stdout == "true"
    assert re.search("no database at .*other", shell.error("info", "--db", "other"))


def test_formats(loaded):
    answer = json.loads(loaded.run("query", "known.rq", "--format", "json").stdout)
    assert answer["results"]["bindings"][0]["who"]["value"] == "http://example.org/bob"
    graph = loaded.run("query", "-", stdin="CONSTRUCT { <urn:s> <urn:p> <urn:o> } {}").stdout
    assert graph == "<urn:s> <urn:p> <urn:o> .\n"
    assert "can't be written as turtle" in loaded.error("query", "known.rq", "--format", "turtle")


def test_a_query_file_may_have_a_bom_crlf_and_relative_iris(loaded):
    loaded.write("q.rq", codecs.BOM_UTF8 + b'SELECT ("""a\r\nb""" AS ?x)\r\n(<y> AS ?y) {}\r\n')
    row = loaded.run("query", "q.rq").stdout.splitlines()[1]
    assert row == f'"a\\nb"\t<{loaded.folder.as_uri()}/y>'


@posix_only
def test_a_terminal_gets_a_table_with_prefixes_and_harmless_labels(loaded):
    screen = without_colour(on_terminal(loaded, "query", "known.rq"))
    assert r"ex:bob (Bob \u001B[31m[bold])" in screen


@posix_only
def test_a_table_with_more_columns_than_fit_loses_nothing(loaded):
    loaded.write("wide.rq", f"SELECT {' '.join(f'({n} AS ?v{n})' for n in range(100, 140))} {{}}")
    cells = without_colour(on_terminal(loaded, "query", "wide.rq")).split()
    assert set(map(str, range(100, 140))) <= set(cells)


def test_the_querys_prefixes_come_before_the_graphs(loaded):
    query = "PREFIX my: <http://example.org/> SELECT ?who { ?s my:knows ?who }"
    assert "my:bob" in loaded.run("query", "-", "--format", "table", stdin=query).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("load gone.ttl", "can't read gone.ttl"),
        ("load graph.ttl broken.ttl", "broken.ttl, line 1"),
        ("load graph.ttl --db .", "not an approxsparql database"),
        ("load \x1b[2J.ttl", r"can't read \u001B[2J.ttl"),
        ("train", "there is no database"),
        ("query known.rq", "there is no database"),
        ("update known.rq", "there is no database"),
        ("similar Bob", "there is no database"),
        ("query gone.rq", "can't read gone.rq"),
        ("query latin.rq", "latin.rq, line 2: not UTF-8"),
        ("query broken.rq --data graph.ttl", "broken.rq, line 1"),
        ("explain known.rq --data broken.ttl", "broken.ttl, line 1"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(shell, words, message):
    shell.write("broken.ttl", "<urn:s> <urn:p> .")
    shell.write("broken.rq", "SELECT ?x {")
    shell.write("latin.rq", b"ASK\n{ ?s ?p '\xe9' }")
    before = set(shell.folder.rglob("*"))
    error = shell.error(*words.split(" "))
    assert error.startswith("error: ") and message in error
    assert set(shell.folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("query known.rq --data graph.ttl --db kg", "not both"),
        ("query - --data -", "standard input"),
        ("query known.rq --timeout 0", "more than 0"),
    ],
)
def test_wrong_usage(shell, words, message):
    assert message in shell.error(*words.split(), status=2)


def test_a_dry_run_prints_the_patch_that_the_update_applies(loaded):
    update = "INSERT { ?o ?p ?s } WHERE { ?s ?p ?o FILTER(isIRI(?o)) }"
    preview = loaded.run("update", "-", "--dry-run", stdin=update)
    assert "ex:bob ex:knows ex:ann ." in preview.stdout
    assert preview.stderr == "Would add 1 triple and remove 0 triples\n"
    assert "ann" not in loaded.run("query", "known.rq").stdout
    assert loaded.run("update", "-", stdin=preview.stdout).stdout.startswith("Added 1 triple")
    assert "ann" in loaded.run("query", "known.rq").stdout


def test_a_query_is_no_update(loaded):
    assert "line 1" in loaded.error("update", "known.rq")


@pytest.mark.parametrize("command", [["query"], ["explain", "--analyze"]])
def test_a_timeout_gives_no_partial_result(loaded, command):
    tables = " ".join(f"VALUES ?v{number} {{ 0 1 2 3 4 5 6 7 8 9 }}" for number in range(12))
    query = f"SELECT * {{ {{ BIND(1 AS ?n) }} UNION {{ SELECT (COUNT(*) AS ?n) {{ {tables} }} }} }}"
    assert "timeout" in loaded.error(*command, "-", "--timeout", "0.2", stdin=query, status=124)


def test_a_writer_says_that_it_waits(loaded):
    with approxsparql.open(loaded.folder / "approxsparql.db", write=True).storage.drafting():
        process = loaded.start("load", "graph.ttl")
        assert process.stderr.readline().startswith("Waiting up to 60 s for another write")
    assert process.wait() == 0


@posix_only
def test_a_closed_pipe_ends_the_command_quietly(loaded):
    process = loaded.start("query", "known.rq")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_piped_query_imports_nothing_heavy(loaded):
    loaded.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = set(re.findall(r"\| +(\w+)", loaded.run("query", "known.rq").stderr))
    assert "pyoxigraph" in imported
    assert not imported & {"torch", "scipy", "rdflib", "rich"}


@posix_only
def test_the_example_step_by_step(shell):
    query = EXAMPLE / "ml-projects.rq"
    shell.run("load", EXAMPLE / "graph.ttl")
    assert "train" in shell.error("query", query)
    untrained = shell.run("info").stdout

    assert "%" in on_terminal(shell, "train", "--seed", "1", "--device", "cpu")
    assert shell.run("info").stdout != untrained
    assert "HNSW" in shell.run("explain", query).stdout
    screen = without_colour(on_terminal(shell, "query", query))
    assert re.search(r"(?ms)^ +:Proj1 .* 1\s*$.*^~ +:Proj2 .*0\.\d{3}", screen)


@posix_only
@pytest.mark.parametrize(
    ("line", "offered"),
    [("re", "repl"), ("serve --wr", "--write"), ("query --format js", "json jsonld")],
)
def test_bash_completes_commands_options_and_values(shell, line, offered):
    launcher = shell.folder / "bin" / "approxsparql"
    shell.write(launcher, f'#!/bin/sh\nexec "{sys.executable}" -m approxsparql "$@"\n')
    launcher.chmod(0o755)
    script = f"""
        PATH="{launcher.parent}:$PATH"
        eval "$(approxsparql --show-completion)"
        COMP_WORDS=(approxsparql {line}) COMP_CWORD={len(line.split())}
        _approxsparql_completion approxsparql
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered


@posix_only
def test_completion_is_installed_once(tmp_path):
    install = f'"{sys.executable}" -m approxsparql --install-completion'
    script = f"{install}; {install}; . ~/.bashrc; complete -p approxsparql"
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / "c")}
    output = subprocess.check_output(["bash", "-ec", script], env=environment, text=True)
    assert "_approxsparql_completion" in output
    assert (tmp_path / ".bashrc").read_text().count("completion.bash") == 1
