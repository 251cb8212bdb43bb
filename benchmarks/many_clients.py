"""Clients that query a server without a pause. Every reply is compared with the library's.

python benchmarks/many_clients.py DATABASE [--clients N] [--seconds N]
"""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles

import psutil
from workload import one_hop_queries, post, serving

import approxsparql


def run_client(
    address: str, expected: list[tuple[str, bytes]], end: float, seed: int
) -> list[tuple[str, float]]:
    connection, rng, outcomes = HTTPConnection(address), random.Random(seed), []
    while (start := time.monotonic()) < end:
        query, rows = rng.choice(expected)
        status, body = post(connection, query)
        outcome = "error" if status != 200 else "right" if body == rows else "wrong"
        outcomes.append((outcome, time.monotonic() - start))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()
    database = approxsparql.open(args.database)
    queries = one_hop_queries(database, 1000, seed=1)
    queries += [query.replace("APPROX", "APPROX WHY ?why") for query in queries[:200]]
    queries += [query.replace("APPROX", "") for query in queries[:200]]
    expected = [(query, database.query(query).serialize("json")) for query in queries]

    with serving(args.database) as (pid, address), ThreadPoolExecutor(args.clients) as threads:
        server, end = psutil.Process(pid), time.monotonic() + args.seconds
        clients = [
            threads.submit(run_client, address, expected, end, n) for n in range(args.clients)
        ]
        for step in range(1, 7):
            time.sleep(args.seconds / 6)
            processes = [server, *server.children(recursive=True)]
            memory = sum(process.memory_full_info().pss for process in processes)
            seconds = step * args.seconds / 6
            print(f"{seconds:4.0f} s: {memory / 1e6:.1f} MB in {len(processes)} processes")
        outcomes = [outcome for client in clients for outcome in client.result()]
    counts, percentiles = (
        Counter(o for o, _ in outcomes),
        quantiles((t for _, t in outcomes), n=100),
    )
    print(", ".join(f"{counts[kind]:,} {kind}" for kind in ("right", "wrong", "error")))
    print(
        f"median {1000 * percentiles[49]:.0f} ms, 99th percentile {1000 * percentiles[98]:.0f} ms"
    )


if __name__ == "__main__":
    main()
