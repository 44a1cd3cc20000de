"""Links that hold only in places: equations at the estimate, inequalities, and special cases."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from symmle.homework.bench import Bench, Mask, everywhere
from symmle.homework.chains import Link, Outcome, best, passed
from symmle.homework.equations import Equations
from symmle.homework.meanings import Meaning
from symmle.homework.reading import cues
from symmle.notation import build
from symmle.notation.evaluate.algebra import HOLDS
from symmle.notation.tree import ZERO, Deriv, Logic, Node, Rel, substitute

_SEARCHED_PAIRS = 4  # finding roots is slow, so only the likeliest meanings get that
_OPPOSITE = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "!=": "="}


def is_zero(link: Link) -> bool:
    return link.right.written == ZERO


def posed(link: Link) -> Outcome | None:
    """A derivative of what is maximized may always be set to zero, root or no root."""
    quantity = link.chain.quantity
    if is_zero(link) and quantity and len(quantity.by) == 1 and quantity.is_objective:
        return best(passed(left, right) for left, right in islice(link.pairs(), 1))
    return None


def at_estimate(link: Link, bench: Bench) -> Outcome | None:
    """The link at the estimate, as the writer has it or as it truly is."""

    def holds(left: Meaning, right: Meaning) -> Outcome | None:
        bench.settle(left.node, right.node)
        rounded = [right.node] if link.chain.links else [left.node, right.node]
        slack = bench.slack(rounded, bench.estimate, link.relation == "~=")
        return passed(left, right) if bench.at_estimate(left.node, right.node, slack) else None

    return best(holds(left, right) for left, right in link.pairs())


def substituted(link: Link, equations: Equations) -> Outcome | None:
    """The link as an identity once the writer's solutions are put in, as in a profile."""
    bench = equations.bench
    solved = [(symbol, formula) for symbol, formula in equations.solved.items()]
    for left, right in islice(link.pairs(), 12):
        for count in range(1, len(solved) + 1):
            for chosen in (solved[:count], solved[-count:]):
                sides = [bench.unhatted(left.node), bench.unhatted(right.node)]
                for symbol, formula in chosen:
                    sides = [substitute(side, {symbol: formula}) for side in sides]
                is_used = not all(right.node.has(symbol) for symbol, _ in chosen)
                is_slope = (
                    link.chain.strict and not bench.varies(sides[0]) and bench.varies(right.node)
                )
                slack = bench.slack(sides[1:], bench.inside, link.relation == "~=")
                if is_used and not is_slope and bench.same(*sides, slack):
                    return passed(
                        left, right, tainted=any(s in equations.mistaken for s, _ in chosen)
                    )
    return None


def follows(link: Link, equations: Equations) -> Outcome | None:
    """The link as a consequence of an earlier equation whose root need not be the estimate."""
    bench, statement = equations.bench, link.statement
    is_branch = bool(
        re.search(r"\b(?:or|either)$", statement.before) or re.match(r"or\b", statement.after)
    )

    def follow(left: Meaning, right: Meaning) -> Outcome | None:
        if not bench.varies(bench.unhatted(build.sub(left.node, right.node))):
            return None
        source = equations.posed(build.sub(left.node, right.node))
        source = source or equations.source_of(left.node, right.node, is_branch)
        return passed(left, right, tainted=source.tainted) if source else None

    return best(follow(left, right) for left, right in islice(link.pairs(), _SEARCHED_PAIRS))


def masks(link: Link, bench: Bench) -> Iterator[Mask | None]:
    """Where each run of the link's conditions holds; None if it could not be read."""
    for run in link.conditions:
        read = tuple(filter(None, run))
        if len(read) < len(run):
            yield None
            continue
        yield bench.inside.holds(Logic("and", read)) & bench.live
        if len(read) > 1:
            yield from (
                bench.inside.holds(condition) & bench.live
                for condition in read
                if not is_wide(condition, bench)
            )


def is_wide(condition: Node, bench: Bench) -> bool:
    return bool((bench.inside.holds(condition) | ~bench.live).all())


def _points(link: Link, bench: Bench) -> Iterator[dict[Node, Node]]:
    """The values that the conditions give to parameters: at θ = 1/2."""
    for run in link.conditions:
        equal = [c for c in run if isinstance(c, Rel) and set(c.relations) <= {"=", "~="}]
        at = {bench.unhatted(c.sides[0]): c.sides[1] for c in equal}
        if any(symbol in bench.unknowns for symbol in at):
            yield at


