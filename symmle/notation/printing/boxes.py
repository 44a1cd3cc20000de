"""Printed text with its measurements, and how it breaks into lines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

# How tightly a box holds together. A negative product binds like a sum.
LOGIC, RELATION, SUM, SLASH, PRODUCT, APPLIED, POWER, ATOM = range(8)
# Heights: brackets grow around other brackets, and again around fractions and sums.
FLAT, NESTED, TALL = range(3)

_NEARLY_EMPTY = 0.8  # the share of such a line that is still free

# What stands at an edge of a box, which decides the sign between two factors.
Edge = Literal["", "digit", "fraction", "bracket", "negative", "word", "name", "function"]


class Box(Struct):
    """`reaches` marks ln θ or Σ xᵢ, which would swallow a factor that followed.

    `pieces` gives the same content in parts that may each start a line, and `resume` goes in front
    of such a part when it does. The pieces of a `stacked` fraction have a slash, which binds less.
    """

    text: str
    width: float
    binds: int = ATOM
    height: int = FLAT
    starts: Edge = ""
    ends: Edge = ""
    reaches: bool = False
    pieces: Callable[[], Sequence[Box]] | None = None
    resume: Box | None = None
    stacked: bool = False


def _joined(boxes: Sequence[Box], binds: int, pieces: Callable[[], Sequence[Box]] | None) -> Box:
    text, width, height = "", 0.0, FLAT
    for box in boxes:
        text += box.text
        width += box.width
        if box.height > height:
            height = box.height
    first, last = boxes[0], boxes[-1]
    return Box(text, width, binds, height, first.starts, last.ends, last.reaches, pieces)


def row(boxes: Sequence[Box], binds: int) -> Box:
    """Boxes side by side, where a line may break between any two."""
    return _joined(boxes, binds, lambda: boxes)


class _Around(Struct):
    before: tuple[Box, ...]
    inner: Box
    after: tuple[Box, ...]

    def __call__(self) -> Sequence[Box]:
        return enclose(self.before, self.inner, self.after)


def glue(*boxes: Box, binds: int = ATOM) -> Box:
    """Boxes side by side, where a line may break only inside the widest."""
    breakable = [at for at, box in enumerate(boxes) if box.pieces]
    if not breakable:
        return _joined(boxes, binds, None)
    at = max(breakable, key=lambda at: boxes[at].width)
    before, widest, after = boxes[:at], boxes[at], boxes[at + 1 :]
    if isinstance(inside := widest.pieces, _Around):  # one layer, however often a box is glued
        pieces = _Around(before + inside.before, inside.inner, inside.after + after)
    else:
        pieces = _Around(before, widest, after)
    joined = _joined(boxes, binds, pieces)
    joined.stacked = widest.stacked
    return joined


def enclose(before: Sequence[Box], inner: Box, after: Sequence[Box]) -> list[Box]:
    """The pieces of `inner`, with boxes stuck to the first and the last."""
    parts = list(inner.pieces()) if inner.pieces else [inner]
    parts[0] = glue(*before, parts[0])
    last = parts[-1]
    parts[-1] = replace(glue(last, *after, binds=last.binds), resume=last.resume)
    return parts


def wrap(box: Box, first: float, rest: float) -> list[Box]:
    """Lines no wider than `first` and then `rest`, broken at the outermost places that do it."""
    if box.width <= first:
        return [box]
    lines: list[list[Box]] = [[]]
    room = first
    waiting = [box]
    while waiting:
        piece = waiting.pop()
        lead = [piece.resume] if piece.resume else []
        alone = piece.width + sum(sign.width for sign in lead)
        if piece.width > room:
            # A term starts its own line, but a coefficient is not left alone on one.
            orphans = room > _NEARLY_EMPTY * rest and not piece.stacked
            starts_line = piece.binds == SUM and lines[-1] and not (orphans and alone > rest)
            if piece.pieces and not starts_line and (alone > rest or orphans or not lines[-1]):
                parts = list(piece.pieces())
                parts[0] = replace(parts[0], resume=piece.resume)
                waiting.extend(reversed(parts))
                continue
            if starts_line:
                lines.append([])
                room = rest
                waiting.append(piece)
                continue
            if lines[-1]:
                lines.append(lead)
                room = rest - (alone - piece.width)
        lines[-1].append(piece)
        room -= piece.width
    return [_joined(line, SUM, None) for line in lines]
