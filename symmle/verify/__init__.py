"""Judging claims: proved, checked at seeded points, refuted by a counterexample, or undecided."""

from symmle.verify.judging import judge

__all__ = ["judge"]
