"""Rule 7: which variable holds a group's score, and how far that gets."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pyoxigraph import Literal, Variable

from approxsparql.errors import QueryError
from approxsparql.planning.sites import Site
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import inner_nodes, outline, with_children
from approxsparql.syntax.scope import children, definitions, in_scope, mentioned
from approxsparql.syntax.tree import (
    Approx,
    Bind,
    Expression,
    Group,
    Node,
    Part,
    Projection,
    Query,
    SubSelect,
)

SCORE = Variable("score")

Source = Approx | SubSelect  # of a factor of ?score


def has_joint_score(query: Query) -> bool:
    """Whether a group without SCORE can take part in the rows of the WHERE clause."""
    return any(_sources(query.where, tested_too=False))


def row_scores(query: Query) -> tuple[Variable, ...]:
    """The variables whose product is the score of a row of the WHERE clause."""
    named = [score for score in _named_scores(query.where) if not _binds(query, score)]
    return tuple(dict.fromkeys([SCORE, *named] if has_joint_score(query) else named))


def product_of(scores: Sequence[Variable]) -> Expression:
    """Of those that are bound. If none is, the last term makes it an error, and so unbound."""
    if len(scores) == 1:
        return Expression((scores[0],))
    factors = [part for score in scores for part in ("*", *_first_bound(score, Literal(1.0)))]
    return Expression(("(", *factors[1:], "+", Literal(0), "*", *_first_bound(*scores), ")"))


def name_scores(query: Query, fresh: Iterator[Variable]) -> Query:
    """`APPROX { P } APPROX { Q }`  →  `APPROX SCORE ?a { P } APPROX SCORE ?b { Q }`, and a BIND of
    their product to `?score`."""
    sources = list(_sources(query, tested_too=True))
    if sources and (_binds(query, SCORE) or SCORE in _outputs(query)):
        raise _taken(SCORE, next(node for node in outline(sources[0]) if isinstance(node, Approx)))
    names = {id(source): next(fresh) if sources[1:] else SCORE for source in sources}

    def named(node: Node) -> Node:
        name = names.get(id(node))
        if isinstance(node, Approx):
            return replace(node, options=replace(node.options, score=name)) if name else node
        if isinstance(node, SubSelect):
            return replace(node, query=_exporting(name_scores(node.query, fresh), name or SCORE))
        return node if isinstance(node, tree.Triple) else with_children(node, named)

    query = with_children(query, named)
    if not sources[1:]:
        return query
    parts = set(names.values())
    query = with_children(query, lambda node: _with_products(node, parts, []))
    if factors := [variable for variable in in_scope(query.where) if variable in parts]:
        return replace(
            query, where=Group((*query.where.elements, Bind(product_of(factors), SCORE)))
        )
    return query


def refuse_clashes(site: Site) -> None:
    """A score or a reason is never mixed up with a value of the query's own."""
    approx = site.approx
    for output in filter(None, (approx.options.score, approx.options.why)):
        for _, parent, child in site.upwards():
            beside = [node for node in children(parent) if node is not child]
            if isinstance(parent, Group) and any(output in in_scope(node) for node in beside):
                raise _taken(output, approx)
            if isinstance(parent, Query):
                if _binds(parent, output):
                    raise _taken(output, approx)
                break


def refuse_score_inside(approx: Approx) -> None:
    for output in filter(None, (approx.options.score or SCORE, approx.options.why)):
        if output in set(mentioned(approx.group)).difference(in_scope(approx.group)):
            raise QueryError(
                f"{output} has no value inside the braces: "
                "put the FILTER after them, or write APPROX MIN p",
                approx.position,
            )


