"""Row calibration, with weights set by hand on a model that has learned none."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import model_of

from approxsparql.inference.binder import Request
from approxsparql.inference.budget import Budget
from approxsparql.inference.calibration import COSINE, HOPS, JOINS, ROW_FEATURES
from approxsparql.inference.encoding import Encoder
from approxsparql.inference.pattern import Choice, Edge, Pattern
from approxsparql.inference.retrieval import cosines
from approxsparql.inference.rows import scored_rows
from approxsparql.scoring.probability import FAINT


@pytest.fixture(scope="module")
def model(projects):
    return model_of(projects)


def pattern_of(model, text):
    """From "Alice worksOn ?x, ?x relatedTo ML", with | between the branches of a UNION."""
    if "|" in text:
        return Pattern(choices=(Choice(tuple(pattern_of(model, t) for t in text.split("|"))),))

    def node(name):
        return name[1:] if name[0] == "?" else model.vocabulary.entity(iri(name))

    def iri(name):
        return f"<http://example.org/{name}>"

    triples = map(str.split, text.split(","))
    return Pattern(
        tuple(Edge(node(s), 2 * model.vocabulary.predicate(iri(p)), node(o)) for s, p, o in triples)
    )


def scored(model, text, weights):
    row_weights = np.zeros(ROW_FEATURES)
    row_weights[list(weights)] = list(weights.values())
    budget = Budget.of(100, top=None, filtered=False)
    request = Request(replace(model, row_weights=row_weights), frozenset("x"), budget)
    return scored_rows(request, [pattern_of(model, text)])


def bent(chances, powers):
    assert (chances < FAINT).any()
    return pytest.approx(
        np.where(chances < FAINT, FAINT * (chances / FAINT) ** powers, chances), rel=1e-4
    )


@pytest.mark.parametrize(
    ("text", "power"),
    [
        ("Alice worksOn ?x", 1),
        ("Alice worksOn ?x, Alice worksOn ?x", 1),
        ("Alice worksOn ?x | Frank worksOn ?x", 1),
        ("Alice worksOn ?p, ?p relatedTo ?x", 1 / 2),
        ("Ivan interestedIn ?t, ?p relatedTo ?t, ?x worksOn ?p", 1 / 4),
        ("Alice worksOn ?x, Frank worksOn ?x", 3),
        ("Alice worksOn ?p, Frank worksOn ?p, ?p relatedTo ?x", 3 / 2),
    ],
)
def test_the_shape_bends_faint_rows_alone(model, text, power):
    weights = {HOPS: np.log(1 / 2), JOINS: np.log(3)}
    assert scored(model, text, weights).chances == bent(scored(model, text, {}).chances, power)


def test_the_encoder_speaks_on_patterns_and_not_on_single_facts(model):
    text = "Alice worksOn ?x, Frank worksOn ?x"
    before, after = (scored(model, text, {COSINE: weight}) for weight in (0, -1))
    vectors = Encoder(model).vectors(pattern_of(model, text), "x", {})
    powers = np.exp(-cosines(model, vectors, before.columns["x"]))
    assert after.chances == bent(before.chances, powers)

    before, after = (scored(model, "Alice worksOn ?x", {COSINE: weight}) for weight in (0, -1))
    assert after.chances == bent(before.chances, 1)
