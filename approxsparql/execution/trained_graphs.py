"""The graphs that a model has learned from, which are the only ones it can guess in."""

import pyoxigraph as ox

from approxsparql.errors import TrainingError, UnsupportedQueryError
from approxsparql.model.model import Model
from approxsparql.model.report import DEFAULT_GRAPH
from approxsparql.planning.plan import Plan
from approxsparql.planning.sites import GraphName
from approxsparql.syntax.tree import From

Graph = ox.NamedNode | ox.DefaultGraph


def graph_named(name: str | ox.NamedNode) -> Graph:
    if isinstance(name, ox.NamedNode):
        return name
    try:
        return (
            ox.DefaultGraph() if name.lower() == DEFAULT_GRAPH else ox.NamedNode(name.strip("<>"))
        )
    except ValueError as error:
        message = f"a graph to train on is 'default' or an absolute IRI, not {name!r}: {error}"
        raise TrainingError(message) from error


def trained_graphs(model: Model) -> list[Graph]:
    return list(map(graph_named, model.report.graphs))


def refuse_other_graphs(plan: Plan, model: Model) -> None:
    """Rule 8."""
    trained = trained_graphs(model)
    for group in plan.groups:
        for name in dict.fromkeys(name for _, name in group.all_triples()):
            graphs = _read_graphs(name, plan.query.dataset)
            if not graphs:
                missing = "FROM" if name is None else f"FROM NAMED {name}"
                message = f"APPROX has no graph to read here: the query's dataset lacks a {missing}"
                raise UnsupportedQueryError(message, group.position)
            for graph in (graph for graph in graphs if graph not in trained):
                raise UnsupportedQueryError(
                    f"APPROX reads {_in_words(graph)}, but the model was trained on "
                    f"{' and '.join(map(_in_words, trained))}: "
                    "choose the graph with FROM or GRAPH, or run `approxsparql train --graph`",
                    group.position,
                )


def _read_graphs(name: GraphName, dataset: tuple[From, ...]) -> list[Graph]:
    assert not isinstance(name, ox.Variable)
    if not dataset:
        return [name or ox.DefaultGraph()]
    if name is None:
        return [clause.graph for clause in dataset if not clause.named]
    return [name] * (From(name, named=True) in dataset)


def _in_words(graph: Graph) -> str:
    return "the default graph" if isinstance(graph, ox.DefaultGraph) else str(graph)
