"""What each front end adds to a warm query, from the text going in to the last row coming out.

python benchmarks/front_ends.py DATABASE [--count N] [--seed N]

The front ends take turns on each query. Its time is the median of three runs after a first one.
"""

import argparse
import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter, sleep

import pexpect
import rdflib
from workload import COMMAND, one_hop_queries, post, serving

import approxsparql

Timer = Callable[[str], float]

# A terminal needs it to draw the text. All get it, because a core that has idled is slower.
PAUSE_SECONDS = 0.03


def timed(function: Callable[[str], object]) -> Timer:
    def timer(query: str) -> float:
        sleep(PAUSE_SECONDS)
        start = perf_counter()
        function(query)
        return perf_counter() - start

    return timer


@contextmanager
def repl_on_a_pipe(path: Path) -> Iterator[Timer]:
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "repl", "--db", path], **pipes, bufsize=1, text=True) as repl:
        repl.stdin.write(".format json\n")  # in which a result is one line
        yield timed(lambda query: (repl.stdin.write(f"{query};\n"), repl.stdout.readline()))


@contextmanager
def repl_on_a_terminal(path: Path) -> Iterator[Timer]:
    """From Enter to the footer of the table, with its labels."""

    def timer(query: str) -> float:
        repl.expect("sparql>")
        repl.send(f"\x1b[200~{query}\x1b[201~")
        return timed(lambda _: (repl.send("\r"), repl.expect(r"exact rows?,|\b0 rows")))(query)

    with tempfile.TemporaryDirectory() as state:
        environment = {**os.environ, "XDG_STATE_HOME": state, "TERM": "xterm"}
        environment["PROMPT_TOOLKIT_NO_CPR"] = "1"
        words = [*COMMAND[1:], "repl", "--db", str(path)]
        repl = pexpect.spawn(
            COMMAND[0], words, env=environment, dimensions=(50, 150), maxread=1 << 16
        )
        repl.delaybeforesend = repl.delayafterread = None
        with closing(repl):
            yield timer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    database, graph = approxsparql.open(args.database), rdflib.Graph(store="ApproxSPARQL")
    graph.open(args.database)
    with ExitStack() as stack:
        connection = HTTPConnection(stack.enter_context(serving(args.database))[1])
        timers = {
            "library": timed(lambda query: list(database.query(query))),
            "to_pandas": timed(lambda query: database.query(query).to_pandas()),
            "notebook": timed(lambda query: database.query(query)._repr_html_()),
            "rdflib": timed(lambda query: list(graph.query(query))),
            "HTTP": timed(lambda query: post(connection, query)),
            "REPL, pipe": stack.enter_context(repl_on_a_pipe(args.database)),
            "REPL, terminal": stack.enter_context(repl_on_a_terminal(args.database)),
        }
        times: dict[str, list[float]] = {name: [] for name in timers}
        for query in one_hop_queries(database, args.count, args.seed):
            for name, timer in timers.items():
                _, *warm = (timer(query) for _ in range(4))
                times[name].append(1000 * median(warm))
    print(f"{'ms':<16} {'median':>8} {'added':>8} {'added, 90th percentile':>24}")
    for name, own in times.items():
        added = [time - base for time, base in zip(own, times["library"], strict=True)]
        print(
            f"{name:<16} {median(own):8.2f} {median(added):8.2f} {quantiles(added, n=10)[-1]:24.2f}"
        )


if __name__ == "__main__":
    main()
