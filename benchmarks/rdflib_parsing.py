"""Parse a file's first triples with rdflib, into Memory and into the plugin.

python benchmarks/rdflib_parsing.py FILE [--count N]

A run ends with `len(graph)`, so the plugin has written all. Each is the median of five processes.
"""

import argparse
import multiprocessing
import tempfile
from itertools import islice
from pathlib import Path
from statistics import median
from time import perf_counter

import pyoxigraph as ox
import rdflib

from approxsparql.storage import RdfFiles

STORES = "Memory", "in memory", "on disk"


def seconds_to_parse(file: Path, store: str) -> float:
    graph = rdflib.Graph(store="Memory" if store == "Memory" else "ApproxSPARQL")
    with tempfile.TemporaryDirectory() as folder:
        start = perf_counter()
        if store == "on disk":
            graph.open(folder)
        assert len(graph.parse(file))
        return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--count", type=int, default=100_000)
    args = parser.parse_args()
    triples = [quad.triple for quad in islice(RdfFiles([args.file]), args.count)]
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, processes:
        for name in ("graph.nt", "graph.ttl"):
            ox.serialize(triples, file := Path(folder, name))
            runs = [
                [processes.apply(seconds_to_parse, (file, s)) for s in STORES] for _ in range(5)
            ]
            medians = list(map(median, zip(*runs, strict=True)))
            for store, seconds in zip(STORES, medians, strict=True):
                ratio = seconds / medians[0]
                print(f"{len(triples):,} in {name:<10} {store:<10} {seconds:6.2f} s {ratio:6.2f}×")


if __name__ == "__main__":
    main()
