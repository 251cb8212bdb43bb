"""Run syntax trees on Oxigraph."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import pyoxigraph as ox

from approxsparql.errors import QueryError
from approxsparql.execution.callbacks import guarded
from approxsparql.execution.functions import ModelFunctions
from approxsparql.execution.results import Boolean, Result, Solutions, Term, Triples
from approxsparql.syntax import tree
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.tree import Element, Expression, Group, Projection, Query, Select

Binding = tuple[Term | None, ...]

_HELD_TERM = ox.NamedNode("urn:approxsparql:held-term")
_NEVER = ox.NamedNode("urn:approxsparql:never")


@dataclass
class Oxigraph:
    """A store, for the length of one query."""

    store: ox.Store
    context: Query  # the user's query, whose base IRI and dataset hold for all its parts
    unused_name: str = "_"
    functions: ModelFunctions | None = None
    _held: list[Term] = field(default_factory=list)

    def run(self, query: Query) -> Result:
        if isinstance(query.form, Select) and query.form.projections == ():
            # SPARQL has no way to ask for no columns.
            form = replace(query.form, projections=(Projection(ox.Variable(self.unused_name)),))
            return Solutions((), [()] * len(self.rows(replace(query, form=form))))
        attempt = partial(self._evaluate, to_sparql(query))
        return self.functions.batched(attempt) if self.functions else attempt()

    def select(
        self, variables: Sequence[ox.Variable], elements: Iterable[Element], distinct: bool = True
    ) -> list[Binding]:
        """The bindings of some variables, or of none, in a group's solutions."""
        columns = Select(tuple(map(Projection, variables)), "DISTINCT" if distinct else None)
        form = columns if variables else tree.Ask()
        where = Group(tuple(elements))
        return self.rows(Query(form, where, self.context.dataset, base=self.context.base))

    def rows(self, query: Query) -> list[Binding]:
        """An ASK has one empty row, or none."""
        result = self.run(query)
        return result.rows if isinstance(result, Solutions) else [()] * bool(result)

    def inline(self, variables: Sequence[ox.Variable], rows: Iterable[Binding]) -> Element:
        """A pattern with these solutions: VALUES, and more where that can't hold a term."""
        by_layout: dict[tuple[bool, ...], list[Binding]] = {}
        for row in rows:
            layout = tuple(isinstance(term, ox.BlankNode | ox.Triple) for term in row)
            by_layout.setdefault(layout, []).append(row)
        tables = [self._table(variables, *item) for item in by_layout.items()]
        if len(tables) > 1:
            return tree.Union(tuple(tables))
        return tables[0] if tables else tree.Values(tuple(variables), ())

    def passing(
        self,
        variables: Sequence[ox.Variable],
        rows: list[Binding],
        group_around: Callable[[Element], Group],
    ) -> list[int]:
        """The places of the rows that are part of a solution of a group built around them."""
        number = ox.Variable(f"{self.unused_name}_row")
        numbered = ((ox.Literal(place), *row) for place, row in enumerate(rows))
        group = group_around(self.inline([number, *variables], numbered))
        return sorted(int(number_in(place)) for (place,) in self.select([number], [group]))

    def _evaluate(self, text: str) -> Result:
        functions = self.functions.by_iri() if self.functions else {}
        functions |= {_HELD_TERM: self._held_term} if self._held else {}
        with guarded(functions) as callbacks, _translating_errors():
            result = self.store.query(text, custom_functions=callbacks or None)
            if isinstance(result, ox.QuerySolutions):
                names = tuple(variable.value for variable in result.variables)
                return Solutions(names, list(map(tuple, result)))
            if isinstance(result, ox.QueryTriples):
                return Triples(list(result))
            return Boolean(bool(result))

    def _table(
        self, variables: Sequence[ox.Variable], held: tuple[bool, ...], rows: list[Binding]
    ) -> Group:
        """A blank node goes in as a number, and a function turns that back into the node."""
        names, binds = list(variables), []
        columns = [list(column) for column in zip(*rows, strict=True)]
        for place in (place for place, is_held in enumerate(held) if is_held):
            first = len(self._held)
            self._held += filter(None, columns[place])
            columns[place] = list(map(ox.Literal, range(first, len(self._held))))
            names[place] = ox.Variable(f"{self.unused_name}_held{first}")
            # With COALESCE Oxigraph knows that the variable is bound, and joins by hashing.
            call = (
                "COALESCE",
                "(",
                tree.Function(_HELD_TERM),
                "(",
                names[place],
                ")",
                ",",
                _NEVER,
                ")",
            )
            binds.append(tree.Bind(Expression(call), variables[place]))
        return Group((tree.Values(tuple(names), tuple(zip(*columns, strict=True))), *binds))

    def _held_term(self, number: ox.Literal) -> Term:
        return self._held[int(number.value)]


def number_in(term: Term | None) -> float:
    """The value of a score or a row number that went into a query."""
    assert isinstance(term, ox.Literal)
    return float(term.value)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        raise QueryError(f"Oxigraph can't run this query: {error.msg}") from error
    except (OSError, RuntimeError, ValueError) as error:
        raise QueryError(f"the query failed: {error}") from error
