"""The names that people know entities by."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakMethod

import pyoxigraph as ox

from approxsparql.errors import StorageError
from approxsparql.execution.oxigraph import Oxigraph
from approxsparql.execution.results import Term
from approxsparql.model.vocabulary import local_name
from approxsparql.syntax import tree

# Vocabularies differ in namespace far more than in these words. The first is the best.
_NAMING_WORDS = ("preflabel", "label", "name", "title")
_SUBJECT, _PREDICATE, _OBJECT, _GRAPH = map(ox.Variable, "spog")


class WeakLabeller:
    """Labels a result that is being shown, without keeping its database open or being pickled."""

    def __init__(self, labels: Callable[[Iterable[Term]], dict[Term, str]]) -> None:
        self._labels = WeakMethod(labels)

    def __call__(self, terms: Iterable[Term]) -> Mapping[Term, str]:
        if labels := self._labels():
            with suppress(StorageError):  # closed by now
                return labels(terms)
        return {}

    def __reduce__(self) -> Any:
        return type(None), ()


def is_naming(predicate: str) -> bool:
    return local_name(predicate).lower() in _NAMING_WORDS


def labels_of(store: ox.Store, terms: Iterable[Term]) -> dict[Term, str]:
    """English is preferred, then no language."""
    subjects = {term for term in terms if isinstance(term, ox.NamedNode | ox.BlankNode)}
    found = []
    for predicate in _naming_predicates(store, subjects):
        rank = _NAMING_WORDS.index(local_name(predicate.value).lower())
        for subject in subjects:
            for _, _, value, _ in store.quads_for_pattern(subject, predicate, None):
                if isinstance(value, ox.Literal) and value.value:
                    language = (value.language or "").partition("-")[0]
                    found.append(((language != "en", language != "", rank, value.value), subject))
    found.sort(key=lambda entry: entry[0], reverse=True)
    return {subject: preference[-1] for preference, subject in found}


def entities_labelled(store: ox.Store, label: str, predicates: Iterable[str]) -> set[Term]:
    """In any language and letter case. `predicates` are in N-Triples spelling."""
    iris = (spelling[1:-1] for spelling in predicates)
    return {
        quad.subject
        for iri in iris
        if is_naming(iri)
        for quad in store.quads_for_pattern(None, ox.NamedNode(iri), None)
        if isinstance(quad.object, ox.Literal) and quad.object.value.casefold() == label.casefold()
    }


def _naming_predicates(store: ox.Store, subjects: Iterable[Term]) -> list[ox.NamedNode]:
    """Listing a hub's predicates is many times quicker than reading its triples."""
    oxigraph = Oxigraph(store, tree.Query(tree.Ask(), tree.Group(())))
    table = oxigraph.inline.values([_SUBJECT], [(subject,) for subject in subjects])
    fact = tree.Group((tree.Triple(_SUBJECT, _PREDICATE, _OBJECT),))
    anywhere = tree.Union((fact, tree.Group((tree.Graph(_GRAPH, fact),))))
    used = oxigraph.select([_PREDICATE], [table, tree.Lateral(tree.Group((anywhere,)))])
    return [p for (p,) in used if isinstance(p, ox.NamedNode) and is_naming(p.value)]
