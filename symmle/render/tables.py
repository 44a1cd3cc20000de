"""Tables cut to the width of the page."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import ceil

from symmle.render.blocks import Grid, Inlines

_MAX_KEPT_COLUMNS = 5  # up to this many stay together, and wrap their cells instead


def fitted(
    grid: Grid, width: Callable[[Inlines], float], measure: float, gutter: float
) -> list[tuple[Grid, list[float | None]]]:
    """Tables that fit, each with the widths to wrap its columns at; None leaves a column be.

    A table with many columns is continued below, and repeats its first column.
    """
    rows = [grid.header, *grid.rows] if grid.header else list(grid.rows)
    widths = [max(map(width, column)) + gutter for column in zip(*rows, strict=True)]
    groups = [list(range(len(widths)))]
    if len(widths) > _MAX_KEPT_COLUMNS:
        room = max(measure - widths[0], measure / 2)
        groups = [[0, *range(start + 1, end + 1)] for start, end in runs(widths[1:], room)]
    return [
        (_columns(grid, group), _limits([widths[column] for column in group], measure, gutter))
        for group in groups
    ]


def _columns(grid: Grid, kept: list[int]) -> Grid:
    header = tuple(grid.header[column] for column in kept) if grid.header else ()
    return Grid(header, tuple(tuple(row[at] for at in kept) for row in grid.rows), grid.marked)


def _limits(widths: list[float], measure: float, gutter: float) -> list[float | None]:
    """Narrow columns keep their widths, and the wide ones share what is left."""
    for done, width in enumerate(sorted(widths)):
        share = measure / (len(widths) - done)
        if width > share:
            return [share - gutter if each > share else None for each in widths]
        measure -= width
    return [None] * len(widths)


def runs(sizes: Sequence[float], room: float) -> Iterator[tuple[int, int]]:
    """Ranges of consecutive sizes that fit the room, as few as possible and about equal."""
    start, used, left = 0, 0.0, sum(sizes)
    for at, size in enumerate(sizes):
        share = left / ceil(left / room) if left > room else room
        if at > start and (used + size > room or used >= share):
            yield start, at
            start, used, left = at, 0.0, left - used
        used += size
    yield start, len(sizes)
