"""Whether plausibility finds wrong facts that were planted before training.

With --predicate, 20 of its subjects get a wrong object, and its facts are ranked. Without, 2% of
the links get a copy with one end swapped, and all links are ranked.

python benchmarks/planted_facts.py aifb.n3.gz --predicate affiliation --mirrors member employs
"""

import argparse
import random
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyoxigraph as ox
from loading import trained, triples_of

from approxsparql import Database
from approxsparql.model.vocabulary import local_name

PLANTED_OF_A_PREDICATE, PLANTED_SHARE = 20, 0.02
INSPECTED = 1.5  # facts for each planted one

Swaps = dict[ox.Triple, ox.Triple]  # from a wrong fact to the true one that it was made from


def swapped(facts: list[ox.Triple], count: int, positions: list[int], rng: random.Random) -> Swaps:
    """The new end is any entity that the predicate has there, each as likely as the next."""
    seen, recorded, swaps = defaultdict(dict), set(facts), {}
    for fact in facts:
        for position in positions:
            seen[fact.predicate, position][fact[position]] = None
    for fact in rng.sample(facts, len(facts)):
        terms, position = list(fact), rng.choice(positions)
        ends = list(seen[fact.predicate, position])
        for terms[position] in rng.sample(ends, min(len(ends), 10)):
            if (wrong := ox.Triple(*terms)) not in recorded and wrong not in swaps:
                swaps[wrong] = fact
                break
        if len(swaps) == count:
            break
    return swaps


def planted(
    graph: list[ox.Triple], swaps: Swaps, mirrors: list[str], replace: bool
) -> set[ox.Triple]:
    backwards = {f.predicate for f in graph if local_name(f.predicate.value) in mirrors}
    gone = {frozenset((true.subject, true.object)) for true in swaps.values() if replace}
    kept = {fact for fact in graph if frozenset((fact.subject, fact.object)) not in gone}
    return {*kept, *swaps, *(ox.Triple(o, p, s) for s, _, o in swaps for p in backwards)}


def plausibilities(database: Database, facts: list[ox.Triple]) -> np.ndarray:
    rows = database.query(f"""
        SELECT ?s ?p ?o (approx:plausibility(?s, ?p, ?o) AS ?plausibility) {{
          VALUES ?p {{ {" ".join({str(fact.predicate) for fact in facts})} }}
          ?s ?p ?o FILTER(isIRI(?s) && isIRI(?o))
        }}""")
    found = {ox.Triple(row["s"], row["p"], row["o"]): row["plausibility"] for row in rows}
    return np.array([float(found[fact].value) for fact in facts])


def report(values: np.ndarray, wrong: np.ndarray) -> str:
    inspected = round(INSPECTED * wrong.sum())
    found = wrong[np.lexsort((wrong, values))[:inspected]].sum()  # a tie counts against us
    of_wrong, of_true = values[wrong], values[~wrong]
    auc = (1 + np.sign(of_true - of_wrong[:, None]).mean()) / 2
    return (
        f"{found} of {wrong.sum()} planted are among the lowest {inspected} of {len(values):,}; "
        f"AUC {auc:.3f}; medians {np.median(of_wrong):.2f} planted, {np.median(of_true):.2f} others"
    )


def main(
    file: Path, predicate: str | None, mirrors: list[str], replace: bool, seeds: list[int]
) -> None:
    graph = triples_of(file)
    links = [fact for fact in graph if all(isinstance(term, ox.NamedNode) for term in fact)]
    if predicate:
        links = [fact for fact in links if local_name(fact.predicate.value) == predicate]
        count, positions = PLANTED_OF_A_PREDICATE, [2]
    else:
        count, positions = round(PLANTED_SHARE * len(links)), [0, 2]
    for seed in seeds:
        swaps = swapped(links, count, positions, random.Random(seed))
        spoilt = planted(graph, swaps, mirrors, replace)
        database, ranked = trained(spoilt, seed), [f for f in (*links, *swaps) if f in spoilt]
        started = time.perf_counter()
        values = plausibilities(database, ranked)
        seconds = time.perf_counter() - started
        wrong = np.array([fact in swaps for fact in ranked])
        print(f"seed {seed}: {report(values, wrong)}; {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--predicate", help="its local name")
    parser.add_argument("--mirrors", nargs="+", default=[], help="plant these backwards too")
    parser.add_argument("--replace", action="store_true", help="unlink the true facts' ends")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    main(**vars(parser.parse_args()))
