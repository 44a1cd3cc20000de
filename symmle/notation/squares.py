"""Small square matrices of formulas, as lists of rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

from symmle.notation import build as b
from symmle.notation.tree import ONE, Matrix, Node, Sym

Square = list[list[Node]]


def symmetric(symbols: Sequence[Sym], entry: Callable[[Sym, Sym], Node]) -> Square:
    found = {pair: entry(*pair) for pair in combinations_with_replacement(symbols, 2)}
    return [
        [found.get((row, column)) or found[column, row] for column in symbols] for row in symbols
    ]


def mapped(square: Square, change: Callable[[Node], Node]) -> Square:
    changed = {entry: change(entry) for entry in dict.fromkeys(e for row in square for e in row)}
    return [[changed[entry] for entry in row] for row in square]


def written(square: Square) -> Node:
    """The matrix, or its one entry."""
    entries = tuple(entry for row in square for entry in row)
    return Matrix(entries, len(square)) if len(square) > 1 else entries[0]


def determinant(square: Square) -> Node:
    """Written out, by cofactors along the first row."""
    if not square:
        return ONE
    terms = []
    for place, entry in enumerate(square[0]):
        term = b.mul(entry, determinant([row[:place] + row[place + 1 :] for row in square[1:]]))
        terms.append(b.neg(term) if place % 2 else term)
    return b.add(*terms)
