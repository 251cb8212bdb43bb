"""Everything that training produces."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.facts import FactModel
from approxsparql.model.plausibility import plausibility
from approxsparql.model.ranker import Ranker
from approxsparql.model.report import TrainingReport
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.scoring.arrays import Floats, Ints


@dataclass(frozen=True)
class Model:
    report: TrainingReport
    vocabulary: Vocabulary
    facts: FactModel
    vectors: Floats  # MPQE's unit vector of each entity
    encoder: dict[str, Floats]
    cosine_line: Floats  # the slope and offset that turn MPQE's cosine into a logit
    ranker: Ranker
    row_weights: Floats  # see `inference.calibration`

    def entities_among(self, terms: Ints) -> Ints:
        """A query numbers the terms that the model does not know after its entities."""
        return terms[terms < len(self.vectors)]

    def plausibility(self, facts: Ints) -> Floats:
        """Of each row (subject, predicate, object), judged without any link between its ends."""
        return plausibility(self.facts.evidence, facts)

    @property
    def predates_plausibility(self) -> bool:
        """Whether plausibility is rough only because an earlier version trained the model."""
        return False

    def similarity(self, first: Ints, second: Ints) -> Floats:
        """Of each pair of entities, from -1 to 1."""
        cosines = np.vecdot(self.vectors[first], self.vectors[second]).astype(np.float64)
        return np.where(first == second, 1, cosines.clip(-1, 1))

    def most_similar(self, entity: int, count: int) -> tuple[Ints, Floats]:
        """Other entities and their similarities, best first."""
        others = np.delete(np.arange(len(self.vectors)), entity)
        similarities = self.similarity(np.full(len(others), entity), others)
        best = np.argsort(-similarities, kind="stable")[:count]
        return others[best], similarities[best]

    def with_changes(self, added: Ints, removed: Ints) -> Self:
        """The same model, walking a graph that has gained and lost these facts."""
        graph = self.facts.evidence.adjacency
        shape = graph.entity_count, graph.relation_count // 2, graph.entity_count
        facts = graph.facts()
        gone = np.isin(np.ravel_multi_index(facts.T, shape), np.ravel_multi_index(removed.T, shape))
        return self.with_facts(np.concatenate([facts[~gone], added]))

    def with_facts(self, facts: Ints) -> Self:
        graph = Adjacency.of(facts, len(self.vocabulary.entities), len(self.vocabulary.predicates))
        evidence = replace(self.facts.evidence, adjacency=graph)
        return replace(self, facts=replace(self.facts, evidence=evidence))
