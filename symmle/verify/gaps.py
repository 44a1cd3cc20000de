"""How two trees compare at many points, allowing for rounding and for underflow."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from msgspec.structs import replace

from symmle.notation import build
from symmle.notation.evaluate import Evaluator, Point
from symmle.notation.evaluate.arithmetic import Balls
from symmle.notation.rows import Floats
from symmle.notation.tree import (
    ONE,
    ZERO,
    Add,
    Big,
    Call,
    Cases,
    Deriv,
    Div,
    Fn,
    Item,
    Limit,
    Moment,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Stat,
    Sym,
    substitute,
    walk,
)

# The share of a value, and of the terms that cancelled in it, by which floats may be off.
_PLAIN = 1e-11, 1e-13
_NUMERICAL = 1e-7, 1e-8

NUMERICAL, INTEGRAL, STEPPED, MOMENT = "numerical", "integral", "stepped", "moment"
_LOOSE_ROUNDING = 1e-3  # for ≈ between formulas that show no digits


def traits(node: Node) -> frozenset[Node | str]:
    """`NUMERICAL` if a numerical method gives the value, `STEPPED` if it jumps, and all names."""
    found: frozenset[Node | str] | None = node.__dict__.get("_traits")
    if found is None:
        found = frozenset().union(*map(traits, node.children()))
        if isinstance(node, Big | Deriv | Limit | Moment) or (isinstance(node, Fn) and node.primes):
            found |= {NUMERICAL}
        if isinstance(node, Cases) or build.argument(node, "indicator"):
            found |= {STEPPED}
        if isinstance(node, Big | Moment):
            found |= {INTEGRAL}
        if isinstance(node, Moment):
            found |= {MOMENT}
        if isinstance(node, Sym | Stat | Item):
            found |= {node}
        elif isinstance(node, Fn):
            found |= {Fn(node.name, ())}
        node.__dict__["_traits"] = found
    return found


def reach(point: Point, *nodes: Node) -> set[Node | str]:
    """The traits of these trees and of all the definitions that they rest on."""
    found: set[Node | str] = set().union(*map(traits, nodes))
    pending = list(point.definitions.items())
    while True:
        used = [(Fn(k.name, ()) if isinstance(k, Fn) else k) in found for k, _ in pending]
        if not any(used):
            return found
        found.update(*(traits(v) for (_, v), hit in zip(pending, used, strict=True) if hit))
        pending = [pair for pair, hit in zip(pending, used, strict=True) if not hit]


def gap(
    left: Node, right: Node, at: Evaluator, rounded: bool = False, quick: bool = False
) -> tuple[Floats, Floats]:
    """The sign of left − right, and the logarithm of its size.

    The sign is 0 where rounding may explain the difference, and nan where a side is undefined.
    Among balls, the size of such a tie is its uncertainty.
    With `rounded`, the last digit shown counts as rounding too. `quick` overlooks what cancels
    inside a side, and so may miss a tie.
    """
    with np.errstate(all="ignore"):
        if isinstance(at.frame.arithmetic, Balls):
            sign, size = at.signed_log(Add((left, Neg(right))))
            sign = np.where(at.raw(left) == at.raw(right), 0.0, sign)
            radius = np.frompyfunc(lambda x: float(x.rad().log()) if x.rad() else -np.inf, 1, 1)
            size = np.where(
                sign == 0, np.asarray(radius(at.raw(left) - at.raw(right)), float), size
            )
        else:
            sign, size = _float_gap(left, right, at, quick)
        if rounded:
            slack = at.signed_log(_slack(left, right))[1]
            sign = np.where(size <= slack + 1e-9, 0.0, sign)
    return sign, size


def difference(left: Node, right: Node, at: Evaluator) -> tuple[Floats, Floats, Floats]:
    """In floats: the sign of left − right, and the logarithms of its size and the larger side's."""
    a, b = at.value(left), at.value(right)
    apart, larger = a - b, np.maximum(np.abs(a), np.abs(b))
    sign, size, scale = np.sign(apart), np.log(np.abs(apart)), np.log(larger)
    if at.frame.arithmetic.spilled and (extreme := np.abs(scale) > 660).any():
        log_sign, log_size = at.signed_log(Add((left, Neg(right))))
        log_scale = np.maximum(at.signed_log(left)[1], at.signed_log(right)[1])
        finite = log_scale < np.inf
        sign = np.where(extreme & finite, log_sign, np.where(a == b, 0.0, sign))
        size, scale = np.where(extreme, log_size, size), np.where(extreme, log_scale, scale)
        scale = scale + np.where(extreme & np.isfinite(scale), np.log1p(np.abs(scale) / 100), 0)
    elif not np.isfinite(larger).all():
        sign = np.where(a == b, 0.0, sign)
    return sign, size, scale


