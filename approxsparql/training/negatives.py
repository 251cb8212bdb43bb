"""A softmax's negatives are the other answers of its batch, and some random entities."""

import torch
from torch import Tensor
from torch.nn.functional import pad

RANDOM_NEGATIVES = 500
_HOPELESS = -1e4  # a logit; infinity would make NaN of a gradient


def random_negatives(entity_count: int, generator: torch.Generator) -> Tensor:
    shape = (RANDOM_NEGATIVES,)
    return torch.randint(entity_count, shape, generator=generator, device=generator.device)


def candidate_logits(asked: Tensor, candidates: Tensor, corrections: Tensor) -> Tensor:
    """[questions, candidates]. A candidate without a correction is padding, and gets no chance."""
    bias = pad(corrections, (0, len(candidates) - len(corrections)), value=_HOPELESS)
    return torch.addmm(bias.to(candidates.dtype), asked.to(candidates.dtype), candidates.T)


def sampling_correction(expected_as_answer: Tensor) -> Tensor:
    """What to add to each entity's logit, so that the sampled softmax estimates the full one.

    It is minus the log of the chance to be in a batch (Bengio and Senécal, 2008).
    """
    draws = expected_as_answer + RANDOM_NEGATIVES / len(expected_as_answer)
    return -torch.log(-torch.expm1(-draws)).float()
