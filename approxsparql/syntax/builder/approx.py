"""APPROX groups and their options."""

from typing import Any, TypeAlias

from lark import Token, v_args
from pyoxigraph import Variable

from approxsparql.syntax.builder.rules import Rules, Written
from approxsparql.syntax.diagnostics import Mistake, position_of
from approxsparql.syntax.tree import Approx, ApproxOptions, Group

# The fields of ApproxOptions that an option sets, at its keyword.
Option: TypeAlias = Written[dict[str, Any]]


@v_args(inline=True)
class ApproxRules(Rules):
    def approx(self, head: Written[ApproxOptions], group: Group) -> Approx:
        return Approx(group, head.value, head.position)

    def approx_as_group(self, approx: Approx) -> Group:
        return Group((approx,))

    def approx_head(self, keyword: Token, *options: Option) -> Written[ApproxOptions]:
        fields: dict[str, Any] = {}
        for option in options:
            if fields.keys() & option.value.keys():
                raise Mistake(f"this APPROX has {option.start.upper()} twice", option.position)
            fields |= option.value
        return Written(ApproxOptions(**fields), keyword)

    def top_option(self, keyword: Token, count: int, *per: Written[Variable]) -> Option:
        variables = tuple(dict.fromkeys(variable.value for variable in per))
        return Written({"top": count, "per": variables}, keyword)

    def top_all_option(self, keyword: Token) -> Option:
        return Written({"top": "ALL"}, keyword)

    def min_option(self, keyword: Token, number: Token) -> Option:
        if not 0 <= float(number) <= 1:
            raise Mistake(f"MIN is a probability from 0 to 1, not {number}", position_of(number))
        return Written({"minimum": float(number)}, keyword)

    def score_option(self, keyword: Token, variable: Written[Variable]) -> Option:
        return Written({"score": variable.value}, keyword)

    def why_option(self, keyword: Token, variable: Written[Variable]) -> Option:
        return Written({"why": variable.value}, keyword)

    def method_option(self, keyword: Token) -> Option:
        return Written({"method": "MPQE"}, keyword)
