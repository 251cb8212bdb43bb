"""Fit the weights of `inference.calibration`, on whole patterns asked of a graph with gaps."""

from dataclasses import dataclass, replace
from itertools import islice, repeat

import numpy as np
import torch
from numpy.random import Generator

from approxsparql.inference.binder import Request
from approxsparql.inference.budget import Budget
from approxsparql.inference.calibration import COSINE, ENCODED, ROW_FEATURES, row_features
from approxsparql.inference.search import search
from approxsparql.inference.threads import one_thread
from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Clues
from approxsparql.model.facts import FactModel
from approxsparql.model.model import Model
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.scoring.probability import FAINT, bent
from approxsparql.training.holdout import Labelling
from approxsparql.training.optimizers import Adam
from approxsparql.training.progress import Work
from approxsparql.training.questions import ANSWER, Questions, QuestionSampler, random_tree
from approxsparql.training.team import Team

ROWS_PER_QUESTION = 50
PRIOR = 300.0  # a precision; it is high because the rows of a question stand and fall together
STEPS = 200


@dataclass(frozen=True, kw_only=True)
class _HeldOutFacts(FactModel):
    """With these probabilities, a search predicts the rows that the held-out facts would add."""

    labelling: Labelling

    def probabilities(self, sources: Ints, relation: int, targets: Ints, clues: Clues) -> Floats:
        true = super().probabilities(sources, relation, targets, clues)
        return np.asarray(self.labelling.held_out(true))


def fit_rows(
    model: Model, whole: Adjacency, labelling: Labelling, count: int, rng: Generator, team: Team
) -> Work[Floats]:
    """The model must not have learned the facts that only `whole` has."""
    facts, rng, count = model.facts, team.own_rng(rng), -(-count // team.size)
    labelled = _HeldOutFacts(**vars(facts), labelling=labelling)
    model, sampler = replace(model, facts=labelled), QuestionSampler(facts.evidence.adjacency, rng)
    found: list[tuple[Floats, Floats, Mask]] = []
    trees = (tree for tree in map(random_tree, repeat(rng)) if len(tree) > 1)
    is_late = False
    for tree in islice(trees, count):
        if not is_late and (question := sampler.sample(tree, 1)).avoids_hubs(0, whole):
            found.append(_rows(model, question, whole))
        is_late = yield 1 / count
    if not (found := team.pooled(found)):
        return model.row_weights
    features, chances, labels = map(np.concatenate, zip(*found, strict=True))
    return fit_powers(features, chances, labels, knee=labelling.held_out(FAINT))


@one_thread()
def _rows(model: Model, question: Questions, whole: Adjacency) -> tuple[Floats, Floats, Mask]:
    """The features, chances and labels of the likeliest rows."""
    pattern, edges = question.pattern(0), len(model.facts.evidence.adjacency.targets)
    request = Request(model, frozenset([ANSWER]), Budget.of(edges, ROWS_PER_QUESTION, False))
    rows = search(request, pattern)
    rows = rows[rows.chances < 1].best(ROWS_PER_QUESTION)
    labels = np.isin(rows.columns[ANSWER], question.answers(0, whole))
    return row_features(request, pattern, rows), rows.chances, labels


def fit_powers(features: Floats, chances: Floats, labels: Mask, knee: float) -> Floats:
    # The prior is that a usual cosine changes nothing, and it is on the scale of their spread.
    cosines = features[features[:, ENCODED] == 1, COSINE]
    basis = np.eye(ROW_FEATURES)
    basis[ENCODED, ENCODED] = 0
    if len(cosines):
        basis[[ENCODED, COSINE], COSINE] = np.array([-cosines.mean(), 1]) / (cosines.std() + 0.01)

    inputs, before, right = map(torch.from_numpy, (features @ basis, chances, labels))
    weights = torch.zeros(ROW_FEATURES)
    optimizer = Adam([weights])
    for step in range(STEPS):
        after = bent(before, (inputs @ weights.double()).exp(), knee).clip(min=1e-300)
        likelihood = torch.where(right, after, 1 - after).log().sum()
        (PRIOR / 2 * weights @ weights - likelihood).backward()
        optimizer.step(0.02 * (1 - step / STEPS))
    return np.asarray(basis @ weights.detach().numpy(), np.float32)
