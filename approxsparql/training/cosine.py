"""Calibrate METHOD MPQE, on sampled questions about the kept facts."""

import numpy as np
import torch
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import among
from approxsparql.model.ranker import Ranker
from approxsparql.scoring.arrays import Floats
from approxsparql.training import rough
from approxsparql.training.classifier import cross_entropy, logit_of_label
from approxsparql.training.holdout import Labelling
from approxsparql.training.optimizers import Adam
from approxsparql.training.questions import QuestionSampler, random_tree

ROWS_PER_QUESTION = 50
MOST_RECORDED = 500  # answers that are looked past


def fit_cosine(
    ranker: Ranker,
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
        for number, vector in enumerate(questions.encoded(encoder, ranker.vectors)):
            if questions.avoids_hubs(number, whole):
                recorded = questions.answers(number, kept)
                best = ranker.nearest(vector, ROWS_PER_QUESTION + min(len(recorded), MOST_RECORDED))
                best = best[~among(best, recorded)][:ROWS_PER_QUESTION]
                cosines.append(ranker.vectors[best] @ vector)
                labels.append(among(best, questions.answers(number, whole)))
    if not sum(map(len, cosines)):
        return rough.COSINE_LINE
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
