"""A checked solution with its marks."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from symmle.results.feedback import Feedback, Stage

# `minor`: wrong only in a way that leaves the estimate right. `follows`: right, given an earlier
# mistake. `excused`: absent, but this route or this problem does not need it.
Standing = Literal["right", "minor", "wrong", "follows", "unread", "excused", "missing"]


class Mark(Struct, frozen=True):
    stage: Stage
    standing: Standing
    score: float
    weight: float


class Marked(Struct, frozen=True):
    """Either `feedback`, or the `message` that says why the file could not be checked."""

    file: str | None
    marks: tuple[Mark, ...]
    feedback: Feedback | None = None
    message: str | None = None
    exercise: str | None = None  # in a set of exercises, where one file may answer several
    variant: str | None = None

    @property
    def name(self) -> str:
        return f"{self.file} ({self.exercise})" if self.exercise else self.file or ""

    @property
    def verdict(self) -> str:
        return "error" if self.feedback is None else self.feedback.verdict

    @property
    def first_error(self) -> int | None:
        return None if self.feedback is None else self.feedback.first_error

    @property
    def score(self) -> float:
        return round(sum(mark.score for mark in self.marks), 6)

    @property
    def maximum(self) -> float:
        return round(sum(mark.weight for mark in self.marks), 6)

    @property
    def mistakes(self) -> tuple[str, ...]:
        claims = () if self.feedback is None else self.feedback.claims
        return tuple(dict.fromkeys(claim.mistake for claim in claims if claim.mistake))

    @property
    def needs_review(self) -> bool:
        """Whether a person should look, because something could not be read or decided."""
        return self.feedback is None or any(c.verdict == "unread" for c in self.feedback.claims)
