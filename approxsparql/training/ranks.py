"""This process's place among those that `torchrun` started. It needs no torch."""

import os


def is_leader() -> bool:
    """Whether this is the one process that keeps the model, and speaks to the user."""
    return "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("RANK", "0") == "0"
