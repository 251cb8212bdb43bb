"""What the names in one query stand for: its base, its prefixes and its blank nodes."""

import itertools
from collections.abc import Mapping

import pyoxigraph
from pyoxigraph import BlankNode, NamedNode, RdfFormat

from approxsparql.syntax.tree import APPROX_NAMESPACE

_PREDECLARED = {"approx": APPROX_NAMESPACE}


class Names:
    """Its methods raise a ValueError that says why a name stands for nothing."""

    def __init__(self, text: str, base: str | None, prefixes: Mapping[str, str]) -> None:
        self.base: str | None = None
        if base is not None:
            self.base = _absolute(base).value
        self.prefixes = {prefix: self.resolve(iri).value for prefix, iri in prefixes.items()}
        # Fresh labels are counted, not drawn at random, so that one text gives one tree.
        self._stem = next(stem for n in itertools.count() if f"_:{(stem := f'b{n}_')}" not in text)
        self._serial = itertools.count(1)

    def resolve(self, reference: str) -> NamedNode:
        scheme, colon, _ = reference.partition(":")
        if colon and not any(delimiter in scheme for delimiter in "/?#"):
            return _absolute(reference)
        if self.base is None:
            raise ValueError(f"<{reference}> is a relative IRI, and no BASE is declared")
        return _relative(reference, self.base)

    def expand(self, prefixed_name: str) -> NamedNode:
        prefix, _, local = prefixed_name.partition(":")
        namespace = self.prefixes.get(prefix) or _PREDECLARED.get(prefix)
        if namespace is None:
            raise ValueError(f"the prefix '{prefix}:' is not declared; add PREFIX {prefix}: <…>")
        return _absolute(namespace + local.replace("\\", ""))

    def fresh_blank_node(self) -> BlankNode:
        return BlankNode(f"{self._stem}{next(self._serial)}")


def _absolute(iri: str) -> NamedNode:
    try:
        return NamedNode(iri)
    except ValueError as error:
        raise ValueError(f"<{iri}> is not a valid IRI: {error}") from None


def _relative(reference: str, base: str) -> NamedNode:
    """Resolve as Oxigraph does, which offers that only through its parsers.

    `urljoin` would differ: it ignores a base whose scheme it doesn't know.
    """
    escaped = "".join(f"\\U{ord(character):08X}" for character in reference)
    try:
        (quad,) = pyoxigraph.parse(f"<{base}> <{escaped}> 0 .", RdfFormat.TURTLE, base_iri=base)
    except SyntaxError:
        raise ValueError(f"<{reference}> is not a valid IRI") from None
    return NamedNode(quad.predicate.value)
