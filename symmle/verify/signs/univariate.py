"""Signs of functions of one variable between numbers: by exact roots, or by subdivision."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from flint import arb, ctx, fmpq, fmpq_poly

from symmle.notation.tree import Node
from symmle.verify.signs import balls
from symmle.verify.signs.flags import Sign, union

End = tuple[fmpq, bool]  # a number, and whether it is left out

MAX_DEGREE = 120
_MAX_EFFORT = 400_000  # the squared degree times the coefficients' bits, for isolating roots
_MAX_BOXES = 60


def polynomial(parts: list[fmpq], low: End | None, high: End | None, whole: bool) -> Sign:
    """The signs that a polynomial takes between two ends; with `whole`, at the integers only."""
    poly = fmpq_poly(parts)

    def inside(point: fmpq) -> bool:
        above = low is None or point > low[0] or (point == low[0] and not low[1])
        return above and (high is None or point < high[0] or (point == high[0] and not high[1]))

    if poly.degree() > 2:
        # Descartes' rule and two sampled signs settle most questions without the roots.
        if low and (plain := union(map(Sign.of, poly(fmpq_poly([low[0], 1])).coeffs()))).strict:
            return plain
        tried = (fmpq(end[0].floor() + k) for end in (low, high) if end for k in (-1, 1, 2**20))
        seen = union(Sign.of(poly(point)) for point in tried if inside(point))
        if Sign.NONZERO in seen or poly.degree() ** 2 * poly.numer().height_bits() > _MAX_EFFORT:
            return Sign.ANY
    exact = [root for root, _ in poly.roots()] if len(parts) > 2 else [-parts[0] / parts[1]]
    marks, found = exact + [end[0] for end in (low, high) if end], Sign(0)
    if len(exact) < poly.degree():
        with ctx.workprec(balls.PRECISION // 2):
            isolated: list[Any] = poly.complex_roots()
            roots = [root.real for root, _ in isolated if root.imag.is_zero()]
        for below, above in filter(None, map(balls.edges, roots)):
            if not any(below <= root <= above for root in exact):
                marks += [below, above]
                if (
                    not whole
                    and (low is None or above > low[0])
                    and (high is None or below < high[0])
                ):
                    found = Sign.ZERO | Sign.of(poly(below)) | Sign.of(poly(above))
    marks = sorted(marks) or [fmpq(0)]
    if whole:
        points = [fmpq(mark.floor() + step) for mark in marks for step in (-1, 0, 1)]
    else:
        points = [marks[0] - 1, marks[-1] + 1, *marks, *((a + b) / 2 for a, b in pairwise(marks))]
    return found | union(Sign.of(poly(point)) for point in points if inside(point))


def subdivided(node: Node, variable: Node, low: fmpq, high: fmpq, tables: balls.Tables) -> Sign:
    """A strict sign that ball arithmetic shows on every part of a closed interval."""
    found, boxes = Sign(0), [(low, high)]
    for _ in range(_MAX_BOXES):
        left, right = boxes.pop()
        known = Sign.of(balls.enclose(node, tables, {variable: arb(left).union(arb(right))}))
        if not known.strict:
            middle = (left + right) / 2
            known = Sign.of(balls.enclose(node, tables, {variable: middle}))
            boxes += [(left, middle), (middle, right)]
        found |= known
        if not found.strict:
            break
        if not boxes:
            return found
    return Sign.ANY
