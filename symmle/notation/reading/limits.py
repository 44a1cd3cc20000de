"""Limits on a formula's length, its nesting and the size of its numbers."""

from __future__ import annotations

import math

from symmle.errors import LimitError, Span
from symmle.notation.tree import Add, Call, Const, Div, Mul, Neg, Node, Num, Pow

MAX_LENGTH = 10_000
MAX_NESTING = 40
MAX_WRITTEN_DIGITS = 1000
MAX_DIGITS = 200_000  # of a number that a formula computes, such as 1000! or (1/2)^5000

_MAX_DEPTH = 3 * MAX_NESTING  # one pair of brackets may hold a sum of products of powers
_HUGE = 1e300

Size = tuple[float, float]  # a bound on a constant's absolute value, and on its digits


def too_deep(span: Span | None) -> LimitError:
    return LimitError(f"the formula is nested more than {MAX_NESTING} levels deep", span=span)


def check_size(node: Node, depth: int = 0) -> Size | None:
    """Refuse a tree that is too deep or a constant that is too long to compute."""
    if depth > _MAX_DEPTH:
        raise too_deep(node.span)
    if isinstance(node, Num):
        size = max(node.value.numerator, node.value.denominator)
        return float(node.value) if node.value < _HUGE else _HUGE, math.log10(size)
    sizes = [check_size(child, depth + 1) for child in node.children()]
    known = [size for size in sizes if size is not None]
    if len(known) < len(sizes) or (found := _size(node, known)) is None:
        return None
    if found[1] > MAX_DIGITS:
        raise LimitError(f"this number has more than {MAX_DIGITS:,} digits", span=node.span)
    return min(found[0], _HUGE), found[1]


def _size(node: Node, parts: list[Size]) -> Size | None:
    values = [value for value, _ in parts]
    digits = sum(digits for _, digits in parts)
    match node:
        case Const("e" | "pi"):
            return math.pi, math.log10(math.pi)
        case Neg() | Add():
            return sum(values), max(digits, math.log10(1 + sum(values)))
        case Mul():
            return math.prod(values), digits
        case Div():
            return values[0] / (values[1] or 1), digits
        case Pow():
            scale = abs(math.log10(values[0] or 1)) * values[1]
            return _from_digits(scale)[0], parts[0][1] * values[1]
        case Call("exp" | "sinh" | "cosh"):
            return _from_digits(values[0] / math.log(10))
        case Call("factorial" | "gamma" | "beta"):
            return _from_digits(math.lgamma(sum(values) + 1) / math.log(10))
        case Call("binomial"):
            chosen = min(values[1], abs(values[0] - values[1]))
            return _from_digits(min(values[0] * math.log10(2), chosen * parts[0][1]))
        case Call("log"):
            return digits * math.log(10), 1
        case Call():
            return max(values), digits
    return None


def _from_digits(digits: float) -> Size:
    return 10 ** min(digits, math.log10(_HUGE)), digits
