"""Warm times for each shape of question, on any trained database.

PYTHONPATH=JUDGE_FOLDER python benchmarks/shapes.py DATABASE [--count N] [--seed N]

Questions leave out rdf:type. Through a large class, Oxigraph can take minutes for the exact rows.
"""

import argparse
import random
from itertools import islice, repeat
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from patterns import SHAPES, Graph, to_sparql

import approxsparql
from approxsparql.model.traits import TYPE

LINKS = "SELECT ?s ?p ?o { ?s ?p ?o FILTER(isIRI(?s) && isIRI(?o)) }"


def main(database: Path, count: int, seed: int) -> None:
    opened, rng = approxsparql.open(database), random.Random(seed)
    links = (tuple(map(str, row)) for row in opened.query(LINKS))
    graph = Graph(sorted(link for link in links if link[1] != TYPE))
    print("| shape | median, ms | 95th percentile |")
    for shape in SHAPES:
        patterns, times = filter(None, map(graph.sample, repeat(shape), repeat(rng))), []
        for query in [to_sparql(pattern, "TOP 10") for pattern in islice(patterns, 2 * count)]:
            start = perf_counter()
            list(opened.query(query))
            times.append(1000 * (perf_counter() - start))
        warm = times[count:]
        print(f"| {shape} | {median(warm):.1f} | {quantiles(warm, n=20)[-1]:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("--count", type=int, default=100, help="questions a shape")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
