"""`stored/format-N.tar.xz` is datasets/recipes, loaded and trained when format N was new.

Never write one again: a version that can't open it has lost users' data.
"""

import tarfile
from pathlib import Path

import pytest
from graphs import rows

import approxsparql
from approxsparql.model import archive

SCORES = {1: 0.0377621, 2: 0.0871364}  # as each format's own version gave it


@pytest.mark.parametrize("format", range(1, archive.FORMAT + 1))
def test_it_opens_whole_and_answers(format, tmp_path):
    with tarfile.open(Path(__file__).parent / "stored" / f"format-{format}.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    database = approxsparql.open(tmp_path / "kg")
    assert database.info().triples == 98
    query = "SELECT ?c { APPROX TOP 1 { food:Pesto food:cuisine ?c } }"
    assert rows(database, query) == [("Italian", pytest.approx(SCORES[format], rel=1e-3))]
    assert len(rows(database, query.replace("TOP 1", "METHOD MPQE"))) == 3