def is_shown(site: Site, inserted: Collection[Variable] | None) -> bool:
    """Whether a group's score reaches the output, by itself or in an expression."""
    carriers = {site.approx.options.score}
    for _, parent, _ in site.upwards():
        for name, value in definitions(parent):
            if carriers.intersection(mentioned(value)):
                carriers.add(name)
        if isinstance(parent, Query):
            is_output = not isinstance(parent.form, tree.Describe)
            carriers &= set(mentioned(parent.form) if is_output else ())
    if inserted is not None:
        carriers.intersection_update(inserted)
    return bool(carriers) and not site.is_only_tested


def _sources(node: Node, tested_too: bool) -> Iterator[Source]:
    """The groups without SCORE, and the sub-SELECTs that pass on the `?score` of such groups."""
    for child in inner_nodes(node):
        if isinstance(child, Approx):
            if child.options.score is None:
                yield child
        elif isinstance(child, SubSelect):
            if _passes_score(child.query):
                yield child
        elif tested_too or not isinstance(child, tree.Exists | tree.Minus):
            yield from _sources(child, tested_too)


def _passes_score(query: Query) -> bool:
    return SCORE in in_scope(query) and has_joint_score(query)


def _named_scores(node: Node) -> Iterator[Variable]:
    for child in inner_nodes(node):
        if isinstance(child, Approx):
            yield from filter(None, [child.options.score])
        elif isinstance(child, SubSelect):
            yield from (v for v in _named_scores(child.query.where) if v in in_scope(child))
        elif not isinstance(child, tree.Exists | tree.Minus):
            yield from _named_scores(child)


def _binds(node: Node, variable: Variable) -> bool:
    """Whether anything but an APPROX option gives the variable a value, within one SELECT."""
    match node:
        case SubSelect(query):
            return variable in in_scope(query) and variable not in row_scores(query)
        case tree.Triple() | tree.Values():
            return variable in in_scope(node)
        case tree.Construct():
            return False
        case tree.Graph(name) if name == variable:
            return True
    defined = (name for name, _ in definitions(node))
    return variable in defined or any(_binds(child, variable) for child in children(node))


def _outputs(node: Node) -> Iterator[Variable | None]:
    """What SCORE and WHY name, within one SELECT."""
    if isinstance(node, Approx):
        yield from (node.options.score, node.options.why)
    elif isinstance(node, SubSelect):
        yield from (v for v in _named_scores(node.query.where) if v in in_scope(node))
    else:
        for child in inner_nodes(node):
            yield from _outputs(child)


def _exporting(query: Query, name: Variable) -> Query:
    """`SELECT ?score`  →  `SELECT (?score AS ?name)`"""
    if name == SCORE:
        return query
    renamed = Projection(name, Expression((SCORE,)))
    form = with_children(query.form, lambda p: renamed if p.variable == SCORE else p)
    return replace(query, form=form)


def _with_products(node: Any, parts: set[Variable], factors: list[Variable]) -> Any:
    """In an expression, `?score` is the product within the nearest braces that have any factor."""
    if isinstance(node, Approx | SubSelect | tree.Triple):
        return node
    if isinstance(node, Group):
        factors = [variable for variable in in_scope(node) if variable in parts] or factors
    node = with_children(node, lambda child: _with_products(child, parts, factors))
    if not (isinstance(node, Expression) and factors):
        return node
    written: list[Part] = []
    for part in node.parts:
        if part == SCORE and written[-2:] == ["BOUND", "("]:
            tests = [word for factor in factors for word in ("||", "BOUND", "(", factor, ")")]
            written[-2:] = ["(", *tests[1:]]
        else:
            written += product_of(factors).parts if part == SCORE else [part]
    return Expression(tuple(written))


def _first_bound(*terms: Variable | Literal) -> tuple[Part, ...]:
    return "COALESCE", "(", *[part for term in terms for part in (",", term)][1:], ")"


def _taken(variable: Variable, approx: Approx) -> QueryError:
    option = "reasons with WHY" if variable == approx.options.why else "score with SCORE"
    return QueryError(
        f"the query binds {variable} itself: name another variable for this group's {option} ?v",
        approx.position,
    )
