"""What Tab offers."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from prompt_toolkit.application import get_app_or_none
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from pyoxigraph import NamedNode

from approxsparql.database import Database
from approxsparql.display.notation import Notation
from approxsparql.display.text import printable_line, shortened
from approxsparql.execution.labels import is_naming
from approxsparql.frontends.repl.catalogue import CurrentCatalogue
from approxsparql.frontends.repl.session import COMMANDS, FORMATS
from approxsparql.frontends.repl.statements import command_in
from approxsparql.frontends.repl.tokens import KEYWORDS, Token, tokens_in
from approxsparql.planning.refusals import PLAUSIBILITY, SIMILARITY
from approxsparql.syntax.tree import APPROX_NAMESPACE

_MOST_OFFERED = 100
_LONGEST_HINT = 50
_CHOICES = {"format": FORMATS, "timing": ("on", "off")}
_TERMS = frozenset({"iri", "name", "variable"})


class Offer(NamedTuple):
    text: str
    hint: str = ""
    iri: str | None = None  # whose label is the hint, if there is none


class SparqlCompleter(Completer):
    def __init__(self, database: Database, prefixes: Mapping[str, str]) -> None:
        self._database, self._prefixes = database, prefixes
        self._catalogue = CurrentCatalogue(database.storage, is_wanted=_is_still_editing)

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        before = document.text_before_cursor
        name, _ = command_in(before) or ("", "")
        word = before.rpartition(" ")[2]
        if before.startswith(".") and word == before:
            usages = (Offer(f".{name}", usage.purpose) for name, usage in COMMANDS.items())
            return self._completions((o for o in usages if o.text.startswith(word)), word)
        if name == "load":
            return PathCompleter(expanduser=True).get_completions(Document(word), event)
        if name in _CHOICES:
            return self._completions(map(Offer, _starting(word, _CHOICES[name])), word)
        tokens = list(tokens_in(before))
        is_begun = tokens and tokens[-1].end == len(before) and tokens[-1].kind != "mark"
        typed = tokens.pop() if is_begun else Token("word", "", len(before))
        offers = self._offers(typed, [t for t in tokens if t.kind != "comment"], document.text)
        return self._completions(offers, typed.text)

    def _offers(self, typed: Token, earlier: list[Token], whole: str) -> Iterator[Offer]:
        text, as_predicate = typed.text, _is_a_predicates_place(earlier)
        match typed.kind:
            case "variable":
                others = (t for t in tokens_in(whole) if t.kind == "variable" and t != typed)
                names = [*(t.text for t in others), *["?score"] * ("APPROX" in whole.upper())]
                yield from map(Offer, _starting(text, names))
            case "iri":
                yield from map(self._term, self._iris_starting(text[1:], as_predicate))
            case "name":
                prefix, _, local = text.partition(":")
                yield from self._in_namespace(prefix, local, as_predicate)
            case "text" if _is_naming(earlier[-1:]):
                labels = self._catalogue().labelled(text[1:])
                yield from (Offer(printable_line(label)) for label, _ in labels)
            case "text":
                yield from self._by_label(text[1:], as_predicate)
            case "word":
                yield from self._for_word(text, earlier, as_predicate)

    def _for_word(self, word: str, earlier: list[Token], as_predicate: bool) -> Iterator[Offer]:
        if not as_predicate:
            yield from map(Offer, _starting(word, KEYWORDS))
        if not earlier:
            return
        prefixes = {"approx": APPROX_NAMESPACE, **self._prefixes}
        if word:
            yield from (Offer(f"{p}:", iri) for p, iri in prefixes.items() if p.startswith(word))
        if as_predicate:
            yield from map(self._term, self._catalogue().locally_named(word, predicates=True))
            yield from self._by_label(word, only_predicates=True)
        elif word and _may_name_an_entity(earlier):
            yield from self._by_label(word)
            yield from map(self._term, self._catalogue().locally_named(word, predicates=False))

    def _in_namespace(self, prefix: str, local: str, as_predicate: bool) -> Iterator[Offer]:
        if prefix == "approx":
            names = [iri.removeprefix(APPROX_NAMESPACE) for iri in (PLAUSIBILITY, SIMILARITY)]
            yield from (Offer(f"approx:{name}(") for name in _starting(local, names))
        elif namespace := self._prefixes.get(prefix):
            iris = self._iris_starting(namespace + local, as_predicate)
            yield from (self._term(iri, {prefix: namespace}) for iri in iris)
            for label, iri in self._catalogue().labelled(local, as_predicate) if local else ():
                if iri.startswith(namespace):
                    yield self._term(iri, {prefix: namespace})._replace(hint=_unquoted(label))

    def _by_label(self, start: str, only_predicates: bool = False) -> Iterator[Offer]:
        for label, iri in self._catalogue().labelled(start, only_predicates):
            yield self._term(iri)._replace(hint=_unquoted(label))

    def _iris_starting(self, start: str, as_predicate: bool) -> Iterator[str]:
        """The other kind is offered only where nothing of the expected kind fits."""
        expected = self._catalogue().starting_with(start, as_predicate)
        if first := next(expected, None):
            return chain([first], expected)
        return self._catalogue().starting_with(start, not as_predicate)

    def _term(self, iri: str, prefixes: Mapping[str, str] | None = None) -> Offer:
        return Offer(Notation(prefixes or self._prefixes).term(NamedNode(iri)), iri=iri)

    def _completions(self, offers: Iterable[Offer], typed: str) -> Iterator[Completion]:
        unique: dict[str, Offer] = {}
        for offer in islice(offers, _MOST_OFFERED):
            unique.setdefault(offer.text, offer)
        unlabelled = (NamedNode(o.iri) for o in unique.values() if o.iri and not o.hint)
        labels = {str(node): label for node, label in self._database.labels(unlabelled).items()}
        for text, hint, iri in unique.values():
            hint = printable_line(shortened(hint or labels.get(f"<{iri}>", ""), _LONGEST_HINT))
            yield Completion(text, -len(typed), display_meta=hint)


def _is_still_editing() -> bool:
    app = get_app_or_none()
    return app is None or (app.is_running and not app.is_done)


def _starting(start: str, words: Iterable[str]) -> list[str]:
    return [str(word) for word in words if word.lower().startswith(start.lower())]


def _unquoted(literal: str) -> str:
    return literal[1 : literal.rindex('"')]


def _is_naming(tokens: list[Token]) -> bool:
    names = (token.text.strip("<>") for token in tokens if token.kind in ("iri", "name"))
    return any(is_naming(name.rpartition(":")[2]) for name in names)


def _may_name_an_entity(earlier: list[Token]) -> bool:
    is_announced = earlier[-1].text.upper() in ("DESCRIBE", "FROM", "GRAPH", "NAMED", "SIMILAR")
    return is_announced or sum(token.nesting for token in earlier) > 0


def _is_a_predicates_place(earlier: list[Token]) -> bool:
    match [token.text if token.kind not in _TERMS else "term" for token in earlier[-2:]]:
        case ["{" | "." | "}" | ")", "term"] | [_, ";" | "[" | "|"] | ["term", "/" | "^"]:
            return sum(token.nesting for token in earlier) > 0
    return False
