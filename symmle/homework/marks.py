"""Partial credit by stage."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real

from symmle.errors import ProblemError
from symmle.notation import sets
from symmle.problem.likelihood import feasible
from symmle.problem.records import Problem
from symmle.results.feedback import Checked, Feedback, Stage
from symmle.results.marks import Mark, Marked, Standing

Weights = Mapping[Stage, float]

WEIGHTS: Weights = {
    "likelihood": 2,
    "log-likelihood": 2,
    "derivative": 2,
    "solution": 1,
    "maximum": 1,
    "conclusion": 2,
}
_CREDIT: Mapping[Standing, float] = {"right": 1, "follows": 1, "excused": 1, "minor": 0.5}


def weights_of(changes: Mapping[str, object]) -> Weights:
    """The default weights, with some changed."""
    for stage, weight in changes.items():
        if stage not in WEIGHTS:
            raise ProblemError(f"{stage!r} is not one of {', '.join(WEIGHTS)}", key="weights")
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise ProblemError(f"{stage} needs a number that is 0 or more", key="weights")
    return {stage: float(changes.get(stage, usual)) for stage, usual in WEIGHTS.items()}  # type: ignore[arg-type]


def unmarked(file: str | None, message: str, weights: Weights) -> Marked:
    marks = tuple(Mark(stage, "unread", 0.0, weight) for stage, weight in weights.items())
    return Marked(file, marks, message=message)


def marked(feedback: Feedback, problem: Problem, weights: Weights) -> Marked:
    claims = _by_stage(feedback.claims)
    shown = {*feedback.stages, *claims}
    marks = []
    for stage, weight in weights.items():
        standing: Standing = "excused" if stage in _excused(shown, problem) else "missing"
        if stage in shown:
            standing = _standing(claims.get(stage, []))
        # Follow-through earns the marks for method, but not those for the answer.
        credit = 0 if (stage, standing) == ("conclusion", "follows") else _CREDIT.get(standing, 0)
        marks.append(Mark(stage, standing, weight * credit, weight))
    return Marked(feedback.file, tuple(marks), feedback)


def _by_stage(claims: tuple[Checked, ...]) -> dict[Stage, list[Checked]]:
    """A wrong line of no marked stage, such as a miscount, is charged to the next stage."""
    found: dict[Stage, list[Checked]] = {}
    last: Stage = next(
        (c.stage for c in reversed(claims) if c.stage and c.stage in WEIGHTS), "likelihood"
    )
    for claim in reversed(claims):
        if claim.stage and claim.stage in WEIGHTS:
            last = claim.stage
        elif claim.verdict != "wrong":
            continue
        if claim.verdict != "given":
            found.setdefault(last, []).append(claim)
    return found


def _standing(claims: list[Checked]) -> Standing:
    wrong = [claim for claim in claims if claim.verdict == "wrong"]
    verdicts = {claim.verdict for claim in claims}
    if wrong:
        return "wrong" if any(claim.affects_estimate for claim in wrong) else "minor"
    if verdicts == {"unread"}:
        return "unread"
    return "follows" if "follows" in verdicts else "right"


def _excused(shown: set[Stage], problem: Problem) -> set[Stage]:
    """The stages that a solution with these stages can do without."""
    excused: set[Stage] = set()
    if "log-likelihood" in shown:
        excused.add("likelihood")
    if "likelihood" in shown and shown & {"derivative", "maximum"}:
        excused.add("log-likelihood")
    if "solution" in shown and shown & {"likelihood", "log-likelihood"}:
        excused.add("derivative")  # the likelihood equation shows it
    if {"derivative", "conclusion"} <= shown:
        excused.add("solution")
    discrete = any(sets.is_discrete(parameter.range) for parameter in problem.parameters)
    worked = "conclusion" in shown and shown & {"likelihood", "log-likelihood"}
    if worked and (discrete or feasible(problem)):
        excused |= {"log-likelihood", "derivative", "solution"}
    return excused
