"""From a problem and a written solution to feedback."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from symmle import homework
from symmle.api.deriving import Source, declared
from symmle.api.printable import Printable
from symmle.errors import ProblemError
from symmle.homework.marks import Weights, marked, weights_of
from symmle.problem.files import read_text
from symmle.problem.records import Problem
from symmle.render import feedback
from symmle.render.compose import Document
from symmle.render.settings import FEEDBACK_FORMATS, Settings
from symmle.results.feedback import Checked, Stage
from symmle.results.marks import Marked


class Report(Printable):
    """What `symmle.check` returns."""

    FORMATS = FEEDBACK_FORMATS

    def __init__(self, problem: Problem, marked: Marked) -> None:
        assert marked.feedback is not None
        self.problem = problem
        self.marked = marked
        self.verdict: str = marked.verdict
        self.first_error: int | None = marked.first_error
        self.claims: tuple[Checked, ...] = marked.feedback.claims
        self.stages: tuple[Stage, ...] = marked.feedback.stages
        self.mistakes: tuple[str, ...] = marked.mistakes
        self.marks: dict[Stage, float] = {mark.stage: mark.score for mark in marked.marks}
        self.score: float = marked.score

    def document(self, settings: Settings) -> Document:
        return feedback.document([self.marked], settings, self.problem.notation)

    def __repr__(self) -> str:
        place = f" at line {self.first_error}" if self.first_error else ""
        return f"<symmle.Report {self.verdict}{place}: {self.score:g} of {self.marked.maximum:g}>"


def check(
    problem: Source | None,
    solution: str | PathLike[str],
    /,
    *,
    name: str | None = None,
    hints: bool = False,
    weights: Mapping[str, float] | None = None,
    **keys: Any,
) -> Report:
    """Judge a written solution line by line, and name its mistakes.

    `problem` is as for `derive`, and keywords replace its keys. A string is the solution's text and
    a `Path` its file; the suffix of `name` can tell the text's format. `hints` leaves out
    corrections and counterexamples. `weights` changes the marks for some stages.
    """
    if isinstance(solution, PathLike):
        name, solution = name or fspath(solution), read_text(fspath(solution))
    if not isinstance(solution, str):
        raise ProblemError(
            f"expected text or a path, not {type(solution).__name__}", key="solution"
        )
    posed = declared(problem, keys)
    return Report(posed, assess(posed, solution, name, hints, weights_of(weights or {})))


def assess(problem: Problem, text: str, name: str | None, hints: bool, weights: Weights) -> Marked:
    found = marked(homework.check(problem, text, name), problem, weights)
    return feedback.without_answers(found) if hints else found
