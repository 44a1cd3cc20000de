"""Paths towards an end of a range, at values that a reader can take in."""

from __future__ import annotations

from fractions import Fraction
from typing import Literal

import numpy as np

from symmle.notation.order import infinite
from symmle.notation.rows import Floats
from symmle.numeric.chart import Chart
from symmle.numeric.newton import fraction
from symmle.numeric.records import Escape

Path = tuple[tuple[Fraction, ...], ...]


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits - 1}e}")


def distances(chart: Chart, points: Floats, index: int, sign: int) -> Floats:
    """How far an unknown is from the end on this side; or from the other, if this is infinite."""
    low, high = chart.interval(points[0], index)
    u = sign * points[:, index]
    if np.isfinite(low) and np.isfinite(high):
        return np.asarray((high - low) / (1 + np.exp(u)))
    if np.isfinite(low) or np.isfinite(high):
        return np.exp(-u if np.isfinite(high if sign > 0 else low) else u)
    return u


def towards(chart: Chart, base: Floats, index: int, sign: int, sizes: Floats) -> Floats:
    """The coordinates at these `distances`."""
    low, high = chart.interval(base, index)
    if np.isfinite(low) and np.isfinite(high):
        return np.asarray(sign * (np.log(high - low - sizes) - np.log(sizes)))
    if np.isfinite(low) or np.isfinite(high):
        return np.asarray(
            np.log(sizes) * (-sign if np.isfinite(high if sign > 0 else low) else sign)
        )
    return sign * sizes


def exact_points(chart: Chart, points: Floats) -> Path:
    """The points as fractions. Logarithms have blurred the last digits, which are dropped."""
    placed = chart.place(points)
    return tuple(
        tuple(
            fraction(anchor) + fraction(significant(gap, 12))
            for anchor, gap in zip(anchors, gaps, strict=True)
        )
        for anchors, gaps in zip(placed.anchors, placed.gaps, strict=True)
    )


def escape(chart: Chart, points: Floats, index: int, sign: int, supremum: float) -> Escape:
    """The escape through these points."""
    column, path = chart.columns[index], exact_points(chart, points)
    end = chart.end(points[-1], index, sign > 0)
    sizes = (distances(chart, point[None], index, sign)[0] for point in points)
    gaps = () if infinite(end) else tuple(fraction(significant(size, 3)) for size in sizes)
    straight = len({point[:column] + point[column + 1 :] for point in path}) == 1
    side: Literal["+", "-"] = "-" if sign > 0 else "+"
    return Escape(chart.axes[index].symbol, end, side, supremum, path, gaps, straight)
