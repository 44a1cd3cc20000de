"""Pictures as data. What a mark looks like is the renderer's choice, made from its role."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from symmle.notation.tree import Node

Place = tuple[float, float]


class Axis(Struct, frozen=True):
    label: Node | None
    low: float
    high: float
    ticks: tuple[tuple[float, Node], ...]

    def share(self, value: float) -> float:
        """The position along the axis, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)


class Line(Struct, frozen=True):
    """A `curve`, a `level` curve, a `stretch` of maxima, or a `guide` for the eye."""

    points: tuple[Place, ...]
    role: Literal["curve", "level", "stretch", "guide"] = "curve"


class Dots(Struct, frozen=True):
    """A `value` that a function takes, an `open` end that it does not, the `best`, or `data`."""

    points: tuple[Place, ...]
    role: Literal["value", "open", "best", "data"] = "value"


class Bars(Struct, frozen=True):
    """Observed frequencies, each as (left, right, height)."""

    bars: tuple[tuple[float, float, float], ...]


Mark = Line | Dots | Bars


class Panel(Struct, frozen=True):
    """Later marks cover earlier ones. What lies beyond the axes is cut off."""

    x: Axis
    y: Axis
    marks: tuple[Mark, ...]


class Figure(Struct, frozen=True):
    """One panel, or two side by side."""

    panels: tuple[Panel, ...]
