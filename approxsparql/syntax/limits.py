"""How large a query may be. Oxigraph recurses over it, and a stack overflow ends the process."""

from approxsparql.errors import Position
from approxsparql.syntax.diagnostics import Mistake
from approxsparql.syntax.scope import walk
from approxsparql.syntax.tree import (
    Aggregate,
    Alternative,
    Expression,
    Group,
    Node,
    Select,
    Sequence,
    Union,
)

# Oxigraph crashes on brackets 1,000 deep. Code that recurses over the tree needs room too.
MAX_NESTING = 64

# To Oxigraph a chain is as deep as it is long: it survives 2,000 BINDs in a row, but not 4,000.
MAX_CHAIN = 2000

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


def check_chain(node: Node) -> None:
    match node:
        case Group(links) | Union(links) | Sequence(links) | Alternative(links):
            length = len(links)
        case Select(projections):
            length = len(projections or ())
        case Expression(parts) | Aggregate(parts=parts):
            length = sum(part in _OPERATORS for part in parts if isinstance(part, str))
        case _:
            return
    if length > MAX_CHAIN:
        reason = f"at most {MAX_CHAIN} patterns, operators or columns may be chained, not {length}"
        raise Mistake(f"{reason}; a long list belongs in VALUES or IN", _first_position(node))


def _first_position(node: Node) -> Position | None:
    return next(filter(None, (getattr(inner, "position", None) for inner in walk(node))), None)
