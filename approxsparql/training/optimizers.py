"""Gradient steps."""

from collections.abc import Iterable

import torch
from torch import Tensor


class EmbeddingTable:
    """Vectors trained by Adagrad. Each step borrows some rows, and writes only those back."""

    def __init__(self, vectors: Tensor) -> None:
        self.vectors = vectors
        self._squares = torch.zeros_like(vectors)

    def copy(self) -> "EmbeddingTable":
        twin = EmbeddingTable(self.vectors.clone())
        twin._squares.copy_(self._squares)
        return twin

    def borrow(self, distinct_rows: Tensor) -> Tensor:
        self._rows = distinct_rows
        self._borrowed = self.vectors.index_select(0, distinct_rows).requires_grad_()
        return self._borrowed

    @torch.no_grad()
    def step(self, rate: float) -> None:
        gradient = self._borrowed.grad
        assert gradient is not None
        squares = self._squares.index_select(0, self._rows).addcmul_(gradient, gradient)
        self._squares.index_copy_(0, self._rows, squares)
        self._borrowed.addcdiv_(gradient, squares.add_(1e-20).sqrt_(), value=-rate)
        self.vectors.index_copy_(0, self._rows, self._borrowed)


class Adam:
    """The one in torch.optim takes seconds to import: longer than a small graph to train."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._parameters = [parameter.requires_grad_() for parameter in parameters]
        self._moments = [torch.zeros(2, *p.shape, device=p.device) for p in self._parameters]
        self._steps = 0

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self._steps += 1
        unbiased = rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for parameter, (mean, square) in zip(self._parameters, self._moments, strict=True):
            if parameter.grad is not None:
                mean.lerp_(parameter.grad, 0.1)
                square.lerp_(parameter.grad.square(), 0.01)
                parameter.addcdiv_(mean, square.sqrt() + 1e-8, value=-unbiased)
                parameter.grad = None
