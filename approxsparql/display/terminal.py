"""A sheet as lines for a terminal. rich's tables take a millisecond a row, more than a query."""

from collections.abc import Iterator
from itertools import accumulate, pairwise, repeat, takewhile

from approxsparql.display.sheet import Cell, Column, Line, Sheet
from approxsparql.records import record

_GAP = "   "
_NARROWEST_COLUMN = 7  # better lines that wrap than columns that are squeezed to nothing
_BOLD, _FAINT, _YELLOW = "1", "2", "33"


@record
class Terminal:
    width: int | None = None
    colour: bool = False
    rule: str = "─"

    def table(self, sheet: Sheet) -> str:
        footer = self._styled(sheet.footer, _FAINT)
        if not sheet.columns:
            return footer
        titles = [[Line(column.title)] for column in sheet.columns]
        widths = self._widths([titles, *sheet.rows])
        rule = self._styled(self.rule * (sum(widths) + len(_GAP) * (len(widths) - 1)), _FAINT)
        # A rule parts the exact rows from the likely ones, unless ORDER BY has mixed them.
        turns = [place for place, (a, b) in enumerate(pairwise(sheet.likely)) if a != b]
        lines = [*self._row(titles, sheet.columns, widths, _BOLD), rule]
        for place, (row, likely) in enumerate(zip(sheet.rows, sheet.likely, strict=True)):
            lines += self._row(row, sheet.columns, widths, _YELLOW * likely)
            if turns == [place]:
                lines.append(rule)
        return "\n".join([*lines, footer])

    def line(self, line: Line, style: str = "") -> str:
        if not self.colour:
            return line.text + line.aside
        return self._styled(line.text, style) + self._styled(line.aside, style, _FAINT)

    def _widths(self, rows: list[list[Cell]]) -> list[int]:
        """The widest columns give way, all to the same width."""
        widths = [
            max((_width(text + aside) for cell in cells for text, aside in cell), default=0)
            for cells in zip(*rows, strict=True)
        ]
        if self.width is None:
            return widths
        room = self.width - len(_GAP) * (len(widths) - 1)
        for place, width in enumerate(sorted(widths)):
            if width > (share := room // (len(widths) - place)):
                return [min(width, max(share, _NARROWEST_COLUMN)) for width in widths]
            room -= width
        return widths

    def _row(
        self, cells: list[Cell], columns: list[Column], widths: list[int], style: str
    ) -> list[str]:
        drawn = list(map(self._drawn, cells, columns, widths, repeat(style)))
        if (height := max(map(len, drawn))) > 1:
            for lines, width in zip(drawn, widths, strict=True):
                lines += [" " * width] * (height - len(lines))
        return [_GAP.join(texts).rstrip(" ") for texts in zip(*drawn, strict=True)]

    def _drawn(self, cell: Cell, column: Column, width: int, style: str) -> list[str]:
        """At least one line, each of this width."""
        texts = []
        for line in cell:
            fits = _width(line.text + line.aside) <= width
            for piece in (line,) if fits else _folded(line, width):
                text, room = self.line(piece, style), width - _width(piece.text + piece.aside)
                texts.append(" " * room + text if column.is_number else text + " " * room)
        return texts or [" " * width]

    def _styled(self, text: str, *styles: str) -> str:
        if not (self.colour and text and any(styles)):
            return text
        return f"\x1b[{';'.join(filter(None, styles))}m{text}\x1b[0m"


def _folded(line: Line, width: int) -> Iterator[Line]:
    """Broken after a space where there is one, and else anywhere."""
    whole, aside_from, start = "".join(line), len(line.text), 0
    while start < len(whole):
        end = start + _fitting(whole[start : start + width], width)
        if end < len(whole) and (space := whole.rfind(" ", start + 1, end + 1)) > 0:
            end, following = space, space + 1
        else:
            following = end
        yield Line(whole[start : min(end, aside_from)], whole[max(start, aside_from) : end])
        start = following


def _fitting(text: str, width: int) -> int:
    """How many of the characters fit."""
    if _width(text) <= width:
        return len(text)
    ends = accumulate(map(_width, text))
    return max(1, sum(1 for _ in takewhile(lambda end: end <= width, ends)))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # slow to import

    return cell_len(text)
