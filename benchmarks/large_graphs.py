"""Load, train on and query generated graphs of several sizes. Linux only.

python benchmarks/large_graphs.py 1_000_000 10_000_000

Each command is a new process, timed from start to end, with the peak of its resident memory.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median
from time import perf_counter

from scholars import BASE, Triple, write_graph
from workload import COMMAND

import approxsparql

QUESTIONS = 300
DEPTH = 100  # an answer that ranks lower counts as not found


def command(*words: str | Path) -> tuple[float, float]:
    """Its seconds and its gigabytes."""
    start = perf_counter()
    process = subprocess.Popen([*COMMAND, *words], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`{words[0]}` failed")
    return perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def one_hop(fact: Triple, top: int = 10) -> str:
    return f"SELECT ?x {{ APPROX TOP {top} {{ {fact[0]} {fact[1]} ?x }} }}"


def reciprocal_rank(database: approxsparql.Database, fact: Triple) -> float:
    rows = database.query(one_hop(fact, DEPTH))
    guesses = [str(row["x"]) for row in rows if float(row["score"].value) < 1]
    return 1 / (1 + guesses.index(fact[2])) if fact[2] in guesses else 0


def seconds_for(database: approxsparql.Database, query: str) -> float:
    start = perf_counter()
    list(database.query(query))
    return perf_counter() - start


def measure(size: int, folder: Path, seed: int, train: list[str]) -> dict[str, float]:
    graph, query, path = folder / "graph.nt", folder / "query.rq", folder / "db"
    hidden = write_graph(graph, size, QUESTIONS, seed)
    query.write_text(one_hop(hidden[0]))
    figures = {}
    for name, *words in (("load", graph), ("train", *train), ("query", query)):
        figures[f"{name}, s"], figures[f"{name}, GB"] = command(name, *words, "--db", path)
    # A command would inherit the peak memory of this process, so this one stays small.
    with ProcessPoolExecutor(1) as apart:
        return figures | apart.submit(ask_and_write, path, hidden).result()


def ask_and_write(path: Path, hidden: list[Triple]) -> dict[str, float]:
    with approxsparql.open(path, write=True) as database:
        info = database.info()
        figures = {"triples": info.triples, "entities": info.model.entities}
        figures["MRR × 100"] = 100 * fmean(reciprocal_rank(database, fact) for fact in hidden)
        warm = [seconds_for(database, one_hop(fact)) for fact in hidden]
        figures["warm median, ms"] = 1000 * median(warm)
        database.update(f"INSERT DATA {{ <{BASE}new> {hidden[0][1]} {hidden[0][2]} }}")
        figures["first query after a write, s"] = seconds_for(database, one_hop(hidden[0]))
    return figures


def main(sizes: list[int], seed: int, train: str, work: Path) -> None:
    columns = []
    for size in sizes:
        (folder := work / str(size)).mkdir(parents=True)
        columns.append(measure(size, folder, seed, shlex.split(train)))
        print(columns[-1], file=sys.stderr)
    for name in columns[0]:
        cells = [f"{column[name]:,.2f}".removesuffix(".00") for column in columns]
        growth = f"{columns[-1][name] / columns[0][name]:.1f}×"
        print("|", " | ".join([name, *cells, growth]), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+", help="in triples")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--train", default="", help="options, as in --train='--time-budget 60'")
    with tempfile.TemporaryDirectory() as scratch:
        parser.add_argument("--work", type=Path, default=Path(scratch), help="keep the files here")
        main(**vars(parser.parse_args()))
