"""A rough reading of text that is still being typed, and that the grammar would refuse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

APPROX_KEYWORDS = ("APPROX", "METHOD", "MIN", "MPQE", "PER", "SCORE", "TOP", "WHY")
_KEYWORDS = """
    ADD ALL AS ASC ASK BASE BIND BY CLEAR CONSTRUCT COPY CREATE DATA DEFAULT DELETE DESC DESCRIBE
    DISTINCT DROP EXISTS FILTER FROM GRAPH GROUP HAVING IN INSERT INTO LATERAL LIMIT LOAD MINUS MOVE
    NAMED NOT OFFSET OPTIONAL ORDER PREFIX REDUCED SELECT SEPARATOR SERVICE SILENT TO UNDEF UNION
    USING VALUES VERSION WHERE WITH false true

    ABS ADJUST AVG BNODE BOUND CEIL COALESCE CONCAT CONTAINS COUNT DATATYPE DAY ENCODE_FOR_URI FLOOR
    GROUP_CONCAT HOURS IF IRI LANG LANGDIR LANGMATCHES LCASE MAX MD5 MINUTES MONTH NOW OBJECT
    PREDICATE RAND REGEX REPLACE ROUND SAMPLE SECONDS SHA1 SHA256 SHA384 SHA512 STR STRAFTER
    STRBEFORE STRDT STRENDS STRLANG STRLANGDIR STRLEN STRSTARTS STRUUID SUBJECT SUBSTR SUM TIMEZONE
    TRIPLE TZ UCASE URI UUID YEAR hasLANG hasLANGDIR isBLANK isIRI isLITERAL isNUMERIC isTRIPLE
    isURI sameTerm
"""
KEYWORDS = (*APPROX_KEYWORDS, *_KEYWORDS.split())

_TOKEN = re.compile(
    r"""
      (?P<comment>  \#.* )
    | (?P<string>   "{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3} | '{3}(?:[^'\\]|\\[\s\S]|'(?!''))*+'{3} )
    | (?P<unclosed> (?:"{3}|'{3})[\s\S]* )
    | (?P<text>     "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? )
    | (?P<iri>      <[^\x00-\x20<>"{}|^`]*+> | <(?![?$=\d])[^\x00-\x20<>"{}|^`]*+\Z )
    | (?P<variable> [?$]\w* )
    | (?P<name>     (?:\w[\w.-]*+)?:(?:[\w:%-]|\\.|\.+(?=[\w:%-]))*+ )
    | (?P<number>   \d+(?:\.\d+)?(?:[eE][+-]?\d+)? )
    | (?P<word>     @?\w[\w-]* )
    | (?P<mark>     \S )
    """,
    re.VERBOSE,
)
_NESTING = {**dict.fromkeys("{[(", 1), **dict.fromkeys("}])", -1)}


class Token(NamedTuple):
    kind: str  # a `string` is in three quotes and may be `unclosed`; a `text` is in one
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def nesting(self) -> int:
        return _NESTING.get(self.text, 0)


def tokens_in(text: str) -> Iterator[Token]:
    return (
        Token(match.lastgroup or "", match[0], match.start()) for match in _TOKEN.finditer(text)
    )


def code_in(text: str) -> list[Token]:
    return [token for token in tokens_in(text) if token.kind != "comment"]
