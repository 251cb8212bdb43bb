"""Rank entities by a predictor that is still in training."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from torch import Tensor

from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.arrays import Ints
from approxsparql.training.hardware import Hardware

CHECKED_FACTS = 1_000
MOST_RIVALS = 20_000
_QUESTIONS_AT_ONCE = 128

# From sources and relations to their query vectors.
Asker = Callable[[Tensor, Tensor], Tensor]
# From sources and a count to at most so many targets for each, [sources, count], best first.
Scanner = Callable[[Ints, int], Ints]


def scanner(
    asked: Asker, vectors: Tensor, relation: int, targets: Ints, hardware: Hardware
) -> Scanner:
    tensor, operand = hardware.tensor, hardware.operand
    rivals = operand(vectors.index_select(0, tensor(targets)))

    def best_targets(sources: Ints, count: int) -> Ints:
        queries = operand(-asked(tensor(sources), tensor(np.array([relation]))))
        losses = (queries @ rivals.T)[: len(sources), : len(targets)].float().cpu().numpy()
        # numpy selects several times as fast as torch does on the CPU.
        best = losses.argpartition(min(count, len(targets)) - 1)[:, :count]
        order = np.take_along_axis(losses, best, axis=1).argsort()
        return targets[np.take_along_axis(best, order, axis=1)]

    return best_targets


class Check:
    """Some held-out facts, ranked from both ends among a fixed sample of the entities."""

    def __init__(self, graph: Adjacency, held: Ints, rng: Generator, hardware: Hardware) -> None:
        self._hardware, count = hardware, graph.entity_count
        facts = rng.permutation(held)[:CHECKED_FACTS]
        rivals = np.sort(rng.choice(count, min(count, MOST_RIVALS), replace=False))
        column = np.full(count, -1)
        column[rivals] = np.arange(len(rivals))

        subjects, predicates, objects = facts[hardware.team.share].T
        sources, answers = np.append(subjects, objects), np.append(objects, subjects)
        relations = np.append(2 * predicates, 2 * predicates + 1)
        competes = rivals != answers[:, None]
        for row, source, relation in zip(competes, sources[:, None], relations, strict=True):
            recorded = column[graph.follow(source, relation)[1]]
            row[recorded[recorded >= 0]] = False
        self._rivals, self._count = hardware.tensor(rivals), 2 * len(facts)
        self._questions = [hardware.tensor(a) for a in (sources, relations, answers, competes)]

    def mean_reciprocal_rank(self, asked: Asker, vectors: Tensor) -> float:
        precision, total = self._hardware.precision, vectors.new_zeros(())
        rivals = vectors[self._rivals].to(precision)
        parts = (column.split(_QUESTIONS_AT_ONCE) for column in self._questions)
        for sources, relations, answers, competes in zip(*parts, strict=True):
            queries = asked(sources, relations)
            right = (queries * vectors[answers]).sum(dim=1, keepdim=True).to(precision)
            ahead = (queries.to(precision) @ rivals.T > right) & competes
            total += (1 + ahead.count_nonzero(dim=1)).reciprocal().sum()
        self._hardware.team.add_up(total)
        return float(total) / self._count
