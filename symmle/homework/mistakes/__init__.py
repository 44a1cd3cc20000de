"""Explaining a wrong line: the mistake's name, the corrected line and a counterexample."""

from symmle.homework.mistakes.explaining import explain

__all__ = ["explain"]
