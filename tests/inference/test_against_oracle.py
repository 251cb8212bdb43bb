"""The search must give what the formulas give, written out over every binding.

The example graph is small enough for the search to leave nothing out.
"""

from math import prod

import pytest
from graphs import rows

PROJECTS = [f"Proj{number}" for number in range(1, 7)]
TOPICS = ["ML", "Databases", "Robotics"]
PEOPLE = ["Alice", "Bob", "Carol", "Dan", "Erin", "Frank", "Grace", "Heidi", "Ivan"]


def any_of(chances):
    return 1 - prod(1 - chance for chance in chances)


@pytest.fixture(scope="module")
def fact(projects):
    known = {
        (subject, predicate, target): score
        for predicate in ("worksOn", "relatedTo", "interestedIn", "colleagueOf")
        for subject, target, score in rows(
            projects, f"SELECT ?s ?o {{ APPROX TOP ALL {{ ?s :{predicate} ?o }} }}"
        )
    }
    return lambda words: known[tuple(words.split())]


CASES = {
    ":Alice :worksOn ?x . :Dan :worksOn ?x": (
        PROJECTS,
        lambda f, x: f(f"Alice worksOn {x}") * f(f"Dan worksOn {x}"),
    ),
    "{ :Alice :worksOn ?x } UNION { :Frank :worksOn ?x }": (
        PROJECTS,
        lambda f, x: any_of([f(f"Alice worksOn {x}"), f(f"Frank worksOn {x}")]),
    ),
    ":Alice :worksOn [ :relatedTo ?x ]": (
        TOPICS,
        lambda f, x: any_of(f(f"Alice worksOn {p}") * f(f"{p} relatedTo {x}") for p in PROJECTS),
    ),
    ":Ivan :interestedIn/^:relatedTo ?x . :Bob :worksOn ?x": (
        PROJECTS,
        lambda f, x: (
            f(f"Bob worksOn {x}")
            * any_of(f(f"Ivan interestedIn {t}") * f(f"{x} relatedTo {t}") for t in TOPICS)
        ),
    ),
    "{ :Alice :worksOn ?p } UNION { :Frank :worksOn ?p } ?p :relatedTo ?x": (
        TOPICS,
        lambda f, x: any_of(
            any_of([f(f"Alice worksOn {p}"), f(f"Frank worksOn {p}")]) * f(f"{p} relatedTo {x}")
            for p in PROJECTS
        ),
    ),
    ":Ivan :interestedIn ?t . ?x :relatedTo|:interestedIn ?t": (
        PROJECTS + PEOPLE,
        lambda f, x: any_of(
            f(f"Ivan interestedIn {t}")
            * f(f"{x} {'interestedIn' if x in PEOPLE else 'relatedTo'} {t}")
            for t in TOPICS
        ),
    ),
    "?x :worksOn ?p . ?p :relatedTo ?t . ?x :interestedIn ?t . VALUES ?t { :ML }": (
        PEOPLE,
        lambda f, x: (
            f(f"{x} interestedIn ML")
            * any_of(f(f"{x} worksOn {p}") * f(f"{p} relatedTo ML") for p in PROJECTS)
        ),
    ),
    ":Alice :worksOn ?p . ?p :relatedTo ?x FILTER(?p != :Proj1)": (
        TOPICS,
        lambda f, x: any_of(
            f(f"Alice worksOn {p}") * f(f"{p} relatedTo {x}") for p in PROJECTS[1:]
        ),
    ),
    "?x :colleagueOf ?x": (PEOPLE, lambda f, x: f(f"{x} colleagueOf {x}")),
    ":Alice :worksOn ?x . :Frank :worksOn :Proj3": (
        PROJECTS,
        lambda f, x: f(f"Alice worksOn {x}") * f("Frank worksOn Proj3"),
    ),
    ":Alice :worksOn ?x FILTER NOT EXISTS { :Frank :worksOn ?x }": (
        PROJECTS,
        lambda f, x: 1 if x == "Proj1" else f(f"Alice worksOn {x}") * (1 - f(f"Frank worksOn {x}")),
    ),
    ":Dan :worksOn ?x MINUS { :Ivan :interestedIn ?t . ?x :relatedTo ?t }": (
        PROJECTS,
        lambda f, x: (
            1
            if x in ("Proj3", "Proj4")
            else f(f"Dan worksOn {x}")
            * (1 - any_of(f(f"Ivan interestedIn {t}") * f(f"{x} relatedTo {t}") for t in TOPICS))
        ),
    ),
    ":Alice :worksOn ?p FILTER NOT EXISTS { :Bob :worksOn ?p } ?p :relatedTo ?x": (
        TOPICS,
        lambda f, x: any_of(
            f(f"Alice worksOn {p}") * (1 - f(f"Bob worksOn {p}")) * f(f"{p} relatedTo {x}")
            for p in PROJECTS
        ),
    ),
}


@pytest.mark.parametrize("pattern", CASES)
def test_scores(projects, fact, pattern):
    entities, formula = CASES[pattern]
    expected = {x: score for x in entities if (score := formula(fact, x)) > 0}
    found = rows(projects, f"SELECT DISTINCT ?x {{ APPROX TOP ALL {{ {pattern} }} }}")
    assert dict(found) == pytest.approx(expected, rel=1e-3)


def test_a_guess_counts_once_however_many_recorded_ways_follow_it(projects, fact):
    pattern = (
        ":Alice :worksOn ?p . ?x :worksOn ?p . ?x :interestedIn ?t VALUES ?p { :Proj5 :Proj6 }"
    )
    recorded_witnesses = "VALUES ?x { :Grace :Heidi }"
    found = rows(projects, f"SELECT ?t {{ APPROX {{ {pattern} {recorded_witnesses} }} }}")
    expected = any_of([fact("Alice worksOn Proj5"), fact("Alice worksOn Proj6")])
    assert dict(found)["Robotics"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "spelling",
    [
        "FILTER(!EXISTS { :Frank :worksOn ?x })",
        "FILTER((NOT EXISTS { :Frank :worksOn ?x }) && (isIRI(?x) || false))",
        "MINUS { :Frank :worksOn ?x }",
    ],
)
def test_every_spelling_of_a_negation_scores_alike(projects, spelling):
    query = "SELECT ?x {{ APPROX {{ :Alice :worksOn ?x {} }} }}"
    plainest = "FILTER NOT EXISTS { :Frank :worksOn ?x }"
    assert rows(projects, query.format(spelling)) == rows(projects, query.format(plainest))
