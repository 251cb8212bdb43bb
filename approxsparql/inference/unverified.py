"""METHOD MPQE: rank by the query vector alone, as the paper does."""

import numpy as np

from approxsparql.inference import retrieval
from approxsparql.inference.factors import Factors
from approxsparql.inference.order import urgencies
from approxsparql.inference.pattern import Pattern
from approxsparql.inference.search import Search
from approxsparql.inference.table import Table
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.probability import sigmoid

BEAM = 100  # bindings of the earlier answer variables that the next one is ranked for
UNSEEN = "METHOD MPQE ranks by links alone: it ignores {}"


def ranked_by_encoder(search: Search, pattern: Pattern) -> tuple[Table, list[str]]:
    """Answer variables are ranked in turn, each with the earlier ones as anchors."""
    urgency = urgencies(pattern.positive_edges, search.answers)
    factors = Factors(pattern.tables)
    domains = {v: factors.values(v) for v in urgency}
    known = {v: d[d < len(search.model.vectors)] for v, d in domains.items() if d is not None}
    answers = sorted(
        search.answers & urgency.keys(),
        key=lambda v: (len(known[v]) if v in known else np.inf, urgency[v]),
    )
    if not all(map(len, known.values())) or not answers:
        return Table.certain({}, 0), [UNSEEN.format("a group without answer variables")] * (
            not answers
        )

    pinned = {v: search.model.vectors[e].mean(axis=0) for v, e in known.items() if v not in answers}
    rows = Table.certain({}, 1)
    for variable in answers:
        if variable in known and variable != answers[-1]:
            rows = rows.join(Table.certain({variable: known[variable]}, len(known[variable])))
            continue
        rows = rows.best(BEAM)
        extended = [
            _extended(search, pattern, rows[[row]], variable, known.get(variable), pinned)
            for row in range(len(rows))
        ]
        rows = Table.stacked([rows[:0], *extended])
    factors.add(rows)
    factors.forget_all_but(set(search.answers))
    return factors.result(), [
        UNSEEN.format("negations, and filters on other than answer variables")
    ] * _has_checks(pattern)


def _extended(
    search: Search,
    pattern: Pattern,
    row: Table,
    variable: str,
    allowed: Ints | None,
    pinned: dict[str, Floats],
) -> Table:
    model = search.model
    anchors = {name: model.vectors[column[0]] for name, column in row.columns.items()}
    vectors = retrieval.query_vectors(model, pattern, variable, pinned | anchors)
    fits = np.any(
        [retrieval.fitting(model, reading, variable) for reading in pattern.readings()], axis=0
    )
    # The recorded answers are among the nearest, and there is no walk to say how many they are.
    graph = model.facts.evidence.adjacency
    edges = [
        edge.towards(variable) for edge in pattern.positive_edges if variable in edge.variables
    ]
    recorded = sum(int(graph.count(np.array([s]), r)[0]) for s, r, _ in edges if isinstance(s, int))
    entities = retrieval.candidates(
        model, vectors, fits, allowed, search.count_for(variable, recorded)
    )
    slope, offset = model.calibration["cosine"]
    chances = sigmoid(slope * retrieval.cosines(model, vectors, entities) + offset)
    return row.join(Table({variable: entities}, chances))


def _has_checks(pattern: Pattern) -> bool:
    branches = (branch for choice in pattern.choices for branch in choice.branches)
    return bool(pattern.checks) or any(map(_has_checks, branches))
