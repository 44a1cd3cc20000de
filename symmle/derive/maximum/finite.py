"""An unknown with finitely many values: work out the likelihood of each."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise

from symmle.derive.assuming import Undecided
from symmle.derive.logs import expanded
from symmle.derive.maximum import heights
from symmle.derive.maximum.branches import taken, truth
from symmle.derive.sums import separate
from symmle.derive.task import Finding, Task
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.order import approximate
from symmle.notation.rational import Ring
from symmle.notation.tree import Cases, Fn, Integers, Logic, Node, Rel, Stat, substitute, walk
from symmle.results.steps import Step, Table
from symmle.verify.signs import Sign, balls, unfolded


def maximize(task: Task) -> Finding | None:
    # A long run of integers has a shorter argument, which falls back on `tabulated`.
    most = heights.MAX_SHOWN if isinstance(task.range, Integers) else sets.MAX_MEMBERS
    return tabulated(task, most)


def tabulated(task: Task, most: int) -> Finding | None:
    values = task.range
    if isinstance(values, Integers) and not task.general:
        with suppress(Undecided):
            values = heights.whole_range(task)
    places = sets.members(values, most)
    if not places or task.fixed:
        return None
    with suppress(Undecided):
        if task.general:
            return _general(task, places)
        possible = [
            place
            for place in places
            if all(
                truth(balls.bind(c, {task.unknown: place}), task.domain)
                for c in task.domain.conditions
                if c.has(task.unknown)
            )
        ]
        if possible:
            return heights.compared(task, possible, "maximum/finite")
    return None


def _general(task: Task, places: tuple[Node, ...]) -> Finding:
    """A formula for each value, and where they share one statistic, the stretch that each wins."""
    if len(places) > heights.MAX_SHOWN:
        raise Undecided
    head, formula = heights.function(task)
    rows = []
    for place in places:
        line = b.equal(Fn(head.name, (place,), head.given), task.tidy(_at(formula, task, place)))
        rows.append((place, task.holds(line)))
    facts = {"head": head, "unknown": task.unknown, "heights": Table((), tuple(rows))}
    listing = Step("maximum", "maximum/finite-general", facts)
    with suppress(Undecided, ZeroDivisionError):
        if len(places) > 1 and not any(c.has(task.unknown) for c in task.domain.conditions):
            return _by_thresholds(task, places).after(listing)
    points = ({task.unknown: places[0]},) if len(places) == 1 else ()
    return Finding("unique", (listing,), points)


def _at(formula: Node, task: Task, place: Node) -> Node:
    there = {task.unknown: place}

    def holds(condition: Node) -> bool:
        return truth(balls.bind(condition, there), task.domain)

    with suppress(Undecided):
        formula = taken(formula, holds, task.unknown)
    return balls.bind(formula, there)


def _by_thresholds(task: Task, places: tuple[Node, ...]) -> Finding:
    """Each value beats the one before it from a threshold on, and the thresholds are in order."""
    if any(approximate(place) is None for place in places):
        raise Undecided
    ordered = sorted(places, key=lambda place: approximate(place) or 0)
    objective = separate(
        expanded(task.objective, [task.unknown], task.domain), [task.unknown], task.domain
    )
    duels = [_duel(task, objective, *pair) for pair in pairwise(ordered)]
    statistic, _, rising = duels[0]
    cuts = [cut for _, cut, _ in duels]
    wanted = Sign.POSITIVE if rising else Sign.NEGATIVE
    if any((duel[0], duel[2]) != (statistic, rising) for duel in duels) or any(
        task.sign(b.sub(second, first)) is not wanted for first, second in pairwise(cuts)
    ):
        raise Undecided
    comparisons = []
    for (first, second), cut in zip(pairwise(ordered), cuts, strict=True):
        wins = b.rel(Fn(task.head.name, (second,)), ">", Fn(task.head.name, (first,)))
        passed = b.rel(statistic, ">" if rising else "<", cut)
        comparisons.append({"equivalence": task.holds(Logic("iff", (wins, passed)))})
    stays = tuple(b.rel(statistic, "<=" if rising else ">=", cut) for cut in cuts)
    between = [
        Rel((low, statistic, high), ("<", "<=") if rising else (">", ">="))
        for low, high in pairwise(cuts)
    ]
    point = Cases(tuple(ordered[:-1]), (stays[0], *between), ordered[-1])
    step = Step("maximum", "maximum/thresholds", {"comparisons": comparisons})
    return Finding("unique", (step,), ({task.unknown: point},))


def _duel(task: Task, objective: Node, first: Node, second: Node) -> tuple[Node, Node, bool]:
    """A statistic, the value at which two places tie, and whether the second wins above it."""
    gap = unfolded(b.sub(_at(objective, task, second), _at(objective, task, first)), task.domain)
    gap = task.tidy.expand(gap)
    ring = Ring(gap)
    top, bottom = ring.fraction(gap)
    found = [atom for atom in ring.atoms_of(top) if any(isinstance(p, Stat) for p in walk(atom))]
    if (
        len(found) != 1
        or not isinstance(total := found[0], Stat)
        or total.op not in ("sum", "mean", "count")
    ):
        raise Undecided
    parts = ring.coefficients(top, total)
    if (
        len(parts) != 2
        or not (direction := task.sign(b.div(ring.tree(parts[1]), ring.tree(bottom)))).strict
    ):
        raise Undecided
    cut = ring.factored(-parts[0], parts[1])
    if not heights.is_finite(substitute(cut, {total.scope.size: b.number(1)}), task):
        raise Undecided
    if total.op == "sum" and cut.has(total.scope.size):
        total, cut = Stat("mean", total.body, total.scope), task.tidy(b.div(cut, total.scope.size))
    return total, cut, direction is Sign.POSITIVE
