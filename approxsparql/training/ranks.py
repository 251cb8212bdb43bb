"""This process's place among those that `torchrun` started. It needs no torch."""

import os


def is_under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def is_leader() -> bool:
    """Whether this is the one process that keeps the model, and speaks to the user."""
    return not is_under_torchrun() or os.environ.get("RANK", "0") == "0"


def local_rank() -> int | None:
    """Among the processes on this machine, each of which takes one GPU."""
    return int(os.environ["LOCAL_RANK"]) if is_under_torchrun() else None
