"""An unknown integer: the ratio L(N)/L(N − 1), or the neighbours of the continuous maximizer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from flint import fmpq

from symmle.derive.assuming import Decider, Undecided
from symmle.derive.chains import chain
from symmle.derive.forms import oriented, recognized
from symmle.derive.logs import expanded
from symmle.derive.maximum import finite, heights, neighbours, ratios
from symmle.derive.sums import separate
from symmle.derive.task import Finding, Task
from symmle.derive.values import approximation, with_numbers
from symmle.errors import Unsolved
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.calculus import derivative
from symmle.notation.order import approximate, exact, infinite
from symmle.notation.rational import Ring
from symmle.notation.roughness import is_smooth
from symmle.notation.tidy import size
from symmle.notation.tree import (
    INF,
    ONE,
    REALS,
    ZERO,
    Add,
    Call,
    Finite,
    Fn,
    Integers,
    Interval,
    Neg,
    Node,
    Relation,
    substitute,
    walk,
)
from symmle.results.claims import Given, Holds, Solves
from symmle.results.steps import Step
from symmle.verify.signs import Sign, balls, proves, written_out

_FACTORIALS = ("factorial", "binomial", "gamma", "beta")
_FARTHEST = 2**50
_MAX_SCANNED = 1000
_MAX_WRITTEN = 60  # nodes; a longer product over the sample keeps its product sign


def maximize(task: Task) -> Finding | None:
    if not isinstance(task.range, Integers):
        return None
    narrowing: list[Step] = []
    ways: Sequence[Callable[[Task], Finding]] = [neighbours.maximize]
    if task.range.step == 1:
        task, narrowing = _possible(task.within(heights.whole_range(task)))
        if any(_factorials(task.objective, task)):
            ways = _monotone, _by_steps, _by_tail
        elif task.general or task.fixed:
            ways = _monotone, _by_steps, *ways
        else:
            ways = _monotone, *ways, _by_steps, _by_tail
    for way in ways if sets.members(task.range, 1) is None else ():
        with suppress(Undecided, Unsolved, ZeroDivisionError):
            return way(task).after(*narrowing)
    finding = finite.tabulated(task, _MAX_SCANNED)
    return finding and finding.after(*narrowing)


def _factorials(node: Node, task: Task) -> Iterator[Call]:
    for part in walk(node):
        if isinstance(part, Call) and part.name in _FACTORIALS and part.has(task.unknown):
            yield part


def _possible(task: Task) -> tuple[Task, list[Step]]:
    """The task without the values at which a binomial coefficient of the data is zero."""
    low, high = _ends(task)
    edges: dict[bool, list[Node]] = {True: [low], False: [high]}
    for call in _factorials(written_out(task.likelihood or ONE, task.domain, _MAX_SCANNED), task):
        if call.name != "binomial":
            continue
        for gap in (call.args[1], b.sub(*call.args)):
            slope = exact(ratios.change(gap, task))
            edge = slope and heights.enclosure(
                b.sub(task.unknown, b.div(gap, b.number(slope))),
                task.within(Finite((ZERO,))).domain,
            )
            if slope and isinstance(edge, fmpq):
                edges[slope > 0].append(b.number(int(edge.ceil() if slope > 0 else edge.floor())))
    if any(approximate(end) is None for end in (low, high)):
        return task, []
    values = Integers(max(edges[True], key=_float), min(edges[False], key=_float))
    if values == task.range or _float(values.low) > _float(values.high):
        return task, []
    facts = {
        "head": task.likelihood_head,
        "where": Given(sets.membership(task.unknown, sets.ends(values))),
    }
    return task.within(values), [Step("maximum", "maximum/possible", facts)]


def _float(end: Node) -> float:
    return approximate(end) or 0.0


def _ends(task: Task) -> tuple[Node, Node]:
    assert isinstance(task.range, Integers)
    return task.range.low, task.range.high


def _plus(node: Node, amount: int, task: Task) -> Node:
    return node if infinite(node) else task.tidy(b.add(node, b.number(amount)))


class _Steps:
    """How the likelihood changes from N − 1 to N: as a ratio, or a difference of logarithms."""

    def __init__(self, task: Task) -> None:
        low, high = _ends(task)
        self.task = task.within(Integers(_plus(low, 1, task), high))
        self.head, formula = task.likelihood_head or task.head, task.likelihood
        change = task.tidy.collect(
            ratios.change(separate(task.objective, [task.unknown], task.domain), task)
        )
        ring = Ring(change)
        moving = [atom for atom in ring.atoms if atom.has(task.unknown)]
        polynomial = moving == [task.unknown] and task.unknown not in ring.atoms_of(
            ring.fraction(change)[1]
        )
        self.lines, self.level = [change], ZERO
        if formula and not polynomial:
            with suppress(Undecided):
                self.lines, self.level = [task.tidy(ratios.ratio(formula, task))], ONE
        if self.level == ZERO:
            self.head = task.head
        self.symbol = (b.div if self.level == ONE else b.sub)(
            self.head, ratios.before(self.head, task)
        )
        listed = written_out(self.lines[0], task.domain)
        if listed != self.lines[0] and size(listed := task.tidy(listed)) <= _MAX_WRITTEN:
            self.lines = [listed]
        if not task.general:
            self.lines.append(task.tidy(with_numbers(self.lines[0], task.domain)))
        self.lines = [_unknown_first(line, task) for line in self.lines]
        self.formula = self.lines[-1]
        self.gap = b.sub(self.formula, self.level)

    def found(
        self, rule: str, facts: Mapping[str, object], *end: tuple[Relation, Node]
    ) -> tuple[Step, Step]:
        """The step that shows the change, and one that argues from it."""
        task, hull = self.task, sets.ends(self.task.range)
        common = {"head": self.head, "unknown": task.unknown}
        lines = [line for line in self.lines if size(line) <= _MAX_WRITTEN]
        opening = {
            "first": None if hull == REALS else Given(sets.membership(task.unknown, hull)),
            "change": task.holds(chain([self.symbol, *lines], "full", *end))
            if lines or end
            else None,
            "symbol": self.symbol,
        }
        facts = {**facts, **common, "ratio": self.level == ONE, "level": self.level}
        return Step("maximum", "maximum/ratio", opening | common), Step("maximum", rule, facts)

    def sign_at(self, place: int) -> Sign:
        known = self.task.sign(balls.bind(self.gap, {self.task.unknown: b.number(place)}))
        if not known.settled:
            raise Undecided
        return known

    def direction(self, values: Node) -> Sign:
        """The sign of the change on a part of the range."""
        part = self.task.within(values)
        known = part.sign(self.gap)
        if not known.settled and self.level == ONE and part.sign(self.formula) is Sign.POSITIVE:
            known &= part.sign(b.log(self.formula))
        return known


def _unknown_first(node: Node, task: Task) -> Node:
    """N − 1 and N + 2 for −1 + N and 2 + N."""
    node = node.map(lambda child: _unknown_first(child, task))
    if not isinstance(node, Add):
        return node
    return b.add(*sorted(node.terms, key=lambda t: isinstance(t, Neg) or not t.has(task.unknown)))


def _monotone(task: Task) -> Finding:
    steps = _Steps(task)
    low, high = map(exact, _ends(steps.task))
    constant = not task.general and not task.fixed and low is not None
    if constant and steps.sign_at(int(low or 0)) is not steps.sign_at(int(high or _FARTHEST)):
        raise Undecided
    direction = steps.direction(steps.task.range)
    if not direction.strict:
        raise Undecided
    rising = direction is Sign.POSITIVE
    end = _ends(task)[rising]
    facts = {"rising": rising, "end": None if infinite(end) else end}
    shown = steps.found("maximum/ratio-monotone", facts, (">" if rising else "<", steps.level))
    if infinite(end):
        return Finding("none", shown)
    return Finding("unique", shown, ({task.unknown: end},))


def _by_steps(task: Task) -> Finding:
    steps = _Steps(task)
    with suppress(Undecided):
        return _linear(task, steps)
    return _turning(task, steps)


def _linear(task: Task, steps: _Steps) -> Finding:
    """The likelihood grows exactly as long as N is below a threshold."""
    unknown, formula = task.unknown, steps.lines[0]
    ring = Ring(formula, unknowns=[unknown])
    top, bottom = ring.fraction(formula)
    if [atom for atom in ring.atoms if atom.has(unknown)] != [unknown]:
        raise Undecided
    below = steps.task.sign(ring.factored(bottom)) & Sign.NONZERO
    top, bottom = (-top, -bottom) if below is Sign.NEGATIVE else (top, bottom)
    parts = ring.coefficients(top - bottom if steps.level == ONE else top, unknown)
    decide = Decider(task)
    if not below.strict or len(parts) != 2 or decide.needed(ring.tree(parts[1])) > 0:
        raise Undecided
    domain = task.assuming(*decide.conditions).domain
    known = frozenset(quantity.symbol for quantity in task.problem.known)
    cut = recognized(oriented(ring.factored(-parts[0], parts[1]), domain), domain, known)
    sides = (
        [top, bottom if steps.level == ONE else top * 0],
        [-parts[1] * ring.generator(unknown), parts[0]],
    )
    cleared, collected = (
        [
            oriented(ring.factored(side), steps.task.domain, [unknown]) if side else ZERO
            for side in pair
        ]
        for pair in sides
    )
    lines = [
        b.rel(steps.symbol, ">=", steps.level),
        b.rel(cleared[0], ">=", cleared[1]),
        b.rel(collected[0], "<=", collected[1]),
        b.rel(unknown, "<=", cut),
    ]
    low, high = _ends(task)
    facts: dict[str, object] = {
        "conditions": [Given(condition) for condition in decide.conditions],
        "solving": Solves(
            tuple(dict.fromkeys(lines)), unknown, steps.task.assuming(*decide.conditions).domain
        ),
        "cut": cut,
    }
    if task.general or task.fixed:
        point: Node = b.call("floor", cut)
        for end, name, inside in ((low, "max", ">="), (high, "min", "<=")):
            if not infinite(end) and not proves(b.rel(cut, inside, end), domain):  # type: ignore[arg-type]
                point = b.call(name, point, end)
        shown = steps.found(
            "maximum/ratio-linear", facts | {"clipped": point != b.call("floor", cut)}
        )
        return Finding("unique", shown, ({unknown: point},), conditions=tuple(decide.conditions))
    last = heights.whole(cut, task, "floor")
    places = [
        b.number(k) for k in range(last - (last == heights.whole(cut, task, "ceil")), last + 1)
    ]
    if not all(sets.contains(task.range, place) for place in places):
        raise Undecided
    value = with_numbers(cut, task.domain)
    facts |= {
        "value": task.holds(chain([cut, value], "full", *approximation(value, task.domain))),
        "places": places,
    }
    shown = steps.found("maximum/ratio-linear", facts)
    return Finding("many" if places[1:] else "unique", shown, tuple({unknown: p} for p in places))


def _last(start: int, stop: int, holds: Callable[[int], bool]) -> int:
    """Where a run of `holds` ends, up to `stop`. It is taken to hold at `start`."""
    stride = 1
    while start + stride <= stop and holds(start + stride):
        start, stride = start + stride, 2 * stride
    while stride := stride // 2:
        if start + stride <= stop and holds(start + stride):
            start += stride
    return start


def _turning(task: Task, steps: _Steps) -> Finding:
    """The ratio passes 1 once: it falls throughout, or its side of 1 is known on both sides."""
    unknown, (low, high) = task.unknown, _ends(task)
    relaxed = steps.task.within(sets.ends(steps.task.range))
    if steps.level == ONE:
        size_of = expanded(b.log(steps.formula), [unknown], relaxed.domain)
        slope = relaxed.sign(derivative(size_of, unknown))
    else:
        slope = neighbours.bend(task)
    falls = slope in (Sign.NONPOSITIVE if task.general else Sign.NEGATIVE)
    following = substitute(steps.formula, {unknown: b.add(unknown, ONE)})
    short = steps.task.within(Integers(_plus(low, 1, task), _plus(high, -1, task)))
    facts: dict[str, object] = {
        "falls": short.holds(b.rel(following, "<=", steps.formula)) if falls else None,
        "strictly": slope.strict,
    }
    if task.general and falls and not task.fixed:
        return Finding("unique", steps.found("maximum/ratio-turning", facts))
    first, stop = exact(low), _FARTHEST if infinite(high) else exact(high)
    if first is None or stop is None or task.fixed or task.general:
        raise Undecided
    last = _last(int(first), int(stop), lambda place: steps.sign_at(place) in Sign.NONNEGATIVE)
    tie = last > first and steps.sign_at(last) is Sign.ZERO
    up, down = (
        Integers(_plus(low, 1, task), b.number(last - tie)),
        Integers(b.number(last + 1), high),
    )
    sides: list[tuple[Integers, Relation, Sign]] = (
        [(up, ">", Sign.POSITIVE)] if last - tie > first else []
    )
    sides += [(down, "<", Sign.NEGATIVE)] if last < stop else []
    if last == _FARTHEST or not (
        falls or all(steps.direction(part) is wanted for part, _, wanted in sides)
    ):
        raise Undecided
    places = [b.number(k) for k in range(last - tie, last + 1)]
    near = [k for k in (last, last + 1) if first < k <= stop]
    facts |= {
        "values": [_change_at(steps, place) for place in near],
        "sides": [
            {
                "claim": task.within(part).holds(b.rel(steps.symbol, relation, steps.level)),
                "where": Given(sets.membership(unknown, sets.ends(part))),
                "rising": relation == ">",
            }
            for part, relation, _ in sides
        ],
        "places": places,
    }
    shown = steps.found("maximum/ratio-turning", facts)
    return Finding("many" if tie else "unique", shown, tuple({unknown: p} for p in places))


def _change_at(steps: _Steps, place: int) -> Holds:
    task, direction = steps.task, steps.sign_at(place)
    here, previous = (
        Fn(steps.head.name, (b.number(k),), steps.head.given) for k in (place, place - 1)
    )
    symbol = b.div(here, previous) if steps.level == ONE else b.sub(here, previous)
    if direction is Sign.ZERO:
        return task.holds(b.equal(symbol, steps.level))
    value = heights.measured(
        symbol, symbol, balls.bind(steps.formula, {task.unknown: b.number(place)}), task
    ).value
    shown = next(
        r for d in range(5, 60) if b.literal(r := b.rounded(value, d)) != b.literal(steps.level)
    )
    return task.holds(
        chain(
            [symbol],
            "full",
            ("~=", shown),
            (">" if direction is Sign.POSITIVE else "<", steps.level),
        )
    )


def _by_tail(task: Task) -> Finding:
    """From some point on the likelihood falls, which leaves finitely many values to compare."""
    first, high = exact(_ends(task)[0]), _ends(task)[1]
    if first is None or not infinite(high) or task.general or task.fixed:
        raise Undecided
    steps = _Steps(task)
    slope = (
        derivative(task.objective, task.unknown)
        if is_smooth(task.objective, task.unknown)
        else None
    )
    for width in (4, 11, 40, 200, _MAX_SCANNED):
        last = int(first) + width
        tail = Integers(b.number(last + 1), INF)
        beyond = task.within(Interval(b.number(last), INF, False))
        if steps.direction(tail) is Sign.NEGATIVE or (
            slope and beyond.sign(slope) is Sign.NEGATIVE
        ):
            return heights.compared(
                task,
                [b.number(k) for k in range(int(first), last + 1)],
                "maximum/tail",
                falls=task.within(tail).holds(
                    b.rel(steps.head, "<", ratios.before(steps.head, task))
                ),
                where=Given(b.rel(task.unknown, ">", b.number(last))),
            )
    raise Undecided
