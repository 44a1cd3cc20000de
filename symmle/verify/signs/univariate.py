"""Signs of functions of one variable between numbers: by exact roots, or by subdivision."""

from __future__ import annotations

from itertools import pairwise

from flint import arb, fmpq, fmpq_poly

from symmle.notation.tree import Node
from symmle.verify.signs import balls
from symmle.verify.signs.flags import Sign, union

End = tuple[fmpq, bool]  # a number, and whether it is left out

MAX_DEGREE = 120
_MAX_EFFORT = 400_000  # the squared degree times the coefficients' bits, for isolating roots
_MAX_CELLS = 300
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
    exact = poly.roots() if len(parts) > 2 else [(-parts[0] / parts[1], 1)]
    marks = [root for root, _ in exact] + [end[0] for end in (low, high) if end]
    rest = poly
    for root, times in exact:
        rest //= fmpq_poly([-root, 1]) ** times
    if rest.degree() > 0:
        cells = _cells(rest, low, high, whole)
        if cells is None:
            return Sign.ANY
        marks += cells
    marks = sorted(marks) or [fmpq(0)]
    if whole:
        points = [fmpq(mark.floor() + step) for mark in marks for step in (-1, 0, 1)]
    else:
        points = [marks[0] - 1, marks[-1] + 1, *marks, *((a + b) / 2 for a, b in pairwise(marks))]
    return union(Sign.of(poly(point)) for point in points if inside(point))


def _cells(poly: fmpq_poly, low: End | None, high: End | None, whole: bool) -> list[fmpq] | None:
    """The ends of cells, at most 1 wide, that hold the roots between two ends, by Descartes' rule.

    The roots are irrational. None if they take too long, or if there is one and `whole` is false.
    """
    *others, lead = poly.coeffs()
    reach = fmpq(max(abs(c / lead) for c in others).ceil() + 1)
    boxes = [(max(low[0], -reach) if low else -reach, min(high[0], reach) if high else reach)]
    found: list[fmpq] = []
    for _ in range(_MAX_CELLS):
        if not boxes:
            return found
        left, right = boxes.pop()
        if left >= right:
            continue
        turned = fmpq_poly(poly(fmpq_poly([left, right - left])).coeffs()[::-1])
        signs = [c > 0 for c in turned(fmpq_poly([1, 1])).coeffs() if c]
        changes = sum(a != b for a, b in pairwise(signs))
        if changes % 2 and not whole:
            return None
        if changes and whole and right - left <= 1:
            found += [left, right]
        elif changes:
            # Far from the origin, halving the exponent reaches the roots sooner.
            middle = (left + right) / 2
            if right > 16 * (abs(left) + 1) or -left > 16 * (abs(right) + 1):
                near, far = (left, right) if right > -left else (right, left)
                step = fmpq(((abs(near) + 1) * abs(far)).floor().isqrt())
                middle = step if far > 0 else -step
            boxes += [(left, middle), (middle, right)]
    return None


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
