"""Split a search for many subjects, so that each gets its own best rows in bounded memory."""

from collections.abc import Iterator, Sequence
from functools import reduce
from math import prod

import numpy as np

from approxsparql.inference import retrieval
from approxsparql.inference.binder import Request
from approxsparql.inference.budget import FEW_VALUES
from approxsparql.inference.factors import Factors
from approxsparql.inference.pattern import Exclusion, Pattern
from approxsparql.inference.table import Table
from approxsparql.records import record
from approxsparql.scoring.arrays import Ints

MOST_SCANNED = 2_000  # bindings for one subject; among more, retrieval pays
FACTS_PER_BATCH = 250_000


@record
class Batch:
    patterns: Sequence[Pattern]  # the alternatives, for just this batch's subjects
    size: int
    scanned: bool  # whether every fitting entity must be a candidate


def batches(
    request: Request, alternatives: Sequence[Pattern], subjects: frozenset[str]
) -> Iterator[Batch]:
    """`subjects` are the answer variables that TOP counts for each binding of."""
    if not subjects:
        yield Batch(alternatives, 1, scanned=False)
        return
    shared = sorted(request.answers.intersection(*(pattern.variables for pattern in alternatives)))
    domains = {v: d for v in shared if (d := _domain(request, alternatives, v)) is not None}
    by_size = sorted((v for v in domains if v in subjects), key=lambda v: len(domains[v]))
    scanned = len(subjects) > 1 or subjects == request.answers
    if not by_size:
        yield Batch(alternatives, 1, scanned)
        return

    if subjects == request.answers and len(by_size) == 1:
        variable, size = by_size[0], retrieval.MOST_CANDIDATES
    else:
        # Where all are subjects, the search ends with the widest, which so needs no splitting.
        variable = by_size[-2 if subjects == request.answers else -1]
        others = prod(len(domain) for other, domain in domains.items() if other != variable)
        size = FEW_VALUES
        if others <= MOST_SCANNED and request.verified and _is_flat(request, alternatives):
            edges = sum(len(pattern.positive_edges) for pattern in alternatives)
            size, scanned = max(size, FACTS_PER_BATCH // max(1, others * edges)), True
    values = domains[variable]
    if len(values) <= size and request.verified:  # then it is the same search as without PER
        yield Batch(alternatives, len(values), scanned)
        return
    for first in range(0, len(values), size):
        some = values[first : first + size]
        allowed = [Table.certain({variable: some}, len(some))]
        yield Batch([pattern.restricted(allowed) for pattern in alternatives], len(some), scanned)


def _is_flat(request: Request, alternatives: Sequence[Pattern]) -> bool:
    """Whether there is no existential variable, whose candidates each subject must choose."""

    def is_flat(pattern: Pattern) -> bool:
        inner = [branch for choice in pattern.choices for branch in choice.branches]
        inner += [check.pattern for check in pattern.checks if isinstance(check, Exclusion)]
        own = all(edge.variables <= request.answers for edge in pattern.edges)
        return own and all(map(is_flat, inner))

    return all(map(is_flat, alternatives))


def _domain(request: Request, alternatives: Sequence[Pattern], variable: str) -> Ints | None:
    """What the variable can be; None if only the search can tell, as after BIND."""
    found = []
    for pattern in alternatives:
        values = Factors(pattern.tables).values(variable)
        if values is None and variable in pattern.linked:
            values = np.flatnonzero(retrieval.fitting_somehow(request.model, pattern, variable))
        if values is None:
            return None
        found.append(values)
    return reduce(np.union1d, found)
