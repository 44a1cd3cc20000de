"""Slides. Blocks fill a frame by their estimated heights, and appear one by one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from math import ceil

from msgspec import Struct

from symmle.notation.printing.boxes import TALL
from symmle.notation.tree import Node
from symmle.render import blocks, displays
from symmle.render.formats.latex import Article
from symmle.render.tables import runs

# Heights in ems, for a 16:9 frame at 10 pt.
_FRAME = 21.5
_TEXT_LINE = 1.25
_PARAGRAPH_GAP = 0.5
_DISPLAY_GAP = 1.6
_TABLE_ROW = 1.35
_STACKED_ROW = 2.1  # with a fraction
_TABLE_RULES = 2.8
_FIGURE = 17.5
_MAX_LINES = 10  # of one paragraph on one frame

# Stand for the numbers of clicks until a frame is complete.
_NEXT, _SAME = "\2", "\3"


class _Item(Struct):
    """What appears at one click. With `leads`, it stays on the frame of the next item."""

    text: str
    height: float
    leads: bool = False


class Slides(Article):
    MACROS = "beamer"
    MEASURE = 38.5  # 14 cm at 10 pt is 39.8 em

    def macro(self, name: str, /, *arguments: object, **keywords: object) -> str:
        """What slides set no differently comes from the article's macros."""
        own = name in ("document", "part", "frame", "display", "table")
        return self.library.macro("beamer" if own else "latex", name, *arguments, **keywords)

    def body(self, part: blocks.Part) -> list[str]:
        frames: list[str] = []
        title = self.inline((self.words["problem"],))
        section: list[blocks.Block] = []
        for block in (*part.blocks, blocks.PageBreak()):
            if not isinstance(block, blocks.Heading | blocks.PageBreak):
                section.append(block)
                continue
            frames += [self._frame(title, items) for items in self._frames(section)]
            section = []
            if isinstance(block, blocks.Heading):
                title = self.inline(block.content)
        return frames

    def _frame(self, title: str, items: Sequence[str]) -> str:
        clicks = 0

        def numbered(mark: re.Match[str]) -> str:
            nonlocal clicks
            clicks += mark[0] == _NEXT
            return str(clicks)

        return re.sub(f"[{_NEXT}{_SAME}]", numbered, self.macro("frame", title, items, _NEXT))

    def display(self, lines: Sequence[displays.Line]) -> str:
        """Each line takes a click, except one that only continues the line before."""
        indent = self.printer.signs["indent"].text
        clicks = [_SAME] + [
            _SAME if ln.right.text.startswith(indent) else _NEXT for ln in lines[1:]
        ]
        return self.macro("display", self.cells(lines), clicks, _SAME)

    def _frames(self, section: Sequence[blocks.Block]) -> Iterator[list[str]]:
        """The texts of each frame. A sentence stays with the display that completes it."""
        items: list[_Item] = []
        for block in section:
            lead_height = items[-1].height if items and items[-1].leads else 0.0
            for item in self._items(block, min(lead_height, _FRAME / 2)):
                led = items and items[-1].leads and not item.leads
                if led and items[-1].height + item.height <= _FRAME:
                    lead = items.pop()
                    item = _Item(f"{lead.text}\n{item.text}", lead.height + item.height)
                items.append(item)
        frame: list[str] = []
        used = 0.0
        for item in items:
            if frame and used + item.height > _FRAME:
                yield frame
                frame, used = [], 0.0
            frame.append(item.text)
            used += item.height
        if frame:
            yield frame

    def _items(self, block: blocks.Block, above: float) -> Iterator[_Item]:
        """The block in parts that leave room for the sentence `above` it."""
        match block:
            case blocks.Paragraph():
                for content in self._passages(block.content):
                    text = self.paragraph(blocks.Paragraph(content))
                    yield _Item(text, self._height(content) + _PARAGRAPH_GAP, leads=True)
            case blocks.Display():
                lines = displays.lines(block, self.printer, self.MEASURE)
                heights = [_line_height(line) for line in lines]
                for start, end in runs(heights, _FRAME - _DISPLAY_GAP - above):
                    height = sum(heights[start:end]) + _DISPLAY_GAP
                    yield _Item(self.display(lines[start:end]), height)
            case blocks.Grid():
                for grid, limits in self.fitted(block):
                    yield from self._table_items(grid, limits, _FRAME - above)
            case blocks.Figure():
                yield _Item(self.block(block), _FIGURE + self._height(block.caption))
            case blocks.Verbatim():
                typed = self.typed_lines(block.text.splitlines())
                for at in range(0, len(typed), _MAX_LINES):
                    some = typed[at : at + _MAX_LINES]
                    text = self.block(blocks.Verbatim("\n".join(some)))
                    yield _Item(text, len(some) * _TEXT_LINE + _DISPLAY_GAP)

    def _table_items(
        self, grid: blocks.Grid, limits: Sequence[float | None], room: float
    ) -> Iterator[_Item]:
        def height(row: Sequence[blocks.Inlines]) -> float:
            pairs = zip(row, limits, strict=False)
            lines = [ceil(1.3 * self.width(cell) / limit) if limit else 1 for cell, limit in pairs]
            nodes = [item for cell in row for item in cell if isinstance(item, Node)]
            stacked = any(self.printer.box(node, True).height == TALL for node in nodes)
            return (_STACKED_ROW if stacked else _TABLE_ROW) * max(lines, default=0)

        heights = [height(row) for row in grid.rows]
        around = height(grid.header) + _TABLE_RULES
        for start, end in runs(heights, room - around):
            marked = tuple(row - start for row in grid.marked)
            text = self.tabular(blocks.Grid(grid.header, grid.rows[start:end], marked), limits)
            yield _Item(text, sum(heights[start:end]) + around)

    def _height(self, content: blocks.Inlines) -> float:
        return _TEXT_LINE * ceil(self.width(content) / self.MEASURE)

    def _passages(self, content: blocks.Inlines) -> Iterator[blocks.Inlines]:
        """A paragraph in parts short enough for a frame."""
        words = [
            word
            for item in content
            for word in (re.findall(r"\S+\s*|\s+", item) if isinstance(item, str) else [item])
        ]
        for start, end in runs([self.width((word,)) for word in words], _MAX_LINES * self.MEASURE):
            yield tuple(words[start:end])


def _line_height(line: displays.Line) -> float:
    text = line.left.text + line.right.text
    rows = text.count("\\\\")  # of a matrix or of cases
    if TALL not in (line.left.height, line.right.height):
        return 1.75
    large = re.search(r"\\(sum|prod)", text)
    stacked = re.search(r"\\frac\{[^{}]*\\(frac|sum|prod|left)|\}\{[^{}]*\\(frac|sum|left)", text)
    row = 4.4 if stacked else 3.6 if large else 2.9
    return row + rows * (3.0 if "displaystyle" in text else 1.6)
