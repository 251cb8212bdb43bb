"""Mine rules with constants, by counting the answers that two questions share."""

import numpy as np
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import places_in_runs, totals_in_runs
from approxsparql.model.rules import DOUBT, ConstantRules
from approxsparql.scoring.arrays import Ints
from approxsparql.training.answers import answer_matrix

MOST_BODIES = 100  # of a head
MOST_BODY_ANSWERS = 20_000  # of a head's bodies together
MOST_QUESTIONS = 300  # that one entity is counted as answering: a hub would cost their square
PAIRS_PER_BATCH = 5_000_000
LEAST_CONFIDENCE = 0.005


def mine_constant_rules(adjacency: Adjacency) -> ConstantRules:
    questions, sizes, answers = answer_matrix(adjacency)
    questions, answers, sizes = questions[sizes > 1], answers[sizes > 1], sizes[sizes > 1]
    answered = _without_hubs(answers.T.tocsr(), sizes)
    head_roles = (questions % adjacency.relation_count) ^ 1
    sources, relations = adjacency.questions()
    roles = sparse.csr_array(
        (np.ones(len(sources), np.float32), (relations, sources)),
        shape=(adjacency.relation_count, adjacency.entity_count),
    )

    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
    work = answers @ np.diff(answered.indptr)
    for role in np.unique(head_roles):
        # Only an entity that has the head's relation at all can speak against a rule.
        eligible = (roles[[role]] @ answered).toarray()[0]
        of_role = np.flatnonzero(head_roles == role)
        cuts = np.flatnonzero(np.diff(work[of_role].cumsum() // PAIRS_PER_BATCH)) + 1
        for batch in np.split(of_role, cuts):
            shared = (answers[batch] @ answered).tocoo()
            heads, bodies = batch[shared.row], shared.col
            confidences = shared.data / (eligible[bodies] + DOUBT)
            good = (shared.data > 1) & (confidences >= LEAST_CONFIDENCE) & (heads != bodies)
            heads, bodies, confidences = heads[good], bodies[good], confidences[good]
            order = np.argsort(heads - confidences.astype(np.float64), kind="stable")
            cheap = totals_in_runs(heads[order], sizes[bodies[order]]) <= MOST_BODY_ANSWERS
            best = order[cheap & (places_in_runs(heads[order]) < MOST_BODIES)]
            found.append((questions[heads[best]], questions[bodies[best]], confidences[best]))

    heads, bodies, confidences = map(np.concatenate, zip(*found, strict=True))
    order = heads.argsort(kind="stable")
    return ConstantRules.of(
        heads[order], bodies[order], confidences[order], adjacency.relation_count
    )


def _without_hubs(answered: sparse.csr_array, sizes: Ints) -> sparse.csr_array:
    """Keep only each entity's widest questions."""
    pairs = answered.tocoo()
    order = np.lexsort((-sizes[pairs.col], pairs.row))
    kept = order[places_in_runs(pairs.row[order]) < MOST_QUESTIONS]
    return sparse.csr_array((pairs.data[kept], (pairs.row[kept], pairs.col[kept])), pairs.shape)
