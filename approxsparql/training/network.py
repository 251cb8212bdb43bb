"""Fit the small network of `scoring.network` to any loss."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np
import torch
from numpy.random import Generator

from approxsparql.scoring.arrays import Floats, Weights
from approxsparql.training.optimizers import Adam, Rows

RATE = 0.005
# The precision of a Gaussian prior: unlike weight decay, it yields as the examples grow in number.
PRIOR, LEVEL_PRIOR = 100.0, 4.0

Batch = TypeVar("Batch")
Loss = Callable[[Weights, Batch], torch.Tensor]


class NetworkTrainer(Generic[Batch]):
    """It runs on the CPU, where a network this small is quickest."""

    def __init__(
        self,
        sample: Mapping[str, Floats],
        contexts: int,
        rng: Generator,
        offset: float = 0.0,
        widths: tuple[int, int] = (64, 32),
    ) -> None:
        """The sample has some rows of each group of features, the main group first."""
        first, second = widths
        inputs = sum(rows.shape[1] for rows in sample.values())

        def drawn(*shape: int, fan_in: float) -> torch.Tensor:
            return torch.tensor(rng.normal(0, fan_in**-0.5, shape), dtype=torch.float32)

        self.rng = rng
        self.means = {name: torch.tensor(rows.mean(axis=0)) for name, rows in sample.items()}
        self.scales = {name: torch.tensor(rows.std(axis=0) + 0.1) for name, rows in sample.items()}
        self.parameters = {
            **{name: drawn(rows.shape[1], first, fan_in=inputs) for name, rows in sample.items()},
            "bias": torch.zeros(first),
            "contexts": torch.zeros(contexts, first),
            "hidden": drawn(first, second, fan_in=first),
            "hidden_bias": torch.zeros(second),
            "output": drawn(second, fan_in=second),
            "direct": torch.zeros(next(iter(sample.values())).shape[1]),
            "offset": torch.tensor(offset),
            "levels": torch.zeros(contexts),
        }

    def fit(self, batches: Sequence[Batch], loss: Loss[Batch], steps: int) -> Iterator[float]:
        """Yield each step's share of the work."""
        optimizer = Adam(self.parameters.values())
        epochs = (self.rng.permutation(len(batches)) for _ in range(steps // len(batches) + 1))
        for step, number in enumerate(np.concatenate(list(epochs))[:steps]):
            weights = self.weights()
            loss(weights | {"contexts": Rows.of(weights["contexts"])}, batches[number]).backward()
            self._add_prior_gradient(1 / len(batches))
            optimizer.step(RATE * min(1, (step + 1) / 20) * (1 - step / steps))
            yield 1 / steps

    @torch.no_grad()
    def _add_prior_gradient(self, share: float) -> None:
        for name, parameter in self.parameters.items():
            assert parameter.grad is not None
            precision = LEVEL_PRIOR if name == "levels" else PRIOR * (parameter.dim() > 1)
            parameter.grad.add_(parameter, alpha=share * precision)

    def weights(self) -> dict[str, torch.Tensor]:
        """For raw features: their standardisation is folded in."""
        weights, main = dict(self.parameters), next(iter(self.means))
        for name, mean in self.means.items():
            weights[name] = weights[name] / self.scales[name][:, None]
            weights["bias"] = weights["bias"] - mean @ weights[name]
        weights["direct"] = weights["direct"] / self.scales[main]
        weights["offset"] = weights["offset"] - self.means[main] @ weights["direct"]
        return weights

    def result(self) -> dict[str, Floats]:
        return {name: weight.detach().numpy() for name, weight in self.weights().items()}
