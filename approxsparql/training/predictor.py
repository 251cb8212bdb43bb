"""Train the ComplEx predictor: a softmax over shared negatives, with the N3 penalty.

A step touches only the vectors of its batch, and stays on the device from the draw to the update.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.predictor import Predictor
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.predictor import ask, ask_back
from approxsparql.training.batches import Batch, BatchSampler
from approxsparql.training.hardware import Hardware
from approxsparql.training.negatives import candidate_logits
from approxsparql.training.optimizers import EmbeddingTable
from approxsparql.training.ranking import Check, Scanner, scanner
from approxsparql.training.recipe import CONTINUED, PredictorRecipe

PATIENCE = 4  # epochs
CONTINUED_RATE = 0.15  # of the first rate


class PredictorTrainer:
    def __init__(
        self,
        graph: Adjacency,
        recipe: PredictorRecipe,
        rng: Generator,
        hardware: Hardware,
        start: Sequence[Floats] = (),
    ) -> None:
        """`start` has the vectors of entities and of relations."""
        self.recipe, self.rng, self.hardware = recipe, rng, hardware
        self.generator = hardware.generator(rng)
        self.entities, self.relations = (
            EmbeddingTable(vectors)
            for vectors in (
                [hardware.tensor(vectors.copy()) for vectors in start]
                or map(self._first_vectors, (graph.entity_count, graph.relation_count))
            )
        )
        self._warm, self._cooling_epochs = (self.entities, self.relations), recipe.most_epochs / 3

    def fit(self, graph: Adjacency, held: Ints) -> Iterator[float]:
        """Train until the held-out facts rank no better, then let the rate fall to nothing."""
        sampler, rate, most = self._sampler(graph), self.recipe.rate, self.recipe.most_epochs
        for epochs in self._warm_epochs(graph, held):
            yield from (share * epochs / most for share in self._steps(sampler, epochs, rate, rate))
        self._warm = self.entities.copy(), self.relations.copy()
        cooling = self._steps(sampler, self._cooling_epochs, rate, 0)
        yield from (share * self._cooling_epochs / most for share in cooling)

    def refit(self, graph: Adjacency) -> Iterator[float]:
        """Redo the cooling on a fuller graph. Training on would inflate the calibrated scores."""
        self.entities, self.relations = self._warm
        return self._steps(self._sampler(graph), self._cooling_epochs, self.recipe.rate, 0)

    def go_on(self, graph: Adjacency) -> Iterator[float]:
        """From trained vectors. Adagrad's sums are not stored, so one pass only gathers them."""
        sampler, epochs = self._sampler(graph), CONTINUED * self.recipe.most_epochs
        gathering, rate = min(1, epochs), CONTINUED_RATE * self.recipe.rate
        for part, first_rate in ((gathering, 0), (epochs, rate)):
            steps = self._steps(sampler, part, first_rate, 0)
            yield from (share * part / (gathering + epochs) for share in steps)

    def asked(self, sources: Tensor, relations: Tensor) -> Tensor:
        """The query vectors of these questions."""
        source_vectors = self.entities.vectors.index_select(0, sources)
        return ask(torch, source_vectors, self.relations.vectors.index_select(0, relations))

    def scanner(self, relation: int, targets: Ints) -> Scanner:
        return scanner(self.asked, self.entities.vectors, relation, targets, self.hardware)

    def result(self, graph: Adjacency) -> Predictor:
        entities, relations = (
            table.vectors.to("cpu", copy=True).numpy() for table in (self.entities, self.relations)
        )
        return Predictor.of(entities, relations, graph)

    def _first_vectors(self, count: int) -> Tensor:
        shape, device = (count, self.recipe.width), self.hardware.device
        return torch.randn(shape, generator=self.generator, device=device).mul_(1e-3)

    def _sampler(self, graph: Adjacency) -> BatchSampler:
        return BatchSampler(graph, self.hardware, self.generator)

    def _warm_epochs(self, graph: Adjacency, held: Ints) -> Iterator[float]:
        """Yield how many to train before the next check. The cooling takes half of their sum."""
        most = self.recipe.most_epochs * 2 / 3
        if most <= PATIENCE + 1 or not len(held):
            yield most
            return
        check = Check(graph, held, self.rng, self.hardware)
        best, best_epoch = 0.0, 0
        for epoch in range(1, math.ceil(most) + 1):
            self._cooling_epochs = min(epoch, most) / 2
            yield min(1, most + 1 - epoch)
            quality = check.mean_reciprocal_rank(self.asked, self.entities.vectors)
            if quality > best * 1.002:
                best, best_epoch = quality, epoch
            if epoch - best_epoch >= PATIENCE:
                return

    def _steps(
        self, sampler: BatchSampler, epochs: float, first_rate: float, last_rate: float
    ) -> Iterator[float]:
        """Yield each step's share of the work, while the rate moves evenly."""
        steps = math.ceil(epochs * sampler.batches_per_epoch)
        for rate in np.linspace(first_rate, last_rate, steps).tolist():
            self._step(sampler.sample(), rate)
            yield 1 / steps

    def _step(self, batch: Batch, rate: float) -> None:
        entities = self.entities.borrow(batch.entities)
        relations = self.relations.borrow(batch.relations)
        gradients = _softmax_gradients(entities, relations, batch, self.hardware)
        self.hardware.team.add_up(*gradients)
        _add_n3_gradient(gradients[0], entities, self.recipe.penalty * batch.entity_uses)
        _add_n3_gradient(gradients[1], relations, self.recipe.penalty * batch.relation_uses)
        self.entities.step(gradients[0], rate)
        self.relations.step(gradients[1], rate)


def _softmax_gradients(
    entities: Tensor, relations: Tensor, batch: Batch, hardware: Hardware
) -> tuple[Tensor, Tensor]:
    """Of the summed cross-entropy of the batch's answers. Autograd takes twice as long."""
    sources = entities.index_select(0, batch.question_sources)
    steps = relations.index_select(0, batch.question_relations)
    asked, counts = ask(torch, sources, steps), batch.answer_counts[:, None]
    count, precision = len(batch.corrections), hardware.precision
    candidates = hardware.operand(entities[:count])
    errors = candidate_logits(asked, candidates, batch.corrections).softmax(dim=1)
    errors[batch.owners, batch.answers] -= (1 / batch.answer_counts[batch.owners]).to(precision)

    of_asked = counts * (errors @ candidates)
    of_entities, of_relations = torch.empty_like(entities), torch.zeros_like(relations)
    of_entities[:count] = (errors.T @ (counts * asked).to(precision))[:count]
    of_entities[count:] = 0
    of_entities.index_add_(0, batch.question_sources, ask_back(torch, of_asked, steps))
    of_relations.index_add_(0, batch.question_relations, ask_back(torch, of_asked, sources))
    return of_entities, of_relations


def _add_n3_gradient(gradient: Tensor, vectors: Tensor, weights: Tensor) -> None:
    """The penalty is the sum of cubed moduli (Lacroix et al., 2018)."""
    parts = vectors.view(len(vectors), 2, -1)
    moduli = parts[:, 0].square().addcmul_(parts[:, 1], parts[:, 1]).sqrt_()
    gradient.view_as(parts).addcmul_(parts, moduli.mul_(3 * weights[:, None])[:, None])
