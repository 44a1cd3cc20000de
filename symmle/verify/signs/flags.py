"""Sets of possible signs, and their arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Flag
from typing import Any


class Sign(Flag):
    """The signs that remain possible. `s in Sign.NONNEGATIVE` asks whether `s` proves ≥ 0."""

    NEGATIVE = 1
    ZERO = 2
    POSITIVE = 4
    NONPOSITIVE = 3
    NONZERO = 5
    NONNEGATIVE = 6
    ANY = 7

    @staticmethod
    def of(number: Any) -> Sign:
        """The sign of a number, or the signs that a ball leaves open."""
        if number > 0:
            return Sign.POSITIVE
        if number < 0:
            return Sign.NEGATIVE
        return Sign.ZERO if number == 0 else Sign.ANY

    @property
    def settled(self) -> bool:
        """Whether no further work can narrow it."""
        return self._value_ in (0, 1, 2, 4)

    @property
    def strict(self) -> bool:
        return self._value_ in (1, 4)

    def __neg__(self) -> Sign:
        return _PRODUCTS[1][self._value_]

    def __mul__(self, other: Sign) -> Sign:
        return _PRODUCTS[self._value_][other._value_]

    def __add__(self, other: Sign) -> Sign:
        return _SUMS[self._value_][other._value_]

    def __pow__(self, exponent: int) -> Sign:
        if exponent == 0:
            return Sign.POSITIVE
        base = self & Sign.NONZERO if exponent < 0 else self
        return base if exponent % 2 else (base | -base) & Sign.NONNEGATIVE


def union(signs: Iterable[Sign]) -> Sign:
    """Every sign among the cases. It stops asking once all are possible."""
    found = Sign(0)
    for case in signs:
        found |= case
        if found is Sign.ANY:
            break
    return found


def total(signs: Iterable[Sign]) -> Sign:
    """The sign of a sum. It stops asking once all are possible."""
    found = Sign.ZERO
    for term in signs:
        found += term
        if found is Sign.ANY:
            break
    return found


def _table(single: Mapping[tuple[int, int], int]) -> list[list[Sign]]:
    def entry(left: int, right: int) -> Sign:
        return union(Sign(s) for (a, b), s in single.items() if a & left and b & right)

    return [[entry(left, right) for right in range(8)] for left in range(8)]


_PAIRS = [(a, b) for a in (1, 2, 4) for b in (1, 2, 4)]
_PRODUCTS = _table({(a, b): 2 if 2 in (a, b) else 4 if a == b else 1 for a, b in _PAIRS})
_SUMS = _table({(a, b): a if b in (a, 2) else b if a == 2 else 7 for a, b in _PAIRS})

# The signs of left − right for which each relation holds.
RELATIONS: Mapping[str, Sign] = {
    "<": Sign.NEGATIVE,
    "<=": Sign.NONPOSITIVE,
    "=": Sign.ZERO,
    "!=": Sign.NONZERO,
    ">=": Sign.NONNEGATIVE,
    ">": Sign.POSITIVE,
}
