"""Where torch runs, and how."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field
from typing import Any, Self

import numpy as np
import torch
import torch.utils.deterministic
from numpy.random import Generator
from numpy.typing import NDArray

from approxsparql.errors import TrainingError
from approxsparql.records import record
from approxsparql.training.ranks import local_rank
from approxsparql.training.team import ALONE, Team, join_team


@record
class Hardware:
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    # Of the large matrix products. Weights, and the sums that optimizers keep, are always float32.
    precision: torch.dtype = torch.float32
    team: Team = ALONE

    @classmethod
    def chosen(cls, device_name: str) -> Self:
        device = _device(device_name)
        precision = torch.bfloat16 if _multiplies_bfloat16(device) else torch.float32
        return cls(device, precision, join_team(device))

    @property
    def kind(self) -> str:
        """Where this is the same, so are the draws from a seed and the sizes of training."""
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "CPU"
        return f"{name}, {self.precision}"

    @property
    def is_quick(self) -> bool:
        """At matrix products."""
        return self.device.type == "cuda" or self.precision != torch.float32

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        """On the CPU it shares the array's memory, unless that is a mapped file."""
        return torch.as_tensor(np.require(array, requirements="W"), device=self.device)

    def generator(self, rng: Generator) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(int(rng.integers(2**63)))

    def operand(self, matrix: torch.Tensor) -> torch.Tensor:
        """For a large product: in its precision, with rows of zeros up to a round number.

        oneDNN compiles a kernel for each shape that it meets, and keeps it in memory.
        """
        count, step = len(matrix), 1 << max(4, len(matrix).bit_length() - 5)
        padded = matrix.new_empty(-(-count // step) * step, matrix.shape[1], dtype=self.precision)
        padded[:count], padded[count:] = matrix, 0
        return padded

    def mixed_precision(self) -> torch.autocast:
        is_mixed = self.precision != torch.float32
        return torch.autocast(self.device.type, self.precision if is_mixed else None, is_mixed)


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("CUDA is not available: this torch has no GPU to use. Try --device cpu")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # or cuBLAS is not deterministic
    if (number := local_rank()) is not None:
        if number >= torch.cuda.device_count():
            raise TrainingError(
                f"each process needs a GPU of its own, and there are {torch.cuda.device_count()}. "
                "Lower --nproc-per-node, or try --device cpu"
            )
        torch.cuda.set_device(number)
    return torch.device("cuda", torch.cuda.current_device())


def _multiplies_bfloat16(device: torch.device) -> bool:
    """Natively, that is: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.backends.mkldnn.is_available() and has_instructions()


@contextmanager
def reproducible() -> Iterator[None]:
    """Sums in a fixed order, with gradients on. The caller's settings are put back afterwards."""
    settings: Any = torch.utils.deterministic
    mode, fills = torch.get_deterministic_debug_mode(), settings.fill_uninitialized_memory
    torch.set_deterministic_debug_mode("warn")
    settings.fill_uninitialized_memory = False  # it costs a pass over each new tensor
    try:
        with torch.enable_grad():
            yield
    except torch.OutOfMemoryError as error:
        raise TrainingError("the GPU ran out of memory. Try --device cpu") from error
    finally:
        torch.set_deterministic_debug_mode(mode)
        settings.fill_uninitialized_memory = fills


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """For many small operations, where waking a second thread costs more than it saves."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
