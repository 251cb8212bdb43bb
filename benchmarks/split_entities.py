"""Whether similarity finds duplicates: entities that were split in two before training.

Both twins keep the classes and the literals. Each neighbour goes to one of them, or, for
*overlapping* twins, a third of the time to both.

python benchmarks/split_entities.py aifb.n3.gz
"""

import argparse
import random
from collections import defaultdict
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyoxigraph as ox
from loading import TYPE, trained, triples_of

from approxsparql.model import similarity
from approxsparql.model.model import Model

TWINS, FEWEST_NEIGHBOURS = 80, 4  # of either sort
NEAREST = 10
MEASURES = {
    "similarity": (similarity.ENCODER, similarity.PREDICTOR, similarity.TRAITS),
    "MPQE's vectors alone": (1, 0, 0),
    "the predictor's alone": (0, 1, 0),
    "traits alone": (0, 0, 1),
}


def twin_of(entity: ox.NamedNode) -> ox.NamedNode:
    return ox.NamedNode(entity.value + "-twin")


def splittable(graph: list[ox.Triple]) -> list[ox.NamedNode]:
    neighbours = defaultdict(set)
    for subject, predicate, value in graph:
        if (
            predicate != TYPE
            and isinstance(subject, ox.NamedNode)
            and isinstance(value, ox.NamedNode)
        ):
            neighbours[subject].add(value)
            neighbours[value].add(subject)
    classes = {fact.object for fact in graph if fact.predicate == TYPE}
    return [
        e for e, near in neighbours.items() if len(near) >= FEWEST_NEIGHBOURS and e not in classes
    ]


def split(
    graph: list[ox.Triple], disjoint: set, overlapping: set, rng: random.Random
) -> list[ox.Triple]:
    @cache  # so that a fact and its mirror go to the same twin
    def heirs(entity: object, neighbour: object, shared: bool) -> list:
        if entity not in disjoint and entity not in overlapping:
            return [entity]
        both = [entity, twin_of(entity)]
        return (
            both if shared else rng.choice([both[:1], both[1:], *[both] * (entity in overlapping)])
        )

    return [
        ox.Triple(subject, p, value)
        for s, p, o in graph
        for subject in heirs(s, o, p == TYPE or isinstance(o, ox.Literal))
        for value in heirs(o, s, False)
    ]


def twins_found(model: Model, entities: list[ox.NamedNode]) -> str:
    number, everyone = model.vocabulary.entity, len(model.vectors)
    ranked = ((model.most_similar(number(e), everyone)[0], number(twin_of(e))) for e in entities)
    ranks = np.array([1 + others.tolist().index(twin) for others, twin in ranked])
    return f"{100 * np.mean(1 / ranks):.0f} | {np.mean(ranks <= NEAREST):.0%}"


def same_kind(model: Model, graph: list[ox.Triple], rng: random.Random) -> str:
    classes = defaultdict(set)
    for fact in graph:
        if fact.predicate == TYPE and isinstance(fact.subject, ox.NamedNode):
            classes[model.vocabulary.entity(fact.subject)].add(fact.object)
    shared = [
        bool(classes[entity] & classes[other])
        for entity in rng.sample(sorted(classes), min(500, len(classes)))
        for other in model.most_similar(entity, NEAREST)[0].tolist()
    ]
    return f"{np.mean(shared):.1%}"


def main(file: Path, seed: int) -> None:
    graph, rng = triples_of(file), random.Random(seed)
    chosen = rng.sample(splittable(graph), 2 * TWINS)
    disjoint, overlapping = chosen[:TWINS], chosen[TWINS:]
    graph = split(graph, set(disjoint), set(overlapping), rng)
    database = trained(graph, seed)
    with database.storage.reading() as snapshot:
        model = database._model.as_trained(snapshot)
    print("| measure | overlapping: MRR | top 10 | disjoint: MRR | top 10 | same class |")
    for name, (encoder, predictor, traits) in MEASURES.items():
        with patch.multiple(similarity, ENCODER=encoder, PREDICTOR=predictor, TRAITS=traits):
            found = (twins_found(model, entities) for entities in (overlapping, disjoint))
            print(
                "|", " | ".join([name, *found, same_kind(model, graph, random.Random(seed))]), "|"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
