"""RDF files, as people save them, to quads and prefixes."""

import codecs
import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pyoxigraph import BlankNode, NamedNode, Quad, QuadParser, RdfFormat, Triple, parse

from approxsparql.errors import DataError
from approxsparql.records import record
from approxsparql.storage.graphs import Graph, graph_named, moved
from approxsparql.storage.repairs import is_absolute, repaired
from approxsparql.storage.screening import screen, screen_leniently_read
from approxsparql.storage.sources import DECOMPRESSORS, Opened, Source

_FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".n3": RdfFormat.N3,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
    ".json": RdfFormat.JSON_LD,
    # As `query --format` calls them
    ".turtle": RdfFormat.TURTLE,
    ".ntriples": RdfFormat.N_TRIPLES,
    ".nquads": RdfFormat.N_QUADS,
    ".rdfxml": RdfFormat.RDF_XML,
}
_ACCEPT = ", ".join([*dict.fromkeys(f.media_type for f in _FORMATS.values()), "*/*;q=0.1"])
_XML = re.compile(rb"\s*<(\?xml|!|[\w:]+\s)")
_HINTS = {
    **dict.fromkeys(("Invalid IRI", "percent encoding"), "`load --lenient` repairs such IRIs"),
    "language tag": "`load --lenient` takes an empty xml:lang",
    "remote contexts": "nothing is fetched, so put the @context into the file",
    "XML namespaces are required": "OWL/XML and HTML are not RDF, so save it as RDF/XML or Turtle",
}
_CHUNK_BYTES = 1 << 20
_SPOOL_BYTES = 64 << 20


class RdfFiles:
    """The quads of some files or URLs, parsed as they are iterated. `-` is standard input.

    `graph` puts every quad into one graph: "default", or the IRI of a named one.
    `format`, such as "ttl.gz", stands in for the extensions. `lenient` repairs invalid IRIs.
    `prefixes` gains a file's prefixes when its last quad has been read.
    """

    def __init__(
        self,
        files: Iterable[str | os.PathLike[str]],
        graph: str | NamedNode | None = None,
        format: str | None = None,
        lenient: bool = False,
    ) -> None:
        self.prefixes: dict[str, str] = {}
        self._graph, self._lenient = _target_graph(graph), lenient
        # A mistake in the last file's name shows before the first file is parsed.
        self.sources = [Source(file, format) for file in files]
        for source in self.sources:
            is_named = format is not None or not (source.is_piped or source.is_remote)
            if is_named and source.extension not in _FORMATS:
                raise _unknown_format(source, format)

    def __iter__(self) -> Iterator[Quad]:
        for source in self.sources:
            with _document(source, self._lenient) as document:
                yield from _restated(document.quads(self.prefixes), document.digest, self._graph)

    def fingerprints(self) -> list[str]:
        """For each file, its format and the digest of its bytes. Not for standard input."""
        formats = (_FORMATS.get(source.extension) for source in self.sources)
        return [
            f"{format.name if format else ''} {source.digest(_ACCEPT)}"
            for source, format in zip(self.sources, formats, strict=True)
        ]


@record
class _Document:
    name: str
    text: IO[bytes]
    digest: str
    format: RdfFormat
    base_iri: str
    lenient: bool

    def quads(self, prefixes: dict[str, str]) -> Iterator[Quad]:
        try:
            parser = self._parser(self.text)
            yield from self._checked(parser)
        except (SyntaxError, ValueError) as error:
            raise DataError(self._describe(error)) from error
        for prefix, namespace in parser.prefixes.items():
            with suppress(ValueError):  # a lenient parser lets any text be a namespace
                prefixes[prefix] = NamedNode(namespace).value

    def _parser(self, text: Any) -> QuadParser:
        return parse(text, self.format, base_iri=self.base_iri, lenient=self.lenient)

    def _checked(self, quads: Iterator[Quad]) -> Iterator[Quad]:
        if not self.lenient:
            return quads
        # JSON-LD leaves out the keys that its context does not name.
        return map(
            repaired, filter(is_absolute, quads) if self.format == RdfFormat.JSON_LD else quads
        )

    def _describe(self, error: SyntaxError | ValueError) -> str:
        if isinstance(error, SyntaxError) and error.lineno is not None:
            place = f"line {error.lineno}, column {error.offset}"
            reason = error.msg.partition(": ")[2]  # after Oxigraph's own wording of the position
        else:
            place, reason = f"line {self._failing_line()}", getattr(error, "msg", str(error))
        hints = (hint for cause, hint in _HINTS.items() if cause in reason and not self.lenient)
        return "; ".join([f"{self.name}, {place}: {reason}", *islice(hints, 1)])

    def _failing_line(self) -> int:
        """Not every parser knows positions, so see how many lines it takes to fail."""
        self.text.seek(0)
        lines = _LineByLine(self.text)
        with suppress(SyntaxError, ValueError):
            deque(self._checked(self._parser(lines)), maxlen=0)
        return lines.current


