"""Sets of numbers, and the conditions that describe them.

Ends may hold symbols. Where a function takes `ranges`, it uses them to order such ends.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

from msgspec.structs import replace

from symmle.notation import build
from symmle.notation.order import NO_RANGES, Ranges, approximate, compare, exact, infinite, linear
from symmle.notation.tree import (
    INF,
    REALS,
    TWO,
    ZERO,
    Add,
    Call,
    Div,
    Finite,
    In,
    Integers,
    Interval,
    Logic,
    Mul,
    Neg,
    Node,
    Pow,
    Rel,
    Relation,
    Union,
)

EMPTY = Finite(())
MAX_MEMBERS = 1000

FLIPPED: dict[Relation, Relation] = {
    "<": ">",
    "<=": ">=",
    ">": "<",
    ">=": "<=",
    "=": "=",
    "!=": "!=",
}
_SIGNS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "=": {0}, "!=": {-1, 1}}


def pieces(values: Node) -> tuple[Node, ...]:
    """The sets of a union, or the set itself; nothing for the empty set."""
    return values.sets if isinstance(values, Union) else () if values == EMPTY else (values,)


def is_discrete(values: Node) -> bool:
    return not any(isinstance(piece, Interval) for piece in pieces(values))


def membership(element: Node, values: Node) -> Node:
    """The condition as a person writes it: 0 < x < θ, x ≥ 0, x = 1 or x ∈ {0, 1}."""
    if isinstance(values, Union):
        return build.any_of(membership(element, piece) for piece in values.sets)
    if isinstance(values, Finite) and len(values.items) == 1:
        return build.equal(element, values.items[0])
    if not isinstance(values, Interval) or (infinite(values.low) and infinite(values.high)):
        return In(element, values)
    above: Relation = "<" if values.low_open else "<="
    below: Relation = "<" if values.high_open else "<="
    if infinite(values.high):
        return build.rel(element, FLIPPED[above], values.low)
    if infinite(values.low):
        return build.rel(element, below, values.high)
    return Rel((values.low, element, values.high), (above, below))


def conjuncts(condition: Node) -> list[Node]:
    """The conditions that must all hold, with each chain cut into single relations."""
    if isinstance(condition, Logic) and condition.op == "and":
        return [part for whole in condition.parts for part in conjuncts(whole)]
    if isinstance(condition, Rel):
        links = zip(pairwise(condition.sides), condition.relations, strict=True)
        return [Rel(sides, (relation,)) for sides, relation in links]
    return [condition]


def holds(left: Node, relation: Relation, right: Node, ranges: Ranges = NO_RANGES) -> bool | None:
    """Whether the relation is true throughout the ranges, false throughout, or neither is plain."""
    signs = compare(left, right, ranges)
    if signs <= _SIGNS[relation]:
        return True
    return False if signs.isdisjoint(_SIGNS[relation]) else None


def contains(values: Node, element: Node, ranges: Ranges = NO_RANGES) -> bool | None:
    """Whether the element is in the set; None when that is not plain."""
    if isinstance(values, Union | Finite):
        if isinstance(values, Union):
            answers = [contains(piece, element, ranges) for piece in values.sets]
        else:
            answers = [holds(element, "=", item, ranges) for item in values.items]
        return True if True in answers else None if None in answers else False
    hull = ends(values, ranges)
    answers = [
        holds(hull.low, "<" if hull.low_open else "<=", element, ranges),
        holds(element, "<" if hull.high_open else "<=", hull.high, ranges),
    ]
    if isinstance(values, Integers):
        offset = exact(build.sub(element, anchor(values)))
        answers.append(None if offset is None else offset % values.step == 0)
    return False if False in answers else None if None in answers else True


def anchor(values: Integers) -> Node:
    """A member from which the others lie whole steps away."""
    return next((end for end in (values.low, values.high) if not infinite(end)), ZERO)


def ends(values: Node, ranges: Ranges = NO_RANGES) -> Interval:
    """The smallest interval that holds a non-empty set."""
    if isinstance(values, Interval):
        return values
    if isinstance(values, Integers):
        low, high = values.low, values.high
        return Interval(low, high, bool(infinite(low)), bool(infinite(high)))
    if isinstance(values, Finite):
        hulls = [Interval(item, item, False, False) for item in values.items]
    else:
        hulls = [ends(piece, ranges) for piece in pieces(values)]
    low, low_open = _extreme("min", [(h.low, h.low_open) for h in hulls], False, ranges)
    high, high_open = _extreme("max", [(h.high, h.high_open) for h in hulls], False, ranges)
    return Interval(low, high, low_open, high_open)


def _extreme(
    name: str, edges: list[tuple[Node, bool]], prefer_open: bool, ranges: Ranges
) -> tuple[Node, bool]:
    """The least or greatest of some (end, open) pairs. At a tie `prefer_open` decides."""
    best, best_open = edges[0]
    further = 1 if name == "max" else -1
    for edge, is_open in edges[1:]:
        signs = compare(edge, best, ranges)
        tie_open = (best_open or is_open) if prefer_open else (best_open and is_open)
        if signs == {0}:
            best_open = tie_open
        elif -further not in signs:
            best, best_open = edge, is_open
        elif further in signs:
            best, best_open = Call(name, (best, edge)), tie_open
    return best, best_open


def closure(values: Node) -> Node:
    """The set with its finite ends."""
    if isinstance(values, Union):
        return union(map(closure, values.sets))
    if isinstance(values, Interval):
        return Interval(
            values.low, values.high, bool(infinite(values.low)), bool(infinite(values.high))
        )
    return values


def members(values: Node, limit: int = MAX_MEMBERS) -> tuple[Node, ...] | None:
    """The members of a finite set, if there are at most `limit`."""
    found: list[Node] = []
    for piece in pieces(values):
        if isinstance(piece, Finite):
            found += piece.items
            continue
        width = exact(build.sub(piece.high, piece.low)) if isinstance(piece, Integers) else None
        if not isinstance(piece, Integers) or width is None or width // piece.step >= limit:
            return None
        found += [_plus(piece.low, k) for k in range(0, math.floor(width) + 1, piece.step)]
    return tuple(dict.fromkeys(found)) if len(found) <= limit else None


def _plus(node: Node, amount: Fraction | int) -> Node:
    if infinite(node):
        return node
    return _folded(build.add(node, build.number(amount)))


def _folded(node: Node) -> Node:
    """Arithmetic on numbers done; a number that is already written as one stays as it is."""
    value = exact(node) if build.literal(node) is None else None
    return node if value is None else build.number(value)


def union(sets: Iterable[Node], ranges: Ranges = NO_RANGES) -> Node:
    """The union, with sets that plainly touch joined."""
    parts = [piece for values in sets for piece in pieces(values)]
    items = dict.fromkeys(i for piece in parts if isinstance(piece, Finite) for i in piece.items)
    runs: list[Node] = []
    for piece in parts:
        if not isinstance(piece, Finite):
            runs = _absorb(runs, piece, ranges) or [*runs, piece]
    loose = []
    for item in items:
        if grown := _absorb(runs, Finite((item,)), ranges):
            runs = grown
        else:
            loose.append(item)
    kept = [Finite(tuple(loose)), *runs] if loose else runs
    return Union(tuple(kept)) if len(kept) > 1 else kept[0] if kept else EMPTY


def _absorb(runs: list[Node], piece: Node, ranges: Ranges) -> list[Node] | None:
    """The runs with a piece joined to those that it touches, if it touches any."""
    for index, run in enumerate(runs):
        if joined := _joined(run, piece, ranges):
            others = runs[:index] + runs[index + 1 :]
            return _absorb(others, joined, ranges) or [*runs[:index], joined, *runs[index + 1 :]]
    return None


def _joined(run: Node, other: Node, ranges: Ranges) -> Node | None:
    """One set for a run and a set that touches it, if there is one."""
    first, second = ends(run), ends(other)
    if isinstance(run, Integers):
        member = anchor(other) if isinstance(other, Integers) else second.low
        gap = exact(build.sub(anchor(run), member))
        alike = isinstance(other, Finite) or (
            isinstance(other, Integers) and other.step == run.step
        )
        if not alike or gap is None or gap % run.step:
            return None
        first = replace(first, low=_plus(run.low, -run.step), high=_plus(run.high, run.step))
    elif isinstance(other, Integers):
        return None
    for below, above in ((first, second), (second, first)):
        reach: Relation = "<" if above.low_open and below.high_open else "<="
        if not holds(above.low, reach, below.high, ranges):
            return None
    hull = ends(Union((run, other)), ranges)
    return Integers(hull.low, hull.high, run.step) if isinstance(run, Integers) else hull


def intersect(first: Node, second: Node, ranges: Ranges = NO_RANGES) -> Node:
    """The common part. Ends that cannot be ordered meet in min(…) or max(…).

    A listed member stays unless it is plainly outside, so with symbols the result can be too large.
    """
    if first == second or second == REALS:
        return first
    if first == REALS:
        return second
    if isinstance(first, Union) or isinstance(second, Union):
        common = [intersect(a, b, ranges) for a in pieces(first) for b in pieces(second)]
        return union(common, ranges)
    for listed, other in ((first, second), (second, first)):
        if isinstance(listed, Finite):
            return Finite(tuple(i for i in listed.items if contains(other, i, ranges) is not False))
    lattices = sorted(
        (s for s in (first, second) if isinstance(s, Integers)), key=lambda s: -s.step
    )
    a, b = (
        _on_lattice(ends(s), lattices[0]) if lattices and s is not lattices[0] else ends(s)
        for s in (first, second)
    )
    low, low_open = _extreme("max", [(a.low, a.low_open), (b.low, b.low_open)], True, ranges)
    high, high_open = _extreme("min", [(a.high, a.high_open), (b.high, b.high_open)], True, ranges)
    signs = compare(high, low, ranges)
    if 1 not in signs and (low_open or high_open or 0 not in signs):
        return EMPTY
    if signs == {0}:
        return Finite((low,))
    if lattices:
        return Integers(low, high, lattices[0].step)
    return Interval(low, high, low_open, high_open)


def _on_lattice(hull: Interval, lattice: Integers) -> Interval:
    """The interval with its ends moved inward to the lattice. Symbolic ends count as on it."""

    def inward(end: Node, is_open: bool, direction: int) -> Node:
        if infinite(end):
            return end
        gap = build.sub(end, anchor(lattice))
        offset = exact(gap) or approximate(gap)
        if offset is None:
            return _plus(end, direction * lattice.step) if is_open else end
        steps = direction * offset / lattice.step
        whole = math.floor(steps) + 1 if is_open else math.ceil(steps)
        return _plus(anchor(lattice), direction * whole * lattice.step)

    low, high = inward(hull.low, hull.low_open, 1), inward(hull.high, hull.high_open, -1)
    return ends(Integers(low, high))


def solve_for(condition: Node, symbol: Node, ranges: Ranges = NO_RANGES) -> Node | None:
    """The values of `symbol` that meet a condition, or None if it cannot be solved for it.

    This handles sets, linear bounds, |…| and squares, joined by `and` and `or`. A part without the
    symbol must be plainly true or false.
    """
    if isinstance(condition, In):
        if condition.element == symbol:
            return condition.set
        spelled = membership(condition.element, condition.set)
        return None if isinstance(spelled, In) else solve_for(spelled, symbol, ranges)
    either = isinstance(condition, Logic) and condition.op == "or"
    parts = condition.children() if either else conjuncts(condition)
    if len(parts) == 1:
        if not isinstance(condition, Rel) or condition.relations[0] not in FLIPPED:
            return None
        return _isolate(
            condition.sides[0], condition.relations[0], condition.sides[1], symbol, ranges
        )
    solved = [solve_for(part, symbol, ranges) for part in parts]
    sets = [values for values in solved if values is not None]
    if len(sets) < len(solved):
        return None
    if either:
        return union(sets, ranges)
    common: Node = REALS
    for values in sets:
        common = intersect(common, values, ranges)
    return common


def _isolate(
    side: Node, relation: Relation, bound: Node, symbol: Node, ranges: Ranges
) -> Node | None:
    """Undo, one at a time, what `side` does to the symbol."""

    def again(side: Node, relation: Relation, bound: Node) -> Node | None:
        return _isolate(side, relation, _folded(bound), symbol, ranges)

    if infinite(bound) or not (side.has(symbol) or bound.has(symbol)):
        truth = holds(side, relation, bound, ranges)
        return None if truth is None else REALS if truth else EMPTY
    if not side.has(symbol):
        return again(bound, FLIPPED[relation], side)
    if side == symbol and not bound.has(symbol):
        return _ray(relation, bound)
    inner = [child for child in side.children() if child.has(symbol)]
    if bound.has(symbol) or len(inner) > 1:
        form = linear(build.sub(side, bound))
        slope = form.pop(symbol, None)
        if slope is None or any(atom.has(symbol) for atom in form):
            return None
        rest = build.add(*(build.mul(build.number(-c / slope), atom) for atom, c in form.items()))
        return again(symbol, relation if slope > 0 else FLIPPED[relation], rest)
    rest_of = [child for child in side.children() if not child.has(symbol)]
    if isinstance(side, Neg):
        return again(side.arg, FLIPPED[relation], _negated(bound))
    if isinstance(side, Add):
        moved = [build.neg(term) for term in rest_of]
        first = build.literal(bound) is None or isinstance(moved[0], Neg)
        return again(
            inner[0], relation, build.add(*([bound, *moved] if first else [*moved, bound]))
        )
    if isinstance(side, Mul) or (isinstance(side, Div) and inner[0] is side.top):
        scale = build.mul(*rest_of)
        signs = compare(scale, ZERO, ranges)
        if signs not in ({1}, {-1}):
            return None
        scaled = build.div(bound, scale) if isinstance(side, Mul) else build.mul(bound, scale)
        return again(inner[0], relation if signs == {1} else FLIPPED[relation], scaled)
    squared = isinstance(side, Pow) and side.exponent == TWO
    if not squared and build.argument(side, "abs") is None:
        return None
    if holds(bound, "<", ZERO, ranges):
        return REALS if 1 in _SIGNS[relation] else EMPTY
    radius = _root(bound) if squared else bound
    both = (
        build.rel(inner[0], FLIPPED[relation], _negated(radius)),
        build.rel(inner[0], relation, radius),
    )
    return solve_for(Logic("and" if -1 in _SIGNS[relation] else "or", both), symbol, ranges)


def _negated(node: Node) -> Node:
    return build.add(*map(build.neg, build.terms(node)))


def _root(node: Node) -> Node:
    value = exact(node)
    if value is not None:
        root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
        if root * root == value:
            return build.number(root)
    return build.sqrt(node)


def _ray(relation: Relation, bound: Node) -> Node:
    if relation == "=":
        return Finite((bound,))
    below = Interval(Neg(INF), bound, True, relation != "<=")
    above = Interval(bound, INF, relation != ">=", True)
    return Union((below, above)) if relation == "!=" else below if "<" in relation else above
