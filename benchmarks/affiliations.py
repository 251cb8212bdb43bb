"""Whether the scores know when to speak, on the affiliations of AIFB.

Outside co-authors belong to no research group, and should be offered none. A member whose
affiliation is hidden together with its mirrors should be offered the right one.

python benchmarks/affiliations.py aifb.n3.gz
"""

import argparse
import random
import statistics
from pathlib import Path

import pyoxigraph as ox
from loading import trained, triples_of

from approxsparql import Database

SWRC = "http://swrc.ontoware.org/ontology#"
AFFILIATION, PERSON = ox.NamedNode(SWRC + "affiliation"), ox.NamedNode(SWRC + "Person")
MIRRORS = ox.NamedNode(SWRC + "member"), ox.NamedNode(SWRC + "employs")
FOLDS = 10


def guessed_groups(database: Database, person: object) -> dict[object, float]:
    """Best first."""
    rows = database.query(f"SELECT ?group {{ APPROX TOP ALL {{ {person} {AFFILIATION} ?group }} }}")
    scores = {row["group"]: float(row["score"].value) for row in rows}
    return {group: score for group, score in scores.items() if score < 1}


def report_outsiders(facts: list[ox.Triple]) -> None:
    people = {f.subject for f in facts if f.object == PERSON and "Extern" in str(f.subject)}
    outsiders = people - {f.subject for f in facts if f.predicate == AFFILIATION}
    database = trained(facts)
    best = [max(guessed_groups(database, person).values(), default=0) for person in outsiders]
    offered = sum(score >= 0.5 for score in best)
    print(f"{offered} of {len(best)} outsiders get 0.5 or more; the highest gets {max(best):.2f}")


def report_members(facts: list[ox.Triple]) -> None:
    affiliations = sorted((f for f in facts if f.predicate == AFFILIATION), key=str)
    random.Random(0).shuffle(affiliations)
    first, scores = 0, []
    for fold in range(FOLDS):
        hidden = affiliations[fold::FOLDS]
        mirrors = (ox.Triple(f.object, mirror, f.subject) for f in hidden for mirror in MIRRORS)
        gone = {*hidden, *mirrors}
        database = trained([fact for fact in facts if fact not in gone])
        for fact in hidden:
            guesses = guessed_groups(database, fact.subject)
            first += ox.Triple(fact.subject, AFFILIATION, next(iter(guesses))) in gone
            scores.append(guesses.get(fact.object, 0))
    print(
        f"{first} of {len(scores)} hidden affiliations come first ({first / len(scores):.1%}); "
        f"their median score is {statistics.median(scores):.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aifb", type=Path)
    triples = triples_of(parser.parse_args().aifb)
    report_outsiders(triples)
    report_members(triples)
