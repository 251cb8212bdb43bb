"""Correct a row's probability for what the search takes for granted.

It takes facts to be independent, and it follows only the likeliest values of a variable. Both
matter most to faint rows. So their scores are bent, by a power that training learns from the shape
of the pattern and from MPQE's view of the whole.
"""

from dataclasses import replace

import numpy as np

from approxsparql.inference import retrieval
from approxsparql.inference.binder import Request
from approxsparql.inference.pattern import Pattern
from approxsparql.inference.table import Table
from approxsparql.scoring.arrays import Floats
from approxsparql.scoring.probability import bent

HOPS, JOINS, ENCODED, COSINE = range(4)
ROW_FEATURES = 4
MOST_STEPS = 3  # training asks no larger patterns


def calibrated(request: Request, pattern: Pattern, rows: Table) -> Table:
    if len(pattern.positive_edges) < 2:
        return rows
    powers = np.exp(row_features(request, pattern, rows) @ request.model.row_weights)
    return replace(rows, chances=bent(rows.chances, powers))


def row_features(request: Request, pattern: Pattern, rows: Table) -> Floats:
    """[rows, features]. All are 0 for a single fact, which is calibrated already."""
    features = np.zeros((len(rows), ROW_FEATURES))
    answers = request.answers & pattern.linked
    shapes = [(0, 0)]
    for reading in (r for answer in answers for r in pattern.readings(answer)):
        variables = {variable for edge in reading for variable in edge.variables}
        if (edges := len(set(reading))) > 1:
            shapes.append((len(variables - answers), edges - len(variables)))
    features[:, [HOPS, JOINS]] = shape = np.max(shapes, axis=0).clip(max=MOST_STEPS)
    # One vector stands for a whole row only if the row has one variable, and the pattern anchors.
    anchored = any(len(edge.variables) == 1 for edge in pattern.positive_edges)
    if shape.any() and anchored and len(answers) == 1 and pattern.is_fully_read:
        (answer,) = answers
        terms = rows.columns[answer]
        known = terms < len(request.model.vectors)
        features[known, ENCODED] = 1
        vectors = request.encoder.vectors(pattern, answer, {})
        features[known, COSINE] = retrieval.cosines(request.model, vectors, terms[known])
    return features
