"""Whether a formula is what the student wrote."""

from __future__ import annotations

import numpy as np

from symmle.errors import Error
from symmle.notation import build, sets
from symmle.notation.evaluate import Evaluator, Point
from symmle.notation.tree import Add, Div, Neg, Node, Num, Sym, walk
from symmle.problem.records import Problem
from symmle.verify.gaps import difference, gap

_CLOSE = np.log(1e-7)


def has_decimals(node: Node) -> bool:
    return any(isinstance(part, Num) and part.places for part in walk(node))


def is_rounded(node: Node) -> bool:
    """Whether this is a decimal with digits enough that a match within rounding is no accident."""
    size = node.arg if isinstance(node, Neg) else node
    return isinstance(size, Num) and size.places > 0 and size.value * 10**size.places >= 100


class Matcher:
    """Compares formulas at the many points of a fault."""

    def __init__(self, point: Point, problem: Problem) -> None:
        self.point, self.problem = point, problem
        self.at = Evaluator(point)
        self.count = int(np.prod(point.shape))
        self.ranges = {quantity.symbol: quantity.range for quantity in problem.parameters}
        self.elsewhere = self.at.bind(
            {
                name: np.roll(np.asarray(point.values[name], float), 1)
                if sets.is_discrete(values)
                else np.asarray(point.values[name], float) * 0.97
                for name, values in self.ranges.items()
                if name in point.values
            }
        )

    def agree(self, one: Node, written: Node, at: Evaluator | None = None) -> np.ndarray:
        """1 where the two are equal, 0 where they differ, and nan where one has no value."""
        at = at or self.at
        try:
            sign, size, scale = difference(one, written, at)
            close = (sign == 0) | (size - scale < _CLOSE)
            if is_rounded(written):
                close = gap(one, written, at, rounded=True)[0] == 0
        except Error:
            return np.full(self.count, np.nan)
        return np.where(np.isnan(sign) | ~(scale < np.inf), np.nan, close) + np.zeros(self.count)

    def same(self, one: Node, written: Node) -> bool:
        return _mostly(self.agree(one, written))

    def same_but_constant(self, one: Node, written: Node, added: bool) -> bool:
        """Whether they differ only by a term, or else a factor, that holds no parameter."""
        apart = Add((one, Neg(written))) if added else build.log(Div(one, written))
        try:
            here, there = self.at.value(apart), self.elsewhere.value(apart)
        except Error:
            return False
        close = np.abs(here - there) < 1e-9 * (1 + np.abs(here))
        return _mostly(np.where(np.isfinite(here + there), close, np.nan) + np.zeros(self.count))

    def unknown(self, *nodes: Node | None) -> Sym:
        """The parameter that the first of these trees to hold one is about."""
        names = {name.name: name for name in self.problem.unknowns}
        parts = (part for node in nodes if node is not None for part in walk(node))
        held = (names[p.name] for p in parts if isinstance(p, Sym) and p.name in names)
        return next(held, self.problem.unknowns[0])


def _mostly(agreement: np.ndarray) -> bool:
    """Agreement wherever both have a value, which must be at a fair share of the points."""
    return not (agreement == 0).any() and bool((agreement == 1).mean() >= 0.25)
