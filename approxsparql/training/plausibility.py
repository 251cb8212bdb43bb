"""Fit plausibility: tell recorded facts from copies of them with one end swapped."""

import math

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from approxsparql.scoring.arrays import Floats, Weights
from approxsparql.scoring.network import logit
from approxsparql.training.classifier import cross_entropy
from approxsparql.training.network import NetworkTrainer
from approxsparql.training.progress import Work
from approxsparql.training.swaps import Claims

ERROR_RATE = 0.05  # the share of the recorded facts that is supposed to be wrong
CLAIMS_PER_BATCH = 512
EPOCHS = 10


def fit_plausibility(
    claims: Claims, predicate_count: int, rng: Generator
) -> Work[dict[str, Floats]]:
    arrays = *claims, _even_odds(claims)
    count = len(claims.recorded)
    parts = np.array_split(rng.permutation(count), max(1, count // CLAIMS_PER_BATCH))
    batches = [tuple(torch.from_numpy(array[part]) for array in arrays) for part in parts]

    def loss(weights: Weights, batch: tuple[Tensor, ...]) -> Tensor:
        features, predicates, recorded, stands_for = batch
        logits = _logit_of_record(logit(weights, predicates, fact=features))
        return stands_for @ cross_entropy(logits, recorded)

    trainer = NetworkTrainer[tuple[Tensor, ...]]({"fact": claims.features}, predicate_count, rng)
    yield from trainer.fit(batches, loss, steps=max(300, EPOCHS * len(batches)))
    return trainer.result()


def _logit_of_record(logits: Tensor) -> Tensor:
    """Even a hopeless claim may be recorded, so the errors in the graph need no explaining away."""
    return torch.logaddexp(logits + math.log1p(-ERROR_RATE), torch.tensor(math.log(ERROR_RATE)))


def _even_odds(claims: Claims) -> Floats:
    """Weights by which each predicate's false claims count as much as its true ones."""
    true, false = (
        np.bincount(claims.predicates, kind) for kind in (claims.recorded, ~claims.recorded)
    )
    return np.where(claims.recorded, 1, (true / false.clip(min=1))[claims.predicates]).astype("f")
