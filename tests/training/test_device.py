"""torch's `meta` device holds no data, and like a GPU it refuses to mix with the CPU's tensors."""

import numpy as np
import torch

from approxsparql.model.adjacency import Adjacency
from approxsparql.training.encoder import EncoderTrainer
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.recipe import Recipe


def test_training_steps_stay_on_their_device():
    rng = np.random.default_rng(0)
    graph = Adjacency.of(rng.integers([30, 3, 30], size=(100, 3)), 30, 3)
    recipe = Recipe.of(graph, drawn=0, time_budget=None)
    predictor = PredictorTrainer(graph, recipe.predictor, rng, torch.device("meta"))
    encoder = EncoderTrainer(predictor, recipe, rng)
    assert list(predictor.refit(graph))
    assert list(encoder.fit(graph, steps=3))
    trained = [predictor.entities.vectors, encoder.entities.vectors, *encoder.weights.values()]
    assert all(tensor.is_meta for tensor in trained)
