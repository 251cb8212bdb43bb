"""The time of each feature through each interface, on a copy of a trained database.

python benchmarks/features.py DATABASE [--rows N] [--repeats N]

A time is the least of the repeats. Where pyoxigraph can do the same work, its time is beside it.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection
from itertools import count, islice
from pathlib import Path
from time import perf_counter

from workload import COMMAND, post, serving

import approxsparql
from approxsparql import Database
from approxsparql.execution.results import SOLUTION_FORMATS
from approxsparql.frontends.output import Format, rendered
from approxsparql.frontends.repl.catalogue import Catalogue
from approxsparql.syntax.parser import parse_query

Work = Callable[[], object]


def least_ms(work: Work, repeats: int) -> float:
    """Quick work is repeated for a fifth of a second."""
    times: list[float] = []
    while len(times) < repeats or sum(times) < 0.2:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return 1000 * min(times)


def read(rows: Iterable[Iterable[object]]) -> None:
    for row in rows:
        for _ in row:
            pass


def cases(
    db: Database, path: Path, rows: int, stack: ExitStack
) -> Iterator[tuple[str, *tuple[Work, ...]]]:
    """A name, our work, and perhaps pyoxigraph's."""
    snapshot = stack.enter_context(db.storage.reading())
    store = snapshot.store
    links = db.query(
        "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o FILTER(isIRI(?o) && ?p != rdf:type) } "
        "GROUP BY ?p ORDER BY ?n ?p",
        prefixes={"rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#"},
    )
    p = links[len(links) // 2]["p"]
    ((s, o),) = db.query(f"SELECT ?s ?o {{ ?s {p} ?o FILTER(isIRI(?s)) }} ORDER BY ?s ?o LIMIT 1")
    large = f"SELECT ?s ?p ?o {{ ?s ?p ?o }} LIMIT {rows}"
    guess = f"SELECT * {{ APPROX {{ {s} {p} ?x }} }}"
    plain = {
        "point look-up": f"SELECT ?x {{ {s} {p} ?x }}",
        "join": f"SELECT ?x ?y {{ {s} {p} ?x . ?x ?q ?y }}",
        "aggregate": f"SELECT ?x (COUNT(*) AS ?n) {{ ?y {p} ?x }} GROUP BY ?x",
        f"{rows:,} rows": large,
    }
    for name, text in plain.items():
        yield (
            f"plain: {name}",
            lambda t=text: read(db.query(t)),
            lambda t=text: read(store.query(t)),
        )
        yield "  its parse", partial(parse_query, text)

    for name, format in SOLUTION_FORMATS.items():
        ours = lambda name=name: db.query(large).serialize(name)  # noqa: E731
        yield (
            f"{rows:,} rows as {name}",
            ours,
            lambda f=format: store.query(large).serialize(format=f),
        )
    yield f"{rows:,} rows as a table", lambda: rendered(db.query(large), Format.TABLE)
    yield f"{rows:,} rows to pandas", lambda: db.query(large).to_pandas()
    connection = HTTPConnection(stack.enter_context(serving(path))[1])
    yield f"{rows:,} rows over HTTP, as json", partial(post, connection, large)

    command = [*COMMAND, "query", "-", "--db", path]
    run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, text=True, check=True)
    yield "new process: point look-up", partial(run, input=plain["point look-up"])
    yield "new process: APPROX", partial(run, input=guess)
    yield "APPROX, one hop", partial(db.query, guess)
    yield "  with WHY", partial(db.query, guess.replace("APPROX", "APPROX WHY ?why"))
    facts = f"{{ SELECT * {{ ?s {p} ?o }} LIMIT 100 }}"
    judged = f"SELECT (approx:plausibility(?s, {p}, ?o) AS ?x) {{ {facts} }}"
    yield "plausibility of 100 facts", partial(db.query, judged)
    yield "similar", partial(db.similar, s)

    yield "completion: reading the names", partial(Catalogue.of, snapshot)
    names = Catalogue.of(snapshot)
    yield "completion: an IRI", lambda: list(islice(names.starting_with(o.value[:-1], False), 50))
    yield "completion: no such name", lambda: list(names.locally_named("zzzq", False))
    yield "completion: no such label", lambda: list(names.labelled("zzzq"))

    updates = (f"INSERT DATA {{ <urn:new:{number}> {p} {o} }}" for number in count())
    yield "update of one triple", lambda: db.update(next(updates))
    yield "  and a plain query", lambda: (db.update(next(updates)), db.query(plain["join"]))
    yield "  and an APPROX query", lambda: (db.update(next(updates)), db.query(guess))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        path = shutil.copytree(args.database, Path(scratch, "db"))
        database = stack.enter_context(approxsparql.open(path, write=True))
        print(f"{'ms':<36} {'approxsparql':>12} {'pyoxigraph':>12}")
        for name, *works in cases(database, path, args.rows, stack):
            times = (f"{least_ms(work, args.repeats):12,.3f}" for work in works)
            print(f"{name:<36}", *times, flush=True)


if __name__ == "__main__":
    main()
