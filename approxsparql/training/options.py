"""What a user may choose about training."""

from collections.abc import Callable

from approxsparql.errors import TrainingError
from approxsparql.records import record

MISSING_RATE = 0.1


@record
class Options:
    device: str
    seed: int
    time_budget: float | None
    missing_rate: float
    progress: Callable[[str, float], None] | None

    def __post_init__(self) -> None:
        if self.device not in ("auto", "cpu", "cuda"):
            raise TrainingError(f"the device is auto, cpu or cuda, not {self.device!r}")
        if not 0 <= self.seed < 2**32:
            raise TrainingError(f"the seed must be from 0 to {2**32 - 1}, not {self.seed}")
        if self.time_budget is not None and not self.time_budget > 0:
            raise TrainingError(f"the time budget must be above 0, not {self.time_budget}")
        if not 0 < self.missing_rate < 1:
            raise TrainingError(
                f"the missing rate is a share between 0 and 1, such as 0.1, not {self.missing_rate}"
            )
