"""The facts, recorded and guessed, that match one edge of a pattern."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from approxsparql.inference.matches import fact_numbers
from approxsparql.inference.pattern import Edge
from approxsparql.inference.retrieval import MOST_SHARES
from approxsparql.inference.table import MOST_ROWS, Table
from approxsparql.model.evidence import Clues
from approxsparql.model.facts import FactModel
from approxsparql.scoring.arrays import Floats, Ints

SOURCES_PER_BATCH = 32
PROPOSALS = 300


@dataclass(frozen=True)
class Expansion:
    """An edge whose source is bound. Recorded facts are followed from all its sources, and others
    are guessed for the chosen ones."""

    facts: FactModel
    edge: Edge
    sources: Ints
    chosen: Ints

    @property
    def is_wide(self) -> bool:
        return len(self.chosen) > SOURCES_PER_BATCH

    def reach(self) -> Ints:
        """Where the recorded facts lead."""
        return self._recorded[1]

    def proposals(self, each: bool) -> Ints:
        """Where the rules lead most strongly: for `each` source, or for all together."""
        if self.is_wide or not len(self.chosen):
            return np.empty(0, np.int64)
        evidence = self.facts.evidence
        strengths = np.zeros(evidence.adjacency.entity_count, np.float32)
        for _, targets, weights in evidence.promise(self._clues):
            np.add.at(strengths, targets, weights)
        strengths[self.reach()] = 0
        reached = np.flatnonzero(strengths > 0)
        count = PROPOSALS * (min(len(self.chosen), MOST_SHARES) if each else 1)
        if len(reached) <= count:
            return reached
        return reached[np.argpartition(-strengths[reached], count)[:count]]

    def recorded(self) -> Table:
        sources, targets = self._recorded
        return self._table(sources, targets, np.ones(len(targets)))

    def guessed(self, targets: Ints) -> Table:
        if not len(self.chosen) or not len(targets):
            return self.recorded()[:0]
        source, relation, target = self.edge
        if source == target:
            batches = _batches(np.intersect1d(self.chosen, targets, assume_unique=True))
            loops = [self._block(batch, relation, batch).diagonal() for batch in batches]
            entities, chances = np.concatenate(batches), np.concatenate(loops)
            return self._table(entities, entities, chances)[chances > 0]
        if self.is_wide and len(targets) < len(self.chosen):
            # A fact's probability is the same from either end, and fewer walks are quicker.
            blocks = [self._block(batch, relation ^ 1, self.chosen) for batch in _batches(targets)]
            chances = np.concatenate(blocks).T
        else:
            blocks = [self._block(batch, relation, targets) for batch in _batches(self.chosen)]
            chances = np.concatenate(blocks)
        rows, columns = np.nonzero(chances > 0)
        guesses = self._table(self.chosen[rows], targets[columns], chances[rows, columns])
        return guesses.best(MOST_ROWS)

    def _block(self, sources: Ints, relation: int, targets: Ints) -> Floats:
        """[sources, targets], with 0 for the recorded facts."""
        evidence = self.facts.evidence
        if not len(sources):
            return np.zeros((0, len(targets)))
        clues = self._clues if sources is self.chosen else evidence.clues(sources, relation)
        chances = self.facts.probabilities(sources, relation, targets, clues)
        owners, answers = evidence.adjacency.follow(sources, relation)
        columns = targets.searchsorted(answers).clip(max=len(targets) - 1)
        present = targets[columns] == answers
        chances[owners[present], columns[present]] = 0
        return chances

    @cached_property
    def _clues(self) -> Clues:
        return self.facts.evidence.clues(self.chosen, self.edge.relation)

    @cached_property
    def _recorded(self) -> tuple[Ints, Ints]:
        owners, targets = self.facts.evidence.adjacency.follow(self.sources, self.edge.relation)
        return self.sources[owners], targets

    def _table(self, sources: Ints, targets: Ints, chances: Floats) -> Table:
        source, relation, target = self.edge
        facts = fact_numbers(self.facts.evidence.adjacency, sources, relation, targets)
        ends = (source, sources), (target, targets)
        columns = {node: column for node, column in ends if isinstance(node, str)}
        table = Table(columns, chances, hinges=facts)
        if isinstance(target, int):
            return table[targets == target]
        return table[sources == targets] if source == target else table


def _batches(entities: Ints) -> list[Ints]:
    if len(entities) <= SOURCES_PER_BATCH:
        return [entities]
    return np.array_split(entities, -(-len(entities) // SOURCES_PER_BATCH))
