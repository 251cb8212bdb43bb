"""Train the MPQE encoder on sampled questions, with the link predictor as its teacher.

A recorded answer teaches one fact. The predictor's opinion of every candidate teaches the missing
facts too, and those are what the encoder is asked for (distillation: Hinton et al., 2015).
"""

from collections.abc import Iterator
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.arrays import Floats
from approxsparql.scoring.encoder import encode, unit
from approxsparql.training.negatives import candidate_logits, random_negatives, sampling_correction
from approxsparql.training.optimizers import Adam, EmbeddingTable, Rows
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.questions import Questions, QuestionSampler, random_tree
from approxsparql.training.recipe import Recipe

SHARPNESS = 15.0  # turns cosines into logits
FREE_LEAF_CHANCE = 0.05  # queries have variables that no anchor leads to, so questions need some
ENTITY_RATE = 0.03
_BY_RELATION = "types", "gates"


class EncoderTrainer:
    def __init__(
        self,
        teacher: PredictorTrainer,
        recipe: Recipe,
        rng: Generator,
        start: tuple[Floats, dict[str, Floats]] | None = None,
    ) -> None:
        """`start` is an earlier `result`."""
        self.teacher, self.rng, self.batch = teacher, rng, recipe.encoder_batch
        self.hardware, self.generator = teacher.hardware, teacher.hardware.generator(rng)
        if start:
            vectors = self.hardware.tensor(start[0].copy())
            self.weights = {name: self.hardware.tensor(w.copy()) for name, w in start[1].items()}
        else:
            vectors = self._first_vectors(recipe.encoder_width)
            self.weights = self._first_weights(recipe.encoder_width)
        self.entities = EmbeddingTable(vectors)
        shared = Adam(weights for name, weights in self.weights.items() if name != "gates")
        # A relation's gates get a gradient only now and then, so they take longer steps.
        self.rates = {shared: 0.002, Adam([self.weights["gates"]]): 0.04}

    def fit(self, graph: Adjacency, steps: int, pace: float = 1.0) -> Iterator[float]:
        """Yield each step's share of the work."""
        sampler = QuestionSampler(graph, self.rng, self.hardware)
        correction = sampling_correction(self.batch * sampler.answer_shares())
        for step in range(steps):
            questions = sampler.on_device(random_tree(self.rng), self.batch)
            gradient = self._backward(questions, correction)
            self.hardware.team.add_up(gradient, *map(_gradient, self.weights.values()))
            scale = pace * min(1, (step + 1) / 20, 2 * (1 - step / steps))
            self.entities.step(gradient, ENTITY_RATE * scale)
            for optimizer, rate in self.rates.items():
                optimizer.step(rate * scale)
            yield 1 / steps

    def result(self) -> tuple[Floats, dict[str, Floats]]:
        """The entities' unit vectors, and the R-GCN's weights."""
        weights = {name: w.detach().cpu().numpy().copy() for name, w in self.weights.items()}
        return unit(self.entities.vectors).cpu().numpy(), weights

    def _first_vectors(self, width: int) -> Tensor:
        """The main directions of the teacher's."""
        taught = unit(self.teacher.entities.vectors)
        directions = taught.sub_(taught.mean(dim=0))
        axes = torch.linalg.eigh(directions.T @ directions).eigenvectors[:, -width:]
        # An axis's sign is arbitrary, and must not differ within the team.
        self.hardware.team.add_up(axes := axes * (self.hardware.team.rank == 0))
        return unit(self._drawn(len(taught), width).div_(1e3).addmm_(directions, axes))

    def _first_weights(self, width: int) -> dict[str, Tensor]:
        """Half of the bases pass a vector on as it is, and half mix it."""
        relation_count = len(self.teacher.relations.vectors)
        identity = torch.eye(width, device=self.hardware.device)
        return {
            "types": self._drawn(relation_count, width) / 100,
            "send": torch.cat([identity, self._drawn(width, width) / width**0.5], dim=1),
            "receive": torch.cat([identity, self._drawn(width, width) / width**0.5]),
            "self": identity / 2,
            "bias": torch.zeros_like(identity[0]),
            "gates": self._drawn(relation_count, 2 * width) / 10 + 0.3,
        }

    def _backward(self, questions: Questions, correction: Tensor) -> Tensor:
        """Returns the gradient of the entities that it has borrowed."""
        anchored = [leaf for leaf in questions.leaves if self.rng.random() > FREE_LEAF_CHANCE]
        negatives = random_negatives(len(correction), self.generator)
        candidates = torch.cat([questions.entities[0], negatives]).unique()
        wanted = [candidates, *(questions.entities[leaf] for leaf in anchored)]
        rows, places = torch.cat(wanted).unique(return_inverse=True)
        borrowed = self.entities.borrow(rows).requires_grad_()
        rivals, *anchors = unit(borrowed).index_select(0, places).split(list(map(len, wanted)))

        share, bias = self.hardware.team.share, correction[candidates]
        questions = questions.mapped(lambda column: column[share])
        edges = [(node, questions.relations[node], p) for node, p in questions.parents.items()]
        starts = {leaf: vectors[share] for leaf, vectors in zip(anchored, anchors, strict=True)}
        weights = {**self.weights, **{name: Rows.of(self.weights[name]) for name in _BY_RELATION}}
        with self.hardware.mixed_precision():
            asked = SHARPNESS * encode(weights, edges, starts, 0)
        logits = candidate_logits(asked, self.hardware.operand(rivals), bias)
        lesson = self._lesson(questions, candidates, bias)
        # This is the gradient of the mean cross-entropy.
        logits.backward(logits.detach().softmax(dim=1).sub_(lesson).div_(self.batch))
        return _gradient(borrowed)

    def _lesson(self, questions: Questions, candidates: Tensor, bias: Tensor) -> Tensor:
        """The teacher sees one match, and scores the last step of each of its branches."""
        last_steps = (node for node, parent in questions.parents.items() if parent == 0)
        taught: Any = sum(
            self.teacher.asked(questions.entities[n], questions.relations[n]) for n in last_steps
        )
        rivals = self.teacher.entities.vectors.index_select(0, candidates)
        return candidate_logits(taught, self.hardware.operand(rivals), bias).softmax(dim=1)

    def _drawn(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator, device=self.hardware.device)


def _gradient(parameter: Tensor) -> Tensor:
    assert parameter.grad is not None
    return parameter.grad
