"""The rows and time of each step of a query."""

from collections import defaultdict

from approxsparql.inference.effort import Effort
from approxsparql.planning.plan import GroupPlan


class Profile:
    def __init__(self) -> None:
        self._efforts: defaultdict[tuple[int, str], Effort] = defaultdict(Effort)

    def of(self, group: GroupPlan, step: str) -> Effort:
        """It adds up, since a group is searched again for each trial of an earlier one."""
        return self._efforts[id(group), step]

    def own(self, group: GroupPlan, step: str) -> tuple[int, float]:
        """The step's count and seconds. Retrieval takes turns with verifying, within its time."""
        effort = self.of(group, step)
        within = self.of(group, "Retrieve").seconds if step == "Verify" else 0
        return effort.count, effort.seconds - within
