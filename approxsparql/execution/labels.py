"""The names that people know entities by."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakMethod

import pyoxigraph as ox

from approxsparql.errors import StorageError
from approxsparql.execution.oxigraph import Oxigraph
from approxsparql.execution.results import Term
from approxsparql.model.vocabulary import local_name
from approxsparql.storage.endpoint.remote_store import RemoteStore
from approxsparql.syntax import tree

# Vocabularies differ in namespace far more than in these words. The first is the best.
_NAMING_WORDS = ("preflabel", "label", "name", "title")
_SUBJECT, _PREDICATE, _OBJECT, _GRAPH = map(ox.Variable, "spog")
_FACT = tree.Group((tree.Triple(_SUBJECT, _PREDICATE, _OBJECT),))
_ANY_FACT = tree.Union((_FACT, tree.Group((tree.Graph(_GRAPH, _FACT),))))
_NO_CONTEXT = tree.Query(tree.Ask(), tree.Group(()))


class WeakLabeller:
    """Labels a result that is being shown, without keeping its database open or being pickled."""

    def __init__(self, labels: Callable[[Iterable[Term]], dict[Term, str]]) -> None:
        self._labels = WeakMethod(labels)

    def __call__(self, terms: Iterable[Term]) -> Mapping[Term, str]:
        if labels := self._labels():
            with suppress(StorageError):  # closed by now, or on a server that fails
                return labels(terms)
        return {}

    def __reduce__(self) -> Any:
        return type(None), ()


def is_naming(predicate: str) -> bool:
    return local_name(predicate).lower() in _NAMING_WORDS


def labels_of(store: ox.Store | RemoteStore, terms: Iterable[Term]) -> dict[Term, str]:
    """English is preferred, then no language."""
    subjects = {term for term in terms if isinstance(term, ox.NamedNode | ox.BlankNode)}
    found = []
    for subject, predicate, value, *_ in _naming_triples(store, subjects):
        if isinstance(value, ox.Literal) and value.value:
            rank = _NAMING_WORDS.index(local_name(predicate.value).lower())
            language = (value.language or "").partition("-")[0]
            found.append(((language != "en", language != "", rank, value.value), subject))
    found.sort(key=lambda entry: entry[0], reverse=True)
    return {subject: preference[-1] for preference, subject in found}


def entities_labelled(
    store: ox.Store | RemoteStore, label: str, predicates: Iterable[str]
) -> set[Term]:
    """In any language and letter case. `predicates` are in N-Triples spelling."""
    oxigraph = Oxigraph(store, _NO_CONTEXT)
    naming = [(ox.NamedNode(iri[1:-1]),) for iri in predicates if is_naming(iri[1:-1])]
    lower = ("LCASE", "(", "STR", "(", _OBJECT, ")", ")", "=", "LCASE", "(", ox.Literal(label), ")")
    elements = oxigraph.inline.values([_PREDICATE], naming), _ANY_FACT, _filter(*lower)
    rows = oxigraph.select([_SUBJECT], elements) if naming else []
    return {subject for (subject,) in rows if subject}


def _naming_triples(store: ox.Store | RemoteStore, subjects: set[Any]) -> Iterator[Any]:
    oxigraph = Oxigraph(store, _NO_CONTEXT)
    if not isinstance(store, RemoteStore):
        for predicate in _naming_predicates(oxigraph, subjects):
            for subject in subjects:
                yield from store.quads_for_pattern(subject, predicate, None)
    elif named := [(subject,) for subject in subjects if isinstance(subject, ox.NamedNode)]:
        ending = ox.Literal(f"[/#]({'|'.join(_NAMING_WORDS)})$")
        naming = "REGEX", "(", "STR", "(", _PREDICATE, ")", ",", ending, ",", ox.Literal("i"), ")"
        elements = oxigraph.inline.values([_SUBJECT], named), _ANY_FACT, _filter(*naming)
        yield from oxigraph.select([_SUBJECT, _PREDICATE, _OBJECT], elements)


def _filter(*parts: tree.Part) -> tree.Filter:
    return tree.Filter(tree.Expression(parts))


def _naming_predicates(oxigraph: Oxigraph, subjects: Iterable[Term]) -> list[ox.NamedNode]:
    """Listing a hub's predicates is many times quicker than reading its triples."""
    table = oxigraph.inline.values([_SUBJECT], [(subject,) for subject in subjects])
    used = oxigraph.select([_PREDICATE], [table, tree.Lateral(tree.Group((_ANY_FACT,)))])
    return [p for (p,) in used if isinstance(p, ox.NamedNode) and is_naming(p.value)]
