"""Mutated texts get a tree and a plan, or a message. `--fuzz N` tries more of them."""

import faulthandler
import random
import re
from contextlib import suppress

import pytest
from shared_data import shared_path

from approxsparql.errors import QueryError, QuerySyntaxError
from approxsparql.planning.planner import plan_query
from approxsparql.syntax.parser import parse_query, parse_update
from approxsparql.syntax.printer import to_sparql

PIECE = re.compile(r'<[^\s<>]*>|"[^"\n]*"|[?$:\w]+|\S')
ODDITIES = [
    *"\0\\\"'<>{}()[]#@^\ud800\u0661\u2028é😀",
    *('"""', "<<(", ")>>", "<<", ">>", "{|", "|}", "\\u0022", "\\U00110000", "1e999", "9" * 30),
    *("APPROX", "APPROX {", "TOP 2 PER ?s", "MIN .5", "SCORE ?s", "WHY ?o", "?score", "@a--b"),
    "SERVICE <urn:approxsparql:approx?top=1&per=s>",
    "approx:similarity(?s, ?o)",
]
HANG_SECONDS = 30


@pytest.fixture(scope="module")
def originals():
    paths = sorted([*shared_path("w3c").rglob("*.r[qu]"), *shared_path("cases").glob("*.r[qu]")])
    texts = (re.sub(r"(?m)^\s*#.*", "", path.read_text("utf-8")) for path in paths)
    return [(path.suffix, PIECE.findall(text)) for path, text in zip(paths, texts, strict=True)]


def mutated(pieces, others, rng):
    pieces = list(pieces)
    if rng.random() < 0.4 and (braces := [n for n, piece in enumerate(pieces) if piece == "{"]):
        pieces.insert(rng.choice(braces), "APPROX")
    for _ in range(rng.choice([0, 1, 1, 1, 2, 4])):
        start, elsewhere = rng.randrange(len(pieces) + 1), rng.randrange(len(others) + 1)
        span = slice(start, start + rng.choice([0, 1, 1, 3]))
        odd = rng.choice(ODDITIES)
        pieces[span] = rng.choice(
            [
                [],
                [odd],
                [piece[: rng.randrange(len(piece) + 1)] + odd for piece in pieces[span]],
                pieces[span] * rng.choice([2, 70]),
                others[elsewhere : elsewhere + rng.choice([1, 4, 12])],
            ]
        )
    return rng.choice([" ", " ", " ", "\n", ""]).join(pieces)


def is_accepted(text, parse):
    try:
        tree = parse(text, "http://example.org/")
    except QuerySyntaxError:
        return False
    assert parse(to_sparql(tree)) == tree
    if parse is parse_query:
        with suppress(QueryError):
            plan_query(tree)
    return True


def test_no_text_crashes_the_parser_or_the_planner(originals, request):
    rng, count, accepted = random.Random(0), request.config.getoption("fuzz"), 0
    for _ in range(count):
        (suffix, pieces), (_, others) = rng.choices(originals, k=2)
        text = mutated(pieces, others, rng)
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            accepted += is_accepted(text, parse_update if suffix == ".ru" else parse_query)
        except Exception as error:
            raise AssertionError(ascii(text)) from error
        finally:
            faulthandler.cancel_dump_traceback_later()
    assert 0.05 < accepted / count < 0.8
