"""The processes that train one model together: those that `torchrun` started, or this one alone.

All of them hold the whole graph and every weight, and draw the same batches. Each works on its
share, and they exchange the results, so the steps are those that one process would take.
"""

import atexit
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from numpy.random import Generator
from torch import Tensor, distributed

from approxsparql.errors import TrainingError
from approxsparql.records import record
from approxsparql.training.ranks import is_under_torchrun

Item = TypeVar("Item")

LONGEST_WAIT = timedelta(minutes=15)  # a process that dies is noticed at once, one that stalls not


@record
class Team:
    rank: int = 0
    size: int = 1

    @property
    def share(self) -> slice:
        """This process's part of a sequence that all of them have."""
        return slice(self.rank, None, self.size)

    def own_rng(self, common: Generator) -> Generator:
        """For a share of the work: drawing from the common one would put the team out of step."""
        return common.spawn(self.size)[self.rank]

    def add_up(self, *tensors: Tensor) -> None:
        """Replace each tensor by its sum over the team."""
        if self.size > 1:
            sums = torch.cat([tensor.flatten() for tensor in tensors])
            with _in_touch():
                distributed.all_reduce(sums)
            for tensor, part in zip(tensors, sums.split([t.numel() for t in tensors]), strict=True):
                tensor.copy_(part.view_as(tensor))

    def anyone(self, says_so: bool) -> bool:
        self.add_up(votes := torch.tensor(int(says_so), device="cpu"))
        return bool(votes)

    def pooled(self, items: list[Item]) -> list[Item]:
        """Everyone's items, in the order of the ranks."""
        lists = [items] * self.size
        if self.size > 1:
            with _in_touch():
                distributed.all_gather_object(lists, items)
        return [item for each in lists for item in each]

    def require_same(self, premises: Mapping[str, object]) -> None:
        first, *others = self.pooled([premises])
        for rank, theirs in enumerate(others, 1):
            if differing := [name for name in first if first[name] != theirs.get(name)]:
                raise TrainingError(
                    f"the processes of rank 0 and {rank} differ in their {' and '.join(differing)}"
                    ": give each machine a copy of the same database, and the same command"
                )


ALONE = Team()


def join_team(device: torch.device) -> Team:
    if not is_under_torchrun():
        return ALONE
    if not distributed.is_available():
        raise TrainingError("this build of torch can't train in several processes")
    # A group can't be made twice, so it is kept for a later training.
    if not distributed.is_initialized():
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        with _in_touch():
            distributed.init_process_group(backend, timeout=LONGEST_WAIT)
        atexit.register(distributed.destroy_process_group)
    return Team(distributed.get_rank(), distributed.get_world_size())


@contextmanager
def _in_touch() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        raise TrainingError(
            f"the process of rank {os.environ['RANK']} lost touch with the others, "
            f"so no model was kept ({reason})"
        ) from error
