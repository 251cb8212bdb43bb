import bz2
import codecs
import gzip
import io
import lzma

import pytest
from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, RdfFormat, serialize

from approxsparql.errors import DataError
from approxsparql.storage import RdfFiles, Storage

FACT = Quad(NamedNode("http://e.org/s"), NamedNode("http://e.org/p"), Literal("é"))
TURTLE = '@prefix e: <http://e.org/> .\ne:s e:p "é" .\n'.encode()
BLANKS = b"_:x <urn:p> [ <urn:q> _:x ] . <urn:s> <urn:p> <<( _:x <urn:p> '_:y' )>> ."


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


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TURTLE)))
    assert list(RdfFiles(["-"])) == [FACT]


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
