"""The samples that a general derivation set aside, such as k = 0 and k = n."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from msgspec.structs import replace

from symmle.derive.chains import chain
from symmle.derive.maximum.ends import end_of
from symmle.derive.score import slope
from symmle.derive.task import Finding, Task
from symmle.notation import build as b
from symmle.notation.order import infinite
from symmle.notation.rational import Ring, is_zero, linear_root
from symmle.notation.tree import ZERO, Node, Rel, substitute
from symmle.results.claims import Given
from symmle.results.steps import Step
from symmle.verify import accepted
from symmle.verify.signs import Sign


def exceptional(task: Task, score: Node, conditions: Sequence[Node], finding: Finding) -> Finding:
    """The finding with its conditions, and with what happens where one of them fails.

    A condition is dropped if the formula holds without it. A density fails one with probability 0.
    """
    cases = {}
    if not task.fixed and all(sample.discrete for sample in task.problem.samples):
        for condition in conditions:
            others = [other for other in conditions if other != condition]
            if isinstance(condition, Rel) and (
                case := _case(task, score, condition, others, finding)
            ):
                cases[condition] = case
    needless = [condition for condition, case in cases.items() if case["agrees"]]
    if len(conditions) > 1 and not all(_never_both(task, *pair) for pair in combinations(cases, 2)):
        needless = []
    facts = {"head": task.head, "unknown": task.unknown, "cases": list(cases.values())}
    steps = [Step("maximum", "maximum/exceptions", facts)] if cases else []
    finding = replace(finding, steps=(*finding.steps, *steps))
    return finding.after(
        conditions=[c for c in conditions if c not in needless or len(cases) < len(conditions)]
    )


def _never_both(task: Task, *conditions: Rel) -> bool:
    margins = (b.sub(*c.sides[:: 1 if c.relations == (">",) else -1]) for c in conditions)
    return task.sign(task.tidy(b.add(*margins))).strict


def _case(
    task: Task, score: Node, condition: Rel, others: list[Node], finding: Finding
) -> dict[str, object] | None:
    left, right = condition.sides
    vanishing = _solved(task, b.sub(left, right))
    if vanishing is None:
        return None
    equality = b.equal(*reversed(condition.sides)) if right in vanishing else b.equal(left, right)
    reduced = task.tidy(substitute(score, vanishing))
    special = task.inside().assuming(equality, *others)
    possible = special.sign(reduced)
    if not possible.strict:
        return None
    rising = possible is Sign.POSITIVE
    lines = [slope(task, task.unknown), reduced]
    claim = special.holds(chain(lines, "full", (">" if rising else "<", ZERO)))
    if not accepted(claim, prove=False):
        return None
    end, closed = end_of(task, rising)
    return {
        "condition": Given(equality),
        "sign": claim,
        "rising": rising,
        "end": end,
        "attained": closed,
        "infinite": bool(infinite(end)),
        "agrees": closed and _gives(finding, special, vanishing, end),
    }


def _solved(task: Task, difference: Node) -> dict[Node, Node] | None:
    """One statistic of a difference that is 0, in terms of the rest."""
    sizes = [sample.scope.size for sample in task.problem.samples]
    for atom in sorted(Ring(difference).atoms, key=lambda atom: atom in sizes):
        if (value := linear_root(difference, atom)) is not None:
            return {atom: value}
    return None


def _gives(finding: Finding, special: Task, values: dict[Node, Node], end: Node) -> bool:
    """Whether the general formula has this end as its value there."""
    gaps = [b.sub(point[special.unknown], end) for point in finding.points]
    try:
        return any(is_zero(substitute(g, values)) or special.sign(g) is Sign.ZERO for g in gaps)
    except ZeroDivisionError:
        return False
