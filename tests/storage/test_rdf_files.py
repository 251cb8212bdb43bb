import bz2
import codecs
import gzip
import io
import lzma

import pytest
from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Triple, serialize

from approxsparql import Triples
from approxsparql.errors import DataError
from approxsparql.storage import RdfFiles, Storage

FACT = Quad(NamedNode("http://e.org/s"), NamedNode("http://e.org/p"), Literal("é"))
TURTLE = '@prefix e: <http://e.org/> .\ne:s e:p "é" .\n'.encode()
BLANKS = b"_:x <urn:p> [ <urn:q> _:x ] . <urn:s> <urn:p> <<( _:x <urn:p> '_:y' )>> ."
ENTITIES = b"".join(b'<!ENTITY e%d "x%s">' % (n + 1, b"&e%d;" % n * 10) for n in range(10))


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("g.ttl", RdfFormat.TURTLE),
        ("g.NT", RdfFormat.N_TRIPLES),
        ("g.nq", RdfFormat.N_QUADS),
        ("g.TriG", RdfFormat.TRIG),
        ("g.n3", RdfFormat.N3),
        ("g.rdf", RdfFormat.RDF_XML),
        ("my #1 ö.v2.owl", RdfFormat.RDF_XML),
        ("g.jsonld", RdfFormat.JSON_LD),
    ],
)
def test_formats(file, name, format, mark):
    assert list(RdfFiles([file(name, mark + serialize([FACT], format=format))])) == [FACT]


