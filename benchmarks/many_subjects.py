"""Compare `TOP 10 PER` with one query for each subject: the time, and the rows in common.

python benchmarks/many_subjects.py DATABASE PREDICATE_IRI [NEXT_PREDICATE_IRI...]
"""

import argparse
from pathlib import Path
from time import perf_counter

import approxsparql

SUBJECTS = 500


def likely(database: approxsparql.Database, query: str) -> list[tuple]:
    result = database.query(query)
    return [row for row, is_likely in zip(result.rows, result.likely, strict=True) if is_likely]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("predicates", nargs="+")
    args = parser.parse_args()
    database, path = approxsparql.open(args.database), "/".join(f"<{p}>" for p in args.predicates)
    sample = f"SELECT DISTINCT ?s {{ ?s {path} [] }} ORDER BY MD5(STR(?s)) LIMIT {SUBJECTS}"
    subjects = [subject for (subject,) in database.query(sample).rows]
    single = f"SELECT ?o {{{{ APPROX {{{{ {{}} {path} ?o }}}} }}}}"
    likely(database, single.format(subjects[0]))  # loads the model

    start = perf_counter()
    where = (
        f"VALUES ?s {{ {' '.join(map(str, subjects))} }} APPROX TOP 10 PER ?s {{ ?s {path} ?o }}"
    )
    together = {(s, o) for s, o, _ in likely(database, f"SELECT ?s ?o {{ {where} }}")}
    middle = perf_counter()
    apart = {(s, o) for s in subjects for o, _ in likely(database, single.format(s))}
    each = [1000 * seconds / len(subjects) for seconds in (middle - start, perf_counter() - middle)]
    print(f"a subject takes {each[0]:.1f} ms with PER, and {each[1]:.1f} ms alone")
    print(f"{len(together & apart) / len(apart):.1%} of the rows are the same")


if __name__ == "__main__":
    main()
