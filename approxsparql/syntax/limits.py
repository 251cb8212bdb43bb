"""How large a query may be. Oxigraph recurses over it, and a stack overflow ends the process."""

from itertools import pairwise

from lark import Token

from approxsparql.errors import Position
from approxsparql.syntax.diagnostics import Mistake, position_of
from approxsparql.syntax.scope import children, walk
from approxsparql.syntax.tree import (
    Aggregate,
    Alternative,
    Atom,
    Describe,
    Expression,
    Group,
    Node,
    Quads,
    Query,
    Select,
    Sequence,
    Union,
    Values,
)

# A tree takes many times the memory of its text.
MAX_BYTES = 32_000_000
TOO_LARGE = f"a query or an update may have at most {MAX_BYTES:,} bytes; data belongs in `load`"

# Oxigraph crashes on brackets 1,000 deep. Code that recurses over the tree needs room too.
MAX_NESTING = 64

# To Oxigraph a chain is as deep as it is long: it survives 2,000 BINDs in a row, but not 4,000.
MAX_CHAIN, MAX_NESTED_CHAINS = 2000, 2500
LONGEST_UNCHAINED = MAX_CHAIN // 2  # characters; none stands for more than two links

# Chains are measured on the tree. This stops one that would take seconds to get there.
MAX_TOKENS = 30_000
_ADVICE = "a long list belongs in VALUES or IN"
# Data is not counted: from such a keyword to the bracket that closes at its depth.
_DATA_ENDS = {"IN": ")", **dict.fromkeys(("CONSTRUCT", "DELETE", "INSERT", "VALUES"), "}")}
_NESTING = {
    **dict.fromkeys(("(", "[", "{", "<<", "<<(", "{|"), 1),
    **dict.fromkeys((")", "]", "}", ">>", ")>>", "|}"), -1),
}

_LARGEST_COUNT = 2**63 - 1

_OPERATORS = frozenset({"||", "&&", "+", "-", "*", "/", "!"})


def whole_number(text: str) -> int:
    """The value of a LIMIT, an OFFSET or a TOP, or else a ValueError."""
    if not (text.isascii() and text.isdigit()):
        raise ValueError(f"{text!r} is not a whole number")
    digits = text.lstrip("0") or "0"
    # int() itself refuses thousands of digits.
    if len(digits) > len(str(_LARGEST_COUNT)) or int(digits) > _LARGEST_COUNT:
        raise ValueError(f"this number may be at most {_LARGEST_COUNT}")
    return int(digits)


class TokenCount:
    """Refuses what is too deep or too long while it is still being read."""

    def __init__(self) -> None:
        self._depth = self._counted = 0
        self._data_keyword: str | None = None
        self._data_depth = 0  # where that keyword stood

    def add(self, token: Token) -> None:
        step = _NESTING.get(token.value, 0)
        self._depth += step
        if self._depth > MAX_NESTING:
            raise Mistake(f"brackets may be nested at most {MAX_NESTING} deep", position_of(token))
        if self._data_keyword is None:
            if token.type in _DATA_ENDS:
                self._data_keyword, self._data_depth = token.type, self._depth
        elif token.type == "WHERE" or (
            self._depth == self._data_depth and token.value == _DATA_ENDS[self._data_keyword]
        ):
            self._data_keyword = None
        elif self._data_keyword != "IN" or token.value not in _OPERATORS:
            return
        self._counted += 1
        if self._counted > MAX_TOKENS:
            reason = f"one query or operation may have at most {MAX_TOKENS:,} words and signs"
            raise Mistake(f"{reason}; {_ADVICE}", position_of(token))
        if token.value == ";" and not self._depth:
            self._counted = 0


def check_chains(node: Node, around: int = 0) -> None:
    """`around` is the length of the chains that the node is a link of."""
    if (length := _length(node)) > MAX_CHAIN:
        reason = f"at most {MAX_CHAIN} patterns, operators or columns may be chained, not {length}"
        raise Mistake(f"{reason}; {_ADVICE}", _first_position(node))
    if around + length > MAX_NESTED_CHAINS:
        reason = f"chains inside one another may have at most {MAX_NESTED_CHAINS} links in all"
        raise Mistake(f"{reason}; {_ADVICE}", _first_position(node))
    if not isinstance(node, Values | Quads):
        for child in children(node):
            if not isinstance(child, Atom):
                check_chains(child, around + length)


def _length(node: Node) -> int:
    match node:
        case Group(links) | Union(links) | Sequence(links) | Alternative(links):
            return len(links)
        case Query(form=Select(columns) | Describe(columns)):
            return len(columns or ()) + len(node.group_by) + len(node.having)
        case Query():
            return len(node.group_by) + len(node.having)
        case Expression(parts) | Aggregate(parts=parts):
            # What follows a comma is a sign, and starts no chain.
            signs = (part for before, part in pairwise(("", *parts)) if before != ",")
            return sum(part in _OPERATORS for part in signs if isinstance(part, str))
    return 0


def _first_position(node: Node) -> Position | None:
    return next(filter(None, (getattr(inner, "position", None) for inner in walk(node))), None)
