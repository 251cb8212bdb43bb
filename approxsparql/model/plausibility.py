"""How well a fact fits the rest of the graph."""

import numpy as np

from approxsparql.model.evidence import Evidence
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.probability import sigmoid


def plausibility(evidence: Evidence, facts: Ints) -> Floats:
    """By the rules of two steps or more, whose paths never use a link between the two ends."""
    graph, rules, support = evidence.adjacency, evidence.path_rules, np.zeros(len(facts))
    questions = graph.question(facts[:, 0], 2 * facts[:, 1])
    for question in np.unique(questions):
        source, relation = divmod(int(question), graph.relation_count)
        (_, fired, targets), _ = rules.fire(graph, np.array([source]), relation)
        confidences = rules.mean_confidences[fired] * (rules.lengths[fired] > 1)
        rows = questions == question
        support[rows] = np.bincount(targets, confidences, graph.entity_count)[facts[rows, 2]]
    return sigmoid(1.5 * np.log1p(100 * support) - 3)
