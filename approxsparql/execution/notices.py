"""Rule 8: say why a pattern gets no guesses."""

from collections.abc import Iterator

import pyoxigraph as ox

from approxsparql.model.vocabulary import Vocabulary
from approxsparql.planning.plan import Plan
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.tree import Triple


def unknown_terms(plan: Plan, store: ox.Store, vocabulary: Vocabulary) -> Iterator[str]:
    for body in (body for group in plan.groups for body in group.alternatives):
        for triple in body.all_triples():
            for term, reason in _reasons(triple, store, vocabulary):
                yield f"{triple.position}: {to_sparql(term, plan.query.prefixes)} {reason}"


def _reasons(
    triple: Triple, store: ox.Store, vocabulary: Vocabulary
) -> Iterator[tuple[ox.NamedNode | ox.Literal, str]]:
    predicate = triple.predicate
    assert isinstance(predicate, ox.NamedNode)
    learned = vocabulary.predicate(predicate) is not None
    if not learned and str(predicate) not in vocabulary.plain:
        used = any(store.quads_for_pattern(None, predicate, None, ox.DefaultGraph()))
        yield predicate, "is new since training, so it must match exactly" if used else _ABSENT
    for term in (triple.subject, triple.object):
        if isinstance(term, ox.NamedNode) and vocabulary.entity(term) is None:
            used = any(store.quads_for_pattern(term, None, None, ox.DefaultGraph()))
            used = used or any(store.quads_for_pattern(None, None, term, ox.DefaultGraph()))
            yield term, "is new since training, so nothing is guessed about it" if used else _ABSENT
        elif isinstance(term, ox.Literal) and learned and vocabulary.entity(term) is None:
            yield term, "is no category that the model knows, so it must match exactly"


_ABSENT = "does not occur in the graph"
