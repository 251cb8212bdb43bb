"""The graphs that a model has learned from, which are the only ones it can guess in."""

from collections.abc import Iterable, Iterator

import pyoxigraph as ox

from approxsparql.errors import TrainingError, UnsupportedQueryError
from approxsparql.model.model import Model
from approxsparql.planning.plan import GroupPlan, Plan
from approxsparql.planning.sites import GraphName
from approxsparql.storage.graphs import Graph, graph_named
from approxsparql.syntax.tree import AnyGraph, From

Name = str | ox.NamedNode


def graphs_to_train_on(names: Iterable[Name] | Name | None) -> list[Graph]:
    if names is None:
        return [ox.DefaultGraph()]
    listed = [names] if isinstance(names, Name) else names
    try:
        return [graph_named(name.strip("<>") if isinstance(name, str) else name) for name in listed]
    except ValueError as error:
        raise TrainingError(f"a graph to train on is {error}") from error


def trained_graphs(model: Model) -> list[Graph]:
    return list(map(graph_named, model.report.graphs))


def refuse_other_graphs(plan: Plan, model: Model) -> None:
    """Rule 8."""
    trained = trained_graphs(model)
    for group, name, graphs in _reads(plan):
        if not graphs:
            missing = "FROM" if name is None else f"FROM NAMED {name}"
            message = f"APPROX has no graph to read here: the query's dataset lacks a {missing}"
            raise UnsupportedQueryError(message, group.position)
        if others := [graph for graph in graphs if graph not in trained]:
            raise UnsupportedQueryError(
                f"APPROX reads {_in_words(others)}, but the model was trained on "
                f"{_in_words(trained)}: choose the graph with FROM or GRAPH, "
                "or run `approxsparql train --graph`",
                group.position,
            )


def partly_read_graphs(plan: Plan, model: Model) -> Iterator[str]:
    for group, _, graphs in _reads(plan):
        if unread := [graph for graph in trained_graphs(model) if graph not in graphs]:
            yield (
                f"{group.position}: the model also learned from {_in_words(unread)}, "
                "whose facts are not exact here, but count as certain in likely rows"
            )


def _reads(plan: Plan) -> Iterator[tuple[GroupPlan, GraphName, list[AnyGraph]]]:
    for group in plan.groups:
        for name in dict.fromkeys(name for _, name in group.all_triples()):
            yield group, name, _read_graphs(name, plan.query.dataset)


def _read_graphs(name: GraphName, dataset: tuple[From, ...]) -> list[AnyGraph]:
    assert not isinstance(name, ox.Variable)
    if not dataset:
        return [name or ox.DefaultGraph()]
    if name is None:
        return [clause.graph for clause in dataset if not clause.named]
    return [name] if From(name, named=True) in dataset else []


def _in_words(graphs: Iterable[AnyGraph]) -> str:
    names = ("the default graph" if g == ox.DefaultGraph() else str(g) for g in graphs)
    return " and ".join(names)
