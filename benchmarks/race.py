"""approxsparql, PyKEEN and plain Oxigraph on the same work and the same cores. Linux only.

PYTHONPATH=JUDGE_FOLDER python benchmarks/race.py DATASET WORK

It needs the `benchmarks` extra. DATASET has train, valid and test.tsv.gz, and both sides learn from
its training facts alone. The trained models stay in the folder WORK, and a second run reuses them.
"""

import argparse
import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import judge
from patterns import SHAPES, Hop, Pattern, to_sparql
from pykeen_peer import Peer
from workload import COMMAND, measured

import approxsparql
from approxsparql.syntax.parser import parse_query

LINK_QUESTIONS = 2_000
STARTS, PREDICATES = 7, 5


def report(work: str, ours: float, theirs: float, unit: str, target: float | None) -> None:
    verdict = (
        "" if target is None else f"{target:g}× | {'yes' if theirs >= target * ours else 'no'}"
    )
    cells = f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}", f"{theirs / ours:.2g}×", verdict or "|"
    print("|", " | ".join([work, *cells]), "|", flush=True)


def milliseconds(work: Callable, cases: Iterable) -> list[float]:
    times = []
    for case in cases:
        start = perf_counter()
        work(case)
        times.append(1000 * (perf_counter() - start))
    return times


def read(engine, query: str) -> list[tuple]:
    return [tuple(row) for row in engine.query(query)]


def plain(pattern: Pattern) -> str:
    return to_sparql(pattern, "").replace("APPROX  SCORE ?score", "").replace(" ?score", "")


