"""Count how traits go together."""

import numpy as np
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.traits import Traits, count_traits, telling_classes
from approxsparql.training.regression import mutual_effects
from approxsparql.training.survey import Survey

RIDGE = 10.0


def collect_traits(adjacency: Adjacency, survey: Survey) -> Traits:
    vocabulary, relation_count = survey.vocabulary, adjacency.relation_count
    classes = telling_classes(adjacency, vocabulary)
    counted = count_traits(adjacency, vocabulary, classes, survey.values)
    # The last trait is everyone's, so it gives the matrix its width.
    amounts = sparse.csr_array(
        (counted["amounts"], counted["traits"], counted["offsets"]), dtype="d"
    )
    has = amounts.sign()
    shares = (has[:, :relation_count].T @ has).toarray() / (has.sum(axis=0) + 1)
    return Traits(
        **counted,
        shares=shares.astype(np.float32),
        effects=mutual_effects(amounts, RIDGE)[:relation_count],
        literal_count=vocabulary.literal_count,
    )
