"""Queries that others wrote. They are only parsed: some name remote hosts."""

import gzip
import json

from shared_data import shared_path

from approxsparql.errors import QuerySyntaxError
from approxsparql.syntax.parser import parse_query
from approxsparql.syntax.printer import to_sparql


def faults(texts):
    found = {}
    for name, text in texts.items():
        try:
            query = parse_query(text)
            if parse_query(to_sparql(query)) != query:
                found[name] = "prints as another query"
        except QuerySyntaxError as error:
            found[name] = str(error)
    return found


def test_every_sib_query_is_accepted_and_prints_back_to_its_tree():
    with gzip.open(shared_path("data", "sib-queries.jsonl.gz")) as lines:
        texts = {example["file"]: example["query"] for example in map(json.loads, lines)}
    assert len(texts) == 1226
    assert faults(texts) == {}


def test_every_use_case_is_accepted_and_prints_back_to_its_tree():
    texts = {path.name: path.read_text("utf-8") for path in shared_path("cases").glob("*.rq")}
    assert texts
    assert faults(texts) == {}
