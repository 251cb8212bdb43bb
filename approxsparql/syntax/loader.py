"""Finds the grammar, and keeps its parse tables between runs: building them is slow."""

import contextlib
import functools
import hashlib
import sys
import tempfile
from pathlib import Path

import lark
import platformdirs

from approxsparql.syntax.builder import TreeBuilder

_PACKAGE = Path(__file__).parent.parent
_GRAMMAR = Path("grammar", "approxsparql.lark")


@functools.cache
def shared_parser() -> lark.Lark:
    # Lark's cache is a pickle, so it must not lie where another user could write it.
    return load_parser(platformdirs.user_cache_path("approxsparql", appauthor=False) / "grammar")


def load_parser(cache_folder: Path) -> lark.Lark:
    grammar = _grammar_text()
    identity = f"{grammar}{lark.__version__}{sys.version_info[:2]}"
    cache = cache_folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.pickle"
    with contextlib.suppress(OSError):
        if cache.exists():
            return _parser(grammar, cache)
        cache_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Lark writes in place; a rename keeps processes that start together from mixing files.
        with tempfile.TemporaryDirectory(dir=cache_folder) as staging:
            draft = Path(staging, cache.name)
            parser = _parser(grammar, draft)
            draft.replace(cache)
            return parser
    return _parser(grammar, None)


def _grammar_text() -> str:
    """A wheel has the grammar inside the package, a checkout beside it."""
    installed = _PACKAGE / _GRAMMAR
    path = installed if installed.exists() else _PACKAGE.parent / _GRAMMAR
    return path.read_text(encoding="utf-8")


def _parser(grammar: str, cache: Path | None) -> lark.Lark:
    return lark.Lark(
        grammar,
        start="query_unit",
        parser="lalr",
        lexer="contextual",
        transformer=TreeBuilder(),
        cache=str(cache) if cache else False,
    )
