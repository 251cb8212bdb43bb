"""torch's `meta` device holds no data, and like a GPU it refuses to mix with the CPU's tensors.

With it as the default, a tensor that is made without regard to training's device fails the step.
"""

import numpy as np
import pytest
import torch

from approxsparql.model.adjacency import Adjacency
from approxsparql.training.encoder import EncoderTrainer
from approxsparql.training.hardware import Hardware
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.recipe import PredictorRecipe, Recipe

FACTS = np.random.default_rng(0).integers([30, 3, 30], size=(300, 3))
GRAPH = Adjacency.of(FACTS, 30, 3)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_training_steps_stay_on_their_device(precision):
    rng, recipe = np.random.default_rng(0), Recipe.of(GRAPH, 0, None, is_quick=True)
    with torch.device("meta"):
        predictor = PredictorTrainer(GRAPH, recipe.predictor, rng, Hardware(precision=precision))
        assert list(predictor.fit(GRAPH, FACTS[:20]))
        encoder = EncoderTrainer(predictor, recipe, rng)
        assert list(encoder.fit(GRAPH, steps=3))
    trained = [predictor.entities.vectors, encoder.entities.vectors, *encoder.weights.values()]
    assert all(t.is_cpu and t.dtype == torch.float32 and t.isfinite().all() for t in trained)


def test_half_precision_learns_what_single_precision_does():
    def levels(precision):
        recipe = PredictorRecipe(width=32, penalty=0.01, rate=0.1, most_epochs=10)
        hardware = Hardware(precision=precision)
        predictor = PredictorTrainer(GRAPH, recipe, np.random.default_rng(0), hardware)
        list(predictor.fit(GRAPH, FACTS[:0]))
        return predictor.result(GRAPH).levels

    single, half = levels(torch.float32), levels(torch.bfloat16)
    assert single.mean() > 1
    assert np.abs(single - half).mean() < 0.05 * single.mean()
