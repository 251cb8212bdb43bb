"""A softmax's negatives are the other answers of its batch, and some random entities."""

import numpy as np

from approxsparql.scoring.arrays import Floats

RANDOM_NEGATIVES = 500


def sampling_correction(expected_as_answer: Floats) -> Floats:
    """What to add to each entity's logit, so that the sampled softmax estimates the full one.

    It is minus the log of the chance to be in a batch (Bengio and Senécal, 2008).
    """
    draws = expected_as_answer + RANDOM_NEGATIVES / len(expected_as_answer)
    return -np.log(-np.expm1(-draws)).astype(np.float32)
