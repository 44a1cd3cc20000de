"""An objective with kinks or jumps: slopes on both sides, or a comparison of the pieces."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import inf

import numpy as np
from msgspec.structs import replace

from symmle.derive import score
from symmle.derive.assuming import Undecided
from symmle.derive.chains import chain
from symmle.derive.maximum import heights, medians, smooth
from symmle.derive.maximum.branches import breaks, taken, truth
from symmle.derive.maximum.heights import Height
from symmle.derive.maximum.pieces import Pieces, curvature, merged
from symmle.derive.task import Finding, Task
from symmle.derive.values import approximation, exact_value, with_numbers
from symmle.errors import Unsolved
from symmle.notation import build as b
from symmle.notation import evaluate, sets
from symmle.notation.calculus import derivative
from symmle.notation.order import infinite
from symmle.notation.tidy import size
from symmle.notation.tree import ZERO, Finite, Fn, In, Interval, Limit, Node, Obs, Stat
from symmle.results.claims import Given, Holds, Maximizes
from symmle.results.steps import Step, Table
from symmle.verify.domains import point_of
from symmle.verify.limits import limit
from symmle.verify.signs import Sign, balls, proves

_MAX_PIECES = 60  # that are argued one by one
_MAX_SLOPE = 40  # nodes
_MEASURED = 12  # of many candidates, the greatest by floating point


def maximize(task: Task) -> Finding | None:
    if not isinstance(task.range, Interval) or smooth.is_smooth(task.objective, task.unknown):
        return None
    for way in (medians.maximize, _general if task.general or task.fixed else _observed):
        with suppress(Undecided, Unsolved, ZeroDivisionError):
            return way(task)
    return None


def unimodal(task: Task) -> Finding:
    """The maximum of an objective that rises up to it and falls after it."""
    with suppress(Undecided):
        return medians.maximize(task)
    if task.general or task.fixed or not _is_concave(task, pieces := Pieces(task)):
        raise Undecided
    return _concave(task, pieces)


def _is_concave(task: Task, pieces: Pieces) -> bool:
    continuous, jumps = pieces.joins
    return continuous and jumps in Sign.NONPOSITIVE and curvature(task) in Sign.NONPOSITIVE


def _general(task: Task) -> Finding:
    """Without data, all that can be said of convex pieces is where to look."""
    unknown, domain = task.unknown, task.inside().domain
    rough = [part for part in merged(task) if not smooth.is_smooth(part, unknown)]
    if len(rough) == 1 and not isinstance(rough[0], Stat):
        return _two_sides(task, rough[0])
    if task.fixed or len(rough) != 1 or not isinstance(total := rough[0], Stat):
        raise Undecided
    places = breaks(total.body, unknown, domain)
    if len(places) != 1 or curvature(task) is not Sign.POSITIVE:
        raise Undecided
    facts = _names(task) | {
        "kink": places[0],
        "observed": isinstance(places[0], Obs),
    }
    return Finding("unique", (Step("maximum", "maximum/convex-general", facts),))


def _two_sides(task: Task, rough: Node) -> Finding:
    """One kink in a concave objective: at most one of its two sides has a peak away from it."""
    unknown, hull = task.unknown, sets.ends(task.range)
    places = breaks(rough, unknown, task.inside().domain)
    if len(places) != 1 or not proves(In(kink := places[0], task.inside().range), task.domain):
        raise Undecided
    sides = []
    for values in (
        replace(hull, high=kink, high_open=False),
        replace(hull, low=kink, low_open=False),
    ):
        domain = task.within(values).inside().domain
        formula = taken(task.objective, partial(truth, domain=domain), unknown)
        sides.append(task.within(values, task.tidy(formula)))
    gap = b.sub(sides[1].objective, sides[0].objective)
    step, jump = (
        task.sign(balls.bind(g, {unknown: kink})) for g in (gap, derivative(gap, unknown))
    )
    if step is not Sign.ZERO or jump | curvature(task) not in Sign.NONPOSITIVE:
        raise Undecided
    steps, point, conditions = [], b.neg(kink), []
    for side in sides:
        finding = smooth.maximize(side)
        if (
            finding is None
            or finding.outcome != "unique"
            or not finding.points
            or finding.definitions
        ):
            raise Undecided
        steps += [_piece_step(task, side), *finding.steps]
        point = b.add(finding.points[0][unknown], point)
        conditions += finding.conditions
    steps.append(Step("maximum", "maximum/two-sides", _names(task) | {"kink": kink}))
    return Finding("unique", tuple(steps), ({unknown: point},), conditions=tuple(conditions))


def _piece_step(task: Task, part: Task) -> Step:
    same = Holds(b.equal(task.head, part.objective), task.within(part.inside().range).domain)
    facts = {
        "where": Given(sets.membership(task.unknown, part.range)),
        "formula": same if size(part.objective) <= 2 * _MAX_SLOPE else None,
    }
    return Step("derivative", "derivative/piece", facts)


def _names(task: Task) -> dict[str, object]:
    return {"head": task.head, "unknown": task.unknown}


def _observed(task: Task) -> Finding:
    pieces = Pieces(task)
    if len(pieces) == 1:
        return _on_piece(task, pieces, 0)
    continuous = pieces.joins[0]
    with suppress(Undecided):
        if _is_concave(task, pieces):
            return _concave(task, pieces)
    if continuous and curvature(task) is Sign.POSITIVE:
        return _convex(task, pieces)
    if len(pieces) > _MAX_PIECES:
        raise Undecided
    return _piecewise(task, pieces, continuous)


def _on_piece(task: Task, pieces: Pieces, k: int) -> Finding:
    """The maximum over one piece, with those ends of the range that it has."""
    hull, part = sets.ends(task.range), pieces.part(k)
    values = Interval(
        pieces.cuts[k],
        pieces.cuts[k + 1],
        k > 0 or hull.low_open,
        k + 1 < len(pieces) or hull.high_open,
    )
    for end, is_open, cut in (
        (values.low, values.low_open, k),
        (values.high, values.high_open, k + 1),
    ):
        if not is_open and heights.is_finite(value := pieces.value(cut), task):
            there = balls.bind(pieces.formula(k), {task.unknown: end})
            if task.sign(b.sub(value, there)) is not Sign.ZERO:
                raise Undecided
    finding = smooth.maximize(part.within(values))
    if finding is None:
        raise Undecided
    return finding.after(_piece_step(task, part.within(values)))


def _concave(task: Task, pieces: Pieces) -> Finding:
    """The slope never rises, so the maximum is where it passes zero."""

    def slope(cut: int, after: bool) -> Sign:
        known = task.sign(pieces.slope(cut - (not after), not after))
        if not known.settled:
            raise Undecided
        return known

    cuts = range(1, len(pieces))
    first = 1 + bisect_left(cuts, True, key=lambda cut: slope(cut, True) in Sign.NONPOSITIVE)
    last = bisect_left(cuts, True, key=lambda cut: slope(cut, False) is Sign.NEGATIVE)
    facts = {
        "head": task.head,
        "unknown": task.unknown,
        "kinks": pieces.cuts[1:-1] if len(pieces) <= heights.MAX_SHOWN else None,
        "count": len(pieces) - 1,
    }
    if first > last:
        near = [(last, True)] * (last > 0) + [(first, False)] * (first < len(pieces))
        facts |= {"slopes": [_one_sided(task, pieces, *side) for side in near], "inside": True}
        finding = _on_piece(task, pieces, last)
        return finding.after(Step("derivative", "maximum/slopes", facts))
    if Sign.ZERO in (
        slope(first, False) if first == 1 else None,
        slope(last, True) if last == cuts[-1] else None,
    ):
        raise Undecided  # the maximizers may run on to an end of the range
    places = list(dict.fromkeys(pieces.cuts[cut] for cut in (first, last)))
    facts |= {
        "slopes": [_one_sided(task, pieces, first, False), _one_sided(task, pieces, last, True)],
        "places": places,
        "best": Maximizes(task.head, {task.unknown: places[0]}, task.domain),
    }
    step = Step("maximum", "maximum/slopes", facts)
    points = tuple({task.unknown: place} for place in places)
    return Finding("many" if places[1:] else "unique", (step,), points, interval=len(places) > 1)


def _one_sided(task: Task, pieces: Pieces, cut: int, after: bool) -> Holds:
    k, place = cut - (not after), pieces.cuts[cut]
    value = pieces.slope(k, not after)
    known = task.sign(value)
    symbol = Limit(replace(task.head, primes=1), task.unknown, place, "+" if after else "-")
    shown = approximation(value, task.domain) or [("=", value)]
    ending = [(">" if known is Sign.POSITIVE else "<", ZERO)] if known.strict else []
    domain = task.within(pieces.interval(k), pieces.formula(k)).domain
    return Holds(chain([symbol], "full", *shown, *ending), domain)  # type: ignore[arg-type]


def _convex(task: Task, pieces: Pieces) -> Finding:
    """No piece has a peak inside, so only the cuts are candidates."""
    cuts: Sequence[int] = range(1, len(pieces))
    if len(cuts) > _MEASURED:
        places = np.array([float(position) for position in pieces.positions[1:-1]])
        rough = evaluate.value(
            task.objective, replace(point_of(task.domain), values={task.unknown: places})
        )
        order = np.argsort(-rough)
        if np.isnan(rough).any() or np.isclose(rough[order[0]], rough[order[_MEASURED]], 1e-9):
            raise Undecided
        cuts = sorted((order[:_MEASURED] + 1).tolist())
    found = [
        _end(task, pieces, False),
        *(_at_cut(task, pieces, k) for k in cuts),
        _end(task, pieces, True),
    ]
    facts = _names(task) | {"count": len(pieces) - 1}
    return _decide(task, found, [], "maximum/convex", facts)


def _at_cut(task: Task, pieces: Pieces, k: int) -> Height:
    place = pieces.cuts[k]
    value = with_numbers(pieces.value(k), task.domain)
    return heights.measured(place, Fn(task.head.name, (place,)), value, task)


def _approach(task: Task, pieces: Pieces, k: int, upper: bool) -> Height:
    """The limit at one end of a piece."""
    place, formula = pieces.cuts[k + upper], pieces.formula(k)
    value: Node | None = balls.bind(formula, {task.unknown: place})
    if infinite(place) or not value or not heights.is_finite(value, task):
        part = pieces.part(k)
        value = limit(part.objective, task.unknown, place, "-" if upper else "+", part.domain)
    if value is None:
        raise Undecided
    symbol = Limit(
        task.head, task.unknown, place, None if infinite(place) else "-" if upper else "+"
    )
    return heights.measured(place, symbol, value, task, attained=False)


def _end(task: Task, pieces: Pieces, upper: bool) -> Height:
    hull, k = sets.ends(task.range), len(pieces) - 1 if upper else 0
    near = _approach(task, pieces, k, upper)
    if hull.high_open if upper else hull.low_open:
        return near
    there = _at_cut(task, pieces, k + upper)
    return there if there in heights.highest(task, [near, there]) else near


def _piecewise(task: Task, pieces: Pieces, continuous: bool) -> Finding:
    """Each piece by itself: its peaks, and the ends towards which it rises."""
    found: list[Height] = []
    flats: list[tuple[Height, Node]] = []
    rows, shapes, claims = [], [], []
    # On which side of a jump a density's own value lies is a convention, as for its support.
    closing = (
        not continuous
        and all(not sample.discrete for sample in task.problem.samples)
        and bool(task.problem.samples)
        and not task.problem.priors
    )
    hull = sets.ends(task.range)
    for k in range(len(pieces)):
        part = pieces.part(k)
        slope = score.differentiate(part, part.objective, task.unknown)
        direction = part.sign(slope)
        low, high = (_approach(task, pieces, k, upper) for upper in (False, True))
        if direction is Sign.ZERO:
            middle = pieces.inside(k)
            flat = heights.measured(low.place, Fn(task.head.name, (middle,)), low.formula, task)
            flats.append((flat, high.place))
            found.append(flat)
            shape, ends = "constant", []
        elif direction in Sign.NONNEGATIVE or direction in Sign.NONPOSITIVE:
            rising = direction in Sign.NONNEGATIVE
            shape, ends = ("rises", [high]) if rising else ("falls", [low])
        else:
            peaks = list(_peaks(task, part, slope))
            found += peaks
            shape, ends = "peak" if peaks else "no-peak", [] if peaks else [low, high]
        for end in ends:
            cut = k + (end is high)
            inner = 0 < cut < len(pieces)
            if inner or not (hull.high_open if cut else hull.low_open):
                there = _at_cut(task, pieces, cut)
                if there in heights.highest(task, [end, there]):
                    end = there
            end.attained |= inner and closing
            if not any(h.symbol == end.symbol for h in found):
                found.append(end)
        lines = [score.slope(task, task.unknown), *([slope] if size(slope) <= _MAX_SLOPE else [])]
        ending = [(">" if direction is Sign.POSITIVE else "<", ZERO)] if direction.strict else []
        claim = (
            task.within(part.range).holds(chain(lines, "full", *ending))
            if lines[1:] or ending
            else ""
        )  # type: ignore[arg-type]
        rows.append((sets.membership(task.unknown, part.range), slope if lines[1:] else ""))
        claims.append(claim)
        shapes.append(shape)
    if not continuous:
        # A single point can stand above both of its sides.
        for cut in range(hull.low_open, len(pieces) + 1 - hull.high_open):
            there = _at_cut(task, pieces, cut)
            if there.value > max(height.value + height.radius for height in found) + there.radius:
                found.append(there)
    facts = {
        "head": task.head,
        "unknown": task.unknown,
        "count": len(pieces),
        "continuous": continuous,
        "slopes": Table((), tuple(rows)) if len(rows) <= heights.MAX_SHOWN else None,
        "shapes": shapes,
        "claims": claims,
        "derivative": score.slope(task, task.unknown),
    }
    return _decide(task, found, flats, "maximum/pieces", facts)


def _peaks(task: Task, part: Task, slope: Node) -> Iterator[Height]:
    """The maximizers over an open piece."""
    if part.sign(score.differentiate(part, slope, task.unknown)) is Sign.POSITIVE:
        return
    finding = smooth.maximize(part)
    if finding is None or not finding.exact or finding.interval:
        raise Undecided
    for point in finding.points:
        place = exact_value(point[task.unknown], part.domain.define(finding.definitions))
        value = balls.bind(part.objective, {task.unknown: place})
        yield heights.measured(place, Fn(task.head.name, (place,)), value, task)


def _decide(
    task: Task,
    found: list[Height],
    flats: list[tuple[Height, Node]],
    rule: str,
    opening: dict[str, object],
) -> Finding:
    best = heights.highest(task, found)
    stretches = [Interval(flat.place, high, False, False) for flat, high in flats if flat in best]
    places = list(dict.fromkeys(h.place for h in best if h.attained and h.value != inf))
    if best[0].value == -inf:
        raise Undecided
    if stretches:
        whole = sets.union([*stretches, Finite(tuple(places))])
        if not isinstance(whole, Interval):
            raise Undecided  # a result has room for one interval only
        places = [whole.low, whole.high]
    facts = {
        "head": task.head,
        "unknown": task.unknown,
        "several": len(found) > 1,
        **heights.table(task, found, best),
        "places": places,
        "stretch": bool(stretches),
        "closed": any(h.attained and isinstance(h.symbol, Limit) for h in best),
    }
    return Finding(
        "none" if not places else "many" if places[1:] else "unique",
        (Step("maximum", rule, opening), Step("maximum", "maximum/heights", facts)),
        tuple({task.unknown: place} for place in places),
        interval=bool(stretches),
        attained=not facts["closed"],
    )