class Race:
    def __init__(self, dataset: Path, work: Path, minutes: float, count: int, seed: int) -> None:
        self.split, self.work = judge.published_split(dataset), work
        self.judge = judge.Judge(self.split, seed)
        self.seconds, self.count, self.seed = 60 * minutes, count, seed
        work.mkdir(parents=True, exist_ok=True)
        judge.write_ntriples(self.split.known, work / "known.nt")
        self.peer_folder = work / f"pykeen-{minutes:g}"
        if not self.peer_folder.exists():
            Peer.trained(self.split.known, self.seconds, seed).save(self.peer_folder)
        self.peer = Peer.load(self.peer_folder)
        self.folder, _ = self._trained("default")
        self.database = approxsparql.open(self.folder / "db")

    def training(self) -> None:
        """Ever larger time budgets, until one reaches the peer's MRR."""
        goal, budget = self._mrr(self._ask_peer), self.seconds / 40
        print(f"MRR: PyKEEN {goal:.1f}, ours {self._mrr(judge.connect(self.folder, '')):.1f}")
        while budget < self.seconds:
            folder, seconds = self._trained(f"budget-{budget:g}", "--time-budget", str(budget))
            if (mrr := self._mrr(judge.connect(folder, ""))) >= goal:
                work = f"loading and training to MRR {mrr:.1f}, against {goal:.1f}"
                return report(work, seconds, self.seconds, "s", 8)
            budget *= 2
        return print("no time budget reached the peer's MRR")

    def shapes(self) -> None:
        """Each timed question is new to the process. Other questions have warmed it."""
        ask, questions = partial(read, self.database), {}
        for shape in SHAPES:
            patterns = [pattern for pattern, _ in self.judge.sampled(shape, 2 * self.count)]
            milliseconds(ask, (to_sparql(pattern, "TOP 10") for pattern in patterns[::2]))
            questions[shape] = patterns[1::2]
        known = [q for q in questions["1p"] if q.source in self.peer.triples.entity_to_id]
        hop = median(milliseconds(lambda q: self.peer.top(q.source, *q.edge, 10), known))
        excess = {}
        with self.database.storage.reading() as snapshot:
            for shape, patterns in questions.items():
                ours = milliseconds(ask, (to_sparql(pattern, "TOP 10") for pattern in patterns))
                exact = milliseconds(partial(read, snapshot.store), map(plain, patterns))
                report(f"{shape}, median", median(ours), hop, "ms", 10 if shape == "1p" else 3)
                excess[shape] = quantiles(ours, n=20)[-1] - quantiles(exact, n=20)[-1]
        listed = ", ".join(f"{shape} {ms:.0f}" for shape, ms in excess.items())
        print(f"95th percentile less Oxigraph's on the exact pattern, in ms (target 30): {listed}")

    def start_up(self) -> None:
        subject, predicate, _ = random.Random(self.seed).choice(self.split.known)
        (query := self.work / "hop.rq").write_text(to_sparql(Hop(subject, (predicate, True)), ""))
        script = Path(__file__).with_name("pykeen_peer.py")
        commands = (
            [*COMMAND, "query", query, "--db", self.folder / "db"],
            [sys.executable, script, self.peer_folder, subject, predicate],
        )
        runs = ([measured(command) for _ in range(STARTS)] for command in commands)
        seconds, megabytes = zip(*(map(median, zip(*r, strict=True)) for r in runs), strict=True)
        report("a new process to its first answer", *seconds, "s", 8)
        report("its peak memory", *megabytes, "MB", 2)

    def many_subjects(self) -> None:
        subjects = defaultdict(set)
        for subject, predicate, _ in self.split.known:
            subjects[predicate].add(subject)
        drawn = random.Random(self.seed).sample(sorted(subjects), PREDICATES + 1)
        query = (
            "SELECT ?s ?o {{ {{ SELECT DISTINCT ?s {{ ?s {0} [] }} }} "
            "APPROX TOP 10 PER ?s {{ ?s {0} ?o }} }}"
        )
        ours = milliseconds(lambda p: read(self.database, query.format(p)), drawn)
        theirs = milliseconds(lambda p: self.peer.top_of_each(sorted(subjects[p]), p, 10), drawn)
        count = sum(len(subjects[predicate]) for predicate in drawn[1:])  # the first one warms up
        each = sum(ours[1:]) / count, sum(theirs[1:]) / count
        report(f"`TOP 10 PER`, for each of {count:,} subjects", *each, "ms", 2)

    def plain_queries(self) -> None:
        queries = {
            shape: [plain(pattern) for pattern, _ in self.judge.sampled(shape, self.count)]
            for shape in ("1p", "2p", "3p")
        }
        queries["100,000 rows"] = ["SELECT * { ?s ?p ?o } LIMIT 100000"]
        with self.database.storage.reading() as snapshot:
            works = partial(read, self.database), partial(read, snapshot.store), parse_query
            for name, texts in queries.items():
                rounds = [[median(milliseconds(work, texts)) for work in works] for _ in range(5)]
                ours, theirs, parse = map(min, zip(*rounds, strict=True))
                report(
                    f"plain, {name}: 1.1 × pyoxigraph + a parse",
                    ours,
                    1.1 * theirs + parse,
                    "ms",
                    1,
                )

    def _trained(self, name: str, *options: str) -> tuple[Path, float]:
        """With the seconds that both commands took."""
        folder = self.work / name
        if not (record := folder / "seconds.json").exists():
            steps = ["load", self.work / "known.nt"], ["train", "--seed", str(self.seed), *options]
            runs = [measured([*COMMAND, *words, "--db", folder / "db"]) for words in steps]
            record.write_text(json.dumps(sum(seconds for seconds, _ in runs)))
        return folder, json.loads(record.read_text())

    def _mrr(self, ask: judge.Ask) -> float:
        return self.judge.accuracy(self.judge.links(LINK_QUESTIONS), ask)["mrr"]

    def _ask_peer(self, hop: Hop, top: int) -> judge.Rows:
        """The judge reads only the order of the scores."""
        is_known = hop.source in self.peer.triples.entity_to_id
        likely = self.peer.top(hop.source, *hop.edge, top) if is_known and top > 10 else []
        return [(answer, 1 / rank) for rank, answer in enumerate(likely, 2)]


def main() -> None:
    parts = "training", "shapes", "start_up", "many_subjects", "plain_queries"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, default=10, help="of PyKEEN's training")
    parser.add_argument("--count", type=int, default=200, help="questions a shape")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    race = Race(args.dataset, args.work, args.minutes, args.count, args.seed)
    print("| work | ours | the peer | ratio | target | met |")
    for part in args.only:
        getattr(race, part)()


if __name__ == "__main__":
    main()
