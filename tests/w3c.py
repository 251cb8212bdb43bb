"""The W3C SPARQL 1.0, 1.1 and 1.2 suites, as listed by their manifests."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from pyoxigraph import (
    BlankNode,
    CanonicalizationAlgorithm,
    Dataset,
    NamedNode,
    Quad,
    QueryBoolean,
    QueryTriples,
    Store,
    Triple,
)
from shared_data import shared_path

from approxsparql.syntax.parser import parse_query

SUITES = shared_path("w3c")

PREFIXES = {
    "mf": "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#",
    "qt": "http://www.w3.org/2001/sw/DataAccess/tests/test-query#",
    "ut": "http://www.w3.org/2009/sparql/tests/test-update#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
}
LISTED_TESTS = """
SELECT ?test ?kind (COALESCE(?request, ?action) AS ?text)
       (GROUP_CONCAT(DISTINCT COALESCE(STR(?data), "")) AS ?data_files)
       (GROUP_CONCAT(DISTINCT COALESCE(CONCAT(STR(?name), "|", STR(?file)), "")) AS ?named_graphs)
WHERE {
  [] mf:entries/rdf:rest*/rdf:first ?test .
  ?test a ?type ; mf:action ?action .
  BIND(REPLACE(STRAFTER(STR(?type), "#"), "Test(11)?$", "") AS ?kind)
  OPTIONAL { ?action qt:query|ut:request ?request }
  OPTIONAL { ?action qt:data|ut:data ?data }
  OPTIONAL {
    { ?action qt:graphData ?file BIND(?file AS ?name) }
    UNION { ?action ut:graphData [ ut:graph ?file ; rdfs:label ?name ] }
  }
}
GROUP BY ?test ?kind ?request ?action
ORDER BY ?test
"""


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    iri: str  # of the query or update, and so its base
    data_files: list[str]
    named_graphs: list[list[str]]  # a name and a file each

    @property
    def text(self):
        return file_at(self.iri).read_bytes().decode()

    @property
    def is_update(self):
        return self.iri.endswith(".ru")

    @property
    def has_stable_order(self):
        """Oxigraph names the reifier of `<< >>` at random, and its join order follows the names."""
        return "<<" not in self.text or "ORDER BY" in self.text


def file_at(iri):
    return Path(url2pathname(urlparse(iri).path))


def listed_cases():
    for manifest in sorted(SUITES.glob("sparql1[012]/*/manifest.ttl")):
        store = Store()
        store.load(path=manifest, base_iri=manifest.as_uri())
        folder = manifest.parent.relative_to(SUITES).as_posix()
        for test, kind, text, data, graphs in store.query(LISTED_TESTS, prefixes=PREFIXES):
            if text.value.endswith((".rq", ".ru")):
                yield Case(
                    f"{folder}/{test.value.rpartition('#')[2]}",
                    kind.value,
                    text.value,
                    sorted(data.value.split()),
                    sorted(graph.split("|") for graph in graphs.value.split()),
                )


CASES = list(listed_cases())
QUERIES = [case for case in CASES if not case.is_update]
UPDATES = [case for case in CASES if case.is_update]

VALID_QUERIES = [case for case in QUERIES if not case.kind.startswith("Negative")]
INVALID_QUERIES = [case for case in QUERIES if case.kind.startswith("Negative")]
VALID_UPDATES = [case for case in UPDATES if not case.kind.startswith("Negative")]
INVALID_UPDATES = [case for case in UPDATES if case.kind.startswith("Negative")]

# The tests of SERVICE name remote hosts, so they are only parsed.
EVALUATED_QUERIES = [
    case
    for case in QUERIES
    if case.kind in ("QueryEvaluation", "CSVResultFormat")
    and not case.name.startswith("sparql11/service/")
]
EVALUATED_UPDATES = [case for case in UPDATES if case.kind == "UpdateEvaluation"]

# There is no original result to compare with.
REFUSED_BY_OXIGRAPH = {
    "sparql10/expr-builtin/case-insensitive-booleans": "Oxigraph refuses TRUE in upper case",
    "sparql12/grouping/select-variable-reuse": "Oxigraph refuses to reuse an aggregate's alias",
}


def each(cases, excused=None):
    """Run a test on each case. `excused` gives the reason for each name that must fail."""
    excused = excused or {}
    assert excused.keys() <= {case.name for case in cases}
    marks = {name: pytest.mark.xfail(reason=why, strict=True) for name, why in excused.items()}
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=case.name, marks=marks.get(case.name, ())) for case in cases]
    )


def load_data(case, store):
    """Fill the store with the case's graphs, and those that its FROM clauses name."""
    for iri in case.data_files:
        store.load(path=file_at(iri), base_iri=iri)
    files = dict(case.named_graphs)
    if not case.is_update:
        dataset = parse_query(case.text, case.iri).dataset
        files |= {clause.graph.value: clause.graph.value for clause in dataset}
    for name, iri in sorted(files.items()):
        store.load(path=file_at(iri), base_iri=iri, to_graph=NamedNode(name))
    return store


def outcome(store, results, ordered=True):
    """What Oxigraph's results on this store say, in a form that can be compared."""
    if isinstance(results, QueryBoolean):
        return bool(results)
    if isinstance(results, QueryTriples):
        return canonical(Quad(*triple) for triple in results)
    rows = comparable_rows(store, results)
    return results.variables, rows if ordered else Counter(rows)


def comparable_rows(store, rows):
    """The rows in their order, but for the labels of blank nodes that the query made."""
    stored = {term for quad in store for term in terms_within(quad.triple)}
    made = {}

    def comparable(term):
        if isinstance(term, Triple):
            return tuple(map(comparable, term))
        is_made = isinstance(term, BlankNode) and term not in stored
        return made.setdefault(term, len(made)) if is_made else term

    return [tuple(map(comparable, row)) for row in rows]


def terms_within(triple):
    for term in triple:
        yield from terms_within(term) if isinstance(term, Triple) else (term,)


def canonical(quads):
    """The quads, with blank node labels that depend only on the shape of the dataset."""
    dataset = Dataset(quads)
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)
