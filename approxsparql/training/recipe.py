"""Choose sizes from the graph.

Work is counted in steps and not by the clock, so that one seed gives one model on a busy machine
too. The costs here are in seconds, generously, on two cores.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency

SECONDS_BY_FACTS = {
    0: 2,
    1_000: 14,
    20_000: 55,
    30_000: 250,
    80_000: 480,
    300_000: 620,
    1_000_000: 900,
}
# Shares of the time.
PREDICTOR, ENCODER, RULES, EXAMPLES = 0.32, 0.24, 0.03, 0.15
CLASSIFIER, ROWS, REFIT, PLAUSIBILITY = 0.07, 0.04, 0.12, 0.03
CONTINUED = 0.1  # continued training takes about this share of the steps
ENOUGH_EXAMPLES, MOST_ROUNDS = 14_000, 6  # a classifier fitted on a few facts is too sure of itself
MOST_QUESTIONS = 40_000
FOLDS = 8  # plausibility learns from facts that are taken out of the graph a fold at a time
FEWEST_EPOCHS = 10  # a narrower predictor beats one that is trained for less


@dataclass(frozen=True)
class PredictorRecipe:
    width: int
    penalty: float
    rate: float
    most_epochs: int

    @classmethod
    def of(cls, graph: Adjacency, seconds: float) -> Self:
        facts, entities = len(graph.targets) // 2, graph.entity_count
        softmaxes = len(graph.by_question.keys) + facts / 8

        def epochs(width: int) -> float:
            cost = 1.1e-7 * softmaxes * (width + 64) * min(1, 0.2 + entities / 3_000)
            return seconds / (0.02 + cost)

        width = next((w for w in (1024, 512, 256, 128) if epochs(w) >= FEWEST_EPOCHS), 64)
        return cls(
            width=min(width, _power_of_two(8 * entities)),
            # The fewer of the possible pairs are linked, the more a predictor needs restraint.
            penalty=min(0.08, 0.0022 * (entities**2 / facts) ** (1 / 3)),
            # Among many entities, each one's vector gets few steps.
            rate=float(np.clip(0.0025 * entities**0.5, 0.1, 0.35)),
            most_epochs=int(np.clip(epochs(width), 1, 60)),
        )


@dataclass(frozen=True)
class Recipe:
    rounds: int  # of holding facts out and learning from the rest
    predictor: PredictorRecipe
    rule_effort: float
    questions: int  # for the classifier
    patterns: int  # for calibrating rows
    folds: int  # of plausibility, as many as there is time for
    encoder_width: int
    encoder_batch: int
    encoder_steps: int

    @classmethod
    def of(cls, graph: Adjacency, drawn: int, time_budget: float | None) -> Self:
        """`drawn` is the size of a random holdout, or 0 if there is none."""
        facts, entities = len(graph.targets) // 2, graph.entity_count
        usual = np.interp(facts, list(SECONDS_BY_FACTS), list(SECONDS_BY_FACTS.values()))
        seconds, batch = time_budget or float(usual), min(512, _power_of_two(facts))
        # Only spare time goes to more rounds, so a tight budget gets one good predictor.
        most_rounds = np.clip(MOST_ROUNDS * seconds / usual, 1, MOST_ROUNDS)
        rounds = int(np.clip(ENOUGH_EXAMPLES / drawn, 1, most_rounds)) if drawn else 1
        predictor = PredictorRecipe.of(graph, PREDICTOR * seconds / rounds)
        questions = EXAMPLES * seconds / rounds / (1.5e-3 + 2e-8 * entities)
        # A round is wasted unless most of its held-out facts are asked for.
        questions = max(questions, 1.5 * drawn * min(1, seconds / usual))
        return cls(
            rounds,
            predictor,
            rule_effort=min(1, seconds / 200),
            questions=int(np.clip(questions, 500, MOST_QUESTIONS)),
            patterns=max(10, int(ROWS * seconds / 0.015)),
            folds=int(np.clip(FOLDS * seconds / usual, 1, FOLDS)),
            encoder_width=min(128, _power_of_two(entities), predictor.width),
            encoder_batch=batch,
            encoder_steps=max(50, int(ENCODER * seconds / (0.003 + 3.6e-5 * batch))),
        )


def _power_of_two(at_most: int) -> int:
    return max(16, 1 << (at_most.bit_length() - 1))
