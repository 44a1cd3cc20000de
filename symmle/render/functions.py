"""The functions that templates call.

A template yields plain text. Each function puts its formula or block aside and leaves a numbered
mark in that text, so nothing that a user wrote can ever be taken for markup.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from fractions import Fraction
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from symmle.notation import build
from symmle.notation.tree import Logic, Node
from symmle.render import blocks
from symmle.render.blocks import SPACES, Block, Inlines, trimmed
from symmle.render.statements import blanked, statements
from symmle.results.claims import Claim
from symmle.results.figures import Figure
from symmle.results.steps import Table

_MARK = "\ud800"  # a lone surrogate, which no decoded text holds
_MARKS = re.compile(f"{_MARK}([0-9]+){_MARK}")
_PARAGRAPHS = re.compile(r"\n[ \t\r]*\n")

Mathematics = Node | Claim | int | float | Fraction


class Title(Struct, frozen=True):
    content: Inlines


class Draft:
    """What the functions have put aside while one part is worded."""

    def __init__(self, words: Mapping[str, str]) -> None:
        self.words = words
        self.blanks = False
        self._aside: list[Any] = []

    def mark(self, item: object) -> str:
        self._aside.append(item)
        return f"{_MARK}{len(self._aside) - 1}{_MARK}"

    def _items(self, text: str) -> list[Any]:
        parts = _MARKS.split(SPACES.sub(" ", text))
        return [self._aside[int(part)] if at % 2 else part for at, part in enumerate(parts)]

    def inlines(self, text: str) -> Inlines:
        return trimmed(self._items(text))

    def blocks(self, text: str) -> list[Block | Title]:
        found: list[Block | Title] = []
        for paragraph in _PARAGRAPHS.split(text):
            run: list[Any] = []
            continues = False
            for item in [*self._items(paragraph), None]:
                if isinstance(item, str | Node | blocks.Strong | blocks.Code):
                    run.append(item)
                    continue
                if content := trimmed(run):
                    found.append(blocks.Paragraph(content, continues))
                if item is not None:
                    found.append(item)
                run, continues = [], isinstance(item, blocks.Display)
        return found


DRAFT: ContextVar[Draft] = ContextVar("draft")


def _nodes(item: Mathematics | Sequence[Mathematics]) -> tuple[Node, ...]:
    if isinstance(item, Node):
        return (item,)
    if isinstance(item, Claim):
        return blanked(item) if DRAFT.get().blanks else statements(item)
    if isinstance(item, int | Fraction):
        return (build.number(item),)
    if isinstance(item, float):
        return (build.rounded(item),)
    if isinstance(item, tuple | list):
        return tuple([node for part in item for node in _nodes(part)])
    raise TypeError(f"{str(item)!r} is not mathematics")


def m(item: Mathematics) -> str:
    nodes = _nodes(item)
    return DRAFT.get().mark(nodes[0] if len(nodes) == 1 else Logic("iff", nodes))


def display(item: Mathematics | Sequence[Mathematics], punctuation: str = "") -> str:
    nodes = _nodes(item)
    return DRAFT.get().mark(blocks.Display(nodes, punctuation)) if nodes else ""


def text(words: object) -> str:
    return DRAFT.get().mark(SPACES.sub(" ", str(words)).replace(_MARK, "\ufffd"))


def _shown(item: Mathematics | str) -> str:
    return item if isinstance(item, str) else m(item)


def listing(items: Iterable[Mathematics | str], last: str = "and") -> str:
    shown = [_shown(item) for item in items]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} {DRAFT.get().words.get(last, last)} {shown[-1]}"


def prose(content: Iterable[str | Node]) -> str:
    """A title or a question. Its blank lines start paragraphs."""
    return "".join(
        "\n\n".join(map(text, _PARAGRAPHS.split(item))) if isinstance(item, str) else m(item)
        for item in content
    )


def table(content: Table, words: Sequence[str] = (), stubs: Sequence[str] = ()) -> str:
    """`words` head the columns that the table's own header leaves out, or else stand before it.

    `stubs` make a first column, with words for each row.
    """
    draft = DRAFT.get()
    rows = tuple(
        tuple(draft.inlines(text(cell) if isinstance(cell, str) else m(cell)) for cell in row)
        for row in content.rows
    )
    if not rows:
        return ""
    if stubs:
        rows = tuple((draft.inlines(stub), *row) for stub, row in zip(stubs, rows, strict=True))
    heads = [_shown(cell) for cell in content.header]
    heads = [""] * (len(rows[0]) - len(heads)) + heads if heads or words else []
    header = [draft.inlines(" ".join(pair)) for pair in zip_longest(words, heads, fillvalue="")]
    return draft.mark(blocks.Grid(tuple(header), rows, content.marked))


def _wrapping(make: Callable[..., object]) -> Callable[..., str]:
    """A function whose first argument is template text."""
    return lambda words, *more: DRAFT.get().mark(make(DRAFT.get().inlines(str(words)), *more))


def _plain(make: Callable[..., object]) -> Callable[..., str]:
    return lambda *arguments: DRAFT.get().mark(make(*arguments))


def figure(record: Figure, caption: str) -> str:
    return DRAFT.get().mark(blocks.Figure(record, DRAFT.get().inlines(str(caption))))


FUNCTIONS: Mapping[str, Callable[..., str]] = {
    **{function.__name__: function for function in (m, display, table, listing, text)},
    "prose": prose,
    "figure": figure,
    "strong": _wrapping(blocks.Strong),
    "title": _wrapping(Title),
    "heading": _wrapping(blocks.Heading),
    "code": _plain(blocks.Code),
    "verbatim": _plain(blocks.Verbatim),
    "space": _plain(blocks.Space),
    "page_break": _plain(blocks.PageBreak),
}
