"""Syntax errors in words that a person understands, each shown in its line."""

import re
from collections.abc import Set

from lark import Lark, Token

from approxsparql.errors import Position, QuerySyntaxError, UnfinishedQueryError

_EXCERPT_WIDTH = 100
_MOST_ALTERNATIVES = 7

QUERY_KEYWORDS = frozenset({"ASK", "CONSTRUCT", "DESCRIBE", "SELECT"})
UPDATE_KEYWORDS = frozenset(
    {"ADD", "CLEAR", "COPY", "CREATE", "DELETE", "DROP", "INSERT", "LOAD", "MOVE", "WITH"}
)

_TERM = {"VARIABLE", "IRI", "PREFIXED_NAME", "STRING", "NUMBER", "SIGNED_NUMBER", "TRUE", "FALSE"}
_ATOM = _TERM | {"BLANK_NODE_LABEL", "OPEN_BRACKET", "OPEN_TRIPLE_TERM"}
_NODE = _ATOM | {"OPEN_PARENTHESIS", "OPEN_REIFIED"}
_PATH = {"IRI", "PREFIXED_NAME", "A", "BANG", "CARET", "OPEN_PARENTHESIS"}
_CALL = {
    *("NULLARY", "UNARY", "BINARY", "TERNARY", "VARIADIC", "BOUND", "BNODE", "REGEX", "SUBSTR"),
    *("REPLACE", "NOT", "EXISTS", "COUNT", "SET_FUNCTION", "GROUP_CONCAT", "IRI", "PREFIXED_NAME"),
}
_KEYWORD_PATTERN = {
    *("OPTIONAL", "MINUS", "LATERAL", "GRAPH", "SERVICE", "FILTER", "BIND", "VALUES", "APPROX")
}

# Where all of a set's terminals may come next, its phrase stands for them. Wider sets come first.
_PHRASES: tuple[tuple[str, Set[str]], ...] = (
    (
        "an expression",
        _TERM | _CALL | {"OPEN_PARENTHESIS", "OPEN_TRIPLE_TERM", "BANG", "PLUS", "DASH"},
    ),
    ("an expression", _TERM | _CALL | {"OPEN_PARENTHESIS", "OPEN_TRIPLE_TERM"}),
    ("an operator", {"OR", "AND", "STAR", "SLASH", "PLUS", "DASH", "SIGNED_NUMBER"}),
    ("a comparison", {"EQUAL", "NOT_EQUAL", "LESS", "MORETHAN", "AT_LEAST", "IN", "NOT"}),
    ("a triple pattern", _NODE | _KEYWORD_PATTERN | {"LBRACE"}),
    ("a triple", _NODE | {"GRAPH"}),
    ("a variable, an IRI or a literal", _NODE),
    ("a variable, an IRI or a literal", _ATOM | {"OPEN_REIFIED"}),
    ("a variable, an IRI or a literal", _ATOM),
    ("a predicate", _PATH | {"VARIABLE"}),
    ("a predicate", _PATH - {"CARET"}),
    ("a predicate", {"VARIABLE", "IRI", "PREFIXED_NAME", "A"}),
    ("a predicate", {"IRI", "PREFIXED_NAME", "A"}),
    ("a function call", _CALL),
    ("a keyword such as FILTER", _KEYWORD_PATTERN),
    ("a literal", _TERM - {"VARIABLE", "IRI", "PREFIXED_NAME"}),
    ("an IRI", {"IRI", "PREFIXED_NAME"}),
    ("an IRI in angle brackets", {"IRI"}),
    ("a prefix such as 'ex:'", {"PREFIXED_NAME"}),
    ("a variable", {"VARIABLE"}),
    ("a blank node", {"BLANK_NODE_LABEL", "OPEN_BRACKET"}),
    ("a string", {"STRING"}),
    ("a number", {"NUMBER", "SIGNED_NUMBER"}),
    ("a whole number", {"INTEGER"}),
    ("an operation such as INSERT or DELETE", UPDATE_KEYWORDS),
    ("the end of the text", {"$END"}),
)

# These could prolong the term before the error, which is seldom what the writer left out.
_SUFFIXES = frozenset({"LANGUAGE_TAG", "DATATYPE_MARK", "TILDE", "OPEN_ANNOTATION"})
_PATH_SUFFIXES = frozenset({"QUESTION_MARK", "STAR", "PLUS", "SLASH", "VBAR"})

_NEXT_WORD = re.compile(
    r"""<<\(?|<[^\s<>]*>|"[^"\n]*"|'[^'\n]*'|[?$@]?[\w:]+(?:[-.][\w:]+)*|.""", re.S
)


