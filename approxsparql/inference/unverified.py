"""METHOD MPQE: rank by the query vector alone, as the paper does."""

from collections.abc import Mapping

import numpy as np

from approxsparql.inference import retrieval
from approxsparql.inference.binder import Request
from approxsparql.inference.budget import MOST_REACHED
from approxsparql.inference.factors import Factors
from approxsparql.inference.order import Order
from approxsparql.inference.pattern import Pattern, PlainStep
from approxsparql.inference.table import Table
from approxsparql.model.multimap import distinct
from approxsparql.scoring.arrays import Ints
from approxsparql.scoring.probability import sigmoid

BEAM = 200  # bindings of the earlier answer variables that the next one is ranked for


def ranked_by_encoder(request: Request, pattern: Pattern) -> Table:
    """Answer variables are ranked in turn, each with the earlier ones as anchors."""
    order, factors = Order.towards(request.answers, pattern), Factors(pattern.tables)
    domains = {v: values for v in order.urgencies if (values := factors.values(v)) is not None}
    answers = sorted(
        request.answers & order.urgencies.keys(),
        key=lambda v: (len(domains[v]) if v in domains else np.inf, order.urgency(v)),
    )
    rows = Table.certain({}, int(bool(answers)))
    for variable in answers:
        if variable in domains and variable != answers[-1]:
            values = request.model.entities_among(domains[variable])
            rows = rows.join(Table.certain({variable: values}, len(values)))
            continue
        rows = rows.best(BEAM)
        beam = (rows[[place]] for place in range(len(rows)))
        longer = [
            row.join(_ranked(request, pattern, variable, {**domains, **row.columns}))
            for row in beam
        ]
        rows = Table.stacked([rows[:0], *longer])
    factors.add(rows)
    factors.forget_all_but(set(request.answers))
    return factors.result()


def can_encode(pattern: Pattern, answers: frozenset[str]) -> bool:
    """A vector stands for links, so anything else must be checkable on the answers afterwards."""
    has_target = any(edge.variables & answers for edge in pattern.positive_edges)
    return has_target and pattern.is_fully_read and _only_links(pattern, outermost=True)


def _only_links(pattern: Pattern, outermost: bool = False) -> bool:
    branches = (branch for choice in pattern.choices for branch in choice.branches)
    return (
        (outermost or not pattern.tables)
        and not any(isinstance(check, PlainStep) for check in pattern.checks)
        and all(map(_only_links, branches))
    )


def _ranked(
    request: Request, pattern: Pattern, variable: str, domains: Mapping[str, Ints]
) -> Table:
    model = request.model
    vectors = request.encoder.vectors(pattern, variable, domains)
    fits = retrieval.fitting_somehow(model, pattern, variable)
    allowed = model.entities_among(domains[variable]) if variable in domains else None
    recorded = min(_recorded_answers(request, pattern, variable), MOST_REACHED)
    entities = retrieval.candidates(
        model, vectors, fits, allowed, request.budget.breadth + recorded
    )
    slope, offset = model.cosine_line
    cosines = retrieval.cosines(model, vectors, entities)
    return Table.independent({variable: entities}, sigmoid(slope * cosines + offset))


def _recorded_answers(request: Request, pattern: Pattern, variable: str) -> int:
    """Roughly how many there are, by the first walk from an anchor that gets there."""
    graph = request.model.facts.evidence.adjacency
    reached: dict[object, Ints] = {}
    for _ in range(3):
        for edge in pattern.positive_edges:
            for source, relation, target in (edge, edge.towards(edge.source)):
                known = np.array([source]) if isinstance(source, int) else reached.get(source)
                if known is not None and target not in reached:
                    reached[target] = distinct(graph.follow(known, relation)[1])
    return len(reached.get(variable, ()))
