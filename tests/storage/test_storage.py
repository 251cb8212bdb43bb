"""What holds for a database in memory and on disk alike."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Triple

from approxsparql.errors import DataError, StorageError
from approxsparql.storage import Change, Storage, Tally
from approxsparql.storage.changes import BULK_QUADS
from approxsparql.storage.journal import Journal

XSD = "http://www.w3.org/2001/XMLSchema#"
S, P = NamedNode("urn:s"), NamedNode("urn:p")


def facts(*numbers):
    return frozenset(Quad(S, P, Literal(number)) for number in numbers)


def state(storage):
    with storage.reading() as snapshot:
        return snapshot.revision, frozenset(snapshot.store), snapshot.prefixes


def changes_since(storage, revision):
    with storage.reading() as snapshot:
        return snapshot.changes_since(revision)


@pytest.fixture(params=["memory", "disk"])
def storage(request, tmp_path):
    return Storage(tmp_path / "db" if request.param == "disk" else None, write=True)


def test_a_write_counts_only_what_really_changes(storage):
    assert state(storage) == (0, facts(), {})
    assert storage.write([*facts(1, 2, 3), *facts(3)]) == Tally(added=3)
    assert storage.write(facts(3, 4), removed=facts(1, 3, 9)) == Tally(added=1, removed=1)
    assert state(storage) == (2, facts(2, 3, 4), {})


def test_a_write_that_changes_no_quad_keeps_the_revision(storage):
    storage.write(facts(1), prefixes={"a": "urn:a:", "b": "urn:old:"})
    assert not storage.write(facts(1), removed=facts(2), prefixes={"b": "urn:b:"})
    assert state(storage) == (1, facts(1), {"a": "urn:a:", "b": "urn:b:"})


def test_changes_since_are_net(storage):
    storage.write(facts(1, 2))
    storage.write(facts(3, 4), removed=facts(1, 2))
    storage.write(facts(1), removed=facts(3))
    assert changes_since(storage, 3) == Change()
    assert changes_since(storage, 2) == Change(facts(1), facts(3))
    assert changes_since(storage, 1) == Change(facts(4), facts(2))
    assert changes_since(storage, 0) == Change(facts(1, 4))
    assert changes_since(storage, 4) is None


def test_changes_list_quads_as_the_store_holds_them(storage):
    odd = [
        Quad(S, P, Literal("01", datatype=NamedNode(XSD + "int"))),
        Quad(S, P, Literal(1)),
        Quad(BlankNode("x"), P, Literal('"\n\u2028', language="en"), NamedNode("urn:g")),
        Quad(S, P, Triple(S, P, BlankNode())),
    ]
    assert storage.write(odd) == Tally(added=3)
    assert changes_since(storage, 0) == Change(added=state(storage)[1])


def test_a_bulk_change_is_counted_but_not_listed(storage):
    storage.write(facts(-2, -1, 0, 1))
    tally = storage.write(facts(*range(BULK_QUADS + 1)), removed=facts(-3, -1, 0))
    assert tally == Tally(added=BULK_QUADS - 1, removed=1)
    storage.write(facts(-5))
    assert changes_since(storage, 1) is None
    assert changes_since(storage, 2) == Change(facts(-5))


def test_the_journal_forgets_its_oldest_changes():
    older = Change(facts(*range(BULK_QUADS - 1)))
    journal = Journal().followed_by(older).followed_by(Change(facts(-1)))
    assert len(journal.net_change(2)) == BULK_QUADS
    journal = journal.followed_by(Change(facts(-2)))
    assert journal.net_change(3) is None
    assert journal.net_change(2) == Change(facts(-1, -2))


@pytest.mark.parametrize("size", [3, BULK_QUADS + 3])
def test_a_failing_input_changes_nothing(storage, size):
    def broken():
        yield from facts(*range(10, 10 + size))
        raise DataError("broken")

    storage.write(facts(1))
    with pytest.raises(DataError, match="broken"):
        storage.write(broken(), removed=facts(1), prefixes={"a": "urn:a:"})
    assert state(storage) == (1, facts(1), {})


def test_threads_see_whole_writes_and_lose_none(storage):
    def write(number):
        storage.write(facts(number, -number))

    def read(_):
        revision, quads, _ = state(storage)
        return len(quads) - 2 * revision

    with ThreadPoolExecutor(2) as writers, ThreadPoolExecutor(2) as readers:
        writes = [writers.submit(write, number) for number in range(1, 7)]
        surplus = set(readers.map(read, range(20)))
        while not all(done.done() for done in writes):
            surplus |= set(readers.map(read, range(20)))
    assert surplus == {0}
    assert state(storage)[0] == 6


def test_a_long_reader_keeps_its_snapshot_and_holds_up_no_writer(storage):
    storage.write(facts(1, 2))
    with storage.reading() as snapshot:
        storage.write(facts(3), removed=facts(1))
        assert set(snapshot.store) == facts(1, 2)
    assert state(storage) == (2, facts(2, 3), {})
    assert changes_since(storage, 1) == Change(facts(3), facts(1))


def test_in_memory_a_second_writer_gives_up_while_readers_go_on():
    storage = Storage(None, lock_timeout=0.01)
    with storage.drafting() as draft:
        draft.write(facts(1))
        assert state(storage) == (0, facts(), {})
        with pytest.raises(StorageError, match="still being written"):
            storage.write(facts(2))
    assert state(storage) == (1, facts(1), {})


def test_a_draft_s_state_has_its_own_revision_and_knows_its_changes(storage):
    storage.write(facts(1))
    storage.write(facts(2))
    with storage.drafting() as draft:
        assert draft.snapshot() is draft.base
        draft.write(facts(3), removed=facts(2))
        first = draft.snapshot()
        assert set(first.store) == facts(1, 3)
        assert first.changes_since(2) == Change(facts(3), facts(2))
        assert first.changes_since(0) == Change(facts(1, 3))
        draft.write(facts(*range(BULK_QUADS + 5)))
        second = draft.snapshot()
        assert len(second.store) == BULK_QUADS + 5
        assert second.changes_since(2) is None
    assert second.revision < first.revision < 0
    assert state(storage)[0] == 3


def test_an_empty_graph_is_kept_without_a_new_revision(storage):
    storage.write(facts(1))
    with storage.drafting() as draft:
        draft.create(S)
    with storage.reading() as snapshot:
        assert list(snapshot.store.named_graphs()) == [S]
        assert snapshot.revision == 1
        assert snapshot.changes_since(0) == Change(facts(1))


def test_a_closed_storage_says_so(storage):
    storage.close()
    with pytest.raises(StorageError, match="closed"):
        storage.reading()
