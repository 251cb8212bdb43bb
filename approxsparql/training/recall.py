"""Measure how much of a fact's score comes from having been trained on.

The embeddings, the associations and the rules with constants all remember single facts. So a fact
that is deleted would come back as a confident guess, on the strength of having been there.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from approxsparql.model.facts import FactModel
from approxsparql.model.following import Follower, without
from approxsparql.model.model import Model
from approxsparql.scoring.arrays import Floats, Ints

SAMPLED_FACTS = 400
LARGEST_SHARE = 0.03  # deleting more would take the sample's evidence away too


def measure_recall(model: Model, unspoilt: FactModel, held: Ints, rng: Generator) -> Floats:
    """In logits: facts that `model` learned and lost, against those that `unspoilt` never saw."""
    follower, graph = Follower(model), model.facts.evidence.adjacency
    facts = graph.facts()
    count = min(SAMPLED_FACTS, int(LARGEST_SHARE * len(facts)))
    # Like a held-out fact, none is the last one of an entity.
    spare = np.flatnonzero((graph.degrees[facts[:, ::2]] > 1).all(axis=1))
    lost = facts[rng.choice(spare, min(count, len(spare)), replace=False)]
    around = follower.around(np.unique(lost[:, ::2]))
    bereft, _ = follower.model_for(replace(around, facts=without(around.facts, lost)))
    unseen = rng.permutation(held)[:SAMPLED_FACTS]
    gap = _mean_logit(bereft.facts, lost) - _mean_logit(unspoilt, unseen)
    return np.array(max(gap, 0), np.float32)


def _mean_logit(model: FactModel, facts: Ints) -> float:
    total = 0.0
    for fact in facts:
        subject, relation, target = fact[:1], 2 * int(fact[1]), fact[2:]
        clues = model.evidence.clues(subject, relation)
        total += model.logits(subject, relation, target, clues).item()
    return total / max(len(facts), 1)
