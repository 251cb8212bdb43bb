"""The probability of a fact that is not recorded."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from approxsparql.model.evidence import Clues, Evidence
from approxsparql.scoring.arrays import Floats, Ints, Mask
from approxsparql.scoring.network import logit
from approxsparql.scoring.probability import sigmoid

_PAIRS_PER_BATCH = 2_048  # so that the hidden layers stay in the processor's cache
SURE_CONFIDENCE, HIGHEST_FLOOR = 0.95, 0.25


@dataclass(frozen=True)
class FactModel:
    evidence: Evidence
    classifier: dict[str, Floats]
    gap_estimator: dict[str, Floats]
    # What having been trained on adds to a fact's logit. It is taken off those deleted since.
    recall: Floats = field(default_factory=lambda: np.zeros((), np.float32))
    deleted: Ints = field(default_factory=lambda: np.zeros((0, 3), np.int64))

    def probabilities(self, sources: Ints, relation: int, targets: Ints, clues: Clues) -> Floats:
        """[sources, targets], from the clues around the sources."""
        chances = sigmoid(self.logits(sources, relation, targets, clues))
        for cells, floors in self._floors(sources, relation, targets, clues):
            np.maximum.at(chances, cells, floors)
        return chances

    def logits(self, sources: Ints, relation: int, targets: Ints, clues: Clues) -> Floats:
        evidence, predicate = self.evidence, relation // 2
        pairs = evidence.of_pairs(sources, relation, targets, clues).transpose(1, 2, 0)
        near, far = evidence.of_ends(sources, relation), evidence.of_ends(targets, relation ^ 1)
        logits = np.empty(pairs.shape[:2], np.float32)
        width = max(1, _PAIRS_PER_BATCH // len(sources))
        for first in range(0, len(targets), width):
            batch = slice(first, first + width)
            ends = near[:, None], far[batch]
            logits[:, batch] = logit(
                self.classifier,
                predicate,
                pair=pairs[:, batch],
                predicate=evidence.of_predicate(predicate),
                subject=ends[relation % 2],
                object=ends[1 - relation % 2],
            )
        if len(self.deleted):
            logits -= self.recall * self._were_deleted(sources, relation, targets)
        return logits

    def gaps(self, sources: Ints, relation: int) -> Floats:
        """Roughly how many answers each of the questions (source, relation, ?) lacks."""
        features = self.evidence.of_ends(sources, relation)
        return np.asarray(np.exp(logit(self.gap_estimator, relation, source=features)))

    def _were_deleted(self, sources: Ints, relation: int, targets: Ints) -> Mask:
        subjects, _, objects = self.deleted[self.deleted[:, 1] == relation // 2].T
        near, far = (objects, subjects) if relation % 2 else (subjects, objects)
        width = self.evidence.adjacency.entity_count
        return np.isin(sources[:, None] * width + targets, near * width + far)

    def _floors(
        self, sources: Ints, relation: int, targets: Ints, clues: Clues
    ) -> Iterator[tuple[tuple[Ints, Ints], Floats]]:
        """The least probability of the few exceptions to a rule that nearly always holds.

        Real gaps cluster in sloppy records. Training takes them for wrong answers, so the
        classifier can learn to know those records, and to rule out just what they lack.
        """
        graph = self.evidence.adjacency
        for side, firings in enumerate(clues.constants):
            (sure,) = (firings.weights > SURE_CONFIDENCE).nonzero()
            if len(sure):
                owners, ends = firings.owners[sure], firings.targets[sure]
                # A confidence speaks only of the entities that have the relation at all.
                on_source = side == relation % 2
                asked = (sources[owners], relation) if on_source else (ends, relation ^ 1)
                columns = targets.searchsorted(ends).clip(max=len(targets) - 1)
                kept = (graph.count(*asked) > 0) & (targets[columns] == ends)
                floors = np.interp(firings.weights[sure], [SURE_CONFIDENCE, 1], [0, HIGHEST_FLOOR])
                yield (owners[kept], columns[kept]), floors[kept]
