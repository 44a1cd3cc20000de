"""Newton's method on the symbolic score, with Lagrange multipliers for boundaries and equations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, ctx
from msgspec import Struct

from symmle.errors import Unsolved
from symmle.notation import build
from symmle.notation.calculus import derivative
from symmle.notation.evaluate import Evaluator
from symmle.notation.rows import Floats
from symmle.notation.tree import Deriv, Node, Sym
from symmle.numeric.records import Objective
from symmle.numeric.surface import DIGITS

_KEPT_DIGITS = 36


def fraction(value: float | np.floating) -> Fraction:
    """The shortest decimal that a float stands for."""
    return Fraction(repr(float(value)))


def ball(value: Fraction) -> arb:
    return arb(value.numerator) / value.denominator


def slope_of(node: Node, symbol: Sym) -> Node:
    """The derivative; where calculus has no rule, one that is taken numerically."""
    if isinstance(node, Deriv):
        return Deriv(node.body, (*node.by, symbol))
    try:
        return derivative(node, symbol)
    except Unsolved:
        return Deriv(node, (symbol,))


class Iterate(Struct, frozen=True):
    """A point, the derivatives of the Lagrangian there, and the step that leads on."""

    at: tuple[Fraction, ...]
    height: float
    gradient: tuple[float, ...]
    hessian: arb_mat
    multipliers: tuple[float, ...]
    step: tuple[float, ...]

    def curvature(self, directions: Floats) -> Floats:
        """The Hessian in the basis of these columns, free of cancellation."""
        with ctx.workdps(DIGITS):
            basis = arb_mat(directions.tolist())
            found = basis.transpose() * self.hessian * basis
        return np.array([[float(entry) for entry in row] for row in found.tolist()])


class Newton:
    """Iterations in the unknowns that are not `fixed`, on which each of `zeros` vanishes."""

    def __init__(
        self,
        objective: Objective,
        base: Evaluator,
        fixed: Mapping[Sym, Node] = {},
        zeros: Sequence[Node] = (),
    ) -> None:
        self.unknowns = objective.unknowns
        self.free = [symbol for symbol in self.unknowns if symbol not in fixed]
        self.base, self.body, self.zeros = base, objective.body, zeros
        self.weights = [Sym(f"multiplier {index}") for index in range(len(zeros))]
        terms = (build.mul(*pair) for pair in zip(self.weights, zeros, strict=True))
        self.lagrangian = build.add(self.body, *terms)
        self.variables = self.free + self.weights
        self.score = [slope_of(self.lagrangian, symbol) for symbol in self.variables]
        self.second = {
            (row, column): slope_of(slope, symbol)
            for row, slope in enumerate(self.score)
            for column, symbol in enumerate(self.variables[: row + 1])
        }

    def slope(self, iterate: Iterate, symbol: Sym) -> float:
        """The derivative of the Lagrangian by a fixed unknown."""
        values = dict(zip(self.unknowns, iterate.at, strict=True))
        values |= dict(zip(self.weights, map(fraction, iterate.multipliers), strict=True))
        return float(self.base.bind(values).value(slope_of(self.lagrangian, symbol)))

    def iterates(
        self, start: Sequence[Fraction], origins: Mapping[Sym, Fraction] = {}
    ) -> Iterator[Iterate]:
        """The sequence from `start`. It ends where a derivative or the step does not exist.

        An unknown in `origins` moves in the logarithm of its distance from there, in which a narrow
        valley such as ab = c is straight.
        """
        values = dict(zip(self.unknowns, start, strict=True))
        values |= dict.fromkeys(self.weights, Fraction(0))
        size, free = len(self.variables), len(self.free)
        if self.weights:
            values |= self._multipliers(values)
        while True:
            at = self.base.bind(values)
            with ctx.workdps(DIGITS):
                score = [_middle(at, slope) for slope in self.score]
                lower = {place: _middle(at, entry) for place, entry in self.second.items()}
                if not all(entry.is_finite() for entry in (*score, *lower.values())):
                    return
                matrix = [[lower[max(i, j), min(i, j)] for j in range(size)] for i in range(size)]
                hessian = arb_mat(free, free, [e for row in matrix[:free] for e in row[:free]])
                gaps = {
                    row: ball(values[symbol] - origins[symbol])
                    for row, symbol in enumerate(self.free)
                    if symbol in origins and not self.weights
                }
                for row, gap in gaps.items():
                    matrix[row][row] += score[row] / gap
                step = _solved(matrix, score)
                if step is None:
                    return
                for row, gap in gaps.items():
                    step[row] = -gap * (-step[row] / gap).expm1()
                moved = {
                    symbol: _decimal(ball(values[symbol]) - change)
                    for symbol, change in zip(self.variables, step, strict=True)
                }
            yield Iterate(
                tuple(values[symbol] for symbol in self.unknowns),
                float(at.value(self.body)),
                tuple(map(float, score[:free])),
                hessian,
                tuple(float(values[weight]) for weight in self.weights),
                tuple(-float(change) for change in step[:free]),
            )
            if any(abs(value) > 1e300 for value in moved.values()):
                return
            values |= moved

    def normals(self, start: Sequence[Fraction]) -> Floats:
        """The gradients of the `zeros`, as rows."""
        at = self.base.bind(dict(zip(self.unknowns, start, strict=True)))
        rows = range(len(self.free), len(self.variables))
        entries = [at.value(self.second[i, j]) for i in rows for j in range(len(self.free))]
        return np.reshape(entries, (len(rows), len(self.free)))

    def _multipliers(self, values: Mapping[Sym, Fraction]) -> dict[Sym, Fraction]:
        at = self.base.bind(values)
        score = np.array([at.value(slope) for slope in self.score[: len(self.free)]])
        normals = self.normals([values[symbol] for symbol in self.unknowns])
        if not (np.isfinite(score).all() and np.isfinite(normals).all()):
            return {}
        found = np.linalg.lstsq(normals.T, -score)[0]
        return dict(zip(self.weights, map(fraction, found), strict=True))


def _middle(at: Evaluator, node: Node) -> arb:
    found = np.asarray(at.raw(node)).item()
    return (found.mid() if found.is_finite() else found) if isinstance(found, arb) else arb(found)


def _solved(matrix: list[list[arb]], score: list[arb]) -> list[arb] | None:
    if all(entry == 0 for entry in score):
        return score
    try:
        step = arb_mat(matrix).solve(arb_mat([[entry] for entry in score]), algorithm="approx")
    except ZeroDivisionError:
        return None
    return list(step.entries())


def _decimal(value: arb) -> Fraction:
    size = abs(float(value))
    if not 1e-300 < size < np.inf:
        return Fraction(0 if size < 1 else 10**301)
    return Fraction(value.mid().str(_KEPT_DIGITS, radius=False))
