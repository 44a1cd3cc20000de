"""Tables cut to the width of the page."""

from __future__ import annotations

from collections.abc import Callable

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
        groups = [[0, 1]]
        for column in range(2, len(widths)):
            if sum(widths[kept] for kept in groups[-1]) + widths[column] > measure:
                groups.append([0])
            groups[-1].append(column)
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
