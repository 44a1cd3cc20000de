"""Values of numbers, symbols, operations, statistics and conditions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial, reduce

import numpy as np

from symmle.notation.evaluate.arithmetic import Arithmetic, Array, Balls
from symmle.notation.evaluate.frame import Frame, RowFrame, reads, rule
from symmle.notation.evaluate.logspace import absorbs, signed_log
from symmle.notation.evaluate.point import Point, Unvalued
from symmle.notation.rows import Rows
from symmle.notation.tree import (
    ONE,
    Add,
    Call,
    Cases,
    Const,
    Div,
    Finite,
    In,
    Integers,
    Interval,
    Item,
    Logic,
    Matrix,
    Mul,
    Neg,
    Node,
    Num,
    Obs,
    PlusMinus,
    Pow,
    Rel,
    Stat,
    Sym,
    Union,
    Word,
    walk,
)

# Whether a relation holds, from the sign of left − right.
HOLDS: dict[str, Callable[[Array], Array]] = {
    "=": lambda order: order == 0,
    "~=": lambda order: order == 0,
    "!=": lambda order: np.abs(order) == 1,
    "<": lambda order: order < 0,
    "<=": lambda order: order <= 0,
    ">": lambda order: order > 0,
    ">=": lambda order: order >= 0,
}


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


def _rescued(found: Array, node: Node, frame: Frame) -> Array:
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
    return _rescued(_absorbed(found, node.factors, node, frame), node, frame)


@rule(Div)
def _divide(node: Div, frame: Frame) -> Array:
    found = frame.arithmetic.call("divide", frame(node.top), frame(node.bottom))
    return _rescued(_absorbed(found, (node.top,), ONE, frame), node, frame)


@rule(Pow)
def _power(node: Pow, frame: Frame) -> Array:
    found = frame.arithmetic.call("power", frame(node.base), frame(node.exponent))
    return _rescued(found, node, frame)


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
    return _rescued(found, node, frame) if node.name == "sqrt" else found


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


def _ranked(values: Array, counts: Array, position: Array, frame: Frame, sort: bool) -> Array:
    """The value at a position, counted from 1, among rows that are repeated `counts` times."""
    values, counts, position = np.broadcast_arrays(values, counts, position)
    nothing = frame.arithmetic.array(np.nan)
    if not len(values):
        return nothing
    if sort:
        order = np.argsort(frame.arithmetic.floats(values), axis=0)
        values, counts = (np.take_along_axis(part, order, 0) for part in (values, counts))
    reached = counts.cumsum(axis=0) >= position
    found = np.take_along_axis(values, reached.argmax(axis=0, keepdims=True), 0)[0]
    valid = reached[-1] & (position[0] >= 1) & (position[0] == np.floor(position[0]))
    return np.where(valid, found, nothing)


@rule(Stat)
def _statistic(node: Stat, frame: Frame) -> Array:
    if node in frame.point.definitions:
        return frame(frame.point.definitions[node])
    if not frame.point.has_rows(node.scope):
        return frame(summarized(node, frame))
    point = frame.point
    if point.is_large and not isinstance(frame.arithmetic, Balls) and _holds_only_data(node, point):
        known = _of_table(node, point.sample(node.scope.columns[0])[1])
        if known is not None:
            return known
    return _over_rows(node, frame)


def _holds_only_data(node: Stat, point: Point) -> bool:
    return all(
        isinstance(part, Stat) and part.scope == node.scope and part not in point.definitions
        for part in reads(node)
    )


@lru_cache(maxsize=32)
def _of_table(node: Stat, rows: Rows) -> Array | None:
    """A statistic of a large table, computed once for all domains; None after a spill."""
    numbers = Arithmetic()
    with numbers.working():
        found = _over_rows(
            node, Frame(Point(rows={node.scope: rows}), numbers, rows.weights.ndim - 1)
        )
    return None if numbers.singular else found


def _over_rows(node: Stat, frame: Frame) -> Array:
    numbers = frame.arithmetic
    if node.op == "median":
        rows = frame.rows(node.scope)
        size, values = rows.counts.sum(axis=0), rows.each(node.body)
        middle = np.floor((size + 1) / 2), np.ceil((size + 1) / 2)
        return sum(_ranked(values, rows.counts, at, frame, sort=True) for at in middle) / 2
    parts = (_reduced(node, rows) for rows in frame.blocks(node.scope))
    if node.op in ("min", "max"):
        return reduce(partial(numbers.call, node.op), parts)
    if node.op == "prod":
        return _rescued(reduce(operator.mul, parts), node, frame)
    total = reduce(operator.add, parts)
    if node.op != "mean":
        return total
    size = frame.point.sample(node.scope.columns[0])[1].weights.sum(axis=0)
    return numbers.call("divide", total, numbers.array(size))


def _reduced(node: Stat, rows: RowFrame) -> Array:
    numbers, values = rows.arithmetic, rows.each(node.body)
    if node.op == "prod":
        return numbers.call("power", values, rows.weights).prod(axis=0, initial=rows(ONE))
    if node.op not in ("min", "max"):
        return rows.total(numbers.array(values) if node.op == "count" else values)
    beyond = np.inf if node.op == "min" else -np.inf
    values = np.where(rows.counts != 0, values, numbers.array(beyond))
    if isinstance(numbers, Balls):
        return reduce(partial(numbers.call, node.op), values, numbers.array(beyond))
    return getattr(values, node.op)(axis=0, initial=beyond)


def summarized(node: Stat, frame: Frame) -> Node:
    """Without rows, a sum and a mean still follow from each other."""
    total, mean = (Stat(op, node.body, node.scope) for op in ("sum", "mean"))
    if node == total and mean in frame.point.definitions:
        return Mul((node.scope.size, mean))
    if node == mean and total in frame.point.definitions:
        return Div(total, node.scope.size)
    raise Unvalued(f"there are no observations of {node.scope.columns[0]}")


@rule(Item)
def _item(node: Item, frame: Frame) -> Array:
    scope, given = frame.point.sample(node.column)
    rows = frame.rows(scope)
    values, counts = rows.each(Obs(node.column, scope.index)), rows.counts
    if given.order is not None and not node.ordered:
        values, counts = values[list(given.order)], 1
    return _ranked(values, counts, frame.floats(node.position), frame, sort=node.ordered)


def choices(node: Node) -> tuple[Node, ...]:
    """The tree with each ± read as +, and as −; or just the tree."""

    def choose(part: Node, plus: bool) -> Node:
        if isinstance(part, PlusMinus):
            return choose(part.arg, plus) if plus else Neg(choose(part.arg, plus))
        return part.map(lambda child: choose(child, plus))

    if "_either" not in node.__dict__:
        node.__dict__["_either"] = any(isinstance(part, PlusMinus) for part in walk(node))
    return (choose(node, True), choose(node, False)) if node.__dict__["_either"] else (node,)


@rule(Rel)
def _relation(node: Rel, frame: Frame) -> Array:
    both = choices(node)
    if len(both) > 1:
        return frame(Logic("or", both))
    if "propto" in node.relations:
        raise Unvalued("a proportion is not true or false at one point")
    links = zip(node.sides, node.relations, node.sides[1:], strict=False)
    order = frame.arithmetic.order
    return reduce(operator.and_, [HOLDS[op](order(frame(a), frame(b))) for a, op, b in links])


@rule(Logic)
def _logic(node: Logic, frame: Frame) -> Array:
    parts = [np.asarray(frame(part)) for part in node.parts]
    if node.op in ("iff", "implies"):
        link = operator.eq if node.op == "iff" else operator.le
        parts = list(map(link, parts, parts[1:]))
    if node.op == "or":
        return reduce(operator.or_, parts, np.False_)
    return reduce(operator.and_, parts, np.True_)


@rule(In)
def _member(node: In, frame: Frame) -> Array:
    x = node.element
    match node.set:
        case Interval(low, high, low_open, high_open):
            return frame(
                Rel((low, x, high), ("<" if low_open else "<=", "<" if high_open else "<="))
            )
        case Finite(items):
            return frame(Logic("or", tuple(Rel((x, item), ("=",)) for item in items)))
        case Union(sets):
            return frame(Logic("or", tuple(In(x, part) for part in sets)))
        case Integers(low, high, step):
            ends = frame.floats(low), frame.floats(high)
            start = np.where(np.isfinite(ends[0]), ends[0], ends[1] if step > 1 else 0.0)
            steps = (frame.floats(x) - np.where(np.isfinite(start) & (step > 1), start, 0.0)) / step
            whole = np.abs(steps - np.rint(steps)) <= 1e-13 * np.abs(steps)
            return whole & frame(Rel((low, x, high), ("<=", "<=")))
    raise Unvalued("a set is expected")
