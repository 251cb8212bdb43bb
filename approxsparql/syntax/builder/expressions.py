"""Expressions, as flat runs of parts."""

from lark import Token, v_args
from pyoxigraph import NamedNode

from approxsparql.syntax.builder.rules import Rules, Written
from approxsparql.syntax.builder.terms import numeric_literal
from approxsparql.syntax.diagnostics import position_of
from approxsparql.syntax.escapes import string_content
from approxsparql.syntax.tree import Aggregate, Exists, Expression, Function, Group, Part, Term


@v_args(inline=True)
class ExpressionRules(Rules):
    def expression(
        self, *pieces: Token | Written[Term] | Exists | Aggregate | Function
    ) -> Expression:
        parts: list[Part] = []
        for piece in pieces:
            if isinstance(piece, Written):
                parts.append(piece.value)
            elif not isinstance(piece, Token):
                parts.append(piece)
            elif piece.type == "SIGNED_NUMBER":
                # Within an expression Oxigraph reads every sign as an operator.
                parts += piece[0], numeric_literal(piece[1:])
            else:
                parts.append(piece.upper())
        while _is_bracketed(parts):
            parts = parts[1:-1]
        return Expression(tuple(parts))

    def function(self, iri: Written[NamedNode]) -> Function:
        return Function(iri.value, iri.position)

    def exists(self, negation: Token | None, keyword: Token, group: Group) -> Exists:
        return Exists(group, negation is not None, position_of(negation or keyword))

    def aggregate(
        self,
        name: Token,
        distinct: Token | None,
        argument: Expression,
        separator: Token | None = None,
    ) -> Aggregate:
        return Aggregate(
            name.upper(),
            argument.parts,
            distinct=distinct is not None,
            separator=None if separator is None else string_content(separator),
            position=position_of(name),
        )


def _is_bracketed(parts: list[Part]) -> bool:
    """True for `(a + b)`, but not for `(a) + (b)`."""
    depth = 0
    for index, part in enumerate(parts):
        depth += (part == "(") - (part == ")")
        if depth == 0:
            return 0 < index == len(parts) - 1
    return False
