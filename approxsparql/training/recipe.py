"""Choose sizes from the graph.

Work is counted in steps and not by the clock, so that one seed gives one model on a busy machine
too. The costs here are in seconds, on one core that multiplies bfloat16.
"""

from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.records import record

# For the stages that can be given more or less. The others come on top, in step with the facts.
SECONDS_BY_FACTS = {
    0: 1.5,
    1_000: 9,
    20_000: 34,
    30_000: 150,
    80_000: 280,
    300_000: 360,
    1_000_000: 400,
    10_000_000: 700,
    100_000_000: 7_000,
}
# Shares of that time.
PREDICTOR, ENCODER, EXAMPLES = 0.33, 0.24, 0.16
CLASSIFIER, ROWS, REFIT, PLAUSIBILITY = 0.08, 0.03, 0.14, 0.02
READING, BOOKKEEPING = 0.8e-5, 1.3e-5  # for each fact; the second is to count and to index
LEAST_FLEXIBLE = 0.25  # of a time budget
FLOAT32_SLOWDOWN = 2.2
CONTINUED = 0.1  # continued training takes about this share of the steps
ENOUGH_EXAMPLES, MOST_ROUNDS = 14_000, 6  # a classifier fitted on a few facts is too sure of itself
MOST_QUESTIONS = 40_000
FEWEST_EPOCHS = 10  # a narrower predictor beats one that is trained for less


@record
class PredictorRecipe:
    width: int
    penalty: float
    rate: float
    most_epochs: float

    @classmethod
    def of(cls, graph: Adjacency, seconds: float) -> Self:
        facts, entities = len(graph.targets) // 2, graph.entity_count
        softmaxes = len(graph.by_question.keys) + facts / 8

        def epochs(width: int) -> float:
            cost = 6.2e-8 * softmaxes * (width + 64) * min(1, 0.2 + entities / 3_000)
            return seconds / (0.013 + cost)

        width = next((w for w in (1024, 512, 256, 128) if epochs(w) >= FEWEST_EPOCHS), 64)
        return cls(
            width=min(width, _power_of_two(8 * entities)),
            # The fewer of the possible pairs are linked, the more a predictor needs restraint.
            penalty=min(0.08, 0.0022 * (entities**2 / facts) ** (1 / 3)),
            # Among many entities, each one's vector gets few steps.
            rate=float(np.clip(0.0025 * entities**0.5, 0.1, 0.35)),
            most_epochs=min(epochs(width), 60),
        )


@record
class Recipe:
    rounds: int  # of holding facts out and learning from the rest
    predictor: PredictorRecipe
    rule_effort: float
    questions: int  # for the classifier
    in_parts: bool  # whether there is time to count the evidence for each part of a holdout
    patterns: int  # for calibrating rows
    claim_effort: float  # for plausibility
    encoder_width: int
    encoder_batch: int
    encoder_steps: int
    # On the scale of the shares above.
    rule_share: float
    bookkeeping_share: float

    @classmethod
    def of(cls, graph: Adjacency, drawn: int, time_budget: float | None, is_quick: bool) -> Self:
        """`drawn` is the size of a random holdout, or 0 if there is none.

        Without a time budget, a processor that is not quick takes the same steps in more time.
        """
        facts, entities = len(graph.targets) // 2, graph.entity_count
        usual = float(np.interp(facts, list(SECONDS_BY_FACTS), list(SECONDS_BY_FACTS.values())))
        rule_effort = min(1, (time_budget or usual) / 130)
        mining = rule_effort * min(12 + 5e-6 * facts, 1e-4 * facts)
        seconds = usual
        if time_budget:
            fixed = mining + (READING + BOOKKEEPING) * facts
            seconds = max(time_budget - fixed, LEAST_FLEXIBLE * time_budget)
        multiplying = seconds / FLOAT32_SLOWDOWN if time_budget and not is_quick else seconds

        # Only spare time goes to more rounds, so a tight budget gets one good predictor.
        most_rounds = np.clip(MOST_ROUNDS * seconds / usual, 1, MOST_ROUNDS)
        rounds = int(np.clip(ENOUGH_EXAMPLES / drawn, 1, most_rounds)) if drawn else 1
        predictor = PredictorRecipe.of(graph, PREDICTOR * multiplying / rounds)
        questions = EXAMPLES * seconds / rounds / (0.9e-3 + 3e-8 * min(entities, 30_000))
        # A round is wasted unless most of its held-out facts are asked for.
        questions = max(questions, 1.5 * drawn * min(1, seconds / usual))
        width, batch = (
            min(128, _power_of_two(entities), predictor.width),
            min(512, _power_of_two(facts)),
        )
        encoder_step = 0.002 + 1.3e-7 * batch * (width + 40)
        return cls(
            rounds,
            predictor,
            rule_effort,
            questions=int(np.clip(questions, 500, MOST_QUESTIONS)),
            in_parts=BOOKKEEPING * facts < seconds / 20,
            patterns=max(10, int(ROWS * seconds / 0.008)),
            claim_effort=float(np.clip(seconds / usual, 1 / 8, 1)),
            encoder_width=width,
            encoder_batch=batch,
            encoder_steps=max(50, int(ENCODER * multiplying / encoder_step)),
            rule_share=rounds * mining / seconds,
            bookkeeping_share=BOOKKEEPING * facts / seconds,
        )


def _power_of_two(at_most: int) -> int:
    return max(16, 1 << (at_most.bit_length() - 1))
