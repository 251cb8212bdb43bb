"""RDF files, as people save them, to quads and prefixes."""

import bz2
import codecs
import gzip
import hashlib
import lzma
import os
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pyoxigraph import (
    BlankNode,
    NamedNode,
    Quad,
    QuadParser,
    RdfFormat,
    Triple,
    parse,
)

from approxsparql.errors import DataError
from approxsparql.storage.graphs import Graph, graph_named, moved

STANDARD_INPUT = "-"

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
}
_DECOMPRESSORS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_CHUNK_BYTES = 1 << 20
_SPOOL_BYTES = 64 << 20


class RdfFiles:
    """The quads of some files, parsed as they are iterated. `-` is standard input.

    `graph` puts every quad into one graph: "default", or the IRI of a named one.
    `prefixes` gains a file's prefixes when its last quad has been read.
    """

    def __init__(
        self, files: Iterable[str | os.PathLike[str]], graph: str | NamedNode | None = None
    ) -> None:
        self.prefixes: dict[str, str] = {}
        self._graph = _target_graph(graph)
        # A mistake in the last file's name shows before the first file is parsed.
        self._sources = [_Source(os.fspath(file)) for file in files]

    def __iter__(self) -> Iterator[Quad]:
        for source in self._sources:
            with source.parsing() as (parser, digest):
                yield from _restated(parser, digest, self._graph)
                self.prefixes.update(parser.prefixes)

    def fingerprints(self) -> list[str]:
        """For each file, its format and the digest of its bytes. Not for standard input."""
        return [source.fingerprint() for source in self._sources]


def base_iri_of(name: str) -> str:
    """What a file's relative IRIs are relative to."""
    if name == STANDARD_INPUT:
        return Path.cwd().as_uri().removesuffix("/") + "/"
    return Path(name).resolve().as_uri()


class _Source:
    def __init__(self, name: str) -> None:
        self._path = None if name == STANDARD_INPUT else Path(name)
        self._decompressor = None
        if self._path is None:
            self._name = "standard input"
            self._format = RdfFormat.TRIG  # of which Turtle and N-Triples are subsets
            self._base_iri = base_iri_of(name)
            return

        self._name = name
        with self._reporting_errors():
            self._path.stat()
        if self._path.is_dir():
            raise DataError(f"{name} is a folder: name the RDF files in it")
        stem, extension = self._path.stem, self._path.suffix.lower()
        if extension in _DECOMPRESSORS:
            self._decompressor = _DECOMPRESSORS[extension]
            extension = Path(stem).suffix.lower()
        if extension not in _FORMATS:
            raise DataError(
                f"{name}: can't tell the format from the name. Expected one of "
                f"{' '.join(_FORMATS)}, with or without one of {' '.join(_DECOMPRESSORS)}"
            )
        self._format = _FORMATS[extension]
        self._base_iri = base_iri_of(name)

    def fingerprint(self) -> str:
        with self._reporting_errors(), Path(self._name).open("rb") as file:
            return f"{self._format.name} {hashlib.file_digest(file, 'sha256').hexdigest()}"

    @contextmanager
    def parsing(self) -> Iterator[tuple[QuadParser, str]]:
        """A parser, and the digest of its text. Blank nodes need that first, hence the copy."""
        with self._reporting_errors(), SpooledTemporaryFile(_SPOOL_BYTES) as text:
            digest = self._copy_plain_text(text)
            try:
                yield self._parse(text), digest
            except SyntaxError as error:
                raise DataError(self._describe(error, text)) from error

    def _copy_plain_text(self, copy: IO[bytes]) -> str:
        digest = hashlib.sha256()
        with self._open() as stream:
            chunk = stream.read(_CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
            while chunk:
                digest.update(chunk)
                copy.write(chunk)
                chunk = stream.read(_CHUNK_BYTES)
        copy.seek(0)
        return digest.hexdigest()

    def _open(self) -> AbstractContextManager[IO[bytes]]:
        if self._path is None:
            return nullcontext(sys.stdin.buffer)
        return (self._decompressor or open)(self._path, "rb")

    def _parse(self, text: Any) -> QuadParser:
        return parse(text, self._format, base_iri=self._base_iri)

    def _describe(self, error: SyntaxError, text: IO[bytes]) -> str:
        if error.lineno is not None:
            reason = error.msg.partition(": ")[2]  # after Oxigraph's own wording of the position
            return f"{self._name}, line {error.lineno}, column {error.offset}: {reason}"
        # The RDF/XML parser knows no positions, so see how many lines it takes to fail.
        text.seek(0)
        lines = _LineByLine(text)
        with suppress(SyntaxError):
            deque(self._parse(lines), maxlen=0)
        return f"{self._name}, line {lines.current}: {error.msg}"

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        # Oxigraph raises MemoryError for a single term of more than 16 MB.
        except (OSError, EOFError, MemoryError, lzma.LZMAError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise DataError(f"can't read {self._name}: {reason}") from error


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
