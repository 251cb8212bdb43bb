"""Where torch runs, and how."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from approxsparql.errors import TrainingError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("CUDA is not available: this torch has no GPU to use. Try --device cpu")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # or cuBLAS is not deterministic
    return torch.device("cuda")


@contextmanager
def reproducible() -> Iterator[None]:
    """Sums in a fixed order, with gradients on. The caller's settings are put back afterwards."""
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    try:
        with torch.enable_grad():
            yield
    except torch.OutOfMemoryError as error:
        raise TrainingError("the GPU ran out of memory. Try --device cpu") from error
    finally:
        torch.set_deterministic_debug_mode(before)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """For many small operations, where waking a second thread costs more than it saves."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
