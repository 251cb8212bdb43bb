"""Plain updates, run through the project's own route and by Oxigraph alone."""

from dataclasses import replace

from pyoxigraph import CanonicalizationAlgorithm, Dataset, Store

from approxsparql.execution.results import Solutions
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.tree import Select


def solve(query, _, snapshot):
    """SPARQL has no SELECT without columns, so that one's rows are cut from `SELECT *`."""
    if not query.form.projections:
        rows = snapshot.store.query(to_sparql(replace(query, form=Select(None))))
        return Solutions((), [() for _ in rows])
    rows = snapshot.store.query(to_sparql(query))
    return Solutions(tuple(name.value for name in rows.variables), list(map(tuple, rows)))


def filled(storage, store):
    """The storage, given a store's quads and its named graphs, also the empty ones."""
    with storage.drafting() as draft:
        draft.write(store)
        for graph in store.named_graphs():
            draft.create(graph)
    return storage


def copy_of(storage):
    store = Store()
    with storage.reading() as snapshot:
        store.extend(snapshot.store)
        for graph in snapshot.store.named_graphs():
            store.add_graph(graph)
    return store


def contents(store):
    """The quads up to the labels of blank nodes, and the named graphs."""
    dataset = Dataset(store)
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset), set(store.named_graphs())


def patched(store, preview):
    """The store after a dry run's change, all of which must really be a change."""
    for quad in preview.removed_quads:
        assert quad in store
        store.remove(quad)
    for graph in preview.dropped_graphs:
        assert store.contains_named_graph(graph)
        assert not any(store.quads_for_pattern(None, None, None, graph))
        store.remove_graph(graph)
    for graph in preview.created_graphs:
        assert not store.contains_named_graph(graph)
        store.add_graph(graph)
    for quad in preview.added_quads:
        assert quad not in store
        store.add(quad)
    return store
