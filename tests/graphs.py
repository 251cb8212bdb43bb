"""Graphs and helpers that tests of several layers share."""

import random
from pathlib import Path

import approxsparql

DATASETS = Path(__file__).resolve().parents[1] / "datasets"
PROJECTS = DATASETS / "projects" / "graph.ttl"
RECIPES = DATASETS / "recipes" / "graph.ttl"
PREFIX = "PREFIX : <http://example.org/>\nPREFIX food: <http://example.org/food/>\n"
ODD_LABEL = 'Odd" } <b>$x$</b> \\u0022 \x1b[2J\r\nX: é'
ENDLESS = "SELECT (COUNT(*) AS ?n) {{ {} }}".format(
    " ".join(f"VALUES ?v{number} {{ 0 1 2 3 4 5 6 7 8 9 }}" for number in range(12))
)


def trained(*files, path=None, **options):
    database = approxsparql.open(path, write=True)
    database.load(*files)
    database.train(**options)
    return database


def model_of(database):
    with database.storage.reading() as snapshot:
        return database._model.as_trained(snapshot)


def short(term):
    return None if term is None else term.value.rpartition("/")[2]


def rows(database, query):
    """The rows as tuples of local names, with scores as numbers."""
    result = database.query(PREFIX + query)
    return [
        tuple(
            row[name] and float(row[name].value)
            if name in result.score_columns
            else short(row[name])
            for name in result.variables
        )
        for row in result
    ]


def scores(database, query):
    """For a query with one answer and its score."""
    found = rows(database, query)
    assert len(dict(found)) == len(found)
    return dict(found)


def write_facts(facts, path):
    lines = (" ".join(f"<http://example.org/{name}>" for name in fact) + " .\n" for fact in facts)
    path.write_text("".join(lines))
    return path


def company(seed=0, teams=30):
    """The true facts of a company, in which people mostly work on their own team's projects."""
    rng, facts = random.Random(seed), set()
    for team in range(teams):
        projects = [f"project{team}_{number}" for number in range(4)]
        facts |= {(project, "about", f"topic{team % 10}") for project in projects}
        for person in (f"person{team}_{number}" for number in range(12)):
            facts |= {(person, "memberOf", f"team{team}"), (f"team{team}", "employs", person)}
            facts |= {(person, "worksOn", p) for p in projects if rng.random() < 0.8}
            facts.add((person, "speaks", f"language{rng.randrange(8)}"))
    return sorted(facts)


def split(facts, seed=0):
    """The recorded facts, and the tenth that is missing."""
    rng = random.Random(seed)
    missing = {fact for fact in facts if rng.random() < 0.1}
    return [fact for fact in facts if fact not in missing], sorted(missing)
