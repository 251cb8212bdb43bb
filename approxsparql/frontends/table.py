"""A result as a table for people. Every cell is a `Text`, so nothing in it is read as markup."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from pyoxigraph import BlankNode, Literal, NamedNode
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from approxsparql.execution.results import Boolean, Result, Solutions, Term, Triples
from approxsparql.frontends.messages import counted, printable_line
from approxsparql.frontends.notation import Notation, score_text
from approxsparql.frontends.reasons import Why, predicate_words

Labeller = Callable[[Iterable[Term]], Mapping[Term, str]]

_LIKELY_MARK = "~"
_LIKELY_STYLE = "yellow"
_LONGEST_LABEL = 60
_LONGEST_NAME = 40  # within a sentence
_REASONS_SHOWN = 2  # for each guess


def table_of(result: Result, labeller: Labeller, max_rows: int | None = None) -> RenderableType:
    match result:
        case Boolean():
            return Text("true" if result else "false")
        case Triples():
            rows = [tuple(triple) for triple in result]
            columns = ("subject", "predicate", "object")
            solutions = Solutions(columns, rows, prefixes=result.prefixes)
            total = counted(len(result), "triple")
        case Solutions():
            solutions, total = result, _count_rows(result)
    if max_rows is not None and len(solutions) > max_rows:
        total += f"; the first {max_rows:,} are shown, and --format table shows all"
    footer = Text(total, style="dim")
    return Group(_grid(solutions, labeller, max_rows), footer) if solutions.variables else footer


def _count_rows(solutions: Solutions) -> str:
    if not solutions.likely:
        return counted(len(solutions), "row")
    likely = sum(solutions.likely)
    exact = counted(len(solutions) - likely, "exact row")
    return f"{exact}, {counted(likely, 'likely row')}" + (f" ({_LIKELY_MARK})" if likely else "")


def _grid(solutions: Solutions, labeller: Labeller, max_rows: int | None) -> Table:
    rows = solutions.rows[:max_rows]
    likely = list(solutions.likely[:max_rows]) or [False] * len(rows)
    is_score = [name in solutions.score_columns for name in solutions.variables]
    notation = Notation(solutions.prefixes)
    terms = {term for row in rows for term in row}
    reasons = {term: why for term in terms if (why := Why.read(term))}
    terms.update(*(fact for why in reasons.values() for fact in why.facts))
    labels = labeller({term for term in terms if isinstance(term, NamedNode | BlankNode)})

    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, border_style="dim")
    if marked := any(likely):
        table.add_column(no_wrap=True)
    for name, score in zip(solutions.variables, is_score, strict=True):
        table.add_column(
            Text(name), overflow="fold", no_wrap=score, justify="right" if score else "left"
        )

    # A rule parts the exact rows from the likely ones, unless ORDER BY has mixed them.
    turns = [index for index, (a, b) in enumerate(pairwise(likely)) if a != b]
    for index, (row, guessed) in enumerate(zip(rows, likely, strict=True)):
        cells = [Text(_LIKELY_MARK if guessed else "")] if marked else []
        for term, score in zip(row, is_score, strict=True):
            if term in reasons:
                cells.append(_why_cell(reasons[term], notation, labels))
            else:
                cells.append(_score_cell(term) if score else _term_cell(term, notation, labels))
        table.add_row(
            *cells, style=_LIKELY_STYLE if guessed else None, end_section=turns == [index]
        )
    return table


def _score_cell(term: Term | None) -> Text:
    return Text(score_text(float(term.value)) if isinstance(term, Literal) else "")


def _term_cell(term: Term | None, notation: Notation, labels: Mapping[Term, str]) -> Text:
    if term is None:
        return Text()
    name, label = notation.term(term), labels.get(term)
    if not label or name.endswith(f":{label}"):
        return Text(name)
    return Text.assemble(name, (f" ({_short(label)})", "dim"))


def _why_cell(why: Why, notation: Notation, labels: Mapping[Term, str]) -> Text:
    predicates = {fact.predicate for fact in why.facts}

    def name(term: Term) -> str:
        label = labels.get(term)
        if term in predicates:
            return _short(label or predicate_words(term))
        if not label:
            return notation.term(term)
        return f'"{_short(label, _LONGEST_NAME)}"' if " " in label else _short(label)

    lines = []
    for guess in why.guesses:
        lines.append(Text(f"{guess.claim(name)} ({score_text(guess.probability)})"))
        lines += [Text(f"- {ground}", "dim") for ground in guess.grounds(name)[:_REASONS_SHOWN]]
    if why.negation is not None:
        lines.append(Text(f"What the pattern excludes does not hold ({score_text(why.negation)})"))
    return Text("\n").join(lines)


def _short(label: str, longest: int = _LONGEST_LABEL) -> str:
    return printable_line(label[: longest - 3] + "..." if len(label) > longest else label)
