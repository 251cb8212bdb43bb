"""Everything that training produces."""

from functools import cached_property

import numpy as np

from approxsparql.model.circumstances import Circumstances
from approxsparql.model.facts import FactModel
from approxsparql.model.plausibility import plausibility
from approxsparql.model.ranker import Ranker
from approxsparql.model.report import TrainingReport
from approxsparql.model.similarity import Similarity
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints


@record
class Model:
    report: TrainingReport
    vocabulary: Vocabulary
    facts: FactModel
    vectors: Floats  # MPQE's unit vector of each entity
    encoder: dict[str, Floats]
    cosine_line: Floats  # the slope and offset that turn MPQE's cosine into a logit
    ranker: Ranker
    row_weights: Floats  # see `inference.calibration`
    plausibility_classifier: dict[str, Floats]  # empty where plausibility is rough

    def entities_among(self, terms: Ints) -> Ints:
        """A query numbers the terms that the model does not know after its entities."""
        return terms[terms < len(self.vectors)]

    def plausibility(self, facts: Ints) -> Floats:
        """Of each row (subject, predicate, object), judged without any link between its ends."""
        return plausibility(self.circumstances, self.plausibility_classifier, facts)

    @property
    def circumstances(self) -> Circumstances:
        return Circumstances(self.facts.evidence, len(self.vocabulary.plain))

    @property
    def predates_plausibility(self) -> bool:
        """Whether plausibility is rough only because an earlier version trained the model."""
        return not self.plausibility_classifier and not self.report.rough

    def similarity(self, first: Ints, second: Ints) -> Floats:
        """Of each pair of entities, from -1 to 1."""
        return self._similarity.of(first, second)

    def most_similar(self, entity: int, count: int) -> tuple[Ints, Floats]:
        """Other entities and their similarities, best first."""
        others = np.delete(np.arange(len(self.vectors)), [entity, *self.vocabulary.deleted])
        return self._similarity.nearest(entity, others, count)

    @cached_property
    def _similarity(self) -> Similarity:
        evidence = self.facts.evidence
        return Similarity(self.vectors, evidence.predictor.entities, evidence.traits)
