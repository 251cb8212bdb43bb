import numpy as np
import pytest
import torch

from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.predictor import ask
from approxsparql.training.batches import BatchSampler
from approxsparql.training.hardware import Hardware
from approxsparql.training.predictor import _softmax_gradients
from approxsparql.training.team import Team

# More entities than a batch has negatives, and some with more answers than a softmax takes.
GRAPH = Adjacency.of(np.random.default_rng(0).integers([2_000, 3, 60], size=(3_000, 3)), 2_000, 3)


def sampler(rank=0, size=1):
    hardware = Hardware(team=Team(rank, size))
    return BatchSampler(GRAPH, hardware, hardware.generator(np.random.default_rng(0)))


def test_an_epoch_has_each_edge_once():
    batches, seen = sampler(), []
    for batch in (batches.sample() for _ in range(batches.batches_per_epoch)):
        sources = batch.entities[batch.question_sources[batch.owners]]
        relations = batch.relations[batch.question_relations[batch.owners]]
        seen += torch.column_stack([sources, relations, batch.entities[batch.answers]]).tolist()
    assert sorted(seen) == np.column_stack([GRAPH.sources, GRAPH.relations, GRAPH.targets]).tolist()


@pytest.mark.parametrize("size", [1, 3])
def test_the_gradients_of_a_team_add_up_to_autograds(size):
    batch, generator = sampler().sample(), torch.Generator().manual_seed(0)
    tables = entities, relations = [
        torch.randn(len(rows), 16, generator=generator)
        for rows in (batch.entities, batch.relations)
    ]
    shares = [
        _softmax_gradients(*tables, sampler(rank, size).sample(), Hardware())
        for rank in range(size)
    ]

    for table in tables:
        table.requires_grad_()
    asked = ask(torch, entities[batch.question_sources], relations[batch.question_relations])
    logits = asked @ entities[: len(batch.corrections)].T + batch.corrections
    loss = -logits.log_softmax(dim=1)[batch.owners, batch.answers].sum()
    for parts, expected in zip(
        zip(*shares, strict=True), torch.autograd.grad(loss, tables), strict=True
    ):
        torch.testing.assert_close(sum(parts), expected, atol=1e-3, rtol=1e-3)
