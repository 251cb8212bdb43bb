"""Choose sizes from the graph. Work is counted in steps, not by the clock, so that one seed gives
one model on a busy machine too. The costs below are seconds on two cores of a current processor.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency


@dataclass(frozen=True)
class Recipe:
    seconds: float
    predictor_width: int
    penalty: float
    most_epochs: int
    rule_effort: float
    questions: int
    encoder_width: int
    encoder_batch: int
    encoder_steps: int
    row_questions: int

    @classmethod
    def of(cls, graph: Adjacency, time_budget: float | None) -> Self:
        facts, entities = len(graph.targets) // 2, graph.entity_count
        usual = float(np.interp(facts, [0, 1e3, 2e4, 3e4, 3e5, 1e6], [2, 10, 36, 90, 420, 800]))
        seconds = time_budget or usual

        softmaxes = len(graph.by_question.keys) + facts / 8

        def epoch_seconds(width: int) -> float:
            return 0.02 + 1.1e-7 * softmaxes * (width + 64) * min(1, 0.2 + entities / 3_000)

        affordable = (w for w in (1024, 512, 256, 128) if 12 * epoch_seconds(w) <= 0.35 * seconds)
        width = min(next(affordable, 64), _power_of_two(8 * entities))
        batch = min(512, _power_of_two(facts))
        return cls(
            seconds=seconds,
            predictor_width=width,
            # The fewer of the possible pairs are linked, the more a predictor needs restraint.
            penalty=min(0.08, 0.0025 * (entities**2 / facts) ** (1 / 3)),
            most_epochs=int(np.clip(0.35 * seconds / epoch_seconds(width), 1, 60)),
            rule_effort=min(1, seconds / 200),
            questions=int(np.clip(0.18 * seconds / (1e-3 + 1.2e-7 * entities), 500, 40_000)),
            encoder_width=min(128, _power_of_two(entities)),
            encoder_batch=batch,
            encoder_steps=int(max(50, 0.2 * seconds / (0.003 + 3e-5 * batch))),
            row_questions=int(np.clip(4 * seconds, 100, 2_000)),
        )


def _power_of_two(at_most: int) -> int:
    return max(16, 1 << at_most.bit_length() - 1)
