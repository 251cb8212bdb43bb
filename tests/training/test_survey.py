import pytest
from pyoxigraph import DefaultGraph, NamedNode

import approxsparql
from approxsparql.errors import TrainingError
from approxsparql.storage import RdfFiles, Storage
from approxsparql.training.survey import survey

HEAD = "@prefix : <urn:x:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"


def surveyed(tmp_path, content, *graphs):
    (tmp_path / "g.trig").write_text(HEAD + content)
    storage = Storage(None)
    storage.write(RdfFiles([tmp_path / "g.trig"]))
    with storage.reading() as snapshot:
        return survey(snapshot, *graphs)


def test_predicates_are_sorted_by_their_values(tmp_path):
    people = (
        f':p{n} :knows [] ; :eyes "{"blue" if n % 2 else "brown"}" ; :active {str(n < 5).lower()} ;'
        f' :familyName "Smith" ; :born "199{n % 2}" ; :seen "2020-01-01"^^xsd:date ; :age 30 ;'
        f' :motto "Line .\\nand motto {n}" .\n'
        for n in range(12)
    )
    found = surveyed(tmp_path, "".join(people))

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
        (":g { :a :p :b }", r"<urn:x:g>.*train --graph.*load --graph default"),
    ],
)
def test_a_graph_with_nothing_to_learn_says_why(tmp_path, content, message):
    (tmp_path / "g.trig").write_text(HEAD + content)
    database = approxsparql.open()
    database.load(tmp_path / "g.trig")
    with pytest.raises(TrainingError, match=message):
        database.train()


def test_only_the_chosen_graphs_are_read_and_a_triple_in_two_counts_once(tmp_path):
    content = ":a :p :b . :g { :a :p :b, :c } :staged { :a :p :d }"
    found = surveyed(tmp_path, content, [DefaultGraph(), NamedNode("urn:x:g")])
    assert found.vocabulary.entities == ["<urn:x:a>", "<urn:x:b>", "<urn:x:c>"]
    assert found.links == {"<urn:x:p>": 2}
    assert found.graphs == ["default", "urn:x:g"]


def test_an_unknown_graph_is_refused_with_those_there_are(tmp_path):
    with pytest.raises(TrainingError, match=r"<urn:x:typo> is empty.*: default, <urn:x:g>$"):
        surveyed(tmp_path, ":a :p :b . :g { :a :p :c }", [DefaultGraph(), NamedNode("urn:x:typo")])


def test_a_predicate_with_only_a_label_is_no_entity(tmp_path):
    found = surveyed(tmp_path, ':a :p :b . :p :label "P" . :c :label "C" .')
    assert found.vocabulary.entities == ["<urn:x:a>", "<urn:x:b>", "<urn:x:c>"]
    assert len(found.values) == 1


def test_a_graph_that_comes_in_many_chunks_is_read_whole(tmp_path):
    people = (
        f':p{n} :knows :p{n * 7 % 9_000} ; :eyes "é{n % 3}" ; :motto "{"é ." * 60}{n}" .'
        for n in range(9_000)
    )
    found = surveyed(tmp_path, "".join(people) + f':p0 :motto "{"long " * 500_000}" .')
    assert (found.links, found.plain) == ({"<urn:x:knows>": 9_000}, {"<urn:x:motto>": 9_001})
    entities, predicates = found.vocabulary.entities, found.vocabulary.predicates
    spelled = {(entities[s], predicates[p], entities[o]) for s, p, o in found.facts}
    assert spelled == {
        (f"<urn:x:p{n}>", f"<urn:x:{predicate}>", target)
        for n in range(9_000)
        for predicate, target in (("knows", f"<urn:x:p{n * 7 % 9_000}>"), ("eyes", f'"é{n % 3}"'))
    }
