"""The values and inverses of information matrices."""

from __future__ import annotations

import numpy as np

from symmle.errors import Unsolved
from symmle.notation import build as b
from symmle.notation.evaluate import precise, value
from symmle.notation.rows import Floats
from symmle.notation.squares import Square, determinant, written
from symmle.notation.tree import ZERO, Matrix, Node
from symmle.numeric.surface import needs_quadrature
from symmle.results.claims import Domain
from symmle.verify.domains import point_of

_NOISE = 1e-10
_DIGITS = 15


def evaluated(square: Square, domain: Domain) -> Floats:
    """The entries as numbers. Floats would lose digits where the terms of an entry cancel."""
    point = point_of(domain)
    found = {
        entry: value(entry, point) if needs_quadrature(entry) else precise(entry, point, _DIGITS)
        for entry in {entry for row in square for entry in row}
    }
    return np.array([[float(found[entry]) for entry in row] for row in square])


def decimals(square: Square, domain: Domain) -> Node:
    """The entries rounded. One that is only rounding error beside the diagonal is 0."""
    values = evaluated(square, domain)
    if not np.isfinite(values).all():
        raise Unsolved("an entry of the information has no value")
    values[values**2 < _NOISE**2 * np.abs(np.outer(*[values.diagonal()] * 2))] = 0
    return written([[b.rounded(entry) for entry in row] for row in values.tolist()])


def inverse_entry(square: Square, row: int, column: int) -> Node:
    """An entry of the inverse, as a cofactor over the determinant of its own block."""
    block = _block(square, row)
    if column not in block:
        return ZERO
    minor = [[square[i][j] for j in block if j != column] for i in block if i != row]
    whole = [[square[i][j] for j in block] for i in block]
    entry = b.div(_determinant(minor), _determinant(whole))
    return b.neg(entry) if (block.index(row) + block.index(column)) % 2 else entry


def _block(square: Square, start: int) -> list[int]:
    """The indices that a chain of nonzero entries links to this one."""
    block = [start]
    for index in block:
        block += [j for j, entry in enumerate(square[index]) if entry != ZERO and j not in block]
    return sorted(block)


def _determinant(square: Square) -> Node:
    if len(square) <= 2:
        return determinant(square)
    return Matrix(tuple(entry for row in square for entry in row), len(square), determinant=True)
