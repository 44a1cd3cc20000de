"""Sets of numbers, and the conditions that describe them.

Ends may hold symbols. Where a function takes `ranges`, it uses them to order such ends.
"""

from symmle.notation.sets.algebra import (
    EMPTY,
    FLIPPED,
    MAX_MEMBERS,
    SETS,
    anchor,
    closure,
    conjuncts,
    contains,
    ends,
    holds,
    intersect,
    is_discrete,
    members,
    membership,
    pieces,
    union,
)
from symmle.notation.sets.conditions import solve_for

__all__ = [
    "EMPTY",
    "FLIPPED",
    "MAX_MEMBERS",
    "SETS",
    "anchor",
    "closure",
    "conjuncts",
    "contains",
    "ends",
    "holds",
    "intersect",
    "is_discrete",
    "members",
    "membership",
    "pieces",
    "solve_for",
    "union",
]
