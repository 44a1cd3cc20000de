"""Judging claims: proved, checked at seeded points, refuted by a counterexample, or undecided."""

from symmle.verify.judging import accepted, judge

__all__ = ["accepted", "judge"]
