"""Candidate solutions of small systems, one unknown at a time. The caller verifies them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from symmle.derive.roots import inverse
from symmle.notation import build as b
from symmle.notation.rational import Poly, Ring
from symmle.notation.tidy import tidy
from symmle.notation.tree import ZERO, Node, Sym, substitute


def roots(formula: Node, unknown: Sym) -> Iterator[Node]:
    """Values at which the formula is 0, where it is linear, quadratic or a power in one atom."""
    ring = Ring(formula, unknowns=(unknown,))
    for _, factor, _ in ring.factors(ring.fraction(formula)[0])[1]:
        atoms = [atom for atom in ring.atoms_of(factor) if atom.has(unknown)]
        if len(atoms) == 1:
            for value in _polynomial_roots(ring, ring.coefficients(factor, atoms[0])):
                if (root := inverse(atoms[0], value, unknown)) is not None:
                    yield root if atoms[0] == unknown else tidy(root)


def _polynomial_roots(ring: Ring, parts: list[Poly]) -> Iterator[Node]:
    low, *middle, high = parts
    if low.is_zero():
        yield ZERO
    elif all(part.is_zero() for part in middle):
        yield tidy(b.power(ring.factored(-low, high), Fraction(1, len(parts) - 1)))
    elif len(middle) == 1:
        centre = ring.factored(-middle[0], 2 * high)
        radius = tidy(b.sqrt(ring.factored(middle[0] ** 2 - 4 * low * high, 4 * high**2)))
        yield from (b.add(centre, radius), b.sub(centre, radius))


def solutions(formulas: Sequence[Node], unknowns: Sequence[Sym]) -> Iterator[dict[Sym, Node]]:
    """Values of the unknowns that make as many of the formulas 0 as there are unknowns."""
    if not unknowns:
        yield {}
        return
    simple_first = sorted(formulas, key=lambda formula: len(formula.leaves() & {*unknowns}))
    for formula, unknown in ((f, u) for f in simple_first for u in unknowns if f.has(u)):
        found = list(roots(formula, unknown))
        for root in found:
            rest = [substitute(f, {unknown: root}) for f in formulas if f is not formula]
            for others in solutions(rest, [other for other in unknowns if other != unknown]):
                yield {unknown: substitute(root, others), **others}
        if found:
            return
