"""Train the MPQE encoder on sampled questions, with the link predictor as its teacher.

A recorded answer teaches one fact. The predictor's opinion of every candidate teaches the missing
facts too, and those are what the encoder is asked for (distillation: Hinton et al., 2015).
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import cross_entropy

from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.arrays import Floats
from approxsparql.scoring.encoder import encode, unit
from approxsparql.training.negatives import RANDOM_NEGATIVES, sampling_correction
from approxsparql.training.optimizers import Adam, EmbeddingTable
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.questions import Questions, QuestionSampler, random_tree
from approxsparql.training.recipe import Recipe

SHARPNESS = 15.0  # turns cosines into logits
FREE_LEAF_CHANCE = 0.05  # queries have variables that no anchor leads to, so questions need some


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
        self.tensor = partial(torch.as_tensor, device=teacher.entities.vectors.device)
        if start:
            vectors = self.tensor(start[0].copy())
            self.weights = {name: self.tensor(w.copy()) for name, w in start[1].items()}
        else:
            vectors = self._first_vectors(recipe.encoder_width)
            self.weights = self._first_weights(recipe.encoder_width)
        self.entities = EmbeddingTable(vectors)
        shared = Adam(weights for name, weights in self.weights.items() if name != "gates")
        # A relation's gates get a gradient only now and then, so they take longer steps.
        self.rates: dict[EmbeddingTable | Adam, float]
        self.rates = {self.entities: 0.03, shared: 0.002, Adam([self.weights["gates"]]): 0.04}

    def fit(self, graph: Adjacency, steps: int, pace: float = 1.0) -> Iterator[float]:
        """Yield each step's share of the work."""
        sampler = QuestionSampler(graph, self.rng)
        correction = self.tensor(sampling_correction(self.batch * sampler.answer_shares()))
        for step in range(steps):
            self._backward(sampler.sample(random_tree(self.rng), self.batch), correction)
            for optimizer, rate in self.rates.items():
                optimizer.step(rate * pace * min(1, (step + 1) / 20, 2 * (1 - step / steps)))
            yield 1 / steps

    def result(self) -> tuple[Floats, dict[str, Floats]]:
        """The entities' unit vectors, and the R-GCN's weights."""
        weights = {name: w.detach().cpu().numpy().copy() for name, w in self.weights.items()}
        return unit(self.entities.vectors).cpu().numpy(), weights

    def _first_vectors(self, width: int) -> Tensor:
        """The main directions of the teacher's."""
        taught = unit(self.teacher.entities.vectors)
        directions = taught - taught.mean(dim=0)
        axes = torch.linalg.eigh(directions.T @ directions).eigenvectors[:, -width:]
        return unit(directions @ axes + self._drawn(len(taught), width) / 1e3)

    def _first_weights(self, width: int) -> dict[str, Tensor]:
        """Half of the bases pass a vector on as it is, and half mix it."""
        relation_count = len(self.teacher.relations.vectors)
        identity = self.tensor(np.eye(width, dtype=np.float32))
        return {
            "types": self._drawn(relation_count, width) / 100,
            "send": torch.cat([identity, self._drawn(width, width) / width**0.5], dim=1),
            "receive": torch.cat([identity, self._drawn(width, width) / width**0.5]),
            "self": identity / 2,
            "bias": torch.zeros_like(identity[0]),
            "gates": self._drawn(relation_count, 2 * width) / 10 + 0.3,
        }

    def _backward(self, questions: Questions, correction: Tensor) -> None:
        tensor = self.tensor
        anchored = [leaf for leaf in questions.leaves if self.rng.random() > FREE_LEAF_CHANCE]
        negatives = self.rng.integers(len(correction), size=RANDOM_NEGATIVES)
        candidates = np.union1d(questions.entities[0], negatives)
        wanted = [candidates, *(questions.entities[leaf] for leaf in anchored)]
        rows = np.unique(np.concatenate(wanted))
        vectors = unit(self.entities.borrow(tensor(rows)))
        rivals, *anchors = (vectors.index_select(0, tensor(rows.searchsorted(w))) for w in wanted)
        edges = [(n, tensor(questions.relations[n]), p) for n, p in questions.parents.items()]
        asked = encode(self.weights, edges, dict(zip(anchored, anchors, strict=True)), 0)

        # The teacher sees one match, and scores the last step of each of its branches.
        last_steps = (node for node, parent in questions.parents.items() if parent == 0)
        taught: Any = sum(
            self.teacher.asked(questions.entities[n], questions.relations[n]) for n in last_steps
        )
        bias = correction[tensor(candidates)]
        lesson = (taught @ self.teacher.entities.vectors[tensor(candidates)].T + bias).softmax(
            dim=1
        )
        cross_entropy(torch.addmm(bias, SHARPNESS * asked, rivals.T), lesson).backward()

    def _drawn(self, *shape: int) -> Tensor:
        return self.tensor(self.rng.standard_normal(shape, np.float32))
