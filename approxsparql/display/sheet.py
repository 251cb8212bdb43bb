"""Rows in words and short names, ready to be drawn. No cell holds a control character."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import call
from typing import NamedTuple, Protocol, Self, TypeAlias

from pyoxigraph import Literal

from approxsparql.display.notation import Notation, score_text
from approxsparql.display.reasons import Why, predicate_words
from approxsparql.display.text import counted, printable_line, shortened
from approxsparql.model.vocabulary import Node
from approxsparql.records import record

Labeller: TypeAlias = Callable[[Iterable[Node]], Mapping[Node, str]]

LIKELY_MARK = "~"
_LONGEST_LABEL = 60
_LONGEST_NAME = 40  # within a sentence
_REASONS_SHOWN = 2  # for each guess


class Rows(Protocol):
    """The parts of a result that are shown."""

    @property
    def variables(self) -> Sequence[str]: ...
    @property
    def rows(self) -> Sequence[Sequence[Node | None]]: ...
    @property
    def likely(self) -> Sequence[bool]: ...
    @property
    def score_columns(self) -> Sequence[str]: ...
    @property
    def prefixes(self) -> Mapping[str, str]: ...
    @property
    def labeller(self) -> Labeller | None: ...


class Line(NamedTuple):
    text: str
    aside: str = ""  # follows the text, and is fainter


Cell: TypeAlias = list[Line]


class Column(NamedTuple):
    title: str
    is_number: bool = False


@record
class Sheet:
    columns: list[Column]
    rows: list[list[Cell]]
    likely: Sequence[bool]  # for each row
    footer: str

    @classmethod
    def of(cls, result: Rows, max_rows: int | None = None, noun: str = "row") -> Self:
        rows = result.rows[:max_rows]
        columns = [Column(name, name in result.score_columns) for name in result.variables]
        wording = Wording({term for row in rows for term in row if term is not None}, result)
        cell_of = [cache(partial(wording.cell, column=column)) for column in columns]
        cells = [list(map(call, cell_of, row)) for row in rows]
        footer = _count(result, noun)
        if len(rows) < len(result.rows):
            footer += f"; the first {len(rows):,} are shown"
        sheet = cls(columns, cells, result.likely[:max_rows] or [False] * len(rows), footer)
        marks = (LIKELY_MARK * guessed for guessed in sheet.likely)
        return sheet._with_first(Column(""), marks) if any(sheet.likely) else sheet

    def numbered(self) -> Self:
        numbers = map(str, range(1, len(self.rows) + 1))
        return self._with_first(Column("#", is_number=True), numbers) if self.columns else self

    def _with_first(self, column: Column, texts: Iterable[str]) -> Self:
        rows = [[[Line(text)], *row] for text, row in zip(texts, self.rows, strict=True)]
        return replace(self, columns=[column, *self.columns], rows=rows)


class Wording:
    """How to show some terms of a result. All their labels are fetched at once."""

    def __init__(self, terms: set[Node], result: Rows) -> None:
        self._notation = Notation(result.prefixes)
        self._reasons = {term: why for term in terms if (why := Why.read(term))}
        facts = [fact for why in self._reasons.values() for fact in why.facts]
        self._predicates = {fact.predicate for fact in facts}
        self._labels = result.labeller(terms.union(*facts)) if result.labeller else {}

    def cell(self, term: Node | None, column: Column) -> Cell:
        if term is None:
            return []
        if term in self._reasons:
            return self._sentences(self._reasons[term])
        if column.is_number and isinstance(term, Literal):
            return [Line(score_text(float(term.value)))]
        name, label = self._notation.term(term), self._labels.get(term)
        if not label or name.endswith(f":{label}"):
            return [Line(name)]
        return [Line(name, f" ({_short(label)})")]

    def in_full(self, reasons: Node) -> Cell:
        """A value of WHY with all its grounds, and how far each can be trusted."""
        return self._sentences(self._reasons[reasons], in_full=True)

    def _sentences(self, why: Why, in_full: bool = False) -> Cell:
        lines = []
        for guess in why.guesses:
            lines.append(Line(f"{guess.claim(self._name)} ({score_text(guess.probability)})"))
            for ground in guess.support if in_full else guess.support[:_REASONS_SHOWN]:
                sentence = f"- {ground.sentence(self._name)}"
                lines.append(Line(sentence, ground.trust()) if in_full else Line("", sentence))
        if why.negation is not None:
            chance = score_text(why.negation)
            lines.append(Line(f"What the pattern excludes does not hold ({chance})"))
        return lines

    def _name(self, term: Node) -> str:
        label = self._labels.get(term)
        if term in self._predicates:
            return _short(label or predicate_words(term))
        if not label:
            return self._notation.term(term)
        return f'"{_short(label, _LONGEST_NAME)}"' if " " in label else _short(label)


def _count(result: Rows, noun: str) -> str:
    if not result.likely:
        return counted(len(result.rows), noun)
    likely = sum(result.likely)
    exact = counted(len(result.rows) - likely, "exact row")
    return f"{exact}, {counted(likely, 'likely row')}" + (f" ({LIKELY_MARK})" if likely else "")


def _short(label: str, longest: int = _LONGEST_LABEL) -> str:
    return printable_line(shortened(label, longest))
