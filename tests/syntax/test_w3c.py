"""The W3C SPARQL 1.0 and 1.1 suites, as listed by their manifests."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from pyoxigraph import (
    BlankNode,
    CanonicalizationAlgorithm,
    Dataset,
    DefaultGraph,
    NamedNode,
    Quad,
    QueryBoolean,
    QueryTriples,
    Store,
)
from shared_data import shared_path

from approxsparql.errors import QuerySyntaxError
from approxsparql.syntax.parser import parse_query
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import walk
from approxsparql.syntax.tree import Service

SUITES = shared_path("w3c")

LISTED_TESTS = """
PREFIX mf: <http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#>
PREFIX qt: <http://www.w3.org/2001/sw/DataAccess/tests/test-query#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
SELECT ?test ?kind (COALESCE(?named, ?action) AS ?query)
       (GROUP_CONCAT(DISTINCT COALESCE(STR(?data), "")) AS ?default_graph)
       (GROUP_CONCAT(DISTINCT COALESCE(STR(?graph), "")) AS ?named_graphs)
WHERE {
  [] mf:entries/rdf:rest*/rdf:first ?test .
  ?test a ?type ; mf:action ?action .
  BIND(REPLACE(STRAFTER(STR(?type), "#"), "Test(11)?$", "") AS ?kind)
  OPTIONAL { ?action qt:query ?named }
  OPTIONAL { ?action qt:data ?data }
  OPTIONAL { ?action qt:graphData ?graph }
}
GROUP BY ?test ?kind ?named ?action
ORDER BY ?test
"""


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    iri: str
    default_graph: list[str]
    named_graphs: list[str]

    @property
    def text(self):
        return file_at(self.iri).read_bytes().decode()


def file_at(iri):
    return Path(url2pathname(urlparse(iri).path))


def listed_cases():
    for manifest in sorted(SUITES.glob("sparql1[01]/*/manifest.ttl")):
        store = Store()
        store.load(path=manifest, base_iri=manifest.as_uri())
        folder = manifest.parent.relative_to(SUITES).as_posix()
        for test, kind, query, default_graph, named_graphs in store.query(LISTED_TESTS):
            if query.value.endswith(".rq"):
                yield Case(
                    f"{folder}/{test.value.rpartition('#')[2]}",
                    kind.value,
                    query.value,
                    sorted(default_graph.value.split()),
                    sorted(named_graphs.value.split()),
                )


CASES = list(listed_cases())
EVALUATED = [case for case in CASES if case.kind in ("QueryEvaluation", "CSVResultFormat")]
VALID = [case for case in CASES if case.kind == "PositiveSyntax"] + EVALUATED
INVALID = [case for case in CASES if case.kind == "NegativeSyntax"]
LOCAL = [case for case in EVALUATED if not case.name.startswith("sparql11/service/")]


def each(cases, excused=None):
    excused = excused or {}
    marks = {name: pytest.mark.xfail(reason=why, strict=True) for name, why in excused.items()}
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=case.name, marks=marks.get(case.name, ())) for case in cases]
    )


def test_the_manifests_are_read():
    assert len(VALID) > 700
    assert len(INVALID) > 80
    assert len(LOCAL) > 500


@each(VALID)
def test_a_valid_query_is_accepted_and_prints_back_to_its_tree(case):
    query = parse_query(case.text, case.iri)
    assert parse_query(to_sparql(query)) == query
    assert parse_query(to_sparql(query, query.prefixes)) == query


@each(INVALID)
def test_an_invalid_query_is_refused_with_a_position(case):
    with pytest.raises(QuerySyntaxError) as refusal:
        parse_query(case.text, case.iri)
    assert refusal.value.position is not None


@each(
    LOCAL,
    excused={
        "sparql10/expr-builtin/case-insensitive-booleans": (
            "Oxigraph refuses the original's TRUE, so there is nothing to compare with"
        )
    },
)
def test_the_printed_query_gives_what_the_original_gives(case):
    query = parse_query(case.text, case.iri)
    assert not any(isinstance(node, Service) for node in walk(query))

    store = Store()
    for iri in case.default_graph:
        store.load(path=file_at(iri), base_iri=iri, to_graph=DefaultGraph())
    for iri in sorted({*case.named_graphs, *(clause.graph.value for clause in query.dataset)}):
        store.load(path=file_at(iri), base_iri=iri, to_graph=NamedNode(iri))

    original = outcome(store, store.query(case.text, base_iri=case.iri))
    assert outcome(store, store.query(to_sparql(query))) == original


def outcome(store, results):
    """Columns and rows in their order, but for the labels of blank nodes that the query made."""
    if isinstance(results, QueryBoolean):
        return bool(results)
    if isinstance(results, QueryTriples):
        graph = Dataset(Quad(*triple) for triple in results)
        graph.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
        return set(graph)

    stored = {term for quad in store for term in quad}
    made = {}

    def comparable(term):
        is_made = isinstance(term, BlankNode) and term not in stored
        return made.setdefault(term, len(made)) if is_made else term

    return results.variables, [tuple(map(comparable, row)) for row in results]
