"""How well a model follows its graph, against one that is trained afresh.

python benchmarks/changing_graph.py DATASET WORK [--seed N] [--count N]

DATASET has train, valid and test.tsv.gz. A twentieth of the entities, or of the facts, is loaded
only after training. The trained databases stay in the folder WORK, and a second run reuses them.
"""

import argparse
import csv
import gzip
import random
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from time import perf_counter
from urllib.parse import quote

import approxsparql
from approxsparql import Database

Fact = tuple[str, ...]
Question = tuple[str, str]  # a pattern with ?x, and a hidden answer

LATE_SHARE = 0.05
TOP = 200


def facts_in(path: Path) -> list[Fact]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [tuple(f"<urn:x:{quote(name)}>" for name in row) for row in rows]


def questions_about(facts: Iterable[Fact]) -> list[Question]:
    return [q for s, p, o in facts for q in ((f"{s} {p} ?x", o), (f"?x {p} {o}", s))]


def load(database: Database, facts: Iterable[Fact], work: Path) -> None:
    (work / "facts.nt").write_text("".join(f"{' '.join(fact)} .\n" for fact in facts))
    database.load(work / "facts.nt")


def trained(name: str, facts: list[Fact], work: Path, seed: int) -> Database:
    """A copy, so that the original can be used again."""
    with approxsparql.open(work / name, write=True) as database:
        if not database.info().trained:
            load(database, facts, work)
            database.train(seed=seed)
    shutil.rmtree(copy := work / f"{name}-copy", ignore_errors=True)
    return approxsparql.open(shutil.copytree(work / name, copy), write=True)


@dataclass(frozen=True)
class Judge:
    true: dict[str, set[str]]  # the answers to each pattern, which never count as wrong

    def report(self, title: str, database: Database, questions: list[Question]) -> None:
        ranks, expected, found = [], 0.0, 0
        for pattern, answer in questions:
            rows = database.query(f"SELECT ?x {{ APPROX TOP {TOP} {{ {pattern} }} }}")
            scores = {str(x): float(score.value) for x, score in rows if float(score.value) < 1}
            rivals = [x for x in scores if x == answer or x not in self.true[pattern]]
            ranks.append(1 / (rivals.index(answer) + 1) if answer in scores else 0)
            expected += sum(scores.values())
            found += len(self.true[pattern].intersection(scores))
        mrr, ratio = 100 * fmean(ranks), expected / max(found, 1)
        print(f"  {title:<24} MRR {mrr:5.1f}   sum of scores / true rows {ratio:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--count", type=int, default=2000, help="hidden facts, asked from both ends"
    )
    parser.add_argument("--ask", choices=["valid", "test"], default="test")
    args = parser.parse_args()
    rng, work = random.Random(args.seed), args.work
    work.mkdir(exist_ok=True)
    splits = {
        name: facts_in(args.dataset / f"{name}.tsv.gz") for name in ("train", "valid", "test")
    }
    facts, judge = splits["train"], Judge(defaultdict(set))
    for pattern, answer in questions_about(fact for split in splits.values() for fact in split):
        judge.true[pattern].add(answer)

    entities = sorted({end for s, _, o in facts for end in (s, o)})
    new = set(rng.sample(entities, int(LATE_SHARE * len(entities))))
    early = rng.sample(facts, int(len(facts) / (1 + LATE_SHARE)))
    hidden = rng.sample(splits[args.ask], len(splits[args.ask]))
    whole = trained("whole", facts, work, args.seed)
    fewer_entities = trained("entities", [f for f in facts if new.isdisjoint(f)], work, args.seed)
    fewer_facts = trained("facts", early, work, args.seed)
    if not args.count:
        return

    questions = questions_about([fact for fact in hidden if new.intersection(fact)][: args.count])
    load(fewer_entities, facts, work)
    for title, asked in (
        ("about new entities", questions),
        ("whose answer is new", [question for question in questions if question[1] in new]),
        ("whose answer is old", [question for question in questions if question[1] not in new]),
        ("about old entities", questions_about([f for f in hidden if new.isdisjoint(f)][:500])),
    ):
        print(f"{len(asked):,} questions {title}")
        judge.report("without training", fewer_entities, asked)
        judge.report("trained afresh", whole, asked)

    questions = questions_about(hidden[: args.count])
    print(f"{len(questions):,} questions after more facts")
    load(fewer_facts, facts, work)
    judge.report("without training", fewer_facts, questions)
    start = perf_counter()
    fewer_facts.train(continued=True, seed=args.seed)
    seconds = perf_counter() - start
    judge.report(f"continued, {seconds:.0f} s", fewer_facts, questions)
    judge.report(f"afresh, {whole.info().model.seconds:.0f} s", whole, questions)


if __name__ == "__main__":
    main()
