"""Collect each entity's traits, and count how traits go together."""

import numpy as np
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.traits import Traits
from approxsparql.scoring.arrays import Ints
from approxsparql.training.regression import mutual_effects
from approxsparql.training.survey import Survey

TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
CLASSES_OF_EVERYTHING = (
    "<http://www.w3.org/2002/07/owl#Thing>",
    "<http://www.w3.org/2002/07/owl#NamedIndividual>",
    "<http://www.w3.org/2000/01/rdf-schema#Resource>",
    "<http://schema.org/Thing>",
    "<https://schema.org/Thing>",
)
MOST_CLASSES = 3_000  # the regression inverts a matrix of this size
RIDGE = 10.0


def collect_traits(adjacency: Adjacency, survey: Survey) -> Traits:
    typing = survey.vocabulary.predicate(TYPE)
    relations = _counts(adjacency, adjacency.sources, adjacency.relations, adjacency.relation_count)
    classes = _classes(adjacency, survey, typing)
    values = _counts(adjacency, survey.values[:, 0], survey.values[:, 1], len(survey.plain))
    everyone = sparse.csr_array(np.ones((adjacency.entity_count, 1)))
    amounts = sparse.hstack([relations, classes, values, everyone], format="csr").log1p()

    # How little each trait says of an entity's kind. Having some type says nothing.
    vagueness = np.repeat(
        [1, 0, 2, 3], [m.shape[1] for m in (relations, classes, values, everyone)]
    )
    if typing is not None:
        vagueness[2 * typing] = 3
    vagueness = vagueness[amounts.indices]
    least = np.minimum.reduceat(vagueness, amounts.indptr[:-1]).repeat(np.diff(amounts.indptr))

    has = amounts.sign()
    shares = (relations.sign().T @ has).toarray() / (has.sum(axis=0) + 1)
    return Traits(
        amounts.indptr.astype(np.int64),
        amounts.indices.astype(np.int64),
        amounts.data.astype(np.float32),
        vagueness == least,
        shares.astype(np.float32),
        mutual_effects(amounts, RIDGE)[: adjacency.relation_count],
        survey.vocabulary.literal_count,
    )


def _classes(adjacency: Adjacency, survey: Survey, typing: int | None) -> sparse.csr_array:
    """Entities by the classes that tell one kind from another."""
    typed = adjacency.relations == (-1 if typing is None else 2 * typing)
    members, classes = adjacency.sources[typed], adjacency.targets[typed]
    sizes = np.bincount(classes, minlength=adjacency.entity_count)
    if np.count_nonzero(sizes) > 2:
        sizes[sizes == len(np.unique(members))] = 0
    for spelling in CLASSES_OF_EVERYTHING:
        if (number := survey.vocabulary.entity(spelling)) is not None:
            sizes[number] = 0
    telling = np.argsort(-sizes, kind="stable")[: min(MOST_CLASSES, np.count_nonzero(sizes))]
    return _counts(adjacency, members, classes, adjacency.entity_count)[:, telling]


def _counts(adjacency: Adjacency, entities: Ints, columns: Ints, width: int) -> sparse.csr_array:
    shape = adjacency.entity_count, width
    return sparse.csr_array((np.ones(len(entities)), (entities, columns)), shape)
