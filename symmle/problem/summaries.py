"""A sample known only through statistics, and whether any sample could have them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from symmle.errors import ProblemError
from symmle.notation import build, evaluate, sets
from symmle.notation.order import exact
from symmle.notation.printing import plain
from symmle.notation.tree import (
    ONE,
    TWO,
    Div,
    Integers,
    Node,
    Pow,
    Reduction,
    Stat,
    substitute,
    walk,
)
from symmle.problem.entries import cells, formula, quoted, under
from symmle.problem.models import with_words
from symmle.problem.observations import observable
from symmle.problem.quantities import Quantities
from symmle.problem.records import Sample

_SLACK = 1e-9  # relative; a summary at the very edge of what is possible must pass


def read_summary(entry: object, sample: Sample, quantities: Quantities) -> Sample:
    scope = sample.scope
    known = replace(quantities.names(), symbols=quantities.of("known constant"))
    names = with_words(replace(known, scopes=(scope,)), sample)
    summary: dict[Node, Node] = {}
    for key, cell in cells(entry):
        with under(f"summary.{key}", key):
            statistic = scope.size if key == "n" else formula(key, names)
            if statistic != scope.size and not isinstance(statistic, Stat):
                example = f"sum({sample.variable.name})"
                raise ProblemError(f"expected n, or one statistic such as {example}")
            if statistic in summary:
                raise ProblemError("this statistic is given twice")
        with under(f"summary.{key}", cell):
            value = quantities.valued(formula(cell, known))
            if value.leaves() or not np.isfinite(evaluate.value(value)):
                raise ProblemError(f"expected a number, not {quoted(cell)}")
            summary[statistic] = value
    for fault in _Possibility(sample, summary, quantities).faults():
        raise ProblemError(f"no sample has these statistics: {fault}")
    return replace(sample, summary=tuple(summary.items()))


def _exceeds(left: float, right: float) -> bool:
    return left > right + _SLACK * min(abs(left), abs(right))


class _Possibility:
    """Necessary conditions on a summary. One that passes them may still be impossible."""

    def __init__(self, sample: Sample, summary: dict[Node, Node], quantities: Quantities) -> None:
        self.sample = sample
        self.quantities = quantities
        self.x = sample.scope.each
        self.values = {node: float(evaluate.value(value)) for node, value in summary.items()}
        self.size = self.values.pop(sample.scope.size, None)
        self.support = observable(sample, quantities)

    def of(self, op: Reduction, body: Node) -> float | None:
        return self.values.get(Stat(op, body, self.sample.scope))

    def mean(self, body: Node) -> float | None:
        total = self.of("sum", body)
        return self.of("mean", body) if total is None or not self.size else total / self.size

    def faults(self) -> Iterator[str]:
        if self.size is not None and (self.size < 1 or not self.size.is_integer()):
            yield "the sample size must be a positive whole number"
        yield from self._order()
        for statistic, value in self.values.items():
            assert isinstance(statistic, Stat)
            yield from self._single(statistic, value)
        yield from self._convexity()

    def _bounds(self) -> tuple[float, float]:
        hull = sets.ends(self.support)
        low, high = self.of("min", self.x), self.of("max", self.x)
        return (
            float(evaluate.value(hull.low)) if low is None else low,
            float(evaluate.value(hull.high)) if high is None else high,
        )

    def _order(self) -> Iterator[str]:
        x = self.sample.variable
        least, greatest, mean = self.of("min", self.x), self.of("max", self.x), self.mean(self.x)
        inside = sets.membership(x, sets.closure(self.support))
        for name, value in (("min", least), ("max", greatest)):
            if value is not None and not evaluate.holds(inside, evaluate.Point({x: value})):
                yield f"{name}({x.name}) is outside the support"
        low, high = self._bounds()
        if low > high:
            yield f"min({x.name}) exceeds max({x.name})"
        if mean is not None and self.size and self.size > 1:
            share = 1 / self.size
            if greatest is not None and _exceeds(greatest * share + low * (1 - share), mean):
                yield f"the mean is too small for max({x.name})"
            if least is not None and _exceeds(mean, least * share + high * (1 - share)):
                yield f"the mean is too large for min({x.name})"

    def _single(self, statistic: Stat, value: float) -> Iterator[str]:
        name, size = plain(statistic), self.size
        if statistic.op == "count":
            if value < 0 or not value.is_integer() or (size and value > size):
                yield f"{name} must be a whole number from 0 to the sample size"
            return
        low, high = self._reach(statistic.body)
        if statistic.op == "prod":
            with np.errstate(over="ignore"):
                low, high = np.power([low, high], size) if size and low >= 0 else (-np.inf, np.inf)
        elif statistic.op == "sum":
            low, high = (low * size, high * size) if size else (_kept(low, -1), _kept(high, 1))
            if statistic.body == self.x and self._whole() and not value.is_integer():
                yield f"{name} must be a whole number"
            mean = self.of("mean", statistic.body)
            if size and mean is not None and abs(mean * size - value) > _SLACK * abs(value):
                yield f"{name} is not n times the mean"
        if _exceeds(low, value):
            yield f"{name} cannot be less than {low:.10g}"
        if _exceeds(value, high):
            yield f"{name} cannot be more than {high:.10g}"

    def _whole(self) -> bool:
        pieces = sets.pieces(self.support)
        items = [
            sets.anchor(p) if isinstance(p, Integers) else i for p in pieces for i in p.children()
        ]
        values = map(exact, items)
        return sets.is_discrete(self.support) and all(
            v is not None and v.denominator == 1 for v in values
        )

    def _reach(self, body: Node) -> tuple[float, float]:
        """Bounds on a function of one observation: its values at the ends, if it is monotone."""
        x = self.sample.variable
        function = self.quantities.valued(substitute(body, {self.x: x}))
        even = isinstance(body, Pow) and (exact(body.exponent) or 1) % 2 == 0
        floor = 0.0 if even or build.argument(body, "abs") else -np.inf
        if function.leaves() != {x} or any(isinstance(part, Stat) for part in walk(function)):
            return floor, np.inf
        low, high = self._bounds()
        steps = np.geomspace(1e-9, 1e12, 400)
        grid = np.concatenate([[low, high], low + steps, high - steps, steps, -steps])
        grid = np.unique(grid[(grid >= low) & (grid <= high)])
        heights = evaluate.value(function, evaluate.Point({x: grid}))
        inner = heights[1:-1]
        if not (np.all(inner[1:] >= inner[:-1]) or np.all(inner[1:] <= inner[:-1])):
            return floor, np.inf
        rising = len(inner) < 2 or inner[-1] >= inner[0]
        least, most = (heights[0], heights[-1]) if rising else (heights[-1], heights[0])
        return float(np.fmax(least, floor)), float(np.fmin(most, np.inf))

    def _convexity(self) -> Iterator[str]:
        mean, name = self.mean(self.x), self.sample.variable.name
        if mean is None:
            return
        low, high = self._bounds()
        square = self.mean(Pow(self.x, TWO))
        if square is not None:
            if _exceeds(mean**2, square):
                yield f"the mean of {name}^2 is less than the square of the mean"
            if np.isfinite(low + high) and _exceeds(square, mean * (low + high) - low * high):
                yield f"the mean of {name}^2 is too large for the range of {name}"
        logarithm, inverse = self.mean(build.log(self.x)), self.mean(Div(ONE, self.x))
        if logarithm is not None and (mean <= 0 or _exceeds(logarithm, np.log(mean))):
            yield f"the mean of log({name}) is more than the logarithm of the mean"
        if inverse is not None and low >= 0 and _exceeds(1, inverse * mean):
            yield f"the mean of 1/{name} is less than 1 over the mean"


def _kept(bound: float, direction: int) -> float:
    """What a bound on each term says about a sum of an unknown number of them."""
    return bound if bound * direction <= 0 else direction * np.inf
