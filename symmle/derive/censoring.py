"""Many censored observations of one kind, as a product over their bounds: Π P(X > cⱼ)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from msgspec import Struct

from symmle.derive.names import fresh
from symmle.notation import build as b
from symmle.notation.rows import MAX_EXACT_ROWS, Rows
from symmle.notation.tree import REALS, Node, Obs, Rel, Scope, substitute
from symmle.problem.records import Group, Problem
from symmle.results.claims import SampleSpace

_MAX_WRITTEN = 4  # up to this many factors of one kind are written out

Factor = tuple[Group, Node]


class Censored(Struct, frozen=True):
    """Groups whose `condition` and `probability` differ only in the bounds that `space` lists."""

    groups: tuple[Group, ...]
    condition: Node
    probability: Node
    space: SampleSpace


def gather(problem: Problem, factors: Sequence[Factor], taken: list[str]) -> Iterator[Censored]:
    """`taken` holds the letters in use, and gains those chosen here."""
    kinds: dict[object, list[Factor]] = {}
    for group, probability in factors:
        if isinstance(group.condition, Rel) and b.literal(group.count) and not group.covariates:
            shape = [
                None if b.literal(side) is not None else side for side in group.condition.sides
            ]
            kinds.setdefault((*shape, group.condition.relations), []).append((group, probability))
    for alike in kinds.values():
        if len(alike) > _MAX_WRITTEN and (found := _as_sample(problem, alike, taken)):
            yield found


def _bounds(group: Group) -> list[Node]:
    return [side for side in group.condition.children() if b.literal(side) is not None]


def _as_sample(problem: Problem, alike: list[Factor], taken: list[str]) -> Censored | None:
    def letter(*wanted: str) -> str:
        taken.append(fresh(problem, *wanted, taken=taken).name)
        return taken[-1]

    wanted = [("c", "d", "t", "u")] if len(_bounds(alike[0][0])) == 1 else [("a", "u"), ("b", "v")]
    columns = tuple(letter(*names) for names in wanted)
    scope = Scope(columns, letter("j", "l", "h", "r"), fresh(problem, letter("m", "r", "q", "w")))
    letters = [Obs(column, scope.index) for column in columns]

    def general(node: Node, group: Group) -> Node:
        return substitute(node, dict(zip(_bounds(group), letters, strict=True)))

    def fits(formula: Node) -> bool:
        return all(
            substitute(formula, dict(zip(letters, _bounds(group), strict=True))) == probability
            for group, probability in alike
        )

    # A bound may also be one of the formula's own numbers, so several groups are tried.
    formulas = (general(probability, group) for group, probability in alike[:_MAX_WRITTEN])
    formula = next(filter(fits, formulas), None)
    if formula is None:
        return None
    groups = tuple(group for group, _ in alike)
    bounds = zip(
        *([b.literal(bound) or Fraction(0) for bound in _bounds(g)] for g in groups), strict=True
    )
    exact = dict(zip(columns, bounds, strict=True))
    rows = Rows(
        {column: np.array(values, float) for column, values in exact.items()},
        np.array([b.literal(group.count) for group in groups], float),
        exact if len(groups) <= MAX_EXACT_ROWS else None,
    )
    space = SampleSpace(scope, (REALS,) * len(columns), rows)
    return Censored(groups, general(groups[0].condition, groups[0]), formula, space)
