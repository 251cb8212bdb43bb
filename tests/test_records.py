import pickle
from dataclasses import field, replace

from approxsparql.records import record


@record
class Point:
    x: int
    note: str = field(default="", compare=False, repr=False)


@record
class Other:
    x: int


def test_a_record_behaves_as_a_frozen_dataclass_does():
    assert Point(1, "a") == Point(1, "b") != Point(2, "b")
    assert len({Point(1, "a"), Point(1, "b"), Other(1)}) == 2
    assert repr(replace(Point(1, "a"), x=2)) == "Point(x=2)"
    assert pickle.loads(pickle.dumps(Point(1, "a"))).note == "a"
