import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

from pyoxigraph import Literal, Variable

import approxsparql

QUERY = "SELECT ?a ?b { VALUES (?a ?b) { (1 UNDEF) (2 3) } }"
ROWS = [(Literal(1), None), (Literal(2), Literal(3))]


def test_a_row_is_read_by_name_place_or_in_turn():
    first, second = approxsparql.open().query(QUERY)
    assert (second["b"], second[Variable("a")], second[-1]) == (Literal(3), Literal(2), Literal(3))
    assert (first["b"], first["unknown"], tuple(first)) == (None, None, ROWS[0])
    (swapped,) = approxsparql.open().query("SELECT (3 AS ?b) (2 AS ?a) {}")
    assert (swapped == second, swapped != second, hash(swapped)) == (True, False, hash(second))
    assert pickle.loads(pickle.dumps(second))["b"] == Literal(3)


def test_rows_outlive_their_thread_and_their_database(tmp_path):
    with approxsparql.open(tmp_path / "kg", write=True) as database:
        database.update("INSERT DATA { <urn:a> <urn:b> 'a text that is too long to be inlined' }")
        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(database.query, "SELECT ?o { ?s ?p ?o }").result()
    shutil.rmtree(tmp_path / "kg")
    assert result[0]["o"].value.endswith("inlined")


def test_rows_are_sliced_compared_and_pickled_as_a_list():
    result = approxsparql.open().query(QUERY)
    assert (result.rows, result[1:].rows, len(result)) == (ROWS, ROWS[1:], 2)
    assert pickle.loads(pickle.dumps(result)) == result
