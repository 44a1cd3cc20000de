"""From the end of a climb to a maximum with all its digits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from symmle.notation import build
from symmle.notation.evaluate import Evaluator, precise
from symmle.notation.roughness import is_smooth
from symmle.notation.rows import Floats
from symmle.notation.tree import Node, Sym
from symmle.numeric.climb import Climbers
from symmle.numeric.newton import Iterate, Newton, fraction
from symmle.numeric.records import Summit
from symmle.numeric.surface import Surface, in_balls

_STEEP = 1e-6  # a slope at a boundary that is certainly not zero
_SLOW_STEPS = 120  # where the curvature vanishes, Newton's method is only linear


def converged(
    newton: Newton,
    start: Sequence[Fraction],
    widths: Floats,
    limit: int,
    origins: Mapping[Sym, Fraction] = {},
) -> Iterate | None:
    """The root, to 12 digits or more. Near zero, digits are counted against `widths`."""
    columns = [newton.unknowns.index(symbol) for symbol in newton.free]
    exact = newton.base.frame.arithmetic.digits > 16
    best, least, last = None, np.inf, np.inf
    for iterate in islice(newton.iterates(start, origins), limit):
        sizes = np.abs(np.array(iterate.at, float))[columns]
        error = np.max(np.abs(iterate.step) / np.maximum(sizes, 1e-3 * widths[columns]), initial=0)
        if error < least or exact:
            best, least = iterate, error
        if error <= (1e-24 if exact else 1e-14) or (not exact and 0.9 * last < error < 1e-11):
            break
        last = error
    return best if least < 1e-11 else None


def cleaned(values: Sequence[Fraction], widths: Floats) -> tuple[Fraction, ...]:
    """With 0 for what only rounding keeps from it."""
    pairs = zip(values, widths, strict=True)
    return tuple(value if abs(value) > 1e-14 * width else Fraction(0) for value, width in pairs)


def _equations(edges: Mapping[Sym, Node]) -> tuple[Node, ...]:
    return tuple(build.equal(symbol, end) for symbol, end in edges.items())


class Polisher:
    """Polishes climbers of one surface."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self._newtons: dict[object, Newton] = {}

    def _base(self, noise: float) -> Evaluator:
        exact = in_balls(self.surface.objective, noisy=noise > 1e-10)
        return self.surface.balls if exact else self.surface.base

    def edges(self, at: Floats) -> dict[Sym, Node]:
        """The unknowns that lie on a bound, each with that bound."""
        chart = self.surface.chart
        pinned = np.flatnonzero(np.isinf(at)).tolist()
        return {chart.axes[i].symbol: chart.end(at, i, bool(at[i] > 0)) for i in pinned}

    def newton(self, edges: Mapping[Sym, Node], base: Evaluator) -> Newton:
        key = (tuple(edges.items()), base)
        if key not in self._newtons:
            chart = self.surface.chart
            fixed = {symbol: end for symbol, end in edges.items() if not end.has(*chart.unknowns)}
            moving = {s: end for s, end in {**chart.tied, **edges}.items() if s not in fixed}
            zeros = [build.sub(symbol, end) for symbol, end in moving.items()]
            self._newtons[key] = Newton(self.surface.objective, base, fixed, zeros)
        return self._newtons[key]

    def start(self, at: Floats) -> list[Fraction]:
        """The point at these coordinates, exactly on its fixed bounds."""
        placed, unknowns = self.surface.chart.place(at[None]), self.surface.chart.unknowns
        pairs = zip(placed.anchors[0], placed.gaps[0], strict=True)
        values = [fraction(anchor) + fraction(gap) for anchor, gap in pairs]
        for symbol, end in self.edges(at).items():
            if not end.has(*unknowns):
                values[unknowns.index(symbol)] = Fraction(precise(end, self.surface.point))
        return values

    def directions(self, climber: Climbers) -> Floats:
        """The climber's basis as changes of the unknowns, each scaled to a curvature of −1."""
        at, basis = climber.at[0], climber.basis[0].T
        ahead, behind = (self.surface.chart.place(at + sign * basis) for sign in (1, -1))
        change = (ahead.anchors - behind.anchors) + (ahead.gaps - behind.gaps)
        return np.asarray(change.T / (2 * np.sqrt(climber.bend[0])))

    def __call__(self, climber: Climbers, isolated: bool = False) -> Summit | None:
        """The regular maximum at a single climber. If it is known to be `isolated`, any root."""
        edges = self.edges(climber.at[0])
        directions = self.directions(climber)
        widths = np.linalg.norm(directions, axis=1)
        chart = self.surface.chart
        for symbol, formula in {**chart.tied, **edges}.items():
            if formula.has(*chart.unknowns):
                widths[chart.unknowns.index(symbol)] = widths.max() or 1.0
        start = self.start(climber.at[0])
        newton = self.newton(edges, self._base(np.inf if isolated else climber.noise[0]))
        anchors = self.surface.chart.place(climber.at).anchors[0]
        bounded = (axis.symbol for axis in self.surface.chart.axes if len(axis.bounds) == 1)
        origins = {s: fraction(anchors[newton.unknowns.index(s)]) for s in bounded}
        root = converged(newton, start, widths, _SLOW_STEPS if isolated else 8, origins)
        if root is None or not root.height > climber.heights[0] - 10 * climber.noise[0] - 1e-7:
            return None
        moved = np.abs(np.array([float(a - b) for a, b in zip(root.at, start, strict=True)]))
        if np.any(moved > widths + 1e-14 * np.abs(np.array(start, float))):
            return None
        columns = [newton.unknowns.index(symbol) for symbol in newton.free]
        curving: Floats = np.ones(0)
        if directions.shape[1]:
            curving = -np.linalg.eigvalsh(root.curvature(directions[columns])).astype(float)
        # On a curved ridge or at a kink, differences see a curvature that the Hessian has not.
        regular = bool(np.all(curving > 1e-6 if isolated else (curving > 0.2) & (curving < 5)))
        if not isolated and not (regular and self._pressed(newton, root, edges)):
            return None
        return Summit(cleaned(root.at, widths), root.height, _equations(edges), regular)

    def at_kink(self, climber: Climbers) -> Summit:
        """A maximum without a score. The unknowns that have no part in a kink are polished."""
        at, objective = climber.at[0], self.surface.objective
        values = tuple(fraction(float(f"{float(value):.13e}")) for value in self.start(at))
        edges = self.edges(at)
        sharp = {
            symbol: build.number(value)
            for symbol, value in zip(objective.unknowns, values, strict=True)
            if not is_smooth(objective.body, symbol)
        }
        newton = self.newton(sharp | edges, self._base(0.0))
        root = converged(newton, values, np.zeros(len(values)), 8)
        if root and root.height > climber.heights[0] - 1e-9:
            return Summit(root.at, root.height, _equations(edges), False, False)
        return Summit(values, float(climber.heights[0]), _equations(edges), False, False)

    def _pressed(self, newton: Newton, root: Iterate, edges: Mapping[Sym, Node]) -> bool:
        """Whether the objective has a slope across each edge, so that no ridge runs inward."""
        slopes = [newton.slope(root, symbol) for symbol in edges if symbol not in newton.free]
        slopes += root.multipliers[len(self.surface.chart.tied) :]
        return all(abs(slope) > _STEEP for slope in slopes)
