import pytest
from pyoxigraph import NamedNode, Variable

from approxsparql.syntax.limits import MAX_CHAIN
from approxsparql.syntax.parser import parse_update
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import mentioned, walk
from approxsparql.syntax.tree import Approx, Update

PREFIXES = {"": "urn:"}


def parsed(text):
    return parse_update(text, prefixes=PREFIXES)


@pytest.mark.parametrize(
    "text",
    [
        "INSERT DATA { :s :p 1 . :s :p <<( _:a :p 2 )>> GRAPH :g { :s :p 3 } :s :p 4 }",
        "DELETE DATA { } ; INSERT { } WHERE { } ; CLEAR GRAPH :g",
        "WITH :g DELETE { ?s :p ?o } INSERT { ?o :p ?s } USING :a USING NAMED :b WHERE { }",
        "INSERT { ?s :p ?v } WHERE { APPROX TOP 1 SCORE ?v { ?s :p ?o } }",
        "LOAD :d ; LOAD SILENT :d INTO GRAPH :g ; CREATE SILENT GRAPH :g",
        "CLEAR DEFAULT ; DROP SILENT NAMED ; DROP ALL ; DROP GRAPH :g",
        "ADD DEFAULT TO GRAPH :g ; COPY SILENT GRAPH :g TO DEFAULT ; MOVE GRAPH :g TO GRAPH :h",
    ],
)
def test_an_update_in_the_printer_s_own_style_prints_as_written(text):
    assert to_sparql(parsed(text), PREFIXES) == f"PREFIX : <urn:> {text}"


@pytest.mark.parametrize(
    ("short", "full"),
    [
        (
            "DELETE WHERE { ?s :p ?o GRAPH ?g { ?o :p 1 } }",
            "DELETE { ?s :p ?o GRAPH ?g { ?o :p 1 } } WHERE { ?s :p ?o GRAPH ?g { ?o :p 1 } }",
        ),
        ("INSERT {} WHERE APPROX { ?s :p ?o }", "INSERT {} WHERE { APPROX { ?s :p ?o } }"),
        ("INSERT {} WHERE { SERVICE approx:approx {} }", "INSERT {} WHERE { APPROX {} }"),
        ("move :g to default;", "MOVE GRAPH :g TO DEFAULT"),
    ],
)
def test_two_spellings_give_one_tree(short, full):
    assert parsed(short) == parsed(full)


@pytest.mark.parametrize("text", ["", "# nothing", "PREFIX a: <urn:a>"])
def test_an_update_may_have_no_operation(text):
    assert parse_update(text) == Update(())


def test_declarations_hold_from_where_they_stand():
    update = parse_update(
        "INSERT { <s> a 1 } WHERE {} ; BASE <b/> PREFIX : <p#> INSERT { :s a 1 } WHERE {}",
        base_iri="http://a/",
    )
    assert [step.base for step in update.operations] == ["http://a/", "http://a/b/"]
    assert {NamedNode("http://a/s"), NamedNode("http://a/b/p#s")} <= set(walk(update))
    assert parse_update(to_sparql(update)) == update


def test_walk_reaches_templates_graphs_and_approx():
    update = parsed(
        "DELETE { GRAPH ?a { ?b :p 1 } } INSERT { ?c :p 1 } WHERE APPROX { ?d :p 1 } ;"
        "LOAD :document ; COPY DEFAULT TO :g"
    )
    assert mentioned(update) == tuple(map(Variable, "abcd"))
    assert sum(isinstance(node, Approx) for node in walk(update)) == 1
    assert {NamedNode("urn:document"), NamedNode("urn:g")} <= set(walk(update))


def test_data_and_operations_may_be_longer_than_chains():
    triples = [f":s :p {number}" for number in range(2 * MAX_CHAIN)]
    (insert,) = parsed(f"INSERT DATA {{ {' . '.join(triples)} }}").operations
    assert len(insert.quads[0].triples) == len(triples)
    update = parsed(";".join(f"DELETE DATA {{ {triple} }}" for triple in triples))
    assert len(update.operations) == len(triples)
