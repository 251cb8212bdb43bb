"""The backslash escapes of strings and IRIs."""

import re

from lark import Token

from approxsparql.errors import Position
from approxsparql.syntax.diagnostics import Mistake, position_at, position_of

_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.?))")
_CHARACTERS = {
    "t": "\t",
    "b": "\b",
    "n": "\n",
    "r": "\r",
    "f": "\f",
    '"': '"',
    "'": "'",
    "\\": "\\",
}


def string_content(token: Token) -> str:
    quotes = 3 if token.startswith(('"""', "'''")) else 1
    return _unescaped(token, _CHARACTERS)[quotes:-quotes]


def iri_content(token: Token) -> str:
    return _unescaped(token, {})[1:-1]


def _unescaped(token: Token, characters: dict[str, str]) -> str:
    def decode(escape: re.Match[str]) -> str:
        if digits := escape[1] or escape[2]:
            code = int(digits, 16)
            if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
                return chr(code)
            reason = f"{escape[0]} is not a Unicode character"
        elif escape[3] in characters:
            return characters[escape[3]]
        else:
            reason = f"{escape[0]} is not an escape"
            if characters:
                reason += "; a backslash itself is written \\\\"
        raise Mistake(reason, _position_within(token, escape.start()))

    return _ESCAPE.sub(decode, token) if "\\" in token else token


def _position_within(token: Token, offset: int) -> Position:
    start, inner = position_of(token), position_at(token, offset)
    column = inner.column if inner.line > 1 else start.column + offset
    return Position(start.line + inner.line - 1, column)
