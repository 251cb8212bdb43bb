"""The entities most like one that a person names."""

import pyoxigraph as ox

from approxsparql.errors import QueryError
from approxsparql.execution.labels import entities_labelled
from approxsparql.execution.results import Solutions, Term
from approxsparql.model.model import Model
from approxsparql.model.vocabulary import local_name, parse_term
from approxsparql.scoring.probability import as_similarity
from approxsparql.storage import Snapshot

MOST_LISTED = 5


def most_similar(entity: Term | str, top: int, snapshot: Snapshot, model: Model) -> Solutions:
    if top < 1:
        raise QueryError(f"the number of similar entities must be at least 1, not {top}")
    vocabulary = model.vocabulary
    term = _meant(entity, snapshot, model) if isinstance(entity, str) else entity
    if (number := vocabulary.entity(term)) is None:
        raise QueryError(
            f"the model does not know {term}: it is not in the graph, or has only new predicates"
        )
    others, similarities = model.most_similar(number, top)
    values = map(ox.Literal, as_similarity(similarities).tolist())
    rows = zip(map(vocabulary.term, others.tolist()), values, strict=True)
    return Solutions(("entity", "similarity"), list(rows), prefixes=snapshot.prefixes)


def _meant(name: str, snapshot: Snapshot, model: Model) -> Term:
    """A term as it is written in a query, an IRI without brackets, a label, or an IRI's end."""
    vocabulary = model.vocabulary
    prefix, colon, rest = name.partition(":")
    expanded = (
        [f"<{snapshot.prefixes[prefix]}{rest}>"] if colon and prefix in snapshot.prefixes else []
    )
    for spelling in (name, *expanded, f"<{name}>"):
        if (number := vocabulary.entity(spelling)) is not None:
            return vocabulary.term(number)
    labelled = entities_labelled(snapshot.store, name, vocabulary.plain)
    found = sorted(str(term) for term in labelled if vocabulary.entity(term) is not None) or [
        spelling
        for spelling in vocabulary.entities
        if spelling.startswith("<") and local_name(spelling[1:-1]) == name
        if vocabulary.entity(spelling) is not None
    ]
    if not found:
        raise QueryError(f"the model knows no entity with the IRI or label {name!r}")
    if found[1:]:
        listed = ", ".join(found[:MOST_LISTED]) + ", …" * bool(found[MOST_LISTED:])
        raise QueryError(f"{name!r} fits {len(found):,} entities, so give the IRI of one: {listed}")
    return parse_term(found[0])
