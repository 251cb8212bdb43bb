"""What all rules share."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Generic, TypeVar

from lark import Token, Transformer

from approxsparql.errors import Position
from approxsparql.syntax.diagnostics import position_of
from approxsparql.syntax.names import Names
from approxsparql.syntax.tree import Query, Triple, Update

T_co = TypeVar("T_co", covariant=True)

# Lark binds its callbacks once for all parses, so those of one query find its names here.
query_names: ContextVar[Names] = ContextVar("query_names")


class Rules(Transformer[Token, Query | Update]):
    """Lark calls the methods as it reduces, and never runs the recursive `transform`."""


@dataclass(slots=True)
class Written(Generic[T_co]):
    """A value, the token that it starts at, and the triples that are nested in it."""

    value: T_co
    start: Token
    triples: tuple[Triple, ...] = ()

    @property
    def position(self) -> Position:
        return position_of(self.start)
