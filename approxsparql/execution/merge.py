"""A group's exact and likely rows as one plain pattern, in the form that Oxigraph joins fastest."""

from collections.abc import Sequence

import pyoxigraph as ox

from approxsparql.errors import UnsupportedQueryError
from approxsparql.execution.inline import Binding, InlineTables
from approxsparql.execution.likely import Ranking
from approxsparql.planning.outer import substituted_variables
from approxsparql.planning.sites import Site
from approxsparql.syntax import tree
from approxsparql.syntax.tree import Element, Expression, Filter, Group, Projection, Query, Select

CERTAIN = ox.Literal(1.0)
MOST_COMPARISONS = 500_000  # of a likely row with a neighbour's, at about 65 ns each


def merged(
    site: Site,
    tables: InlineTables,
    variables: Sequence[ox.Variable],
    rows: list[Binding],
    ranking: Ranking,
    filters: Sequence[Filter] = (),
) -> Element:
    """`{ { P } BIND(1e0 AS ?score) } UNION { VALUES (?x ?score) { the likely rows } }`"""
    approx = site.approx
    assert approx.options.score
    exact = Group((approx.group, tree.Bind(Expression((CERTAIN,)), approx.options.score)))
    if not rows:
        return exact
    is_large = len(rows) * ranking.partners > MOST_COMPARISONS
    is_lateral = any(isinstance(node, tree.Lateral) for node in site.path)
    given = substituted_variables(site).intersection(variables)
    unsure = sorted(str(variable) for variable in given if variable.value not in ranking.sure_keys)
    if given and not unsure and (is_large or is_lateral):
        likely: Element = tables.lookup(variables, rows, given)
    elif unsure and is_lateral:  # where VALUES may not name an outer variable
        message = f"APPROX inside LATERAL needs {unsure[0]} bound in every solution: use OPTIONAL"
        raise UnsupportedQueryError(message, approx.position)
    else:
        likely = tables.values(variables, rows)
        if is_large:
            # Oxigraph evaluates a UNION again for each partner, which narrows the exact pattern
            # but scans the table. With a sub-SELECT in it, it joins by hashing.
            form = Select(tuple(map(Projection, variables)))
            likely = tree.SubSelect(Query(form, Group((likely,))))
    return tree.Union((exact, Group((likely, *filters))))
