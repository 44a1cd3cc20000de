"""Readable Unicode for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from symmle.notation.printing import Style
from symmle.notation.printing.to_unicode import Unicode, columns
from symmle.notation.tree import Node
from symmle.render import blocks, displays, tables
from symmle.render.formats.writer import Writer

_WIDTH = 80
_GUTTER = 3
_TIE = "\0"  # a space at which a line does not break
_SHORT_FORMULA = 30


class Text(Writer):
    MACROS = "text"
    MEASURE = _WIDTH - 4

    def printer_for(self, style: Style) -> Unicode:
        return Unicode(style)

    def escape(self, text: str) -> str:
        return text

    def formula(self, node: Node) -> str:
        return self.printer.text(node, True)

    def _lines(self, content: blocks.Inlines, width: int) -> list[str]:
        """Wrapped text, with each short formula kept whole."""
        texts = [(isinstance(item, Node), self.inline((item,))) for item in content]
        joined = "".join(
            text.replace(" ", _TIE) if formula and len(text) <= _SHORT_FORMULA else text
            for formula, text in texts
        )
        lines = textwrap.wrap(joined, width, break_long_words=False, break_on_hyphens=False)
        return [line.replace(_TIE, " ") for line in lines]

    def paragraph(self, paragraph: blocks.Paragraph) -> str:
        return self.macro("paragraph", "\n".join(self._lines(paragraph.content, _WIDTH)))

    def display(self, lines: Sequence[displays.Line]) -> str:
        margin = int(max(line.left.width for line in lines))
        texts = [" " * (margin - int(ln.left.width)) + ln.left.text + ln.right.text for ln in lines]
        return self.macro("display", [text.rstrip() for text in texts])

    def table(self, grid: blocks.Grid) -> str:
        parts = tables.fitted(
            grid, lambda cell: columns(self.inline(cell)), self.MEASURE - 2, _GUTTER
        )
        return "\n\n".join(self._table(*part) for part in parts)

    def _table(self, grid: blocks.Grid, limits: Sequence[float | None]) -> str:
        rows = [
            [
                self._lines(cell, int(limit or _WIDTH)) or [""]
                for cell, limit in zip(row, limits, strict=True)
            ]
            for row in ([grid.header, *grid.rows] if grid.header else grid.rows)
        ]
        widths = [
            max(columns(line) for cell in column for line in cell)
            for column in zip(*rows, strict=True)
        ]

        def padded(texts: Sequence[str]) -> str:
            pairs = zip(texts, widths, strict=True)
            return "".join(t + " " * (width + _GUTTER - columns(t)) for t, width in pairs)[
                :-_GUTTER
            ]

        lines = [[padded(texts) for texts in zip_longest(*row, fillvalue="")] for row in rows]
        header = lines.pop(0) if grid.header else []
        width = sum(widths) + _GUTTER * (len(widths) - 1)
        return self.macro("table", header, lines, grid.marked, width)

    def figure(self, figure: blocks.Figure) -> str:
        label = f"[{self.words['figure']}] "
        return self.paragraph(blocks.Paragraph((label, *figure.caption)))
