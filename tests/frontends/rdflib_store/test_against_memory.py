"""Random operations on the store and on rdflib's Memory. docs/rdflib.md has what is left out."""

import random
from collections import Counter
from datetime import UTC, date, datetime

import pytest
from rdflib import XSD, BNode, Dataset, Graph, Literal, Namespace
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID as DEFAULT
from rdflib.plugins.sparql import prepareQuery

EX = Namespace("http://example.org/")
NODES = [EX.a, EX.b, EX["é"], BNode("one"), BNode(f"N{1:032x}")]
PREDICATES = [EX.p, EX.q]
LITERALS = [
    *map(Literal, ["", "x", 'a "b"\n\\u0022', 1, -2, 1.0, 1e-9, True, date(2020, 1, 2)]),
    Literal(datetime(2020, 1, 2, 3, tzinfo=UTC)),
    Literal("x", lang="en-GB"),
    Literal("x", datatype=EX.type),
    Literal("x", datatype=XSD.integer),
]
GRAPHS = [DEFAULT, EX.g, EX.h, BNode("graph"), BNode(f"N{2:032x}")]
QUERIES = [
    "SELECT ?o { ?s ex:p ?o }",
    "SELECT * { ?s ?p ?o FILTER(isLiteral(?o)) }",
    "SELECT ?s ?x { ?s ex:p ?o OPTIONAL { ?o ex:q ?x } }",
    "SELECT ?s ?o { ?s ex:p ?o MINUS { ?s ex:q ?x } }",
    "SELECT ?s ?o { ?s ex:p ?o FILTER NOT EXISTS { ?o ex:q ?s } }",
    "SELECT ?s ?o { { ?s ex:p ?o } UNION { ?o ex:q ?s } FILTER(!sameTerm(?s, ?o)) }",
    "SELECT DISTINCT ?s ?o { ?s ex:p/ex:q ?o }",
    "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }",
    "ASK { ?s ex:q ?o }",
    "CONSTRUCT { ?s ex:r ?o } WHERE { ?s ex:p ?o }",
]
UPDATES = [
    "INSERT DATA { ex:a ex:p 'x'@en-GB, ex:b }",
    "DELETE DATA { ex:a ex:p ex:b }",
    "DELETE { ?s ex:p ?o } INSERT { ?s ex:q ?o } WHERE { ?s ex:p ?o }",
    "INSERT { ?o ex:p ?s } WHERE { ?s ex:q ?o FILTER(!isLiteral(?o)) }",
    "DELETE WHERE { ?s ex:q ?o }",
]


def a_triple(rng):
    return rng.choice(NODES), rng.choice(PREDICATES), rng.choice(rng.choice([NODES, LITERALS]))


def a_pattern(rng):
    return tuple(term if rng.random() < 0.6 else None for term in a_triple(rng))


def some_bindings(rng):
    return {
        name: term for name, term in zip("spo", a_triple(rng), strict=True) if rng.random() < 0.25
    }


def answer(result):
    if result.type == "SELECT":
        return Counter(frozenset(row.asdict().items()) for row in result)
    return set(result)


def on_a_graph(rng):
    """An operation, as a function of a graph whose value must not depend on the store."""
    triple, others, pattern = a_triple(rng), [a_triple(rng) for _ in range(4)], a_pattern(rng)
    query, update, bindings = rng.choice(QUERIES), rng.choice(UPDATES), some_bindings(rng)
    prefix, namespace, flag = (
        rng.choice(["x", "y", "dc"]),
        rng.choice([EX.x, EX.y]),
        rng.random() < 0.5,
    )
    text = f"<{EX.b}> <{rng.choice(PREDICATES)}> {rng.choice(LITERALS[:5]).n3()} ."
    names = {"ex": EX}
    return rng.choice(
        [
            *[lambda g: g.add(triple) is g] * 4,
            lambda g: g.addN((*other, g) for other in others) is g,
            lambda g: g.remove(pattern if any(pattern) else triple) is g,
            lambda g: g.set(triple) is g,
            lambda g: g.parse(data=text, format="turtle") is g,
            lambda g: g.commit() is g,
            lambda g: Counter(g.triples(pattern)),
            lambda g: (triple in g, len(g)),
            lambda g: set(g.objects(triple[0], EX.p / EX.q)),
            lambda g: sorted(g.serialize(format="nt").replace("-GB", "-gb").splitlines()),
            lambda g: g.bind(prefix, namespace, override=flag) or dict(g.namespaces()),
            lambda g: answer(g.query(query, initNs=names, initBindings=bindings)),
            lambda g: answer(g.query(prepareQuery(query, names), initBindings=bindings)),
            lambda g: g.update(update, initNs=names, initBindings=bindings),
        ]
    )


def on_a_dataset(rng):
    name, triple, pattern, inner = (
        rng.choice(GRAPHS),
        a_triple(rng),
        a_pattern(rng),
        on_a_graph(rng),
    )
    in_graphs = "SELECT ?g ?o { GRAPH ?g { ?s ?p ?o } }"
    return rng.choice(
        [
            *[lambda d: inner(d.graph(name))] * 6,
            *[lambda d: d.add((*triple, name)) is d] * 3,
            lambda d: d.remove(triple[:2] + pattern[2:]) is d,
            lambda d: d.remove((*pattern, name)) is d,
            lambda d: d.remove_graph(name) is d,
            lambda d: Counter(d.quads(pattern)),
            lambda d: Counter(d.triples(pattern)),
            lambda d: ({graph.identifier for graph in d.graphs()}, len(d)),
            lambda d: {graph.identifier for graph in d.graphs(triple)},
            lambda d: answer(d.query(in_graphs, initBindings={"s": triple[0]})),
        ]
    )


def compare(ours, memory, operation, seed, steps):
    rng = random.Random(seed)
    for step in range(steps):
        perform = operation(rng)
        assert perform(ours) == perform(memory), f"step {step}"
    assert Counter(ours) == Counter(memory)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("kind", "operation"), [(Graph, on_a_graph), (Dataset, on_a_dataset)])
def test_in_memory(kind, operation, seed):
    compare(kind("ApproxSPARQL"), kind("Memory"), operation, seed, steps=250)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("kind", "operation"), [(Graph, on_a_graph), (Dataset, on_a_dataset)])
def test_on_disk_and_after_reopening(kind, operation, seed, tmp_path):
    ours, memory, reopened = kind("ApproxSPARQL"), kind("Memory"), kind("ApproxSPARQL")
    ours.open(tmp_path / "kg")
    compare(ours, memory, operation, seed, steps=100)
    ours.close()
    reopened.open(tmp_path / "kg")
    assert Counter(reopened) == Counter(memory)