class Mistake(Exception):
    """What is wrong and where. The parser, which has the text, shows it in its line."""

    error = QuerySyntaxError

    def __init__(self, reason: str, position: Position | None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.position = position

    def shown_in(self, text: str) -> QuerySyntaxError:
        if self.position is None:
            return self.error(self.reason)
        return self.error(f"{self.reason}\n{_excerpt(text, self.position)}", self.position)


class _EarlyEnd(Mistake):
    error = UnfinishedQueryError


def position_of(token: Token) -> Position:
    return Position(token.line or 1, token.column or 1)


def position_at(text: str, offset: int) -> Position:
    return Position(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


def unexpected(
    unit: str, text: str, offset: int | None, acceptable: Set[str], grammar: Lark
) -> Mistake:
    """Explain why parsing stopped at `offset`, or at the end of the text."""
    expected = _in_words(acceptable, grammar)
    if offset is None:
        end = position_at(text, len(text.rstrip()))
        return _EarlyEnd(f"expected {expected}, but the {unit} ends here", end)

    position = position_at(text, offset)
    word = match.group() if (match := _NEXT_WORD.match(text, offset)) else ""
    if "ASK" in acceptable and word.upper() in UPDATE_KEYWORDS:
        reason = f"{word.upper()} starts an update, but a query is needed here"
        return Mistake(f"{reason}: SELECT, CONSTRUCT, ASK or DESCRIBE", position)
    if "LOAD" in acceptable and word.upper() in QUERY_KEYWORDS:
        reason = f"{word.upper()} starts a query, but an update is needed here"
        return Mistake(f"{reason}: INSERT, DELETE, LOAD, CLEAR or the like", position)
    found = repr(word if len(word) <= 40 else word[:40] + "…")
    hint = _hint(word, text[offset + len(word) :], acceptable)
    return Mistake(f"expected {expected}, but found {found}{hint}", position)


def _hint(word: str, rest: str, acceptable: Set[str]) -> str:
    if word in ('"', "'") and "STRING" in acceptable:
        return "; this string is never closed"
    if word == "<<" and "OPEN_TRIPLE_TERM" in acceptable:
        return "; here a triple is written <<( … )>>"
    if word.startswith("<<"):
        return ""
    if word.startswith("<") and "LESS" in acceptable:
        return "; that reads as an IRI, so put a space after '<' to compare"
    if word.startswith("<") and "IRI" in acceptable:
        return """; an IRI ends with '>', and holds no space and none of <"{}|^`"""
    if word.upper() in UPDATE_KEYWORDS and acceptable == {"SEMICOLON", "$END"}:
        return "; operations are separated by ';'"
    if word.isidentifier() and rest.startswith("("):
        if "UNARY" in acceptable:
            return "; SPARQL has no function of that name"
        if "REDUCED" in acceptable or {"VARIABLE", "OPEN_PARENTHESIS", "WHERE"} <= acceptable:
            return f"; a computed column is written ({word}(…) AS ?name)"
    return ""


def _in_words(acceptable: Set[str], grammar: Lark) -> str:
    left = set(acceptable - _SUFFIXES)
    if "QUESTION_MARK" in left:
        left -= _PATH_SUFFIXES
    phrases = []
    for phrase, terminals in _PHRASES:
        if terminals <= left:
            phrases.append(phrase)
            left -= terminals
    spellings = (grammar.get_terminal(name).pattern.value for name in left)
    keywords, marks = [], []
    for spelling in sorted(spellings):
        if spelling.isupper():
            keywords.append(f"{spelling} BY" if spelling in ("GROUP", "ORDER") else spelling)
        else:
            marks.append(f"'{spelling}'")

    *others, last = [*marks, *phrases, *keywords][:_MOST_ALTERNATIVES]
    if len(marks) + len(phrases) + len(keywords) > _MOST_ALTERNATIVES:
        others, last = [*others, last], "another keyword"
    return f"{', '.join(others)} or {last}" if others else last


def _excerpt(text: str, position: Position) -> str:
    """The line with a caret under the column. Of a long line, only what is around the caret."""
    line = text.split("\n")[position.line - 1].rstrip()
    start = 0 if len(line) <= _EXCERPT_WIDTH else max(0, position.column - _EXCERPT_WIDTH // 2)
    end = start + _EXCERPT_WIDTH
    # One column for each character keeps the caret in place, and control codes off the terminal.
    shown = "".join(c if c.isprintable() else " " for c in line[start:end])
    before, after = "…" if start else "", "…" if end < len(line) else ""
    indent = " " * (len(before) + position.column - 1 - start)
    return f"  {before}{shown}{after}\n  {indent}^"
