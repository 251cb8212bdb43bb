import numpy as np
import pytest
from graphs import company, model_of, split

from approxsparql.model.adjacency import Adjacency
from approxsparql.training.examples import Examples, sample_examples
from approxsparql.training.hardware import Hardware
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.recipe import PredictorRecipe


def examples_of(model, is_late):
    evidence, vocabulary, rng = model.facts.evidence, model.vocabulary, np.random.default_rng(0)
    missing = [(*(f"<http://example.org/{n}>" for n in fact), None) for fact in split(company())[1]]
    held = Adjacency.of(vocabulary.facts(missing), len(model.vectors), len(vocabulary.predicates))
    start = evidence.predictor.entities, evidence.predictor.relations
    predictor = PredictorTrainer(held, PredictorRecipe(0, 0, 0, 0), rng, Hardware(), start)
    work = sample_examples(evidence, held, predictor, 1_000, rng)
    next(work)
    with pytest.raises(StopIteration) as finished:
        while True:
            work.send(is_late)
    return Examples.joined(finished.value.value)


def test_fewer_questions_stand_for_as_many_when_time_or_room_runs_out(firm, monkeypatch):
    model = model_of(firm)
    full, hurried = examples_of(model, is_late=False), examples_of(model, is_late=True)
    assert len(hurried.sizes) < len(full.sizes) / 3
    assert hurried.question_weights.sum() == pytest.approx(full.question_weights.sum(), rel=0.25)

    monkeypatch.setattr("approxsparql.training.examples.MOST_SCANNED", 50)
    cramped = examples_of(model, is_late=False)
    pairs = [e.question_weights.repeat(e.sizes) @ e.candidate_weights for e in (full, cramped)]
    assert pairs[1] == pytest.approx(pairs[0], rel=0.15)
