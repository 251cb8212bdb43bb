"""A pipe's lines to statements."""

from collections.abc import Iterable, Iterator, Mapping

from approxsparql.frontends.repl.statements import (
    OPENING_WORDS,
    TAKING_A_QUERY,
    Statement,
    command_in,
)
from approxsparql.frontends.repl.tokens import Token, code_in


def texts_in(lines: Iterable[str], prefixes: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    """The statements, each with the number of its first line.

    One ends at a semicolon, or where the next begins. That it is complete does not end it, since
    an ORDER BY may follow.
    """
    text, first, depth, in_string = "", 0, 0, ""
    for number, line in enumerate(lines, start=1):
        tokens = code_in(in_string + line)
        is_outermost = depth <= 0 and not in_string
        if text and is_outermost and _begins_another(line, tokens, Statement(text, prefixes)):
            yield first, text
            text = ""
        if not text:
            first, depth = number, 0
        text += line if text or tokens else ""
        if not tokens:
            continue
        depth += sum(token.nesting for token in tokens)
        in_string = tokens[-1].text[:3] if tokens[-1].kind == "unclosed" else ""
        name, argument = (first == number and command_in(line)) or ("", "")
        is_one_line = name and not (name in TAKING_A_QUERY and code_in(argument))
        if is_one_line or (depth <= 0 and tokens[-1].text == ";"):
            yield first, text
            text = in_string = ""
    if text:
        yield first, text


def _begins_another(line: str, tokens: list[Token], before: Statement) -> bool:
    if command_in(line):
        return True
    is_opening = bool(tokens) and tokens[0].text.upper() in OPENING_WORDS
    return is_opening and not before.only_declares and not before.is_unfinished()
