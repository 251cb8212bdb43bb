"""What a group's neighbours allow, as tables for its search."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Self

from approxsparql.inference.table import UNBOUND, Table
from approxsparql.planning.plan import GroupPlan
from approxsparql.records import record


@record
class Constraints:
    """For the outer solutions that bind the same keys."""

    allowed: list[Table]  # over answer variables
    keyed: list[Table]  # with keys that are neighbours' variables, and the answers they go with
    keys: frozenset[str]
    subjects: frozenset[str]  # the answer variables that are keys, or go with one

    @classmethod
    def cases(cls, group: GroupPlan, tables: Sequence[Table]) -> Iterator[Self]:
        """An outer variable is no key for the solutions that leave it unbound."""
        answers, keys = group.answer_names, frozenset(key.value for key in group.keys)
        outer = keys.difference(variable.value for variable in group.written.options.per)
        present = set().union(*(table.variables for table in tables))
        for case in product(*(_by_unbound(table, outer) for table in tables)):
            unbound = present.difference(*(table.variables for table in case))
            joinable = [without_unbound(table, answers) for table in case]
            keyed = [table for table in joinable if table.variables - answers]
            subjects = answers & (keys - unbound).union(*(table.variables for table in keyed))
            yield cls([table.onto(answers) for table in joinable], keyed, keys - unbound, subjects)

    def with_keys(self, rows: Table) -> Table:
        for table in self.keyed:
            rows = rows.join(table.onto(table.variables - unbound_in(rows)))
        return rows


def unbound_in(table: Table) -> set[str]:
    return {name for name, terms in table.columns.items() if UNBOUND in terms}


def without_unbound(table: Table, variables: frozenset[str]) -> Table:
    """Such a variable joins with anything, so it restricts nothing."""
    unbound = unbound_in(table) & variables
    return table.onto(table.variables - unbound) if unbound else table


def _by_unbound(table: Table, variables: frozenset[str]) -> list[Table]:
    """The rows in parts, each without those of the variables that it leaves unbound."""
    parts = [table]
    for name in sorted(unbound_in(table) & variables):
        masks = [(part, part.columns[name] == UNBOUND) for part in parts]
        parts = [part[~mask] for part, mask in masks if not mask.all()]
        parts += [part[mask].onto(part.variables - {name}) for part, mask in masks if mask.any()]
    return parts