@contextmanager
def _document(source: Source, lenient: bool) -> Iterator[_Document]:
    """Blank nodes are named after the digest of the whole text, hence the copy."""
    digest = hashlib.sha256()
    with source.reporting_errors(), SpooledTemporaryFile(_SPOOL_BYTES) as text:
        with source.opened(_ACCEPT) as opened:
            start = chunk = opened.stream.read(_CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
            format = _format_of(source, opened, start)
            while chunk:
                chunk += opened.stream.read(1) if chunk.endswith(b"\r") else b""
                digest.update(chunk)
                text.write(chunk.replace(b"\r\n", b"\n"))  # also within a literal, as in a query
                chunk = opened.stream.read(_CHUNK_BYTES)
        screen(text, format)
        if lenient:
            screen_leniently_read(text, format)
        yield _Document(source.name, text, digest.hexdigest(), format, opened.base_iri, lenient)


def _format_of(source: Source, opened: Opened, start: bytes) -> RdfFormat:
    if source.extension == ".owl" or (source.is_piped and not source.extension):
        # Ontology editors save every syntax as .owl. Turtle and N-Triples are subsets of TriG.
        return RdfFormat.RDF_XML if _XML.match(start) else RdfFormat.TRIG
    named = _FORMATS.get(source.extension) or _FORMATS.get(opened.extension)
    if format := named or RdfFormat.from_media_type(opened.media_type):
        return format
    raise _unknown_format(source)


def _unknown_format(source: Source, given: str | None = None) -> DataError:
    problem = "can't tell the format from the name" if given is None else f"{given!r} is no format"
    return DataError(
        f"{source.name}: {problem}. Expected one of {' '.join(list(_FORMATS)[:10])}, with or "
        f"without one of {' '.join(DECOMPRESSORS)}; `load --format` names it"
    )


class _LineByLine:
    """A file that gives its reader no more than a line at a time, and counts."""

    def __init__(self, file: IO[bytes]) -> None:
        self.current = 1
        self._file = file
        self._line_ended = False

    def read(self, size: int) -> bytes:
        piece = self._file.readline(size)
        if piece:
            self.current += self._line_ended
            self._line_ended = piece.endswith(b"\n")
        return piece


def _target_graph(graph: str | NamedNode | None) -> Graph | None:
    try:
        return None if graph is None else graph_named(graph)
    except ValueError as error:
        raise DataError(f"the graph to load into is {error}") from error


def _restated(quads: Iterable[Quad], digest: str, graph: Graph | None) -> Iterator[Quad]:
    """Move the quads to `graph`, and name blank nodes by the digest and their first occurrence.

    Oxigraph's names are random. With these, the same file gives the same store and the same model.
    """
    names: dict[BlankNode, BlankNode] = {}

    def rename(term: Any) -> Any:
        if type(term) is Triple:
            return Triple(*map(rename, term))
        if type(term) is not BlankNode:
            return term
        if term not in names:
            # Oxigraph stores a name of 32 hexadecimal digits as a number.
            names[term] = BlankNode(f"b{digest[:23]}{len(names):08x}")
        return names[term]

    for quad in quads:
        if "_:" in str(quad):  # much quicker than looking at its terms
            quad = Quad(*map(rename, quad))
        yield quad if graph is None else moved(quad, graph)
