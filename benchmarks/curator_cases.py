"""Time each query and update of a folder, warm, on a trained database. Updates are dry runs.

python benchmarks/curator_cases.py FOLDER --db DIR
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import median
from timeit import repeat

import approxsparql


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--db", type=Path, required=True)
    args = parser.parse_args()
    database = approxsparql.open(args.db)
    for path in sorted(args.folder.glob("*.r[qu]")):
        method = partial(database.update, dry_run=True) if path.suffix == ".ru" else database.query
        _, *warm = repeat(partial(method, path.read_text("utf-8")), repeat=6, number=1)
        print(f"{path.stem:<36} {1000 * median(warm):8,.0f} ms")


if __name__ == "__main__":
    main()
