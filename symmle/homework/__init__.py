"""Checking a written solution, line by line."""

from symmle.homework.checking import check

__all__ = ["check"]