def _float_gap(left: Node, right: Node, at: Evaluator, quick: bool) -> tuple[Floats, Floats]:
    sign, size, scale = difference(left, right, at)
    apart = size - scale > np.log(_PLAIN[0])
    if not quick and apart.any():
        own, cancelled = _NUMERICAL if NUMERICAL in reach(at.point, left, right) else _PLAIN
        terms = at.value(Add((_magnitude(left, at), _magnitude(right, at))))
        terms = np.where(terms < np.inf, terms, 0.0)
        apart = (size - scale > np.log(own)) & (size > np.log(terms * cancelled))
    return np.where(apart | ~(scale < np.inf), sign, 0.0), size


def _magnitude(node: Node, at: Evaluator) -> Node:
    """A tree for how far the value moves when each number in it is off by its own size."""
    if isinstance(node, Sym | Stat) and node in at.point.definitions:
        return _magnitude(at.point.definitions[node], at)
    size = _size(node)

    def relative(part: Node) -> list[Node]:
        """The relative error of a factor, if something in it can cancel."""
        return [Div(moved, _size(part))] if (moved := _magnitude(part, at)) != _size(part) else []

    match node:
        case Neg(arg) | Call("abs", (arg,)):
            return _magnitude(arg, at)
        case Add():
            return node.map(lambda part: _magnitude(part, at))
        case Mul() | Div() | Pow() | Call("sqrt"):
            factors = node.children()[: 1 if isinstance(node, Pow) else None]
            errors = [error for part in factors for error in relative(part)]
            # A factor that is exactly 0 has no relative error.
            grown = Mul((size, build.add(*errors)))
            return Cases((grown,), (build.rel(size, ">", ZERO),)) if errors else size
        case Stat("sum" | "mean" as op, body, scope) if at.point.has_rows(scope):
            return Stat(op, _magnitude(body, at), scope)
        case Big("sum" | "integral", body) | Moment("E", body):
            return replace(node, body=_size(body))
        case Call("log"):
            return Add((size, ONE))
        case Deriv(body, by, at_value=None):
            return Add((size, _slope(body, by)))
        case Fn(primes=primes) if primes:
            body = Fn(node.name, node.args, node.given)
            return Add((size, _slope(body, node.args[:1] * primes)))
    return size


def _size(node: Node) -> Node:
    if isinstance(node, Neg) or build.argument(node, "abs"):
        return _size(node.children()[0])
    return node if isinstance(node, Num) else Call("abs", (node,))


def _slope(body: Node, by: tuple[Node, ...]) -> Node:
    """The size of a derivative in which nothing cancels."""
    return Div(Call("abs", (body,)), Mul(tuple(Add((Call("abs", (x,)), ONE)) for x in by)))


def _slack(left: Node, right: Node) -> Node:
    """How far apart two sides of ≈ may be: half a unit of the last digit shown."""
    units = [unit for side in (right, left) if (unit := _half_unit(side))]
    if units and (_half_unit(right) or not any(_decimals(right))):
        # A whole number opposite a decimal is exact: 3 ≈ 3.4 is false.
        exact_left = len(units) == 2 and not any(_decimals(left))
        return units[0] if len(units) == 1 or exact_left else Call("max", tuple(units))
    moves: list[Node] = []
    for side in (right, left):
        for shown in dict.fromkeys(_decimals(side)):
            moved = substitute(side, {shown: Num(shown.value + Fraction(1, 2 * 10**shown.places))})
            moves.append(Call("abs", (Add((moved, Neg(side))),)))
        if moves:
            return Mul((build.number(Fraction(11, 10)), build.add(*moves)))
    return Mul((build.number(Fraction(_LOOSE_ROUNDING)), Call("abs", (right,))))


def _decimals(node: Node) -> Iterator[Num]:
    return (part for part in walk(node) if isinstance(part, Num) and part.places)


def _half_unit(node: Node) -> Node | None:
    match node:
        case Num(_, places):
            return Num(Fraction(1, 2 * 10**places))
        case Neg(arg):
            return _half_unit(arg)
        case Mul((mantissa, Pow(Num(base), _) as scale)) if base == 10:
            unit = _half_unit(mantissa)
            return unit and Mul((unit, scale))
    return None
