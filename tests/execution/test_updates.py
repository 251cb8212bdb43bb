"""Updates, in memory and on disk."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import pytest
from pyoxigraph import Literal, NamedNode, Quad, Store
from updating import contents, copy_of, filled, patched, solve
from web import site_with

from approxsparql.errors import Position, QueryError, StorageError, UnsupportedQueryError
from approxsparql.execution.updates import run_update
from approxsparql.storage import Change, Storage, changes
from approxsparql.storage.changes import BULK_QUADS
from approxsparql.syntax.parser import parse_update

PREFIXES = {"": "urn:", "xsd": "http://www.w3.org/2001/XMLSchema#"}
A, P, G = (NamedNode(f"urn:{name}") for name in "apg")

# Its second and third operations can only be answered on a copy of the store.
THREE_STEPS = """
    INSERT DATA { :a :p 10 GRAPH :new { :a :p 11 } } ;
    DELETE { :a :p ?n } INSERT { :a :q ?n } WHERE { :a :p ?n } ; DROP GRAPH :g ;
    INSERT { :a :r ?n } WHERE { { :a :q ?n } UNION { GRAPH ?g { :a :p ?n } } }
"""


def initial():
    store = Store()
    data = "INSERT DATA { :a :p 1 . [] :q :a GRAPH :g { :a :p 2 } } ; CREATE GRAPH :empty"
    store.update(data, prefixes=PREFIXES)
    return store


def left_by_oxigraph(text):
    store = initial()
    store.update(text, prefixes=PREFIXES)
    return contents(store)


def run(storage, text, solve=solve, dry_run=False):
    return run_update(parse_update(text, prefixes=PREFIXES), storage, solve, dry_run)


def state(storage):
    with storage.reading() as snapshot:
        return snapshot.revision, snapshot.changes_since(0), contents(snapshot.store)


@pytest.fixture(params=["memory", "disk"])
def storage(request, tmp_path):
    path = tmp_path / "db" if request.param == "disk" else None
    return filled(Storage(path, write=True, lock_timeout=10), initial())


@pytest.fixture
def memory():
    return filled(Storage(None), initial())


@pytest.mark.parametrize(
    "text",
    [
        "CREATE GRAPH :new ; CREATE SILENT GRAPH :g ; CLEAR SILENT GRAPH :none",
        "CLEAR ALL",
        "CLEAR NAMED",
        "DROP NAMED",
        "DROP ALL ; INSERT DATA { GRAPH :g { :a :p 2 } }",
        "COPY :empty TO :g",
        "COPY :none TO :g",
        "MOVE :empty TO :new ; MOVE :none TO :none",
        "MOVE SILENT :none TO :g",
        "MOVE DEFAULT TO :g ; ADD :g TO :new ; COPY :new TO DEFAULT",
        "INSERT DATA { GRAPH :new { :a :p 3 } } ; DELETE DATA { GRAPH :new { :a :p 3 } }",
        "INSERT DATA { GRAPH :new { } } ; DELETE DATA { GRAPH :g { :a :p 2 } }",
        "DROP GRAPH :empty ; CREATE GRAPH :new ; INSERT { :a :q ?g } WHERE { GRAPH ?g {} }",
        "INSERT DATA { :a :p '03'^^xsd:int } ; DELETE DATA { :a :p 3, '01'^^xsd:byte }",
        "DELETE { :a :p ?x } INSERT { :a :p ?y } WHERE { VALUES (?x ?y) { (1 7) (7 1) } }",
        "DELETE { ?s :q ?o } INSERT { ?o :q ?s, <<( ?s :q ?o )>> } WHERE { ?s :q ?o }",
        "INSERT { _:b :r 1, 2 . [] :r _:b } WHERE { VALUES ?x { 1 2 } }",
        "INSERT { _:b :r 1 } WHERE { _:b :q :a } ; INSERT { _:b :r 2 } WHERE {}",
        "INSERT { ?o :r 1 . :a ?o 1 ; :r ?unbound, <<( ?o :r 1 )>> } WHERE { :a :p ?o }",
        "INSERT { GRAPH ?o { :a :r 1 } GRAPH ?unbound { :a :r 1 } } WHERE { :a :p ?o }",
        "INSERT { ?s ?p ?o {| :from ?g |} } WHERE { GRAPH ?g { ?s ?p ?o } }",
        "WITH :g DELETE { ?s ?p ?o } INSERT { ?s :r ?o } WHERE { ?s ?p ?o }",
        "WITH :new INSERT { :a :r ?g } WHERE { GRAPH ?g {} }",
        "WITH :empty INSERT { :a :r ?o } USING :g WHERE { { ?s ?p ?o } UNION { GRAPH ?o {} } }",
        "INSERT { :a :r ?o } USING NAMED :g WHERE { { ?s ?p ?o } UNION { GRAPH ?o {} } }",
        "BASE <http://a/> INSERT { :a :r ?o } WHERE { BIND(IRI('b') AS ?o) }",
        THREE_STEPS,
    ],
)
def test_an_update_and_its_dry_run_make_oxigraph_s_change(memory, text):
    preview = run(memory, text, dry_run=True)
    assert contents(patched(copy_of(memory), preview)) == left_by_oxigraph(text)
    run(memory, text)
    assert contents(copy_of(memory)) == left_by_oxigraph(text)


def test_several_operations_are_one_write_with_their_net_change(storage):
    before = set(copy_of(storage))
    result = run(storage, THREE_STEPS)
    after = set(copy_of(storage))
    assert contents(copy_of(storage)) == left_by_oxigraph(THREE_STEPS)
    assert (result.added, result.removed) == (6, 2)
    assert (result.created_graphs, result.dropped_graphs) == ((NamedNode("urn:new"),), (G,))
    with storage.reading() as snapshot:
        assert snapshot.revision == 2
        assert snapshot.changes_since(1) == Change(after - before, before - after)


def test_an_update_that_undoes_itself_is_no_write(storage):
    before = state(storage)
    result = run(storage, "MOVE :g TO :new ; MOVE :new TO :g ; INSERT DATA { :a :p 1 }")
    assert (result.added, result.removed, result.created_graphs) == (0, 0, ())
    assert state(storage) == before


def test_a_bulk_update_is_seen_by_the_next_operation(storage):
    numbers = ",".join(map(str, range(BULK_QUADS + 5)))
    delete = "DELETE { :b :p ?n } WHERE { :b :p ?n FILTER(?n < 2) }"
    text = f"INSERT DATA {{ :b :p {numbers} }} ; {delete}"
    assert run(storage, text).added == BULK_QUADS + 3
    assert len(copy_of(storage)) == len(initial()) + BULK_QUADS + 3
    assert run(storage, "DELETE WHERE { :b :p ?n }").removed == BULK_QUADS + 3
    assert contents(copy_of(storage)) == contents(initial())


def test_solve_gets_the_templates_variables_and_its_notices_are_passed_on(memory):
    columns = []

    def noting(query, inserted, snapshot):
        columns.append([column.variable.value for column in query.form.projections])
        return replace(solve(query, inserted, snapshot), notices=("mind this",))

    text = "DELETE { GRAPH ?g { ?s :p ?o } } INSERT { ?o :p ?x } WHERE { ?s ?p ?o }"
    assert run(memory, f"{text} ; INSERT {{}} WHERE {{}}", noting).notices == ("mind this",)
    assert columns == [["g", "s", "o", "x"], []]


def test_copying_a_graph_that_does_not_exist_gives_a_notice(memory):
    (notice,) = run(memory, "COPY :none TO :g").notices
    assert "<urn:none> does not exist" in notice


# All or nothing


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        ("CREATE GRAPH :new", "<urn:new> already exists"),
        ("CLEAR GRAPH :g", "<urn:g> does not exist"),
        ("DROP GRAPH :none", "<urn:none> does not exist"),
        ("MOVE :none TO DEFAULT", "<urn:none> does not exist"),
    ],
)
def test_a_failing_operation_undoes_those_before_it(storage, operation, reason):
    before = state(storage)
    with pytest.raises(QueryError, match=reason) as failure:
        run(storage, f"{THREE_STEPS};\n{operation}")
    assert failure.value.position == Position(6, 1)
    assert state(storage) == before


def test_ctrl_c_in_a_where_clause_changes_nothing_and_frees_the_lock(storage):
    def interrupted(query, inserted, snapshot):
        raise KeyboardInterrupt

    before = state(storage)
    with pytest.raises(KeyboardInterrupt):
        run(storage, THREE_STEPS, interrupted)
    assert state(storage) == before
    assert run(storage, THREE_STEPS).added


@contextmanager
def ctrl_c_while_applying(line):
    """Interrupt at the given one of the lines that run in the module that changes stores."""
    lines = count()

    def trace(frame, event, _):
        if frame.f_code.co_filename != changes.__file__:
            return None
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(outer)


def test_ctrl_c_at_any_point_of_the_write_changes_nothing(storage):
    text = "MOVE :g TO :new ; CLEAR DEFAULT ; CREATE GRAPH :other"
    before = state(storage)
    stride = 1 if storage.path is None else 11  # a write to disk is slow
    for line in count(0, stride):
        try:
            with ctrl_c_while_applying(line):
                run(storage, text)
            break
        except KeyboardInterrupt:
            assert state(storage) == before
    assert line > 50
    assert contents(copy_of(storage)) == left_by_oxigraph(text)


# Neighbours


def test_concurrent_updates_lose_nothing(storage):
    def increment(_):
        handle = storage if storage.path is None else Storage(storage.path, write=True)
        text = "DELETE { :a :p ?n } INSERT { :a :p ?m } WHERE { :a :p ?n BIND(?n + 1 AS ?m) }"
        return run(handle, text, slowly).added

    def slowly(query, inserted, snapshot):
        solutions = solve(query, inserted, snapshot)
        time.sleep(0.005)
        return solutions

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(increment, range(8))) == 8
    assert Quad(A, P, Literal(9)) in copy_of(storage)


def test_readers_and_dry_runs_neither_wait_for_an_update_nor_see_half_of_it(storage):
    before = state(storage)
    seen = []

    def meanwhile(query, inserted, snapshot):
        seen.append((state(storage), run(storage, "DROP ALL", dry_run=True).removed))
        return solve(query, inserted, snapshot)

    run(storage, THREE_STEPS, meanwhile)
    assert seen == [(before, 3)] * 2


def test_a_dry_run_holds_up_no_writer_and_keeps_its_snapshot(storage):
    undisturbed = run(storage, THREE_STEPS, dry_run=True)

    def meanwhile(query, inserted, snapshot):
        run(storage, "DROP ALL")
        return solve(query, inserted, snapshot)

    assert run(storage, THREE_STEPS, meanwhile, dry_run=True) == undisturbed
    assert len(copy_of(storage)) == 0


def test_a_read_only_handle_allows_a_dry_run_which_leaves_no_file(tmp_path, monkeypatch):
    filled(Storage(tmp_path / "db", write=True), initial())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before, reader = files(), Storage(tmp_path / "db")
    assert run(reader, THREE_STEPS, dry_run=True).added == 6
    with pytest.raises(QueryError):
        run(reader, f"{THREE_STEPS} ; DROP GRAPH :none", dry_run=True)
    with pytest.raises(StorageError, match="reading only"):
        run(reader, THREE_STEPS)
    assert files() == before


def test_later_operations_are_solved_with_the_model_s_folder(tmp_path):
    storage = filled(Storage(tmp_path / "db", write=True), initial())
    storage.publish_model(lambda folder: (folder / "weights").write_text("trained"))
    found = []

    def reading_the_model(query, inserted, snapshot):
        found.append((snapshot.model_folder / "weights").read_text())
        return solve(query, inserted, snapshot)

    run(storage, THREE_STEPS, reading_the_model)
    assert found == ["trained"] * 2


# The change as text


def test_a_dry_run_prints_as_an_update_that_makes_the_same_change(memory):
    text = """
        INSERT DATA { GRAPH :h { :b :p "a\\nb"@en, <<( :a a 1.5 )>> } :b a :C . :a :p 1, 3 } ;
        DELETE DATA { :a :p 1 } ; DROP GRAPH :g ; CREATE GRAPH :new
    """
    patch = run(memory, text, dry_run=True).to_sparql()
    assert patch.splitlines() == [
        "PREFIX : <urn:>",
        "DELETE DATA {",
        "  :a :p 1 .",
        "  GRAPH :g {",
        "    :a :p 2 .",
        "  }",
        "} ;",
        "DROP GRAPH :g ;",
        "CREATE GRAPH :new ;",
        "INSERT DATA {",
        "  :a :p 3 .",
        "  :b a :C .",
        "  GRAPH :h {",
        '    :b :p "a\\nb"@en .',
        "    :b :p <<( :a a 1.5 )>> .",
        "  }",
        "}",
    ]
    assert left_by_oxigraph(patch) == left_by_oxigraph(text)


def test_no_change_prints_as_nothing_and_a_real_run_has_no_text(memory):
    assert run(memory, "INSERT DATA { :a :p 1 }", dry_run=True).to_sparql() == ""
    with pytest.raises(QueryError, match="only a dry run"):
        run(memory, "CLEAR ALL").to_sparql()


# LOAD


@pytest.fixture(scope="module")
def site():
    bodies = {"/good": b"<s> <urn:p> 5, [] .", "/broken": b"<s> <urn:p> 5 . <s>"}
    turtle = {"Content-Type": "text/turtle"}
    with site_with({path: (200, turtle, body) for path, body in bodies.items()}) as address:
        yield address


def test_load_adds_what_oxigraph_s_does(memory, site):
    text = f"LOAD <{site}/good> ; LOAD <{site}/good> INTO GRAPH :new"
    assert run(memory, text).added == 4
    assert contents(copy_of(memory)) == left_by_oxigraph(text)


@pytest.mark.parametrize("document", ["missing", "broken"])
def test_a_failed_load_is_an_error_or_with_silent_a_notice(memory, site, document):
    with pytest.raises(QueryError, match=f"can't load <{site}/{document}>"):
        run(memory, f"CLEAR ALL ; LOAD <{site}/{document}>")
    (notice,) = run(memory, f"LOAD SILENT <{site}/{document}> INTO GRAPH :new").notices
    assert "can't load" in notice
    assert contents(copy_of(memory)) == contents(initial())


def test_load_reads_no_file(memory, tmp_path):
    (tmp_path / "data.nt").write_text("<urn:s> <urn:p> <urn:o> .")
    with pytest.raises(UnsupportedQueryError, match="use `approxsparql load`"):
        run(memory, f"LOAD <{(tmp_path / 'data.nt').as_uri()}>")
