from dataclasses import replace

import pytest
from pyoxigraph import BlankNode, Literal, NamedNode, Triple
from rich.cells import cell_len

from approxsparql.display.notation import Notation, score_text
from approxsparql.display.terminal import Terminal
from approxsparql.execution.results import Boolean, Solutions, Triples

EX = "http://example.org/"
A, B = NamedNode(EX + "a"), NamedNode(EX + "b")


def drawn(result, labels=None, max_rows=None, width=100):
    if labels:
        result = replace(result, labeller=lambda terms: labels)
    table = Terminal(width).table(result.sheet(max_rows))
    return [" ".join(line.split()) for line in table.splitlines()]


def scored(*rows):
    return Solutions(
        ("x", "score"),
        [(term, Literal(score)) for term, score in rows],
        likely=[score < 1 for _, score in rows],
        score_columns=("score",),
        prefixes={"": EX},
    )


def test_likely_rows_stand_apart_without_colour():
    header, _, exact, rule, likely, footer = drawn(
        scored((A, 1.0), (B, 0.99999)), labels={A: "Alpha", B: "b"}
    )
    assert (header, exact, likely) == ("x score", ":a (Alpha) 1", "~ :b >0.999")
    assert set(rule) == {"─"}
    assert footer == "1 exact row, 1 likely row (~)"


def test_mixed_rows_keep_their_order_and_their_marks():
    lines = drawn(scored((A, 0.25), (B, 1.0), (B, 0.5)))
    assert lines[2:5] == ["~ :a 0.250", ":b 1", "~ :b 0.500"]


def test_a_narrow_screen_loses_neither_text_nor_marks_nor_scores():
    lines = drawn(scored((Literal("z" * 90), 0.25)), width=30)
    assert "".join(lines).count("z") == 90
    assert lines[2].startswith("~") and lines[2].endswith("0.250")


@pytest.mark.parametrize("width", range(30, 60, 7))
def test_wide_characters_and_long_labels_stay_in_their_columns(width):
    rows = scored((Literal("東京 e\u0301 " * 12), 1.0), (A, 0.5))
    label = "a label of many words, which must be folded"
    sheet = replace(rows, labeller=lambda terms: {A: label}).sheet()
    lines = Terminal(width).table(sheet).splitlines()[:-1]
    assert max(map(cell_len, lines)) == width
    assert {cell_len(line) for line in lines if line.endswith(("score", "1", "0.500"))} == {width}
    words = " ".join(lines).replace("0.500", "").split()
    assert "".join(words).count("東京") == 12
    assert label in " ".join(words)


@pytest.mark.parametrize(
    ("score", "text"),
    [(1.0, "1"), (0.9996, ">0.999"), (0.999, "0.999"), (0.0006, "0.001"), (1e-9, "<0.001")],
)
def test_a_likely_score_never_looks_certain(score, text):
    assert score_text(score) == text


def test_users_text_stays_text():
    text = "[red]x[/] :smile: \x1b[2J\x9b\u202e\n"
    shown = r"[red]x[/] :smile: \u001B[2J\u009B\u202E\n"
    rows = [(Literal(text),), (A,), (NamedNode("urn:\u2066x"),)]
    lines = drawn(Solutions(("x",), rows, prefixes={"": EX}), labels={A: text})
    assert lines[2:5] == [f'"{shown}"', f":a ({shown})", r"<urn:\u2066x>"]


def test_rows_that_are_left_out_are_mentioned():
    lines = drawn(Solutions(("x",), [(Literal(n),) for n in range(5)]), max_rows=2)
    assert lines[2:] == ["0", "1", "5 rows; the first 2 are shown"]


def test_other_query_forms():
    assert drawn(Boolean(False)) == ["false"]
    assert drawn(Solutions((), [()])) == ["1 row"]
    assert drawn(Triples([Triple(A, B, A)], prefixes={"": EX}))[2:] == [":a :b :a", "1 triple"]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (A, "first:a"),
        (NamedNode(EX + "deep/a"), "deep:a"),
        (NamedNode(EX + "other/a"), f"<{EX}other/a>"),
        (NamedNode(EX + "a."), f"<{EX}a.>"),
        (NamedNode("http://www.w3.org/2002/07/owl#Thing"), "owl:Thing"),
        (NamedNode("http://schema.org/name"), "<http://schema.org/name>"),
        (BlankNode("n"), "_:n"),
        (Literal(1.5), "1.5"),
        (Literal("1.5"), '"1.5"'),
        (Literal("hi", language="en"), '"hi"@en'),
        (Literal("x", datatype=B), '"x"^^first:b'),
        (Triple(A, B, Literal(True)), "<<( first:a first:b true )>>"),
    ],
)
def test_notation(term, text):
    prefixes = {"first": EX, "second": EX, "deep": EX + "deep/", "schema": "urn:mine:"}
    assert Notation(prefixes).term(term) == text
