"""Property paths, and the expansion of `;`, `,`, `[ ]` and `( )` to plain triples.

Triples come out in the order of Oxigraph's own expansion, nested ones first. Its join order
depends on that, and so does the order of the rows.
"""

import typing
from collections.abc import Iterator

from lark import Token, v_args
from pyoxigraph import NamedNode, Variable

from approxsparql.syntax import iris
from approxsparql.syntax.builder.rules import Rules, Written, query_names
from approxsparql.syntax.diagnostics import position_of
from approxsparql.syntax.tree import (
    Alternative,
    Inverse,
    NegatedSet,
    Path,
    Repeat,
    Sequence,
    Term,
    Triple,
)


class Property(typing.NamedTuple):
    predicate: Written[Path | Variable]
    objects: tuple[Written[Term], ...]


@v_args(inline=True)
class TripleRules(Rules):
    def same_subject(self, subject: Written[Term], *properties: Property) -> tuple[Triple, ...]:
        return (*subject.triples, *_expanded(subject, properties))

    def property(self, predicate: Written[Path | Variable], *objects: Written[Term]) -> Property:
        return Property(predicate, objects)

    def blank_node_properties(self, bracket: Token, *properties: Property) -> Written[Term]:
        node = query_names.get().fresh_blank_node()
        return Written(node, bracket, tuple(_expanded(Written(node, bracket), properties)))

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


def _expanded(subject: Written[Term], properties: tuple[Property, ...]) -> Iterator[Triple]:
    for _, objects in properties:
        for object_ in objects:
            yield from object_.triples
    for index, (predicate, (first, *others)) in enumerate(properties):
        start = predicate.start if index else subject.start
        yield Triple(subject.value, predicate.value, first.value, position_of(start))
        for other in others:
            yield Triple(subject.value, predicate.value, other.value, other.position)
