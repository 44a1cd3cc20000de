"""Derivatives and limits from nearby values, independent of any symbolic calculus."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from itertools import takewhile
from math import factorial

import numpy as np
from flint import fmpq_mat

from symmle.notation.evaluate.arithmetic import Array, Balls
from symmle.notation.evaluate.frame import Frame, rule
from symmle.notation.rational import to_fraction
from symmle.notation.tree import Deriv, Fn, Limit, Node, Sym

_OFFSETS = range(-3, 4)
_MAX_ORDER = 4
_STEP = 2.0**-10
_RETRIES = (2.0**-4, 2.0**5, 2.0**-9, 2.0**12, 2.0**-15, 2.0**-22)
_GOOD = 1e-8


@cache
def _stencil(order: int) -> tuple[Fraction, ...]:
    """The weights that differentiate every polynomial of degree 6 exactly."""
    inverse = fmpq_mat([[x**power for power in range(7)] for x in _OFFSETS]).inv()
    row = (inverse[order, column] * factorial(order) for column in range(7))
    return tuple(map(to_fraction, row))


@cache
def _float_stencils(order: int) -> Array:
    return np.array([_stencil(order), _stencil(5), _stencil(6)], float)


def _difference(body: Node, by: Sym, order: int, step: Array, frame: Frame) -> tuple[Array, Array]:
    """A derivative and its error. The error is large at a kink, where no derivative exists."""
    numbers = frame.arithmetic
    nearby = frame(by) + frame.axis(numbers.array(np.arange(-3.0, 4.0))) * step
    values = frame.along(frame.bind({by: nearby})(body), 7)
    if isinstance(numbers, Balls):
        weights = numbers.array([_stencil(order), _stencil(5), _stencil(6)])
    else:
        weights = _float_stencils(order)
    found, odd, even = (weights @ values.reshape(7, -1)).reshape(3, *values.shape[1:])
    rough = (abs(odd) + abs(even)) / 10
    if not isinstance(numbers, Balls):
        rough = rough / 30 + np.abs(values[3]) * 1e-15
    return found / step**order, rough / step**order


def derivative(body: Node, by: tuple[Sym, ...], frame: Frame) -> Array:
    variable, numbers = by[0], frame.arithmetic
    order = min(len(list(takewhile(variable.__eq__, by))), _MAX_ORDER)
    if by[order:]:
        body = Deriv(body, by[order:])
    size = np.abs(frame.floats(variable))
    scale = 2.0 ** np.floor(np.log2(np.where(size > 0, size, 1.0)))
    if isinstance(numbers, Balls):
        frame(body)
        step = numbers.array(scale) / 2 ** (7 if numbers.integrated else numbers.digits // 2)
        return numbers.widen(*_difference(body, variable, order, step, frame))
    step = scale * _STEP * 3 ** (order - 1)
    found, error = _difference(body, variable, order, step, frame)
    usual = np.abs(frame(body)) / np.maximum(scale, 1.0) ** order * 1e-3
    for factor in _RETRIES[: 1 if numbers.integrated else None]:
        if not np.any(~(error <= _GOOD * (np.abs(found) + usual)) & np.isfinite(usual)):
            return found
        other, other_error = _difference(body, variable, order, step * factor, frame)
        better = (other_error < error) | np.isnan(error)
        found, error = np.where(better, other, found), np.where(better, other_error, error)
    return np.where(error <= 1e-5 * (np.abs(found) + usual), found, np.nan)


@rule(Deriv)
def _derivative(node: Deriv, frame: Frame) -> Array:
    if node.at_value is not None:
        frame = frame.bind({node.by[0]: frame(node.at_value)})
    return derivative(node.body, node.by, frame)


@rule(Fn)
def _function(node: Fn, frame: Frame) -> Array:
    formals, body = frame.function(node)
    inside = frame.enter(formals, node.args + node.given)
    return inside(Deriv(body, formals[:1] * node.primes) if node.primes else body)


@rule(Limit)
def _limit(node: Limit, frame: Frame) -> Array:
    numbers = frame.arithmetic
    sides = [_approach(node, side, frame) for side in node.side or "+-"]
    found = sides[0]
    if len(sides) == 2:
        # A function that lives on one side only, as log θ does at 0, has that side's limit.
        right, left = map(numbers.floats, sides)
        found = np.where(np.isnan(right), sides[1], found)
        apart = ~np.isclose(right, left, rtol=1e-6, atol=0) & ~np.isnan(right) & ~np.isnan(left)
        found = np.where(apart, numbers.array(np.nan), found)
    numbers.unconverged |= bool(np.isnan(numbers.floats(found)).any())
    return found


def _approach(node: Limit, side: str, frame: Frame) -> Array:
    """A one-sided limit. Each distance is the square of the last, so even log log θ diverges."""
    numbers = frame.arithmetic
    reach = numbers.digits // 3 if isinstance(numbers, Balls) else 12
    exponents = numbers.array(frame.axis(-reach / np.array([8.0, 4.0, 2.0, 1.0])))
    gap = numbers.call("power", numbers.array(10.0), exponents)
    target = frame.floats(node.to)
    scale = np.where(np.isfinite(target) & (target != 0), np.abs(target), 1.0)
    near = frame(node.to) + gap * numbers.array(scale if side == "+" else -scale)
    nearby = np.where(np.isinf(target), numbers.array(np.sign(target)) / gap, near)
    values = frame.along(frame.bind({node.variable: nearby})(node.body), 4)
    sizes, moves = numbers.floats(values), numbers.floats(values[1:] - values[:-1])
    last, before = np.abs(moves[2]), np.abs(moves[1])
    settled = last <= 1e-5 * np.abs(sizes[3])
    shrinking = np.abs(sizes[2:]) <= np.abs(sizes[1:3]) * frame.axis([0.05, 0.002])
    vanishing = shrinking.all(axis=0) | (np.abs(sizes[3]) < 1e-300)
    growing = (moves * np.sign(sizes[3]) > 0).all(axis=0) & (last >= 0.99 * before)
    infinite = (growing & ~settled) | (np.abs(sizes[3]) > 1e300)
    known = np.where(infinite, np.sign(sizes[3]) * np.inf, np.where(vanishing, 0.0, np.nan))
    finite = numbers.widen(values[3], values[3] - values[2])
    return np.where(settled & ~infinite & ~vanishing, finite, numbers.array(known))
