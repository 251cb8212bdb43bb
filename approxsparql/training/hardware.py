"""Where torch runs, and how."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from approxsparql.errors import TrainingError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("CUDA is not available: this torch has no GPU to use. Try --device cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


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
