"""The names that people know entities by."""

from collections.abc import Iterable

import pyoxigraph as ox

from approxsparql.execution.results import Term
from approxsparql.model.vocabulary import local_name

# Vocabularies differ in namespace far more than in these words. The first is the best.
_NAMING_WORDS = ("preflabel", "label", "name", "title")


def label_of(store: ox.Store, term: Term) -> str | None:
    """English is preferred, then no language."""
    if not isinstance(term, ox.NamedNode | ox.BlankNode):
        return None
    found = []
    for _, predicate, value, _ in store.quads_for_pattern(term, None, None):
        word = local_name(predicate.value).lower()
        if word in _NAMING_WORDS and isinstance(value, ox.Literal) and value.value:
            language = (value.language or "").partition("-")[0]
            found.append((language != "en", language != "", _NAMING_WORDS.index(word), value.value))
    return min(found)[-1] if found else None


def entities_labelled(store: ox.Store, label: str, predicates: Iterable[str]) -> set[Term]:
    """In any language and letter case. `predicates` are in N-Triples spelling."""
    iris = (spelling[1:-1] for spelling in predicates)
    return {
        quad.subject
        for iri in iris
        if local_name(iri).lower() in _NAMING_WORDS
        for quad in store.quads_for_pattern(None, ox.NamedNode(iri), None)
        if isinstance(quad.object, ox.Literal) and quad.object.value.casefold() == label.casefold()
    }