@pytest.mark.parametrize(("name", "codec"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_compression(file, name, codec):
    packed = codec.compress(codecs.BOM_UTF8 + TURTLE.replace(b"\n", b"\r\n"))
    assert list(RdfFiles([file(f"g.ttl.{name}", packed)])) == [FACT]
    for broken in (packed[:-9], TURTLE):
        with pytest.raises(DataError, match=rf"can't read .*g\.ttl\.{name}"):
            list(RdfFiles([file(f"g.ttl.{name}", broken)]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.ttl", b'[] <urn:p> """a\r\nb""" .'),
        ("g.rdf", b"<a:A xmlns:a='urn:'><a:p>a\r\nb</a:p></a:A>"),
    ],
)
def test_the_line_ends_of_windows_do_not_get_into_a_literal(file, name, content):
    assert Literal("a\nb") in {quad.object for quad in RdfFiles([file(name, content)])}


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TURTLE)))
    assert list(RdfFiles(["-"])) == [FACT]


@pytest.mark.parametrize(
    ("format", "content"),
    [
        (None, serialize([FACT], format=RdfFormat.RDF_XML)),
        ("jsonld.gz", gzip.compress(serialize([FACT], format=RdfFormat.JSON_LD))),
    ],
)
def test_other_formats_on_standard_input(monkeypatch, format, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(RdfFiles(["-"], format=format)) == [FACT]


def test_what_editors_and_browsers_make_of_a_file(file):
    xml = serialize([FACT], format=RdfFormat.RDF_XML).decode().replace("UTF-8", "ISO-8859-1")
    assert list(RdfFiles([file("old.rdf", xml.encode("latin-1"))])) == [FACT]
    assert list(RdfFiles([file("net.rdf", xml.replace("ISO-8859-1", "utf-16").encode())])) == [FACT]
    assert list(RdfFiles([file("turtle.owl", TURTLE)])) == [FACT]
    assert list(RdfFiles([file("download (1).gz", gzip.compress(TURTLE))], format="ttl")) == [FACT]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("http://e.org/a b|c", "http://e.org/a%20b%7Cc"),
        ("http://e.org/é%zz%20[1]#a#b", "http://e.org/é%25zz%20%5B1%5D#a%23b"),
        ("http://[::1]/{x}", "http://[::1]/%7Bx%7D"),
    ],
)
def test_lenient_repairs_an_iri_wherever_it_stands(file, written, stored):
    line = '<{0}> <{0}> "1"^^<{0}> <{0}> .'
    (quad,) = RdfFiles([file("g.nq", line.format(written).encode())], lenient=True)
    assert f"{quad} ." == line.format(stored)


@pytest.mark.parametrize("typo", [b"<urn:b ;", b'"b ;'])
def test_lenient_lets_no_typo_swallow_statements(file, typo):
    rest = b""" <urn:q> '''<"\n''' . # it's\n<urn:c> <urn:p> <urn:d>, "e" ."""
    assert len(list(RdfFiles([file("g.ttl", b"<urn:a> <urn:p> 1 ;\n" + rest)], lenient=True))) == 4
    with pytest.raises(DataError, match=r"line 1 .* never closed"):
        list(RdfFiles([file("g.ttl", b"<urn:a> <urn:p> " + typo + b"\n" + rest)], lenient=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.jsonld", '{"@id": "http://e.org/s", "http://e.org/p": "é", "unmapped": 1}'),
        (
            "g.rdf",
            serialize([FACT], format=RdfFormat.RDF_XML).decode().replace(">é", ' xml:lang="">é'),
        ),
    ],
)
def test_lenient_reads_valid_files_rightly(file, name, content):
    assert list(RdfFiles([file(name, content.encode())], lenient=True)) == [FACT]


def test_our_own_rdf_xml_keeps_a_carriage_return(file):
    triple = Triple(FACT.subject, FACT.predicate, Literal("a\r\nb"))
    (quad,) = RdfFiles([file("g.rdf", Triples([triple]).serialize("rdfxml"))])
    assert quad.triple == triple


def test_lenient_still_names_the_line_of_what_it_can_not_repair(file):
    with pytest.raises(DataError, match=r"g\.nt, line 2: <a> can't be made"):
        list(
            RdfFiles(
                [file("g.nt", b"<urn:a> <urn:p> <urn:b> .\n<a> <urn:p> <urn:b> .\n")], lenient=True
            )
        )


def test_relative_iris_resolve_against_the_file(file):
    path = file("a b.ttl", b"<> <urn:p> <#x> .")
    [quad] = RdfFiles([path])
    assert (quad.subject.value, quad.object.value) == (path.as_uri(), path.as_uri() + "#x")


def test_prefixes_reach_the_storage(file):
    storage, files = Storage(None), RdfFiles([file("g.ttl", TURTLE)])
    storage.write(files, prefixes=files.prefixes)
    with storage.reading() as snapshot:
        assert snapshot.prefixes == {"e": "http://e.org/"}


@pytest.mark.parametrize(
    ("graph", "names"),
    [
        (None, {DefaultGraph(), NamedNode("urn:g")}),
        ("default", {DefaultGraph()}),
        ("urn:other", {NamedNode("urn:other")}),
    ],
)
def test_target_graph(file, graph, names):
    path = file("g.trig", b"<urn:s> <urn:p> 1 . <urn:g> { [] <urn:p> 2 }")
    assert {quad.graph_name for quad in RdfFiles([path], graph)} == names


def test_a_target_graph_must_be_an_iri():
    with pytest.raises(DataError, match="'default' or an absolute IRI"):
        RdfFiles([], graph="people")


def test_blank_nodes_depend_on_the_content_alone(file):
    quads = list(RdfFiles([file("a.ttl", BLANKS)]))
    assert quads == list(RdfFiles([file("b.ttl.gz", gzip.compress(BLANKS))]))
    assert not set(quads) & set(RdfFiles([file("c.ttl", BLANKS + b" # another file")]))

    inner, outer, quoting = quads
    assert inner.subject == outer.object != outer.subject
    assert inner.object == outer.subject == quoting.object.subject
    assert quoting.object.object == Literal("_:y")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.ttl", TURTLE + b"e:s e:p .", r"g\.ttl, line 3, column 9: \. is not a valid"),
        ("g.ttl", TURTLE.decode().encode("latin-1"), r"g\.ttl, line 2, .*UTF-8"),
        ("g.jsonld", b'{\n"a":}', r"g\.jsonld, line 2"),
        ("g.rdf", b"<a:A xmlns:a='urn:'>\n\n<a:p></a:q>\n</a:A>\n", r"g\.rdf, line 3: "),
        ("g.csv", b"", r"g\.csv: can't tell the format.*\.ttl"),
        ("g.nt", b"\n<urn:a b> <urn:p> <urn:o> .", r"g\.nt, line 2, .*--lenient"),
        (
            "g.rdf",
            b"<a:A xmlns:a='urn:'>\n<a:p>1</a:p>",
            r"g\.rdf: the XML is cut short, at line 2",
        ),
        ("g.rdf", b"\n<?xml version='1.0'?><r:RDF xmlns:r='urn:'>", "cut short"),
        ("g.owl", b"<Ontology xmlns='urn:' ontologyIRI='urn:o'/>", "OWL/XML"),
        ("g.jsonld", b'{"@context": "urn:context"}', "put the @context into the file"),
        ("g.jsonld", b'{"urn:p": ' * 300, "nested at most 256"),
        (
            "g.ttl",
            b"<urn:s> <urn:p> " + b"<<( <urn:s> <urn:p> " * 300 + b"1" + b" )>>" * 300,
            "256",
        ),
        ("g.rdf", b"<!DOCTYPE a [" + ENTITIES + b"]><a/>", "entity may have at most"),
        ("g.gz", b"", r"g\.gz: can't tell the format"),
    ],
)
def test_an_error_names_the_place(file, name, content, message):
    with pytest.raises(DataError, match=message):
        list(RdfFiles([file(name, content)]))


def test_a_wrong_name_is_reported_before_any_parsing(file, tmp_path):
    with pytest.raises(DataError, match=r"can't read .*gone\.ttl: No such file"):
        RdfFiles([file("g.ttl", b"broken"), tmp_path / "gone.ttl"])
    with pytest.raises(DataError, match="is a folder"):
        RdfFiles([tmp_path])
