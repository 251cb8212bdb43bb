"""Run the command on input past each limit, and on valid input of two sizes. POSIX only.

python benchmarks/limits.py

Each run is a new process with 2 GB of address space.
"""

import resource
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter, sleep

import psutil
from workload import COMMAND

MANY = 300_000
ENTITIES = "".join(f'<!ENTITY e{n + 1} "x{f"&e{n};" * 10}">' for n in range(12))
TOO_MUCH = {
    "bytes.rq": "#" * 40_000_000,
    "nesting.rq": "ASK " + "{" * MANY,
    "patterns.rq": "ASK {" + "?s <urn:p> ?o . " * MANY + "}",
    "unions.rq": "ASK {" + "{} UNION " * MANY + "{} }",
    "operators.rq": "ASK { FILTER(" + "?a || " * MANY + "?a) }",
    "chain.rq": "ASK {" + "?s <urn:p> ?o . " * 7_000 + "}",
    "term.nt": f'<urn:s> <urn:p> "{"x" * 20_000_000}" .',
    "nesting.jsonld": '{"urn:p":' * MANY + "1" + "}" * MANY,
    "nesting.ttl": "<urn:s> <urn:p> " + "<<( <urn:s> <urn:p> " * MANY + "1" + " )>>" * MANY + " .",
    "entities.rdf": f"<!DOCTYPE a [{ENTITIES}]><a>&e12;</a>",
}
COMMANDS = {".rq": "query", ".ru": "update"}


def facts(count: int) -> str:
    return "".join(f"<urn:s{n // 5}> <urn:p{n % 7}> <urn:o{n}> .\n" for n in range(count))


def valid(scale: int) -> dict[str, str]:
    values = " ".join(f"<urn:s{n}>" for n in range(10_000 * scale))
    return {
        f"{100_000 * scale}-triples.nt": facts(100_000 * scale),
        f"{10_000 * scale}-values.rq": f"SELECT * {{ VALUES ?s {{ {values} }} ?s <urn:p0> ?o }}",
        f"{10_000 * scale}-inserts.ru": f"INSERT DATA {{ {facts(10_000 * scale)} }}".replace(
            ":p", ":q"
        ),
    }


def run(file: Path, database: Path) -> str:
    def cap_memory() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    words = [*COMMAND, COMMANDS.get(file.suffix, "load"), file, "--db", database]
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    start, peak = perf_counter(), 0
    process = psutil.Popen(words, preexec_fn=cap_memory, **quiet)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        sleep(0.01)
    return f"{perf_counter() - start:6.2f} s {peak / 1e6:6.0f} MB   status {process.returncode}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for database, inputs in (("a", valid(1)), ("a", TOO_MUCH), ("b", valid(10))):
            for name, text in inputs.items():
                (file := Path(folder, name)).write_text(text)
                print(f"{name:<22} {run(file, Path(folder, database))}", flush=True)


if __name__ == "__main__":
    main()
