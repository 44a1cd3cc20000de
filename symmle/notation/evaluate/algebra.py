"""Values of numbers, symbols and operations."""

from __future__ import annotations

import operator
from fractions import Fraction
from functools import reduce

import numpy as np

from symmle.notation.evaluate.arithmetic import Array
from symmle.notation.evaluate.frame import Frame, rule
from symmle.notation.evaluate.logspace import absorbs, signed_log
from symmle.notation.evaluate.point import Unvalued
from symmle.notation.tree import (
    ONE,
    Add,
    Call,
    Cases,
    Const,
    Div,
    Matrix,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Sym,
    Word,
)


@rule(Num)
def _number(node: Num, frame: Frame) -> Array:
    return frame.arithmetic.number(node.value)


@rule(Word)
def _word(node: Word, frame: Frame) -> Array:
    return frame.arithmetic.number(Fraction(node.code))


@rule(Const)
def _constant(node: Const, frame: Frame) -> Array:
    return frame.arithmetic.constant(node.name)


@rule(Sym)
def _symbol(node: Sym, frame: Frame) -> Array:
    point = frame.point
    if node in point.definitions:
        return frame(point.definitions[node])
    if node in point.values:
        return frame.arithmetic.array(point.values[node])
    for scope, rows in point.rows.items():
        if scope.size == node:
            return frame.arithmetic.array(rows.weights.sum(axis=0))
    raise Unvalued(f"{node.name} has no value")


@rule(Add)
def _add(node: Add, frame: Frame) -> Array:
    return reduce(operator.add, map(frame, node.terms))


@rule(Neg)
def _negate(node: Neg, frame: Frame) -> Array:
    return -frame(node.arg)


def _suspect(found: Array) -> Array:
    size = np.abs(found)
    return ~((size > 1e-290) & (size < 1e290))


def rescued(found: Array, node: Node, frame: Frame) -> Array:
    """A float whose parts may have overflowed, as in 200²⁰⁰/200!, taken again in log space."""
    if not frame.arithmetic.spilled:
        return found
    suspect = _suspect(found)
    if not suspect.any():
        return found
    sign, size = signed_log(node, frame)
    return np.where(suspect, sign * np.exp(size), found)


def _absorbed(found: Array, factors: tuple[Node, ...], whole: Node, frame: Frame) -> Array:
    numbers = frame.arithmetic
    # After a spill a 0 may be an underflow, and log space decides.
    if numbers.singular and not numbers.spilled and np.isnan(numbers.floats(found)).any():
        for factor in factors:
            zero = frame.floats(factor) == 0
            if zero.any() and absorbs(factor, whole):
                found = np.where(zero, numbers.array(0.0), found)
    return found


@rule(Mul)
def _multiply(node: Mul, frame: Frame) -> Array:
    found = reduce(operator.mul, map(frame, node.factors))
    return rescued(_absorbed(found, node.factors, node, frame), node, frame)


@rule(Div)
def _divide(node: Div, frame: Frame) -> Array:
    found = frame.arithmetic.call("divide", frame(node.top), frame(node.bottom))
    return rescued(_absorbed(found, (node.top,), ONE, frame), node, frame)


@rule(Pow)
def _power(node: Pow, frame: Frame) -> Array:
    found = frame.arithmetic.call("power", frame(node.base), frame(node.exponent))
    return rescued(found, node, frame)


@rule(Call)
def _call(node: Call, frame: Frame) -> Array:
    numbers, args = frame.arithmetic, [frame(arg) for arg in node.args]
    if node.name == "indicator":
        return numbers.array(args[0])
    if node.name in ("min", "max"):
        return reduce(lambda left, right: numbers.call(node.name, left, right), args)
    found = numbers.call(node.name, *args)
    if node.name == "log" and numbers.spilled:
        suspect = _suspect(args[0])
        if suspect.any():
            sign, size = signed_log(node.args[0], frame)
            return np.where(suspect, np.where((sign < 0) & (size > -np.inf), np.nan, size), found)
    return rescued(found, node, frame) if node.name == "sqrt" else found


@rule(Cases)
def _cases(node: Cases, frame: Frame) -> Array:
    found = frame.arithmetic.array(0.0) if node.otherwise is None else frame(node.otherwise)
    for value, condition in zip(node.values[::-1], node.conditions[::-1], strict=True):
        found = np.where(frame(condition), frame(value), found)
    return found


@rule(Matrix)
def _determinant(node: Matrix, frame: Frame) -> Array:
    size = node.columns
    if not node.determinant or len(node.entries) != size * size:
        raise Unvalued("a matrix has no single value")
    # Minors of the first rows, by their set of columns: no division, and 2ⁿ terms rather than n!.
    minors: dict[int, Array] = {0: frame(ONE)}
    for row in range(size):
        wider: dict[int, Array] = {}
        for used, minor in minors.items():
            for column in range(size):
                if not used >> column & 1:
                    term = minor * frame(node.entries[row * size + column])
                    term = -term if (used >> column).bit_count() % 2 else term
                    wider[used | 1 << column] = wider.get(used | 1 << column, 0) + term
        minors = wider
    return minors[2**size - 1]
