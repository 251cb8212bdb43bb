"""Everything that training produces."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.facts import FactModel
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
