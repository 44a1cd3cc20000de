"""Several critical points, or one that is no peak: classify them and compare with the ends."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import inf

from msgspec import Struct

from symmle.derive.maximum.ends import approach, end_of
from symmle.derive.roots import Root
from symmle.derive.score import slope
from symmle.derive.task import Finding, Task
from symmle.derive.values import DIGITS, close_value
from symmle.notation import build as b
from symmle.notation.order import infinite
from symmle.notation.sets import membership
from symmle.notation.tree import ZERO, Fn, Interval, Node, substitute
from symmle.results.claims import Given, Holds
from symmle.results.steps import Step

_TIE = Fraction(1, 10 ** (DIGITS - 12))


class _Candidate(Struct):
    place: Node
    symbol: Node  # ℓ there, or its limit
    height: Fraction | float
    attained: bool
    exact: bool = True


def compare(task: Task, roots: Sequence[Root]) -> Finding | None:
    if task.fixed or not all(root.inside for root in roots):
        return None
    found = [_peak(task, root) for root in roots if root.before > 0 > root.after]
    if roots[0].before < 0:
        found.insert(0, _end(task, upper=False))
    if roots[-1].after > 0:
        found.append(_end(task, upper=True))
    rivals = [candidate for candidate in found if candidate]
    if len(rivals) < len(found):
        return None
    top = max(candidate.height for candidate in rivals)
    best = [c for c in rivals if c.height == top or top - c.height <= _TIE * (1 + abs(c.height))]
    winners = [candidate for candidate in best if candidate.attained]
    digits = _telling_digits([c.height for c in rivals if c not in best] + [top])
    inside = task.inside()
    facts = {
        "head": task.head,
        "unknown": task.unknown,
        "signs": _sign_chart(inside, roots),
        "points": [
            {"place": _shown(task, root.value, root.exact), "turn": root.after - root.before}
            for root in roots
            if root.value
        ],
        "heights": [_height(task, candidate, digits) for candidate in rivals],
        "winners": [_shown(task, c.place, c.exact) for c in winners],
    }
    return Finding(
        "none" if not winners else "unique" if len(winners) == 1 else "many",
        (Step("maximum", "maximum/candidates", facts),),
        tuple({task.unknown: candidate.place} for candidate in winners),
        exact=all(candidate.exact for candidate in winners),
    )


def _peak(task: Task, root: Root) -> _Candidate | None:
    assert root.value is not None
    height = close_value(substitute(task.objective, {task.unknown: root.value}), task.domain)
    if height is None:
        return None
    shown = root.value if root.exact else _rounded(task, root.value, 10)
    return _Candidate(root.value, Fn(task.head.name, (shown,)), height, True, root.exact)


def _end(task: Task, upper: bool) -> _Candidate | None:
    place, closed = end_of(task, upper)
    symbol, value = approach(task, upper)
    if value is not None and infinite(value):
        return _Candidate(place, symbol, infinite(value) * inf, False)
    height = None if value is None else close_value(value, task.domain)
    if height is None:
        return None
    return _Candidate(place, Fn(task.head.name, (place,)) if closed else symbol, height, closed)


def _rounded(task: Task, node: Node, digits: int) -> Node:
    return b.rounded(close_value(node, task.domain) or 0, digits)


def _shown(task: Task, place: Node, exact: bool) -> Given:
    if exact:
        return Given(b.equal(task.unknown, place))
    return Given(b.rel(task.unknown, "~=", _rounded(task, place, 4)))


def _telling_digits(heights: Sequence[Fraction | float]) -> int:
    """Enough digits to tell the heights apart."""
    finite = [height for height in heights if abs(height) != inf]
    enough = (d for d in range(5, 20) if len({b.rounded(h, d) for h in finite}) == len({*finite}))
    return next(enough, 20)


def _height(task: Task, candidate: _Candidate, digits: int) -> Holds:
    domain = task.inside().domain
    if abs(candidate.height) == inf:
        value = approach(task, candidate.place == end_of(task, True)[0])[1]
        assert value is not None
        return Holds(b.equal(candidate.symbol, value), domain)
    relation = "~=" if candidate.height else "="
    return Holds(b.rel(candidate.symbol, relation, b.rounded(candidate.height, digits)), domain)


def _sign_chart(task: Task, roots: Sequence[Root]) -> list[dict[str, object]]:
    """The score's sign between neighbouring roots."""
    assert isinstance(task.range, Interval)
    cuts = [(task.range.low, True), *((r.value or r.u, r.exact) for r in roots)]
    cuts.append((task.range.high, True))
    directions = [roots[0].before, *(root.after for root in roots)]
    chart: list[dict[str, object]] = []
    for ends, direction in zip(pairwise(cuts), directions, strict=True):
        piece = task.within(Interval(*(place for place, _ in ends)))
        shown = Interval(*(p if exact else _rounded(task, p, 4) for p, exact in ends))
        signed = b.rel(slope(task, task.unknown), ">" if direction > 0 else "<", ZERO)
        where = Given(membership(task.unknown, shown))
        chart.append({"sign": piece.holds(signed), "where": where, "positive": direction > 0})
    return chart
