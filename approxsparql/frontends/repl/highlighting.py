"""Colours for the text at the prompt. They are the terminal's own, and so suit its theme."""

from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer

from approxsparql.frontends.repl.tokens import APPROX_KEYWORDS, KEYWORDS, Token, tokens_in

_BY_KIND = {
    "comment": "ansibrightblack",
    "iri": "ansicyan",
    "name": "ansicyan",
    "variable": "ansimagenta",
    **dict.fromkeys(("number", "string", "text", "unclosed"), "ansigreen"),
}
_BY_WORD = {
    **dict.fromkeys(("A", *map(str.upper, KEYWORDS)), "bold"),
    **dict.fromkeys(APPROX_KEYWORDS, "bold ansiyellow"),
}


class SparqlLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        text, end = document.text, 0
        pieces: StyleAndTextTuples = []
        for token in tokens_in(text):
            pieces += [("", text[end : token.start]), (_style(token), token.text)]
            end = token.end
        lines = list(split_lines([*pieces, ("", text[end:])]))
        return lambda number: lines[number] if number < len(lines) else []


def _style(token: Token) -> str:
    return _BY_KIND.get(token.kind) or _BY_WORD.get(token.text.upper(), "")
