"""Property paths, and the expansion of lists, brackets and annotations to plain triples.

Triples come out in the order of Oxigraph's own expansion, nested ones first. Its join order
depends on that, and so does the order of the rows.
"""

import typing
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lark import Token, v_args
from pyoxigraph import NamedNode, Variable

from approxsparql.syntax import iris
from approxsparql.syntax.builder.rules import Rules, Written, query_names
from approxsparql.syntax.diagnostics import Mistake, position_of
from approxsparql.syntax.tree import (
    Alternative,
    Inverse,
    NegatedSet,
    Path,
    Repeat,
    Sequence,
    Term,
    Triple,
    TripleTerm,
)


@dataclass(slots=True)
class Annotated(Written[Term]):
    """An object, and the reifiers of the triple that it ends."""

    reifiers: tuple[Written[Term], ...] = ()


class Property(typing.NamedTuple):
    predicate: Written[Path | Variable]
    objects: tuple[Written[Term], ...]


class Annotation(typing.NamedTuple):
    bracket: Token
    properties: tuple[Property, ...]


@v_args(inline=True)
class TripleRules(Rules):
    def same_subject(self, subject: Written[Term], *properties: Property) -> tuple[Triple, ...]:
        return (*subject.triples, *_nested(properties), *_stated(subject, properties))

    def about_reified_triple(
        self, subject: Written[Term], *properties: Property
    ) -> tuple[Triple, ...]:
        return (*_nested(properties), *subject.triples, *_stated(subject, properties))

    def property(self, predicate: Written[Path | Variable], *objects: Written[Term]) -> Property:
        return Property(predicate, objects)

    def blank_node_properties(self, bracket: Token, *properties: Property) -> Written[Term]:
        node = _anonymous(bracket)
        return Written(node.value, bracket, self.same_subject(node, *properties))

    def collection(self, parenthesis: Token, *members: Written[Term]) -> Written[Term]:
        triples: list[Triple] = []
        rest: Term = iris.RDF_NIL
        for member in reversed(members):
            cell = query_names.get().fresh_blank_node()
            triples.append(Triple(cell, iris.RDF_FIRST, member.value, member.position))
            triples.append(Triple(cell, iris.RDF_REST, rest, member.position))
            triples.extend(member.triples)
            rest = cell
        return Written(rest, parenthesis, tuple(triples))

    def reified_triple(
        self,
        bracket: Token,
        subject: Written[Term],
        predicate: Written[NamedNode | Variable],
        object_: Written[Term],
        reifier: Written[Term] | None,
    ) -> Written[Term]:
        node = (reifier or _anonymous(bracket)).value
        term = TripleTerm(subject.value, predicate.value, object_.value)
        link = Triple(node, iris.RDF_REIFIES, term, position_of(bracket))
        return Written(node, bracket, (link, *subject.triples, *object_.triples))

    def reifier(self, tilde: Token, name: Written[Term] | None) -> Written[Term]:
        return name or _anonymous(tilde)

    def annotation(self, bracket: Token, *properties: Property) -> Annotation:
        return Annotation(bracket, properties)

    def object(self, node: Written[Term], *notes: Written[Term] | Annotation) -> Annotated:
        """An annotation is about the reifier just before it, or else about a new one."""
        triples = list(node.triples)
        reifiers: list[Written[Term]] = []
        for previous, note in zip((None, *notes), notes, strict=False):
            if isinstance(note, Written):
                reifiers.append(note)
                continue
            if not isinstance(previous, Written):
                reifiers.append(_anonymous(note.bracket))
            triples += *_stated(reifiers[-1], note.properties), *_nested(note.properties)
        return Annotated(node.value, node.start, tuple(triples), tuple(reifiers))

    def path(self, *options: Written[Path]) -> Written[Path]:
        return Written(Alternative(tuple(option.value for option in options)), options[0].start)

    def sequence(self, *steps: Written[Path]) -> Written[Path]:
        return Written(Sequence(tuple(step.value for step in steps)), steps[0].start)

    def inverse(self, caret: Token, path: Written[Path]) -> Written[Path]:
        return Written(Inverse(path.value), caret)

    def repeat(self, path: Written[Path], modifier: Token) -> Written[Path]:
        return Written(Repeat(path.value, modifier.value), path.start)

    def negated_set(self, bang: Token, *members: Written[NamedNode | Inverse]) -> Written[Path]:
        return Written(NegatedSet(tuple(member.value for member in members)), bang)


def without_paths(template: Iterable[Triple]) -> tuple[Triple, ...]:
    triples = tuple(template)
    for triple in triples:
        if not isinstance(triple.predicate, NamedNode | Variable):
            raise Mistake("a template or a DATA block can't hold a property path", triple.position)
    return triples


def _anonymous(start: Token) -> Written[Term]:
    return Written(query_names.get().fresh_blank_node(), start)


def _nested(properties: tuple[Property, ...]) -> Iterator[Triple]:
    for _, objects in properties:
        for object_ in objects:
            yield from object_.triples


def _stated(subject: Written[Term], properties: tuple[Property, ...]) -> Iterator[Triple]:
    for index, (predicate, objects) in enumerate(properties):
        for place, object_ in enumerate(objects):
            start = object_ if place else predicate if index else subject
            triple = Triple(subject.value, predicate.value, object_.value, start.position)
            if isinstance(object_, Annotated):
                yield from (_reification(triple, reifier) for reifier in object_.reifiers)
            yield triple


def _reification(triple: Triple, reifier: Written[Term]) -> Triple:
    subject, predicate, object_ = triple.subject, triple.predicate, triple.object
    while isinstance(predicate, Inverse):
        subject, predicate, object_ = object_, predicate.path, subject
    if not isinstance(predicate, NamedNode | Variable):
        raise Mistake("a property path can't be reified or annotated", reifier.position)
    term = TripleTerm(subject, predicate, object_)
    return Triple(reifier.value, iris.RDF_REIFIES, term, reifier.position)
