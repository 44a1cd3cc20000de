"""Telling an identity from an equation that holds at the estimate, and judging each as such."""

from __future__ import annotations

import re
from itertools import islice

from msgspec.structs import replace

from symmle.homework.judging.chains import Link, Outcome, best, passed
from symmle.homework.judging.conditions import conditional
from symmle.homework.judging.doubts import is_supposed
from symmle.homework.judging.equations import Equations
from symmle.homework.judging.identities import identity, scale_of
from symmle.homework.meaning.glossary import Glossary
from symmle.homework.meaning.resolving import Meaning, Resolver
from symmle.notation import build
from symmle.notation.tree import ZERO, Deriv, Pow, Sym, substitute

_SEARCHED_PAIRS = 4  # finding roots is slow, so only the likeliest meanings get that


def equality(link: Link, left: Meaning, right: Meaning, equations: Equations) -> Outcome:
    """Judge an =, ≈ or ∝ whose sides have these usual meanings."""
    glossary, bench, chain = equations.glossary, equations.bench, link.chain
    if outcome := identity(link, glossary):
        return outcome
    if bench.impossible.any() and bench.same(left.node, right.node):
        return _false_identity(link, left, right, glossary)  # only its indicator is wrong
    if link.is_zero and chain.quantity and chain.quantity.is_objective and chain.order == 1:
        # A derivative of what is maximized may always be set to zero, root or no root.
        return replace(passed(left, right), stage="solution")
    sides = bench.unhatted(build.sub(left.node, right.node))
    moves = bench.varies(sides) or sides.has(*bench.multipliers)
    is_equation = moves and not chain.solves and (not chain.strict or link.is_zero)
    is_value = moves and (
        not bench.varies(right.node) or right.node.has(*bench.hats) or bool(chain.solves)
    )
    outcome = _at_estimate(link, equations) if is_equation or is_value else None
    if outcome and is_equation:
        return replace(outcome, stage="solution")
    if outcome := outcome or conditional(link, bench) or _substituted(link, equations):
        return outcome
    if is_equation and (outcome := _follows(link, equations)):
        return replace(outcome, stage="solution")
    if is_supposed(link, left, right, glossary):
        return Outcome("given", right)
    if not is_equation or _is_rewriting(link, left, equations):
        return _false_identity(link, left, right, glossary)
    if equations.is_lost():
        return Outcome("follows", right, left, stage="solution")
    last = equations.last()
    return Outcome("wrong", right, left, (), "solution", "equation", expected=last, source=last)


def _at_estimate(link: Link, equations: Equations) -> Outcome | None:
    bench = equations.bench

    def holds(left: Meaning, right: Meaning) -> Outcome | None:
        bench.settle(left.node, right.node)
        rounded = [right.node] if link.chain.links else [left.node, right.node]
        slack = bench.slack(rounded, bench.estimate, link.roughly)
        return passed(left, right) if bench.at_estimate(left.node, right.node, slack) else None

    return best(holds(left, right) for left, right in link.pairs())


def _substituted(link: Link, equations: Equations) -> Outcome | None:
    """The link as an identity once the writer's solutions are put in, as in a profile."""
    bench, solved = equations.bench, [*equations.solved.items()]
    choices = [part for k in range(1, len(solved) + 1) for part in (solved[:k], solved[-k:])]
    for left, right in link.likely_pairs() if choices else ():
        for chosen in choices:
            a, b = bench.unhatted(left.node), bench.unhatted(right.node)
            for symbol, formula in chosen:
                a, b = substitute(a, {symbol: formula}), substitute(b, {symbol: formula})
            is_used = not all(right.node.has(symbol) for symbol, _ in chosen)
            is_only_a_value = link.chain.strict and bench.varies(right.node) and not bench.varies(a)
            if (
                is_used
                and not is_only_a_value
                and bench.same(a, b, bench.slack([b], bench.inside, link.roughly))
            ):
                return passed(left, right, tainted=any(s in equations.mistaken for s, _ in chosen))
    return None


def _follows(link: Link, equations: Equations) -> Outcome | None:
    """The link as a consequence of an earlier equation, whose root need not be the estimate."""
    bench, statement = equations.bench, link.statement
    is_branch = bool(
        re.search(r"\b(?:or|either)$", statement.before) or re.match(r"or\b", statement.after)
    )

    def follow(left: Meaning, right: Meaning) -> Outcome | None:
        difference = build.sub(left.node, right.node)
        if not bench.varies(bench.unhatted(difference)):
            return None
        if (
            is_branch and link.is_zero and isinstance(left.node, Pow)
        ):  # p⁶ = 0 has the roots of p = 0
            left = replace(left, node=left.node.base)
        source = equations.posed(difference) or equations.source_of(
            left.node, right.node, is_branch
        )
        return passed(left, right, tainted=source.tainted) if source else None

    return best(follow(left, right) for left, right in islice(link.pairs(), _SEARCHED_PAIRS))


def _is_rewriting(link: Link, left: Meaning, equations: Equations) -> bool:
    """Whether a false link that has no head was meant as an identity."""
    if link.is_zero or left.node == ZERO or link.chain.stage == "solution":
        return False
    return not equations.written or scale_of(left.node, equations.glossary) is not None


def _false_identity(link: Link, left: Meaning, right: Meaning, glossary: Glossary) -> Outcome:
    chain = link.chain
    quantity = chain.quantity or scale_of(left.node, glossary)
    stage = quantity.stage if quantity else None
    outcome = Outcome("wrong", right, left, stage=stage, expected=left.node, source=left.node)
    slope = chain.previous.written
    if (
        not chain.links
        and quantity
        and quantity.parent
        and quantity.by
        and isinstance(by := quantity.by[-1], Sym)
    ):
        before = glossary.quantities.versions(quantity.parent)[0].node
        return replace(outcome, kind="derivative", source=Deriv(before, (by,)))
    if isinstance(slope, Deriv) and not chain.quantity:
        source = replace(slope, body=Resolver(glossary, {}).resolve(slope.body))
        return replace(outcome, kind="derivative", source=source, stage="derivative")
    return outcome
