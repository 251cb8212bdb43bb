"""Fit a fact's probability, and the number of answers that a question lacks."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import softplus

from approxsparql.model.evidence import NEAR
from approxsparql.scoring.arrays import Floats, Weights
from approxsparql.scoring.network import logit
from approxsparql.training.examples import Examples
from approxsparql.training.holdout import Trial
from approxsparql.training.network import NetworkTrainer
from approxsparql.training.progress import Work

QUESTIONS_PER_BATCH = 96
EPOCHS = 12
RANKING_WEIGHT = 2


class _Batch(NamedTuple):
    features: dict[str, Tensor]
    predicates: Tensor
    questions: Tensor
    question_weights: Tensor
    candidate_weights: Tensor
    labels: Tensor


def fit_facts(
    examples: Examples,
    predicate_count: int,
    trial: Trial,
    rng: Generator,
) -> Work[dict[str, Floats]]:
    order = rng.permutation(len(examples.sizes))
    parts = np.array_split(order, max(1, len(order) // QUESTIONS_PER_BATCH))
    batches = [_batch(examples.of_questions(part)) for part in parts]
    sample = {
        name: torch.cat([batch.features[name] for batch in batches[:20]]).numpy()
        for name in batches[0].features
    }

    labellings = torch.tensor([astuple(trial.labelling), astuple(trial.labelling_if_linked)])

    def loss(weights: Weights, batch: _Batch) -> Tensor:
        share, shift = labellings[(batch.features["pair"][:, NEAR] > 0).long()].T
        logits = logit_of_label(logit(weights, batch.predicates, **batch.features), share, shift)
        stands_for = batch.question_weights[batch.questions] * batch.candidate_weights
        ranking = stands_for[batch.labels] @ _ranking_loss(logits, batch)
        return stands_for @ cross_entropy(logits, batch.labels) + RANKING_WEIGHT * ranking

    trainer = NetworkTrainer[_Batch](sample, predicate_count, rng, offset=-6.0)
    yield from trainer.fit(batches, loss, steps=max(400, EPOCHS * len(batches)))
    return trainer.result()


def logit_of_label(logits: Tensor, share: Tensor, shift: Tensor) -> Tensor:
    """From the logit of being true to that of being held out: see `holdout.Labelling`."""
    return share.log() - torch.logaddexp(-logits - shift, torch.log1p(-share))


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return softplus(torch.where(labels, -logits, logits))


def _ranking_loss(logits: Tensor, batch: _Batch) -> Tensor:
    """Of each right answer, against its question's wrong ones."""
    rivals = batch.candidate_weights * logits.exp() * ~batch.labels
    totals = torch.zeros(len(batch.question_weights)).index_add(0, batch.questions, rivals)
    return softplus((totals[batch.questions[batch.labels]] + 1e-20).log() - logits[batch.labels])


def _batch(examples: Examples) -> _Batch:
    questions = np.arange(len(examples.sizes)).repeat(examples.sizes)
    relations, sources = examples.relations[questions], examples.source_features[questions]
    backwards = (relations % 2 == 1)[:, None]
    features = {
        "pair": examples.pair_features,
        "subject": np.where(backwards, examples.target_features, sources),
        "object": np.where(backwards, sources, examples.target_features),
        "predicate": examples.relation_features[questions],
    }
    arrays = examples.question_weights, examples.candidate_weights, examples.labels
    return _Batch(
        {name: torch.from_numpy(values) for name, values in features.items()},
        *map(torch.from_numpy, (relations // 2, questions, *arrays)),
    )


def fit_gaps(examples: Examples, relation_count: int, rng: Generator) -> Work[dict[str, Floats]]:
    """A Poisson regression of a question's number of held-out answers."""
    arrays = (
        examples.source_features,
        examples.relations,
        examples.question_weights,
        examples.held_answers,
    )
    parts = np.array_split(rng.permutation(len(examples.sizes)), max(1, len(examples.sizes) // 512))
    batches = [tuple(torch.from_numpy(array[part]) for array in arrays) for part in parts]

    def loss(weights: Weights, batch: tuple[Tensor, ...]) -> Tensor:
        features, relations, stands_for, answers = batch
        logs = logit(weights, relations, source=features).clamp(max=10)
        return stands_for @ (logs.exp() - answers * logs)

    sample = {"source": examples.source_features}
    trainer = NetworkTrainer[tuple[Tensor, ...]](
        sample, relation_count, rng, offset=-3.0, widths=(16, 8)
    )
    yield from trainer.fit(batches, loss, steps=400)
    return trainer.result()
