"""From a planned body over RDF terms to a pattern over numbers.

Whatever the model can't guess is run on Oxigraph here, and goes in as a table.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import pyoxigraph as ox

from approxsparql.execution.numbering import Numbering
from approxsparql.execution.oxigraph import Oxigraph
from approxsparql.inference.pattern import Choice, Edge, Exclusion, Pattern, PlainStep
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.model.vocabulary import Vocabulary, parse_term
from approxsparql.planning.neighbours import connected
from approxsparql.planning.plan import Body
from approxsparql.planning.sites import GraphName, in_graph
from approxsparql.records import record
from approxsparql.syntax.rewriting import with_children
from approxsparql.syntax.scope import in_scope, mentioned
from approxsparql.syntax.tree import Bind, Element, Group, Triple, Values


def edge_of(triple: Triple, vocabulary: Vocabulary) -> Edge | None:
    """None if the model does not know the triple's predicate, or one of its terms."""
    predicate = vocabulary.predicate(triple.predicate)
    source, target = (
        term.value if isinstance(term, ox.Variable) else vocabulary.entity(term)
        for term in (triple.subject, triple.object)
    )
    if predicate is None or source is None or target is None:
        return None
    return Edge(source, 2 * predicate, target)


def is_guessed(triple: Triple, vocabulary: Vocabulary) -> bool:
    if isinstance(triple.predicate, ox.Variable):
        ends = (end for end in (triple.subject, triple.object) if not isinstance(end, ox.Variable))
        return all(vocabulary.entity(end) is not None for end in ends)
    return edge_of(triple, vocabulary) is not None


@record
class Compiler:
    oxigraph: Oxigraph
    numbering: Numbering
    model: Model
    graph: GraphName = None

    def pattern(self, body: Body, outer: Collection[ox.Variable] = ()) -> Pattern:
        """`outer` are the variables that a negated body sees from the match around it."""
        if body.graph:
            return replace(self, graph=body.graph).pattern(replace(body, graph=None), outer)
        vocabulary = self.model.vocabulary
        guessed = [triple for triple in body.triples if is_guessed(triple, vocabulary)]
        exact: list[Element] = [*(t for t in body.triples if t not in guessed), *body.exact]
        exactly_bound, bound = set(in_scope(Group(tuple(exact)))), body.matched.union(outer)
        checks: list[PlainStep | Exclusion] = []
        for extension in body.extensions:
            first = extension.elements[0]
            read = mentioned(first.expression if isinstance(first, Bind) else first)
            inputs = [v for v in read if v in outer or (v in extension.visible and v in bound)]
            outputs = [variable for variable in extension.outputs if variable not in inputs]
            checks.append(self._plain_step(extension.elements, inputs, outputs))
            bound.update(outputs)
        for filter in body.filters:
            seen = [variable for variable in mentioned(filter) if variable in bound]
            if seen and exactly_bound.issuperset(seen):
                exact.append(filter)
            else:
                checks.append(self._plain_step([filter], seen, []))
        for negation in body.negations:
            shared = {variable.value for variable in negation.visible}
            checks.append(Exclusion(self.pattern(negation.body, negation.visible), shared))

        tables = [self.table(in_scope(part), [part]) for part in connected(exact)]
        choices = [Choice(tuple(map(self.pattern, union))) for union in body.unions]
        for triple in guessed:
            if isinstance(triple.predicate, ox.Variable):
                predicates, choice = self._any_predicate(triple, triple.predicate)
                tables.append(predicates)
                choices.append(choice)
        edges = tuple(edge for triple in guessed if (edge := edge_of(triple, vocabulary)))
        # With nothing to wait for, a step is a table, which can give the search its start.
        steps = [check for check in checks if isinstance(check, PlainStep) and not check.variables]
        tables += [step.apply(Table.certain({}, 1)) for step in steps]
        later = tuple(check for check in checks if check not in steps)
        return Pattern(edges, tuple(tables), tuple(choices), later).without_dead_ends()

    def table(self, variables: Sequence[ox.Variable], elements: Iterable[Element]) -> Table:
        where = in_graph(self.graph, Group(tuple(elements)))
        return self.numbering.table(variables, self.oxigraph.select(variables, where.elements))

    def _plain_step(
        self, elements: Sequence[Element], inputs: list[ox.Variable], outputs: list[ox.Variable]
    ) -> PlainStep:
        def apply(table: Table) -> Table:
            rows = self.numbering.bindings(table, inputs)
            given = [self.oxigraph.inline.values(inputs, rows)] if inputs else []
            return self.table([*inputs, *outputs], [*given, *elements])

        return PlainStep(apply, {v.value for v in inputs}, {v.value for v in outputs})

    def _any_predicate(self, triple: Triple, variable: ox.Variable) -> tuple[Table, Choice]:
        """`?s ?p ?o` is a UNION over the predicates that fit, and those with plain values."""
        vocabulary, traits = self.model.vocabulary, self.model.facts.evidence.traits
        branches, predicates = [], []
        for predicate in map(parse_term, vocabulary.predicates):
            fixed = _with_predicate(triple, predicate)
            if (edge := edge_of(fixed, vocabulary)) and all(
                traits.fitting(relation)[source]
                for source, relation, _ in (edge, edge.towards(edge.source))
                if isinstance(source, int)
            ):
                table = self.numbering.table([variable], [(predicate,)])
                branches.append(Pattern(edges=(edge,), tables=(table,)))
                predicates.append((predicate,))
        plain = [(ox.NamedNode(spelling[1:-1]),) for spelling in vocabulary.plain]
        values = self.table(in_scope(triple), [Values((variable,), tuple(plain)), triple])
        every = self.numbering.table([variable], list(dict.fromkeys([*predicates, *plain])))
        return every, Choice((*branches, Pattern(tables=(values,))))


def _with_predicate(triple: Triple, predicate: object) -> Triple:
    """Its variable may stand at an end as well."""
    return with_children(triple, lambda term: predicate if term == triple.predicate else term)
