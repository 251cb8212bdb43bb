import pytest

import approxsparql
from approxsparql.errors import TrainingError
from approxsparql.storage import RdfFiles, Storage
from approxsparql.training.survey import survey

HEAD = "@prefix : <urn:x:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"


def test_predicates_are_sorted_by_their_values(tmp_path):
    people = (
        f':p{n} :knows [] ; :eyes "{"blue" if n % 2 else "brown"}" ; :active {str(n < 5).lower()} ;'
        f' :familyName "Smith" ; :born "199{n % 2}" ; :seen "2020-01-01"^^xsd:date ; :age 30 ;'
        f' :motto "Line .\\nand motto {n}" .\n'
        for n in range(12)
    )
    (tmp_path / "g.ttl").write_text(HEAD + "".join(people))
    storage = Storage(None)
    storage.write(RdfFiles([tmp_path / "g.ttl"]))
    with storage.reading() as snapshot:
        found = survey(snapshot)

    def names(counts):
        return {predicate[len("<urn:x:") : -1] for predicate in counts}

    assert names(found.links) == {"knows"}
    assert names(found.categories) == {"eyes", "active"}
    assert names(found.plain) == {"familyName", "born", "seen", "age", "motto"}
    assert len(found.vocabulary.entities) == 12 + 12 + 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the graph is empty"),
        (':a :name "A" .', "only plain values"),
        (":g { :a :p :b }", r"<urn:x:g>.*load --graph default"),
    ],
)
def test_a_graph_with_nothing_to_learn_says_why(tmp_path, content, message):
    (tmp_path / "g.trig").write_text(HEAD + content)
    database = approxsparql.open()
    database.load(tmp_path / "g.trig")
    with pytest.raises(TrainingError, match=message):
        database.train()
