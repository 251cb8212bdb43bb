"""The rules of updates that a grammar can't express."""

from collections.abc import Iterator

from pyoxigraph import BlankNode, Literal, Variable

from approxsparql.errors import Position
from approxsparql.syntax.checks import check_query
from approxsparql.syntax.diagnostics import Mistake
from approxsparql.syntax.tree import (
    Ask,
    Atom,
    DeleteData,
    InsertData,
    Modify,
    Query,
    Template,
    Triple,
    TripleTerm,
    Update,
)


def check_update(update: Update) -> None:
    """Raise a Mistake for the first rule that the update breaks."""
    used_labels: set[BlankNode] = set()
    for operation in update.operations:
        match operation:
            case InsertData(quads):
                _check_data(quads)
                _check_new_labels(quads, used_labels)
            case DeleteData(quads):
                _check_data(quads)
                _check_no_blank_node(quads)
            case Modify():
                _check_no_blank_node(operation.delete)
                check_query(Query(Ask(), operation.where))


def _check_data(data: Template) -> None:
    for term, position in _terms(data):
        if isinstance(term, Variable):
            reason = f"DATA can't hold the variable {term}; leave DATA out, and add a WHERE clause"
            raise Mistake(reason, position)
    for quads in data:
        for triple in quads.triples:
            _check_subjects(triple, triple.position)


def _check_subjects(triple: Triple | TripleTerm, position: Position | None) -> None:
    if isinstance(triple.subject, Literal | TripleTerm):
        raise Mistake("in DATA, a subject must be an IRI or a blank node", position)
    if isinstance(triple.object, TripleTerm):
        _check_subjects(triple.object, position)


def _check_new_labels(data: Template, used: set[BlankNode]) -> None:
    labels = set()
    for term, position in _terms(data):
        if isinstance(term, BlankNode):
            if term in used:
                reason = f"{term} is used in two INSERT DATA operations; join them, or rename one"
                raise Mistake(reason, position)
            labels.add(term)
    used |= labels


def _check_no_blank_node(template: Template) -> None:
    for term, position in _terms(template):
        if isinstance(term, BlankNode):
            reason = "a blank node in DELETE would be a new one, and match nothing"
            raise Mistake(f"{reason}; bind a variable to the node in WHERE", position)


def _terms(template: Template) -> Iterator[tuple[Atom, Position | None]]:
    """Each term, with the position of its triple."""
    for quads in template:
        if quads.graph is not None:
            yield quads.graph, quads.triples[0].position
        for triple in quads.triples:
            for term in _atoms(triple):
                yield term, triple.position


def _atoms(triple: Triple | TripleTerm) -> Iterator[Atom]:
    """Several times quicker than `walk`, which counts in a large DATA block."""
    for term in (triple.subject, triple.predicate, triple.object):
        if isinstance(term, Atom):
            yield term
        elif isinstance(term, TripleTerm):
            yield from _atoms(term)
