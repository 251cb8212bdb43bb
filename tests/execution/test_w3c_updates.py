"""Each W3C update leaves what Oxigraph alone leaves."""

from pyoxigraph import Store
from updating import contents, copy_of, filled, patched, solve
from w3c import EVALUATED_UPDATES, each, load_data

from approxsparql.execution.updates import run_update
from approxsparql.storage import Storage
from approxsparql.syntax.parser import parse_update
from approxsparql.syntax.printer import to_sparql


def test_the_manifests_are_read():
    assert len(EVALUATED_UPDATES) > 90
    assert sum(bool(case.named_graphs) for case in EVALUATED_UPDATES) > 50


def left_by_oxigraph(case, text):
    store = load_data(case, Store())
    store.update(text, base_iri=case.iri)
    return contents(store)


@each(EVALUATED_UPDATES)
def test_the_printed_update_does_what_the_original_does(case):
    printed = to_sparql(parse_update(case.text, case.iri))
    assert left_by_oxigraph(case, printed) == left_by_oxigraph(case, case.text)


@each(EVALUATED_UPDATES)
def test_an_update_and_its_dry_run_make_oxigraph_s_change(case):
    update = parse_update(case.text, case.iri)
    storage = filled(Storage(None), load_data(case, Store()))
    before = copy_of(storage)
    expected = left_by_oxigraph(case, case.text)

    preview = run_update(update, storage, solve, dry_run=True)
    assert contents(copy_of(storage)) == contents(before)
    assert contents(patched(before, preview)) == expected

    result = run_update(update, storage, solve, dry_run=False)
    assert contents(copy_of(storage)) == expected
    assert (result.added, result.removed) == (preview.added, preview.removed)
