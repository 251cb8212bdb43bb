"""Builds the tree while Lark parses: each rule of the grammar calls the method of its name."""

from approxsparql.syntax.builder.approx import ApproxRules
from approxsparql.syntax.builder.expressions import ExpressionRules
from approxsparql.syntax.builder.patterns import PatternRules
from approxsparql.syntax.builder.queries import QueryRules
from approxsparql.syntax.builder.terms import TermRules
from approxsparql.syntax.builder.triples import TripleRules
from approxsparql.syntax.builder.updates import UpdateRules


class TreeBuilder(
    QueryRules, UpdateRules, ApproxRules, PatternRules, TripleRules, ExpressionRules, TermRules
):
    """It has no state, so all threads share one."""
