import json

import pytest
from pyoxigraph import Literal, NamedNode

from approxsparql.display.terminal import Terminal
from approxsparql.execution.results import Solutions
from approxsparql.syntax.iris import RDF_JSON

EX = "http://example.org/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def fact(words):
    iris = (TYPE if word == "a" else EX + word for word in words.split())
    return dict(zip(("subject", "predicate", "object"), (f"<{iri}>" for iri in iris), strict=True))


def drawn(value, labels=None):
    labels = {name: name for name in ("Alice", "Bob", "Proj1", "Proj2")} | (labels or {})
    by_term = {NamedNode(EX + name): label for name, label in labels.items()}
    result = Solutions(
        ("why",),
        [(Literal(value, datatype=RDF_JSON),)],
        prefixes={"": EX},
        labeller=lambda terms: {term: by_term[term] for term in terms if term in by_term},
    )
    return Terminal(200).table(result.sheet()).splitlines()[2:-1]


def why(*chain, confidence=0.8):
    support = [{"confidence": confidence, "facts": list(map(fact, chain))}]
    guess = fact("Alice worksOn Proj2") | {"probability": 0.67, "support": support}
    return json.dumps({"guesses": [guess]})


@pytest.mark.parametrize(
    ("chain", "sentence"),
    [
        (
            ["Alice worksOn Proj1", "Bob worksOn Proj1", "Bob worksOn Proj2"],
            "Bob works on Proj2, and shares Proj1 with Alice",
        ),
        (
            ["Alice colleague_of Bob", "Proj2 author Bob"],
            "Proj2 has author Bob; Alice is colleague of Bob",
        ),
        (
            ["Alice a Engineer", "Bob a Engineer", "Proj2 employs Bob"],
            "Proj2 employs Bob; Bob is an :Engineer, like Alice",
        ),
        (["Proj2 status Alice"], "Proj2 has status Alice"),
    ],
)
def test_a_chain_reads_as_a_sentence(chain, sentence):
    assert drawn(why(*chain)) == ["Alice works on Proj2 (0.670)", f"- {sentence}"]


def test_a_lookalike_is_not_passed_off_as_a_rule():
    assert drawn(why("Bob worksOn Proj2", confidence=None))[1] == "- similarly, Bob works on Proj2"


def test_a_negation_has_a_line_of_its_own():
    value = json.dumps({"guesses": [], "negation": 0.25})
    assert drawn(value) == ["What the pattern excludes does not hold (0.250)"]


def test_labels_stay_text():
    claim, _ = drawn(why("Bob worksOn Proj2"), {"Proj2": "[bold] \x1b[31m\n", "worksOn": "leads"})
    assert claim == r'Alice leads "[bold] \u001B[31m\n" (0.670)'


@pytest.mark.parametrize("value", ["[1]", "{", '{"guesses": [{"subject": 1}]}', "7"])
def test_other_json_is_shown_as_it_is(value):
    assert drawn(value) == [f"{Literal(value)}^^rdf:JSON"]
