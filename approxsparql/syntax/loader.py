"""Finds the grammar, and keeps its parse tables between runs: building them is slow."""

import contextlib
import functools
import gc
import hashlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeAlias

import lark
import platformdirs

from approxsparql.syntax.builder import TreeBuilder

Unit: TypeAlias = Literal["query", "update"]

_PACKAGE = Path(__file__).parent.parent
_GRAMMAR = Path("grammar", "approxsparql.lark")


@functools.cache
def shared_parser(unit: Unit) -> lark.Lark:
    # Lark saves a pickle, so it must not lie where another user could write it.
    cache = platformdirs.user_cache_path("approxsparql", appauthor=False)
    with _collector_paused():
        return load_parser(unit, cache / "grammar")


def load_parser(unit: Unit, cache_folder: Path) -> lark.Lark:
    """A cache that is missing, damaged or unwritable costs time, and nothing else."""
    grammar = _grammar_text()
    identity = f"{unit}{grammar}{lark.__version__}{sys.version_info[:2]}"
    cache = cache_folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.pickle"
    # A damaged pickle may raise anything.
    with contextlib.suppress(Exception), cache.open("rb") as file:
        return lark.Lark.load(file)

    parser = lark.Lark(
        grammar, start=f"{unit}_unit", parser="lalr", lexer="contextual", transformer=TreeBuilder()
    )
    with contextlib.suppress(OSError):
        _save(parser, cache)
    return parser


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """The tables are so many objects that searching them for garbage would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _grammar_text() -> str:
    """A wheel has the grammar inside the package, a checkout beside it."""
    installed = _PACKAGE / _GRAMMAR
    path = installed if installed.exists() else _PACKAGE.parent / _GRAMMAR
    return path.read_text(encoding="utf-8")


def _save(parser: lark.Lark, cache: Path) -> None:
    """Lark's own `cache` option writes in place, where two processes could mix their files."""
    cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.parent) as staging:
        draft = Path(staging, cache.name)
        with draft.open("wb") as file:
            parser.save(file)
        draft.replace(cache)
