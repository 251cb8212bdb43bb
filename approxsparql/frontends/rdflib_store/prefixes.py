"""rdflib's namespaces, and the database's prefixes."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache

from pyoxigraph import NamedNode
from rdflib import Graph, URIRef
from rdflib.plugins.stores.memory import SimpleMemory

_MADE_UP = re.compile(r"ns\d+")  # by a serializer


class Namespaces(SimpleMemory):
    """They behave as in rdflib's own stores, and know which of them the database lacks."""

    def __init__(self) -> None:
        super().__init__()
        self._saved: dict[str, str] = {}
        self._to_defend: set[str] = set()

    def adopt(self, saved: Mapping[str, str]) -> None:
        """A graph binds rdflib's prefixes when it first needs one. They must not oust these."""
        self._saved = dict(saved)
        self._to_defend = set(saved.values()) if self.namespace("rdf") is None else set()
        for prefix, namespace in saved.items():
            super().bind(prefix, URIRef(namespace))

    def bind(self, prefix: str, namespace: URIRef, override: bool = True) -> None:
        if str(namespace) in self._to_defend and _is_built_in(prefix, str(namespace)):
            self._to_defend.remove(str(namespace))
        else:
            super().bind(prefix, namespace, override)

    def unsaved(self) -> dict[str, str]:
        """Not those that rdflib binds by itself."""
        return {
            prefix: namespace
            for prefix, namespace in _declared(dict(self.namespaces())).items()
            if self._saved.get(prefix) != namespace
            and not (_is_built_in(prefix, namespace) or _MADE_UP.fullmatch(prefix))
        }

    def mark_saved(self, prefixes: Mapping[str, str]) -> None:
        self._saved |= prefixes


def usable(namespaces: Mapping[str, object], saved: Mapping[str, str]) -> dict[str, str]:
    """What a query need not declare."""
    return {**_built_in(), **saved, **_declared(namespaces)}


def _declared(namespaces: Mapping[str, object]) -> dict[str, str]:
    """rdflib lets any text be a namespace. One that is no IRI must not fail every query."""
    spelled = ((prefix or "", str(namespace)) for prefix, namespace in namespaces.items())
    return {prefix: namespace for prefix, namespace in spelled if _is_iri(namespace)}


def _is_built_in(prefix: str, namespace: str) -> bool:
    """Where `schema` is taken, rdflib binds `schema1`."""
    return _built_in().get(prefix.rstrip("0123456789")) == namespace


@cache
def _built_in() -> dict[str, str]:
    return _declared(dict(Graph().namespaces()))


@lru_cache(maxsize=1024)
def _is_iri(text: str) -> bool:
    with suppress(ValueError):
        return bool(NamedNode(text).value)
    return False
