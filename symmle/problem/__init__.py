"""A well-formed, frozen problem: its model, ranges and observations."""

from symmle.problem.declaration import declare, general, load
from symmle.problem.records import Problem

__all__ = ["Problem", "declare", "general", "load"]
