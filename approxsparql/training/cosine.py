"""Calibrate METHOD MPQE, on sampled questions about the kept facts."""

import numpy as np
import torch
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.arrays import Floats
from approxsparql.training.classifier import cross_entropy, logit_of_label
from approxsparql.training.holdout import Labelling
from approxsparql.training.optimizers import Adam
from approxsparql.training.questions import QuestionSampler, random_tree

ROWS_PER_QUESTION = 50


def fit_cosine(
    vectors: Floats,
    encoder: dict[str, Floats],
    kept: Adjacency,
    whole: Adjacency,
    labelling: Labelling,
    rng: Generator,
) -> Floats:
    """The slope and offset that turn MPQE's cosine into a logit."""
    sampler, cosines, labels = QuestionSampler(kept, rng), [], []
    for _ in range(50):
        questions = sampler.sample(random_tree(rng), 12)
        for number, scores in enumerate(questions.encoded(encoder, vectors) @ vectors.T):
            scores[questions.answers(number, kept)] = -1
            best = (
                torch.from_numpy(scores).topk(min(ROWS_PER_QUESTION, len(scores))).indices.numpy()
            )
            cosines.append(scores[best])
            labels.append(np.isin(best, questions.answers(number, whole)))
    cosine, label = (torch.from_numpy(np.concatenate(column)) for column in (cosines, labels))
    centre, parameters = float(cosine.median()), torch.tensor([2.0, -3.0])
    share, shift = torch.tensor([labelling.share, labelling.shift])
    optimizer = Adam([parameters])
    for step in range(200):
        logits = parameters[0].exp() * (cosine - centre) + parameters[1]
        cross_entropy(logit_of_label(logits, share, shift), label).sum().backward()
        optimizer.step(0.1 * (1 - step / 200))
    log_slope, level = parameters.tolist()
    slope = max(1.0, np.exp(log_slope))
    return np.array([slope, level - slope * centre], np.float32)
