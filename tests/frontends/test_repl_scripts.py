"""The REPL on a pipe, and its parts that need no terminal."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from graphs import ODD_LABEL, PREFIX, PROJECTS
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import approxsparql
from approxsparql.frontends.repl.completion import SparqlCompleter
from approxsparql.frontends.repl.script import texts_in
from approxsparql.frontends.repl.session import COMMANDS
from approxsparql.frontends.repl.statements import Statement
from approxsparql.frontends.repl.tokens import KEYWORDS
from approxsparql.frontends.repl.why import reasons_for
from approxsparql.syntax.loader import shared_parser
from approxsparql.syntax.parser import parse_query

PREFIXES = {"": "http://example.org/", "rdfs": "http://www.w3.org/2000/01/rdf-schema#"}


@pytest.mark.parametrize(
    "statements",
    [
        ["ASK {}\n", "ASK {}\n", ".info\n", "ASK {};\n", "help\n"],
        ["PREFIX a: <urn:a#>\n\nSELECT *\n{ ?s ?p ?o ;\n ?q ?r }\n\nLIMIT 1 # one;\n", "ASK {}"],
        ["DELETE { ?s ?p ?o }\nINSERT { ?o ?p ?s }\nWHERE { ?s ?p ?o } ;\n", "CLEAR ALL\n"],
        ['ASK { ?s ?p """}\n.info\nASK {};\n""" }\n', "ASK { ?s ?p '}' }\n", ".why 1\n"],
        ["SELECT * {\nSELECT * {} }\n", ".explain ASK\n{ }\n", ".load it's.ttl\n", ".explain\n"],
    ],
)
def test_where_a_scripts_statements_end(statements):
    lines = "".join(["# a comment\n", "\n", *statements]).splitlines(keepends=True)
    assert [text for _, text in texts_in(lines, {})] == statements


@pytest.mark.parametrize(
    ("text", "unfinished"),
    [
        ("SELECT ?x", True),
        ("CONSTRUCT { ?s ?p ?o }", True),
        ("ASK { ?s ?p ?o ;", True),
        ("ASK { FILTER(?a<1)", True),
        ("BASE <urn:a>", True),
        (".explain ASK {", True),
        ("SELECT ?x;", False),
        ("ASK { ?s <urn:a#(> '{' } # {", False),
        ("PREFIX a: <urn:a>", False),
        ("SELEKT", False),
        ("ASK { FILTER(?a = 1 }", False),
        ('ASK { ?s ?p "open }', False),
        (".explain", False),
        ("", False),
    ],
)
def test_whether_enter_must_go_on(text, unfinished):
    assert Statement(text, {}).is_unfinished() == unfinished


def test_a_script_keeps_its_prefixes_and_settings(shell, own_lab):
    script = (
        "\ufeffPREFIX my: <urn:my:>\r\nINSERT DATA { my:a rdf:value :Bob };\r\n"
        ".format json\n.timing on\nSELECT ?o { my:a ?p ?o }\n.prefixes\n.exit\nnonsense"
    )
    run = shell.run("repl", "--db", own_lab, stdin=script)
    added, rest = run.stdout.split("\n", 1)
    rows, end = json.JSONDecoder().raw_decode(rest)
    assert added == "Added 1 triple and removed 0 triples"
    assert rows["results"]["bindings"][0]["o"]["value"] == "http://example.org/Bob"
    assert "PREFIX my: <urn:my:>" in rest[end:]
    assert re.search(r"Time: [\d.]+ ms", run.stderr)


@pytest.mark.parametrize("mistake", ["ASK { oops };", ".load gone.ttl", ".load -", ".format odd"])
def test_a_script_stops_at_its_first_error(shell, own_lab, mistake):
    error = shell.error("repl", "--db", own_lab, stdin=f"\n\n{mistake}\nCLEAR ALL;")
    assert "starts on line 3" in error
    assert approxsparql.open(own_lab).info().triples


def test_a_declared_prefix_outlasts_a_load_and_no_stray_module_is_run(shell, own_lab):
    shell.write("other.ttl", "@prefix : <urn:other:> . :a :b :c .")
    shell.write("elsewhere/selectors.py", "raise SystemExit('run')")
    script = "PREFIX : <http://example.org/>\n.load ../other.ttl\nASK { :Alice a :Person }"
    command = [sys.executable, "-P", "-m", "approxsparql", "repl", "--db", own_lab]
    output = subprocess.check_output(
        command, input=script, cwd=shell.folder / "elsewhere", text=True
    )
    assert output.endswith("true\n")


def test_rows_that_look_alike_have_their_own_reasons(projects):
    tree = parse_query(PREFIX + "SELECT ?t { APPROX TOP 9 { ?s :worksOn :Proj2 } ?s a ?t }")
    shown = projects.query(tree)
    places = [place for place, likely in enumerate(shown.likely) if likely]
    assert len(set(shown.rows)) < len(places) + 1
    assert len({reasons_for(projects, tree, shown, p)[0] for p in places}) == len(places)


def test_the_cache_of_data_is_never_changed(shell):
    script = "ASK { ?s a :Topic };\nCLEAR ALL;"
    run = shell.run("repl", "--data", PROJECTS, stdin=script, status=1)
    assert run.stdout == "true\n"
    assert "can't be changed" in run.stderr


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { APPROX { :Alice :worksOn ?p } }",
        "SELECT DISTINCT ?p { APPROX WHY ?w { :Alice :worksOn ?p } } ORDER BY ?p LIMIT 2 OFFSET 1",
        "SELECT ?p ?score { { SELECT ?p ?score { APPROX { :Alice :worksOn ?p } } LIMIT 2 } }",
        "SELECT ?p { ?p a :Project OPTIONAL { APPROX SCORE ?s MIN 0.4 { :Alice :worksOn ?p } } }",
        "SELECT ?why0 { APPROX { :Alice :worksOn ?why0 } APPROX { ?why0 :relatedTo :ML } }",
    ],
)
def test_why_finds_the_row_again(projects, query):
    tree = parse_query(PREFIX + query)
    shown = projects.query(tree)
    place = next(place for place, row in enumerate(shown) if row[0].value.endswith("Proj2"))
    lines = reasons_for(projects, tree, shown, place)
    assert lines[0].text.startswith('Alice works on "Link prediction"')


@pytest.fixture(scope="module")
def offers(lab):
    completer = SparqlCompleter(approxsparql.open(lab), PREFIXES)

    def offers(text):
        completions = completer.get_completions(Document(text), CompleteEvent())
        return [text[: len(text) + c.start_position] + c.text for c in completions]

    return offers


@pytest.mark.parametrize(
    ("before", "typed", "expected"),
    [
        ("SELECT * { ", "OPTIO", ["OPTIONAL"]),
        ("ASK { ?s ", "rd", ["rdfs:"]),
        ("ASK { ?s ", ":", [":b", ":colleagueOf", ":interestedIn", ":relatedTo", ":worksOn"]),
        ("ASK { ?s a :Topic ; ", "works", [":worksOn"]),
        ("ASK { ?s :worksOn/", ":r", [":relatedTo"]),
        ("ASK { ?s ?p ", ":r", [":Robotics", ":Proj5"]),
        ("ASK { ?s ?p ", "<http://example.org/Da", [":Dan", ":Databases"]),
        ("ASK { ", "learn", [":Proj6", ":ML"]),
        ("ASK { ", '"Odd', [":odd"]),
        ("ASK { ?s rdfs:label ", '"Query', ['"Query optimiser"']),
        ("SELECT ?person ?project { ?x ?y ", "?pe", ["?person"]),
        ("ASK { FILTER(", "approx:s", ["approx:similarity("]),
        ("ASK { ", '"(*[', []),
        ("ASK { # ", "Ali", []),
        (".format ", "t", ["table", "tsv", "turtle"]),
        ("DESCRIBE ", "Ali", [":Alice"]),
        (".similar ", "Ali", [":Alice"]),
    ],
)
def test_completions(offers, before, typed, expected):
    assert offers(before + typed) == [before + text for text in expected]


def test_a_completed_label_is_a_literal_and_nothing_more(offers, lab):
    (text,) = offers('SELECT ?s { ?s rdfs:label "Odd')
    (row,) = approxsparql.open(lab).query(text + " }", prefixes=PREFIXES)
    assert row["s"].value.endswith("odd") and "\x1b" in ODD_LABEL and "\x1b" not in text


def test_completion_follows_a_write():
    database = approxsparql.open()
    completer = SparqlCompleter(database, PREFIXES)
    for name in ("one", "other"):
        database.update(f"CLEAR ALL; INSERT DATA {{ :{name} :p 1 }}", prefixes=PREFIXES)
        completions = completer.get_completions(Document("ASK { :o"), CompleteEvent())
        assert [completion.text for completion in completions] == [f":{name}"]


def test_every_keyword_of_the_grammar_is_known_and_every_command_documented():
    terminals = (t.pattern.value for u in ("query", "update") for t in shared_parser(u).terminals)
    assert {word for word in terminals if re.fullmatch("[A-Z_]{2,}", word)} <= set(KEYWORDS)
    manual = (Path(__file__).parents[2] / "docs" / "repl.md").read_text("utf-8")
    assert set(COMMANDS) <= set(re.findall(r"`\.(\w+)", manual))
