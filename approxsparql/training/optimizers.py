"""Gradient steps."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class EmbeddingTable:
    """Vectors trained by Adagrad. Each step borrows some rows, and writes only those back."""

    def __init__(self, vectors: Tensor) -> None:
        self.vectors = vectors
        self._squares = torch.full_like(vectors, 1e-20)

    def copy(self) -> "EmbeddingTable":
        twin = EmbeddingTable(self.vectors.clone())
        twin._squares.copy_(self._squares)
        return twin

    def borrow(self, distinct_rows: Tensor) -> Tensor:
        self._rows = distinct_rows
        return self.vectors.index_select(0, distinct_rows)

    def step(self, gradient: Tensor, rate: float) -> None:
        """The gradient is that of the borrowed rows."""
        squares = self._squares.index_select(0, self._rows).addcmul_(gradient, gradient)
        self._squares.index_copy_(0, self._rows, squares)
        self.vectors.index_add_(0, self._rows, squares.rsqrt_().mul_(gradient), alpha=-rate)


class Rows(Tensor):
    """A table whose rows are looked up in the way that has the far quicker gradient."""

    @classmethod
    def of(cls, table: Tensor) -> Tensor:
        return table.as_subclass(cls)

    def __getitem__(self, rows: Any) -> Tensor:
        return self.as_subclass(Tensor).index_select(0, rows)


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
