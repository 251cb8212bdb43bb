"""A syntax tree back to SPARQL, on one line, with precisely the meaning that it was parsed from."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import assert_never

from pyoxigraph import BlankNode, Literal, NamedNode, Variable

from approxsparql.syntax import iris
from approxsparql.syntax.tree import (
    Aggregate,
    Alternative,
    AnyGraph,
    Approx,
    ApproxOptions,
    Ask,
    Bind,
    Clear,
    Construct,
    Create,
    DeleteData,
    Describe,
    Drop,
    Exists,
    Expression,
    Filter,
    From,
    Function,
    Graph,
    Graphs,
    Group,
    GroupKey,
    InsertData,
    Inverse,
    Lateral,
    Load,
    Minus,
    Modify,
    NegatedSet,
    Node,
    Optional,
    OrderKey,
    Part,
    Path,
    Projection,
    Quads,
    Query,
    Repeat,
    Select,
    Sequence,
    Service,
    SubSelect,
    Term,
    Transfer,
    Triple,
    TripleTerm,
    Union,
    Update,
    Values,
)

# Literals that read the same without quotes. A sign would be an operator within an expression.
_BARE_LITERALS = {
    iris.XSD_BOOLEAN: re.compile(r"true|false"),
    iris.XSD_INTEGER: re.compile(r"[0-9]+"),
    iris.XSD_DECIMAL: re.compile(r"[0-9]*\.[0-9]+"),
    iris.XSD_DOUBLE: re.compile(r"[0-9]+(\.[0-9]+)?[eE][+-]?[0-9]+"),
}
_PLAIN_LOCAL_NAME = re.compile(r"(\w[\w-]*)?", re.ASCII)

# A path needs brackets within one that binds as tightly as it does, or more so.
_TIGHTNESS = {Alternative: 1, Sequence: 2, Inverse: 3, Repeat: 4, NegatedSet: 5, NamedNode: 5}


def to_sparql(node: Node, prefixes: Mapping[str, str] | None = None) -> str:
    """Print any node. IRIs are written in full, unless `prefixes` is given to shorten them.

    A whole query or update declares the prefixes that it uses, so its text always stands alone.
    """
    return Printer(prefixes).text(node)


class Printer:
    """Prints nodes, and remembers which prefixes it has used for them."""

    def __init__(self, prefixes: Mapping[str, str] | None) -> None:
        self._prefixes = prefixes
        self._used_prefixes: dict[str, str] = {}

    def text(self, node: Node) -> str:
        match node:
            case NamedNode() | Variable() | Literal() | BlankNode() | TripleTerm():
                return self._term(node)
            case Triple():
                return self._triple(node)
            case Group((SubSelect() as only,)):
                return self.text(only)
            case Group(elements):
                return self._braces(elements)
            case Union(branches):
                return self._joined(" UNION ", branches)
            case Optional(group):
                return f"OPTIONAL {self.text(group)}"
            case Minus(group):
                return f"MINUS {self.text(group)}"
            case Lateral(group):
                return f"LATERAL {self.text(group)}"
            case Graph(name, group):
                return f"GRAPH {self._term(name)} {self.text(group)}"
            case Service(name, group, silent):
                return f"SERVICE {'SILENT ' * silent}{self._term(name)} {self.text(group)}"
            case Filter(Expression((Exists() as exists,))):
                return f"FILTER {self.text(exists)}"
            case Filter(expression):
                return f"FILTER({self.text(expression)})"
            case Bind(expression, variable):
                return f"BIND({self.text(expression)} AS {variable})"
            case Values():
                return self._values(node)
            case SubSelect(query):
                return f"{{ {' '.join(self._clauses(query))} }}"
            case Approx(group, options):
                return " ".join(["APPROX", *_options(options), self.text(group)])

            case Expression(parts):
                return self._parts(parts)
            case Exists(group, negated):
                return f"{'NOT ' * negated}EXISTS {self.text(group)}"
            case Aggregate(name, parts, distinct, separator):
                suffix = "" if separator is None else f"; SEPARATOR={Literal(separator)}"
                return f"{name}({'DISTINCT ' * distinct}{self._parts(parts)}{suffix})"
            case Function(iri):
                return self._term(iri)

            case Alternative(paths):
                return "|".join(self._within(node, path) for path in paths)
            case Sequence(paths):
                return "/".join(self._within(node, path) for path in paths)
            case Inverse(path):
                return f"^{self._within(node, path)}"
            case Repeat(path, modifier):
                return f"{self._within(node, path)}{modifier}"
            case NegatedSet(members):
                return f"!({self._joined('|', members)})"

            case Query():
                clauses = list(self._clauses(node))  # first, to learn which prefixes are used
                return " ".join([*self.prologue(node.base), *clauses])
            case Select(projections, modifier):
                columns = "*" if projections is None else self._joined(" ", projections)
                return f"SELECT {modifier} {columns}" if modifier else f"SELECT {columns}"
            case Construct(template):
                return f"CONSTRUCT {self._braces(template)}"
            case Ask():
                return "ASK"
            case Describe(targets):
                return f"DESCRIBE {'*' if targets is None else self._joined(' ', targets)}"
            case Projection(variable, value):
                return str(variable) if value is None else f"({self.text(value)} AS {variable})"
            case From(graph, named):
                return f"FROM {'NAMED ' * named}{self._graph(graph)}"
            case GroupKey(expression, None) | OrderKey(expression, False):
                is_variable = [type(part) for part in expression.parts] == [Variable]
                return self.text(expression) if is_variable else f"({self.text(expression)})"
            case GroupKey(expression, alias):
                return f"({self.text(expression)} AS {alias})"
            case OrderKey(expression):
                return f"DESC({self.text(expression)})"

            case Update():
                return self._update(node)
            case Quads(graph, triples):
                if graph is None:
                    return self._joined(" . ", triples)
                return f"GRAPH {self._term(graph)} {self._braces(triples)}"
            case InsertData(quads):
                return f"INSERT DATA {self._braces(quads)}"
            case DeleteData(quads):
                return f"DELETE DATA {self._braces(quads)}"
            case Modify():
                return " ".join(self._modify(node))
            case Load(source, target, silent):
                into = "" if target == "DEFAULT" else f" INTO {self._graphs(target)}"
                return f"LOAD {'SILENT ' * silent}{self._term(source)}{into}"
            case Create(graphs, silent) | Clear(graphs, silent) | Drop(graphs, silent):
                return f"{type(node).__name__.upper()} {'SILENT ' * silent}{self._graphs(graphs)}"
            case Transfer(verb, origin, target, silent):
                return (
                    f"{verb} {'SILENT ' * silent}{self._graphs(origin)} TO {self._graphs(target)}"
                )
        assert_never(node)

    def prologue(self, base: str | None = None) -> Iterator[str]:
        """The declarations that the text so far needs."""
        if base is not None:
            yield f"BASE <{base}>"
        for prefix, namespace in self._used_prefixes.items():
            yield f"PREFIX {prefix}: <{namespace}>"

    def _joined(self, separator: str, nodes: Iterable[Node]) -> str:
        return separator.join(map(self.text, nodes))

    def _clauses(self, query: Query) -> Iterator[str]:
        yield self.text(query.form)
        yield from map(self.text, query.dataset)
        yield f"WHERE {self.text(query.where)}"
        if query.group_by:
            yield f"GROUP BY {self._joined(' ', query.group_by)}"
        if query.having:
            yield "HAVING"
            yield from (f"({self.text(condition)})" for condition in query.having)
        if query.order_by:
            yield f"ORDER BY {self._joined(' ', query.order_by)}"
        if query.limit is not None:
            yield f"LIMIT {query.limit}"
        if query.offset is not None:
            yield f"OFFSET {query.offset}"
        if query.values is not None:
            yield self._values(query.values)

    def _update(self, update: Update) -> str:
        """The first base goes to the top: Oxigraph takes no declaration further down."""
        bases = (step.base for step in update.operations if isinstance(step, Modify))
        first_base = base = next(bases, None)
        steps = []
        for step in update.operations:
            declaration = ""
            if isinstance(step, Modify) and step.base != base:
                base, declaration = step.base, f"BASE <{step.base}> "
            steps.append(declaration + self.text(step))
        return " ".join([*self.prologue(first_base), " ; ".join(steps)])

    def _modify(self, modify: Modify) -> Iterator[str]:
        if modify.with_graph is not None:
            yield f"WITH {self._term(modify.with_graph)}"
        if modify.delete:
            yield f"DELETE {self._braces(modify.delete)}"
        if modify.insert or not modify.delete:
            yield f"INSERT {self._braces(modify.insert)}"
        for clause in modify.using:
            yield f"USING {'NAMED ' * clause.named}{self._graph(clause.graph)}"
        yield f"WHERE {self.text(modify.where)}"

    def _graph(self, graph: AnyGraph) -> str:
        return self._term(graph) if isinstance(graph, NamedNode) else str(graph)

    def _graphs(self, graphs: Graphs) -> str:
        return graphs if isinstance(graphs, str) else f"GRAPH {self._term(graphs)}"

    def _braces(self, elements: Iterable[Node]) -> str:
        words = ["{"]
        after_triple = False
        for element in elements:
            if after_triple:
                words.append(".")
            words.append(self.text(element))
            after_triple = isinstance(element, Triple)
        return " ".join([*words, "}"])

    def _values(self, values: Values) -> str:
        term = self._term
        rows = [
            f"({' '.join(['UNDEF' if cell is None else term(cell) for cell in row])})"
            for row in values.rows
        ]
        return " ".join([f"VALUES ({self._joined(' ', values.variables)}) {{", *rows, "}"])

    def _parts(self, parts: Iterable[Part]) -> str:
        """Spaced as people write. The spaces around `<` also keep it from starting an IRI."""
        pieces = []
        after_operand = False
        gap = ""
        for part in parts:
            if not isinstance(part, str):
                pieces.append(gap + self.text(part))
                after_operand = True
                gap = "" if isinstance(part, Function) else " "
                continue
            pieces.append(part if part in (")", ",") else gap + part)
            is_unary = part in ("!", "+", "-") and not after_operand
            is_called = part[0].isalpha() and part not in ("NOT", "IN", "DISTINCT")
            after_operand = part == ")"
            gap = "" if part == "(" or is_unary or is_called else " "
        return "".join(pieces)

    def _within(self, outer: Path, path: Path) -> str:
        needs_brackets = _TIGHTNESS[type(path)] <= _TIGHTNESS[type(outer)]
        return f"({self.text(path)})" if needs_brackets else self.text(path)

    def _triple(self, triple: Triple | TripleTerm) -> str:
        shorthand = self._prefixes is not None and triple.predicate == iris.RDF_TYPE
        verb = "a" if shorthand else self.text(triple.predicate)
        return f"{self._term(triple.subject)} {verb} {self._term(triple.object)}"

    def _term(self, term: Term) -> str:
        if isinstance(term, Literal):
            return self._literal(term)
        if isinstance(term, TripleTerm):
            return f"<<( {self._triple(term)} )>>"
        if self._prefixes and isinstance(term, NamedNode):
            iri = term.value
            for prefix, namespace in self._prefixes.items():
                if iri.startswith(namespace) and _PLAIN_LOCAL_NAME.fullmatch(iri, len(namespace)):
                    self._used_prefixes[prefix] = namespace
                    return f"{prefix}:{iri.removeprefix(namespace)}"
        return str(term)

    def _literal(self, literal: Literal) -> str:
        datatype = literal.datatype
        bare = _BARE_LITERALS.get(datatype)
        if bare and bare.fullmatch(literal.value):
            return literal.value
        if self._prefixes and not literal.language and datatype != iris.XSD_STRING:
            return f"{Literal(literal.value)}^^{self._term(datatype)}"
        return str(literal)


def _options(options: ApproxOptions) -> Iterator[str]:
    written = {
        "TOP": options.top,
        "PER": " ".join(map(str, options.per)) or None,
        "MIN": options.minimum,
        "SCORE": options.score,
        "WHY": options.why,
        "METHOD": options.method,
    }
    return (f"{keyword} {value}" for keyword, value in written.items() if value is not None)
