"""How alike two entities are: a weighted mean of three cosines."""

from functools import cached_property

import numpy as np

from approxsparql.model.traits import Traits
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints

# The two embeddings say what an entity is linked to, and the traits what kind of thing it is.
ENCODER, PREDICTOR, TRAITS = 0.4, 0.4, 0.2
_PAIRS_PER_BATCH = 1_024


@record
class Similarity:
    encoder_vectors: Floats
    predictor_vectors: Floats
    traits: Traits

    def of(self, first: Ints, second: Ints) -> Floats:
        found = np.empty(len(first))
        for start in range(0, len(first), _PAIRS_PER_BATCH):
            batch = slice(start, start + _PAIRS_PER_BATCH)
            pairs = first[batch], second[batch]
            found[batch] = (
                ENCODER * _cosines(self.encoder_vectors, *pairs)
                + PREDICTOR * _cosines(self.predictor_vectors, *pairs)
                + TRAITS * self._trait_cosines(*pairs)
            )
        return np.where(first == second, 1, found.clip(-1, 1))

    def nearest(self, entity: int, others: Ints, count: int) -> tuple[Ints, Floats]:
        similarities = self.of(np.full(len(others), entity), others)
        best = np.argsort(-similarities, kind="stable")[:count]
        return others[best], similarities[best]

    def _trait_cosines(self, first: Ints, second: Ints) -> Floats:
        width, keys, sizes = len(self._squared_rarities), [], []
        for entities in (first, second):
            owners, entries = self.traits.entries_of(entities)
            traits = self.traits.traits[entries]
            keys.append(owners * width + traits)
            sizes.append(np.bincount(owners, self._squared_rarities[traits]))
        owners, shared = np.divmod(np.intersect1d(keys[0], keys[1], assume_unique=True), width)
        products = np.bincount(owners, self._squared_rarities[shared])
        return np.asarray(products / np.sqrt(sizes[0] * sizes[1]))

    @cached_property
    def _squared_rarities(self) -> Floats:
        holders = np.bincount(self.traits.traits).clip(min=1)
        return np.asarray(np.log((len(self.encoder_vectors) + 1) / holders) ** 2)


def _cosines(vectors: Floats, first: Ints, second: Ints) -> Floats:
    these, those = vectors[first], vectors[second]
    squares = np.vecdot(these, these).astype(np.float64) * np.vecdot(those, those)
    return np.asarray(np.vecdot(these, those) / np.sqrt(squares.clip(min=1e-60)))
