"""Signs that are asserted, and inequalities that are posed in order to be solved."""

from __future__ import annotations

from typing import NamedTuple

from symmle.homework.bench import Mask, everywhere
from symmle.homework.judging.chains import Link, Outcome, best, passed
from symmle.homework.judging.conditions import conditional, masks
from symmle.homework.judging.equations import Equations
from symmle.homework.meaning.resolving import Meaning
from symmle.homework.reading import cues
from symmle.notation import build
from symmle.notation.tree import Relation

_OPPOSITE: dict[str, Relation] = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "!=": "="}


class _Tried(NamedTuple):
    left: Meaning
    right: Meaning
    holds: Mask
    known: Mask


class Inequalities:
    def __init__(self, equations: Equations) -> None:
        self.equations = equations
        self.bench = equations.bench
        self.posed: tuple[_Tried, bool] | None = None  # the last one, and whether it is tainted

    def judge(self, link: Link) -> Outcome:
        bench = self.bench
        before, self.posed = self.posed if link.statement.link else None, None
        tried = [
            _Tried(a, b, *bench.holds(a.node, link.relation, b.node, bench.inside))
            for a, b in link.likely_pairs()
        ]
        found = best(passed(t.left, t.right) for t in tried if everywhere(t.holds, t.known))
        if found := found or self._at_estimate(link) or conditional(link, bench):
            return found
        usual = tried[0]
        if not usual.known.any():
            return Outcome("given", usual.right)
        if before and bench.varies(build.sub(usual.left.node, usual.right.node)):
            return self._solved(link, tried, *before)
        if self._is_asserted(link, usual):
            return _fault(link, usual)
        self.posed = usual, usual.left.tainted or usual.right.tainted
        return Outcome("given", usual.right)

    def _at_estimate(self, link: Link) -> Outcome | None:
        """A second derivative need only have its sign at the root."""
        if link.chain.order < 2:
            return None
        bench, equations = self.bench, self.equations
        places = [(bench.estimate, False), (equations.believed(), bool(equations.mistaken))]
        return best(
            passed(left, right, tainted=tainted)
            for at, tainted in places
            for left, right in link.likely_pairs()
            if everywhere(*bench.holds(left.node, link.relation, right.node, at))
        )

    def _solved(self, link: Link, tried: list[_Tried], was: _Tried, tainted: bool) -> Outcome:
        """An inequality after an arrow must hold where the one before it does."""
        for now in tried:
            order, _ = self.bench.compare(now.left.node, now.right.node, self.bench.inside)
            is_iff = link.statement.link == "iff"
            agrees = (now.holds == was.holds) if is_iff else (now.holds | ~was.holds)
            if everywhere(agrees | (order == 0), now.known & was.known):
                self.posed = now, tainted
                return passed(now.left, now.right, tainted=tainted)
        self.posed = tried[0], True
        return _fault(link, tried[0])

    def _is_asserted(self, link: Link, usual: _Tried) -> bool:
        """Whether an inequality that fails somewhere was claimed, and not merely considered."""
        chain, statement = link.chain, link.statement
        never = not (usual.holds & usual.known).any()
        if chain.order:
            is_limited = any(mask is not None and mask.any() for mask in masks(link, self.bench))
            return (
                never
                or chain.order > 1
                or is_limited
                or bool(cues.EVERYWHERE.search(statement.after))
            )
        is_numeric = not (usual.left.written.leaves() | usual.right.written.leaves())
        is_fixed = not self.bench.varies(build.sub(usual.left.node, usual.right.node))
        is_rejected = cues.REJECTING.search(statement.around)
        return never and is_fixed and (is_numeric or bool(chain.links)) and not is_rejected


def _fault(link: Link, tried: _Tried) -> Outcome:
    opposite = build.rel(tried.left.node, _OPPOSITE[link.relation], tried.right.node)
    expected = None if (tried.holds & tried.known).any() else opposite
    return Outcome("wrong", tried.right, tried.left, kind="sign", expected=expected)
