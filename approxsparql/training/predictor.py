"""Train the ComplEx predictor: a softmax over shared negatives, with the N3 penalty."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import places_in_runs, spread
from approxsparql.model.predictor import Predictor
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.predictor import ask
from approxsparql.training.negatives import RANDOM_NEGATIVES, sampling_correction
from approxsparql.training.optimizers import EmbeddingTable
from approxsparql.training.recipe import CONTINUED, PredictorRecipe

ANSWERS_PER_QUESTION = 8  # answers that share one softmax; more would make the steps lumpy
CHECKED_FACTS = 1_000
PATIENCE = 4  # epochs
CONTINUED_RATE = 0.15  # of the first rate


class PredictorTrainer:
    def __init__(
        self,
        graph: Adjacency,
        recipe: PredictorRecipe,
        rng: Generator,
        device: torch.device,
        start: Sequence[Floats] = (),
    ) -> None:
        """`start` has the vectors of entities and of relations."""
        self.recipe, self.rng, self.epochs = recipe, rng, 0
        self.tensor = partial(torch.as_tensor, device=device)
        start = start or [
            1e-3 * rng.standard_normal((count, recipe.width), np.float32)
            for count in (graph.entity_count, graph.relation_count)
        ]
        self.entities, self.relations = (EmbeddingTable(self.tensor(v.copy())) for v in start)
        self._warm = self.entities, self.relations

    def fit(self, graph: Adjacency, held: Ints) -> Iterator[float]:
        """Train until the held-out facts rank no better, then let the rate fall to nothing."""
        sample = self.rng.permutation(held)[:CHECKED_FACTS]
        rate, most_epochs = self.recipe.rate, self.recipe.most_epochs
        best, best_epoch = 0.0, 0
        while self.epochs < most_epochs * 2 // 3 and self.epochs - best_epoch < PATIENCE:
            yield from (share / most_epochs for share in self._epoch(graph, (rate, rate)))
            self.epochs += 1
            quality = self._mean_reciprocal_rank(graph, sample) if len(sample) else self.epochs
            if quality > best * 1.002:
                best, best_epoch = quality, self.epochs
        self._warm = self.entities.copy(), self.relations.copy()
        cooling = self._cool(graph, max(1, self.epochs // 2), rate)
        yield from (share * self.epochs / 2 / most_epochs for share in cooling)

    def refit(self, graph: Adjacency) -> Iterator[float]:
        """Redo the cooling on a fuller graph. Training on would inflate the calibrated scores."""
        self.entities, self.relations = self._warm
        return self._cool(graph, max(1, self.epochs // 2), self.recipe.rate)

    def go_on(self, graph: Adjacency) -> Iterator[float]:
        """From trained vectors. Adagrad's sums are not stored, so one pass only gathers them."""
        epochs = max(1, round(CONTINUED * self.recipe.most_epochs))
        yield from (share / (epochs + 1) for share in self._epoch(graph, (0, 0)))
        cooling = self._cool(graph, epochs, CONTINUED_RATE * self.recipe.rate)
        yield from (share * epochs / (epochs + 1) for share in cooling)

    def _cool(self, graph: Adjacency, epochs: int, rate: float) -> Iterator[float]:
        for rates in pairwise(np.linspace(rate, 0, epochs + 1).tolist()):
            yield from (share / epochs for share in self._epoch(graph, rates))

    def asked(self, sources: Ints, relations: Ints) -> torch.Tensor:
        """The query vectors of these questions."""
        source_vectors = self.entities.vectors[self.tensor(sources)]
        return ask(torch, source_vectors, self.relations.vectors[self.tensor(relations)])

    def best_targets(self, sources: Ints, relation: int, targets: Ints, count: int) -> Ints:
        """[sources, count], best first."""
        asked = self.asked(sources, np.array([relation]))
        vectors, chosen = self.entities.vectors, self.tensor(targets)
        # Copying a few rows is quicker than scoring all; copying most of them is not.
        few = len(targets) < len(vectors) / 4
        scores = asked @ vectors[chosen].T if few else (vectors @ asked.T)[chosen].T
        return targets[scores.topk(count).indices.cpu().numpy()]

    def result(self, graph: Adjacency) -> Predictor:
        entities, relations = (
            t.vectors.cpu().numpy().copy() for t in (self.entities, self.relations)
        )
        return Predictor.of(entities, relations, graph)

    def _epoch(self, graph: Adjacency, rates: tuple[float, float]) -> Iterator[float]:
        """Pass over the graph while the rate moves evenly, and yield each step's share of it."""
        questions = graph.question(graph.sources, graph.relations)
        answers = graph.targets[np.argsort(questions + self.rng.random(len(questions)) / 2)]
        starts = np.flatnonzero(places_in_runs(questions) % ANSWERS_PER_QUESTION == 0)
        counts = np.diff(starts, append=len(questions))
        steps = max(len(starts) // 1_000, min(20, len(starts) // 50), 1)
        correction = self.tensor(sampling_correction(graph.degrees / steps))
        batches = np.array_split(self.rng.permutation(len(starts)), steps)
        for batch, rate in zip(batches, np.linspace(*rates, steps).tolist(), strict=True):
            owners, edges = spread(starts[batch], counts[batch])
            asked = graph.sources[starts[batch]], graph.relations[starts[batch]]
            self._backward(*asked, owners, answers[edges], correction)
            self.entities.step(rate)
            self.relations.step(rate)
            yield 1 / steps

    def _mean_reciprocal_rank(self, graph: Adjacency, facts: Ints) -> float:
        entities, ranks = self.entities.vectors, []
        for subjects, predicates, objects in (part.T for part in np.array_split(facts, 20)):
            sources, answers = np.append(subjects, objects), np.append(objects, subjects)
            relations = np.append(2 * predicates, 2 * predicates + 1)
            scores = self.asked(sources, relations) @ entities.T
            right = scores.gather(1, self.tensor(answers)[:, None])
            scores[graph.follow(sources, relations)] = -torch.inf
            ranks.append(1 + (scores > right).sum(dim=1))
        return float(torch.cat(ranks).reciprocal().mean())

    def _backward(
        self, sources: Ints, relations: Ints, owners: Ints, answers: Ints, correction: torch.Tensor
    ) -> None:
        tensor, entity_count = self.tensor, len(self.entities.vectors)
        is_candidate = np.zeros(entity_count, bool)
        is_candidate[answers] = is_candidate[
            self.rng.integers(entity_count, size=RANDOM_NEGATIVES)
        ] = True
        candidates = np.flatnonzero(is_candidate)
        rows = np.concatenate([candidates, np.unique(sources[~is_candidate[sources]])])
        row_of = np.empty(entity_count, np.int64)
        row_of[rows] = np.arange(len(rows))
        used, relations = np.unique(relations, return_inverse=True)

        entities, vectors = self.entities.borrow(tensor(rows)), self.relations.borrow(tensor(used))
        asked = ask(
            torch,
            entities.index_select(0, tensor(row_of[sources])),
            vectors.index_select(0, tensor(relations)),
        )
        logits = torch.addmm(correction[tensor(candidates)], asked, entities[: len(candidates)].T)
        right = tensor(owners * len(candidates) + row_of[answers])
        logits.log_softmax(1).view(-1).index_select(0, right).sum().neg().backward()

        uses = np.bincount(row_of[np.concatenate([answers, sources[owners]])], minlength=len(rows))
        for borrowed, counts in ((entities, uses), (vectors, np.bincount(relations[owners]))):
            _add_n3_gradient(borrowed, self.recipe.penalty * tensor(counts).float())


@torch.no_grad()
def _add_n3_gradient(vectors: torch.Tensor, weights: torch.Tensor) -> None:
    """The penalty is the sum of cubed moduli (Lacroix et al., 2018); autograd takes far longer."""
    assert vectors.grad is not None
    parts = vectors.view(len(vectors), 2, -1)
    moduli = torch.addcmul(parts[:, 0].square(), parts[:, 1], parts[:, 1]).sqrt_()
    vectors.grad.view_as(parts).addcmul_(parts, moduli.mul_(3 * weights[:, None])[:, None])
