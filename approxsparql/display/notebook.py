"""A sheet as HTML for a notebook. Its colours suit light and dark themes alike."""

from collections.abc import Iterable
from html import escape

from approxsparql.display.sheet import Cell, Column, Line, Sheet
from approxsparql.display.text import printable

_LIKELY_ROW = ' style="background: rgba(255, 190, 0, 0.15)"'


def as_html(sheet: Sheet, notices: Iterable[str]) -> str:
    titles = "".join(_cell("th", [Line(column.title)], column) for column in sheet.columns)
    rows = "".join(
        f"<tr{_LIKELY_ROW * likely}>"
        + "".join(_cell("td", *pair) for pair in zip(row, sheet.columns, strict=True))
        + "</tr>\n"
        for row, likely in zip(sheet.rows, sheet.likely, strict=True)
    )
    remarks = [Line("", sheet.footer), *(Line(printable(f"notice: {text}")) for text in notices)]
    table = f"<table>\n<thead><tr>{titles}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table>\n"
    # Without these classes MathJax would typeset whatever stands between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">\n'
        f"{table * bool(sheet.columns)}<p>{_lines(remarks)}</p>\n</div>"
    )


def _cell(tag: str, cell: Cell, column: Column) -> str:
    side = "right" if column.is_number else "left"
    return f'<{tag} style="text-align: {side}; vertical-align: top">{_lines(cell)}</{tag}>'


def _lines(lines: Cell) -> str:
    return "<br>".join(
        escape(text) + (aside and f'<span style="opacity: 0.65">{escape(aside)}</span>')
        for text, aside in lines
    )