def conditional(link: Link, bench: Bench) -> Outcome | None:
    """The link under a condition of its sentence. One that no trial meets cannot be judged."""
    relation = "=" if link.relation in ("~=", "propto") else link.relation
    points = [*_points(link, bench)]
    for left, right in islice(link.pairs(), 24):
        for at in points:
            a, b = substitute(left.node, at), substitute(right.node, at)
            order, known = bench.compare(
                a, b, bench.inside, bench.slack([b], bench.inside, link.relation == "~=")
            )
            if everywhere(HOLDS[relation](order), known):
                return passed(left, right)
            if not known.any():
                return Outcome("given", right)
    is_unknown = link.hedged
    for mask in () if points else masks(link, bench):
        if mask is not None and not mask.any():
            return Outcome("given", link.right.first)
        is_unknown |= mask is None
        for left, right in islice(link.pairs(), 24) if mask is not None else ():
            holds, known = bench.holds(left.node, relation, right.node, bench.inside)
            if everywhere(holds, known & mask):
                return passed(left, right)
    for left, right in islice(link.pairs(), 24) if is_unknown else ():
        holds, known = bench.holds(left.node, relation, right.node, bench.inside)
        if (holds & known).any() or not right.node.leaves():
            return Outcome("given", right)
    return None


class Inequalities:
    """Judges signs, and remembers the last inequality that was posed in order to be solved."""

    def __init__(self, equations: Equations) -> None:
        self.equations = equations
        self.bench = equations.bench
        self.posed: tuple[Mask, Mask, bool] | None = None

    def judge(self, link: Link) -> Outcome:
        bench, relation, chain = self.bench, link.relation, link.chain
        before, self.posed = self.posed if link.statement.link else None, None
        tried = [
            (a, b, *bench.holds(a.node, relation, b.node, bench.inside))
            for a, b in islice(link.pairs(), 24)
        ]
        found = best(passed(a, b) for a, b, holds, known in tried if everywhere(holds, known))
        found = found or self._at_estimate(link) or conditional(link, bench)
        if found:
            return found
        left, right, holds, known = tried[0]
        opposite = Rel((left.node, right.node), (_OPPOSITE[relation],))  # type: ignore[arg-type]
        is_opposite = not (holds & known).any()
        fault = Outcome(
            "wrong", right, left, kind="sign", expected=opposite if is_opposite else None
        )
        if not known.any():
            return Outcome("given", right)
        if before and bench.varies(build.sub(left.node, right.node)):
            was, was_known, tainted = before
            self.posed = holds, known, tainted
            for a, b, now, known in tried:
                order, _ = bench.compare(a.node, b.node, bench.inside)
                agrees = (now == was) if link.statement.link == "iff" else (now | ~was)
                if everywhere(agrees | (order == 0), known & was_known):
                    self.posed = now, known, tainted
                    return passed(a, b, tainted=tainted)
            self.posed = holds, known, True
            return fault
        order = len(chain.quantity.by) if chain.quantity else 0
        head = chain.head.written
        order = max(order, len(head.by) if isinstance(head, Deriv) else 0)
        is_asserted = order > 1 or bool(order and cues.EVERYWHERE.search(link.statement.after))
        is_worked_out = chain.links or not (left.written.leaves() | right.written.leaves())
        is_fixed = is_worked_out and not bench.varies(build.sub(left.node, right.node))
        is_rejected = cues.REJECTING.search(f"{link.statement.before} {link.statement.after}")
        is_limited = any(not mask is None and mask.any() for mask in masks(link, bench)) and order
        if (is_asserted or is_limited or (is_opposite and (order or is_fixed))) and not (
            is_rejected and not order
        ):
            return fault
        self.posed = holds, known, left.tainted or right.tainted
        return Outcome("given", right)

    def _at_estimate(self, link: Link) -> Outcome | None:
        """A second derivative need only have its sign at the root."""
        bench, chain = self.bench, link.chain
        head = chain.head.written
        order = len(chain.quantity.by) if chain.quantity else len(getattr(head, "by", ()))
        if order < 2:
            return None
        places = [
            (bench.estimate, False),
            (self.equations.believed(), bool(self.equations.mistaken)),
        ]
        return best(
            passed(left, right, tainted=tainted)
            for at, tainted in places
            for left, right in islice(link.pairs(), 12)
            if everywhere(*bench.holds(left.node, link.relation, right.node, at))
        )
