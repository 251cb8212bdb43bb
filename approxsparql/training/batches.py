"""Draw the predictor's batches, on the device."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import spread
from approxsparql.records import record
from approxsparql.training.hardware import Hardware
from approxsparql.training.negatives import random_negatives, sampling_correction

ANSWERS_PER_QUESTION = 8  # answers that share one softmax; more would make the steps lumpy
QUESTIONS_PER_BATCH = 1_000


@record
class Batch:
    """The entities and relations that a step touches. Everything else refers to their places."""

    entities: Tensor  # the candidates come first, then the other sources
    relations: Tensor
    entity_uses: Tensor
    relation_uses: Tensor
    corrections: Tensor  # of each candidate's logit
    # This process's share of the questions.
    question_sources: Tensor
    question_relations: Tensor
    answer_counts: Tensor
    owners: Tensor  # the question that each answer belongs to
    answers: Tensor


class BatchSampler:
    def __init__(self, graph: Adjacency, hardware: Hardware, generator: torch.Generator) -> None:
        self._graph, self._team, self._generator = graph, hardware.team, generator
        # A question with many answers is cut into even parts, each of which counts as a question.
        bounds = graph.by_question.starts[:-1]
        sizes = np.diff(bounds)
        parts = -(-sizes // ANSWERS_PER_QUESTION)
        cut, turns = spread(np.zeros_like(parts), parts)
        starts = np.append(bounds[cut] + turns * sizes[cut] // parts[cut], bounds[-1])
        self._starts, self._targets = hardware.tensor(starts), hardware.tensor(graph.targets).long()
        self._questions = hardware.tensor(graph.by_question.keys[cut])

        self.batches_per_epoch = max(len(cut) // QUESTIONS_PER_BATCH, min(20, len(cut) // 50), 1)
        expected = hardware.tensor(graph.degrees / self.batches_per_epoch)
        self._corrections = sampling_correction(expected)
        self._epoch: Iterator[Tensor] = iter(())

    def sample(self) -> Batch:
        drawn, entity_count = self._next_questions(), self._graph.entity_count
        questions, starts = self._questions[drawn], self._starts[drawn]
        sources, counts = questions // self._graph.relation_count, self._starts[drawn + 1] - starts
        turns = torch.arange(ANSWERS_PER_QUESTION, device=drawn.device)
        owners, turns = (turns < counts[:, None]).nonzero(as_tuple=True)
        answers = self._targets[starts[owners] + turns]

        candidates = torch.cat([answers, random_negatives(entity_count, self._generator)])
        sources_last = sources + entity_count * torch.isin(sources, candidates, invert=True)
        entities, places = torch.cat([sources_last, candidates]).unique(return_inverse=True)
        sources, answers = places[: len(drawn)], places[len(drawn) :][: len(answers)]
        relations, steps = (questions % self._graph.relation_count).unique(return_inverse=True)

        share, is_own = self._team.share, owners % self._team.size == self._team.rank
        return Batch(
            entities % entity_count,
            relations,
            torch.cat([answers, sources[owners]]).bincount(minlength=len(entities)),
            steps[owners].bincount(),
            self._corrections[entities[entities < entity_count]],
            sources[share],
            steps[share],
            counts[share],
            owners[is_own] // self._team.size,
            answers[is_own],
        )

    def _next_questions(self) -> Tensor:
        while (drawn := next(self._epoch, None)) is None:
            count, generator = len(self._questions), self._generator
            order = torch.randperm(count, generator=generator, device=generator.device)
            self._epoch = iter(order.tensor_split(self.batches_per_epoch))
        return drawn
