"""The facts, recorded and guessed, that match one edge of a pattern."""

from functools import cached_property

import numpy as np

from approxsparql.inference.matches import fact_numbers
from approxsparql.inference.pattern import Edge
from approxsparql.inference.table import MOST_ROWS, Table
from approxsparql.model.evidence import Clues
from approxsparql.model.facts import FactModel
from approxsparql.model.nearness import Trail
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints, Mask

SOURCES_PER_BATCH = 32


@record
class Expansion:
    """An edge whose source is bound. Recorded facts are followed from all its sources, and others
    are guessed for the chosen ones."""

    facts: FactModel
    edge: Edge
    sources: Ints
    chances: Floats  # of the sources, roughly
    chosen: Ints

    @property
    def is_wide(self) -> bool:
        return len(self.chosen) > SOURCES_PER_BATCH

    @cached_property
    def followed(self) -> tuple[Ints, Ints]:
        """For every recorded fact: the place of its source, and its target."""
        return self.facts.evidence.adjacency.follow(self.sources, self.edge.relation)

    @cached_property
    def followed_from_chosen(self) -> tuple[Ints, Ints]:
        if self.chosen is self.sources:
            return self.followed
        return self.facts.evidence.adjacency.follow(self.chosen, self.edge.relation)

    @cached_property
    def promise(self) -> list[Trail]:
        """Where the rules lead from the chosen sources, unless those are too many to ask."""
        if self.is_wide or not len(self.chosen):
            return []
        return list(self.facts.evidence.promise(self._clues))

    def recorded(self, wanted: Mask | None = None) -> Table:
        """`wanted` tells by entity which targets matter."""
        owners, targets = self.followed
        if wanted is not None:
            owners, targets = owners[kept := wanted[targets]], targets[kept]
        return self._table(self.sources[owners], targets, np.ones(len(targets)))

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
        rows, columns = (chances > 0).nonzero()
        guesses = self._table(self.chosen[rows], targets[columns], chances[rows, columns])
        return guesses.best(MOST_ROWS)

    def _block(self, sources: Ints, relation: int, targets: Ints) -> Floats:
        """[sources, targets], with 0 for the recorded facts."""
        evidence = self.facts.evidence
        if not len(sources):
            return np.zeros((0, len(targets)))
        if sources is self.chosen:
            clues, (owners, answers) = self._clues, self.followed_from_chosen
        else:
            clues = evidence.clues(sources, relation)
            owners, answers = evidence.adjacency.follow(sources, relation)
        chances = self.facts.probabilities(sources, relation, targets, clues)
        columns = targets.searchsorted(answers)
        present = targets.take(columns, mode="clip") == answers
        chances[owners[present], columns[present]] = 0
        return chances

    @cached_property
    def _clues(self) -> Clues:
        return self.facts.evidence.clues(self.chosen, self.edge.relation)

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
