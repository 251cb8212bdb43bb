"""What Oxigraph's parsers must not be given: they would crash, or take half a file for a whole."""

import re
from collections.abc import Callable
from typing import IO
from xml.parsers import expat

import numpy as np
from pyoxigraph import RdfFormat

MAX_NESTING = 256  # of JSON, and of triple terms
MAX_ENTITY_CHARACTERS = 1_000_000

_CHUNK_BYTES = 1 << 22
_DEEP_TERMS = re.compile(rb"\)>>(?:\s*+\)>>){%d}" % MAX_NESTING)
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_CLOSED = re.compile(
    rb"""(?: [^"'<\#\\]++ | \\. | \#.*+ | << | <[^<>\n]*+> | <=
           | "{3}(?:[^"\\]++|\\.|"(?!""))*+"{3} | "(?:[^"\\\n]++|\\.)*+"
           | '{3}(?:[^'\\]++|\\.|'(?!''))*+'{3} | '(?:[^'\\\n]++|\\.)*+' )*+""",
    re.VERBOSE,
)
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*?\sencoding\s*=\s*["']([\w.-]+)""")
_CUT_SHORT = (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)


def screen(text: IO[bytes], format: RdfFormat) -> None:
    """Raises a ValueError that says what is wrong. Leaves the text at its start, in UTF-8."""
    check: Callable[[IO[bytes]], None] = _screen_triple_terms
    if format == RdfFormat.RDF_XML:
        check = _screen_xml
    elif format == RdfFormat.JSON_LD:
        check = _screen_json
    text.seek(0)
    check(text)
    text.seek(0)


def screen_leniently_read(text: IO[bytes], format: RdfFormat) -> None:
    """A lenient parser would let an unclosed IRI or string swallow the statements after it."""
    if format not in (RdfFormat.RDF_XML, RdfFormat.JSON_LD):
        content = text.read()
        text.seek(0)
        if (closed := _CLOSED.match(content)) and closed.end() < len(content):
            line = content.count(b"\n", 0, closed.end()) + 1
            raise ValueError(f"line {line} has an IRI or a string that is never closed")


def _screen_triple_terms(text: IO[bytes]) -> None:
    """They nest as objects only, so they all end together."""
    while chunk := text.read(_CHUNK_BYTES):
        if _DEEP_TERMS.search(chunk):
            raise ValueError(f"triple terms may be nested at most {MAX_NESTING} deep")


def _screen_json(text: IO[bytes]) -> None:
    brackets = re.sub(rb"[^][{}]+", b"", _JSON_STRING.sub(b"", text.read()))
    steps = np.where(np.isin(np.frombuffer(brackets, np.uint8), list(b"[{")), 1, -1)
    if steps.cumsum().max(initial=0) > MAX_NESTING:
        raise ValueError(f"JSON may be nested at most {MAX_NESTING} deep")


def _screen_xml(text: IO[bytes]) -> None:
    """Other mistakes are left to Oxigraph, which forgives some that expat does not."""
    _recode(text)
    sizes: dict[str, int] = {}

    def declare(name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        inner = re.findall(r"&([^&;]+);", value or "")
        sizes[name] = len(value or "") + sum(sizes.get(other, 0) for other in inner)
        if sizes[name] > MAX_ENTITY_CHARACTERS:
            raise ValueError(f"an XML entity may have at most {MAX_ENTITY_CHARACTERS:,} characters")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = declare
    try:
        parser.ParseFile(text)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        if reason in _CUT_SHORT and parser.CurrentByteIndex > 0:
            raise ValueError(f"the XML is cut short, at line {error.lineno}") from None
        if "amplification" in reason:
            raise ValueError(f"line {error.lineno}: its XML entities expand too far") from None
        text.seek(0)
        content = text.read()
        if (root := re.search(rb"<(\w+:RDF)\s", content)) and b"</" + root[1] not in content:
            raise ValueError("the XML is cut short") from None


def _recode(text: IO[bytes]) -> None:
    """Older ontologies declare ISO-8859-1, and Oxigraph reads UTF-8 alone."""
    declared = _DECLARED_ENCODING.match(text.read(200))
    text.seek(0)
    if declared and (encoding := declared[1].decode()).lower() not in ("utf-8", "utf8"):
        try:
            # What can be read this far is not UTF-16, whatever it says.
            actual = "utf-8" if encoding.lower().startswith("utf") else encoding
            recoded = text.read().decode(actual).replace(encoding, "UTF-8", 1).encode()
        except LookupError:
            raise ValueError(f"it declares an unknown encoding, {encoding}") from None
        text.seek(0)
        text.truncate()
        text.write(recoded)
        text.seek(0)
