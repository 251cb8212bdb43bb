"""What was typed, and where it ends."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from approxsparql.errors import QueryError, UnfinishedQueryError
from approxsparql.frontends.repl.tokens import Token, code_in
from approxsparql.records import record
from approxsparql.storage.sources import STANDARD_INPUT, Source
from approxsparql.syntax.diagnostics import QUERY_KEYWORDS, UPDATE_KEYWORDS
from approxsparql.syntax.parser import parse_query, parse_update
from approxsparql.syntax.tree import Query, Update

_COMMAND = re.compile(r"\s*(?:\.([A-Za-z][\w-]*)|(help|exit|quit)(?=\s*\Z))[ \t]*(.*)", re.S)
_PROLOGUE = frozenset({"BASE", "PREFIX", "VERSION"})
TAKING_A_QUERY = ("explain", "analyze")
OPENING_WORDS = _PROLOGUE | QUERY_KEYWORDS | UPDATE_KEYWORDS


def command_in(text: str) -> tuple[str, str] | None:
    """Its name and its argument."""
    match = _COMMAND.match(text)
    return (match[1] or match[2], match[3].strip().removesuffix(";").rstrip()) if match else None


@record
class Statement:
    """A command, a query, an update, or just declarations."""

    text: str
    prefixes: Mapping[str, str]

    @cached_property
    def command(self) -> tuple[str, str] | None:
        return command_in(self.text)

    @cached_property
    def tokens(self) -> list[Token]:
        return code_in(self.text)

    @cached_property
    def tree(self) -> Query | Update:
        text = self.text[: self.tokens[-1].start] if self.is_terminated else self.text
        parse = parse_update if self._verb in (None, *UPDATE_KEYWORDS) else parse_query
        return parse(text, Source(STANDARD_INPUT).base_iri, self.prefixes)

    @property
    def declared(self) -> dict[str, str]:
        """The prefixes that its own text declares."""
        names = (b.text[:-1] for a, b in pairwise(self.tokens) if a.text.upper() == "PREFIX")
        return {name: self.tree.prefixes[name] for name in names if name in self.tree.prefixes}

    @property
    def is_valid(self) -> bool:
        with suppress(QueryError):
            return bool(self.command or self.tree)
        return False

    @property
    def only_declares(self) -> bool:
        return not self.command and self._verb is None

    @property
    def is_terminated(self) -> bool:
        return self.ends_in_semicolon and sum(token.nesting for token in self.tokens) <= 0

    @property
    def ends_in_semicolon(self) -> bool:
        return bool(self.tokens) and self.tokens[-1].text == ";"

    def is_unfinished(self) -> bool:
        """Whether more must follow. A text with a mistake is finished, and gets its message."""
        if self.command:
            name, argument = self.command
            return name in TAKING_A_QUERY and Statement(argument, self.prefixes).is_unfinished()
        if any(token.kind == "unclosed" for token in self.tokens[-1:]):
            return True
        if self.is_terminated:
            return False
        try:
            _ = self.tree
        except QueryError as error:
            return isinstance(error, UnfinishedQueryError)
        # BASE holds for one statement only, so it waits for that.
        return self.only_declares and any(token.text.upper() == "BASE" for token in self.tokens)

    @cached_property
    def _verb(self) -> str | None:
        words = (token.text.upper() for token in self.tokens if token.kind == "word")
        return next((word for word in words if word not in _PROLOGUE), None)
