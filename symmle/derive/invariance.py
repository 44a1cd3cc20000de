"""Estimates of functions of the parameters: the MLE of g(θ) is g(θ̂)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from msgspec.structs import replace

from symmle.derive.chains import chain
from symmle.derive.checking import check
from symmle.derive.forms import recognized, simplest
from symmle.derive.model.law import Law
from symmle.derive.names import hat
from symmle.derive.targets import HALF, Function, function_of
from symmle.derive.values import approximation, close_value, exact_value
from symmle.errors import Unsolved
from symmle.notation import build as b
from symmle.notation.evaluate import Unvalued
from symmle.notation.tidy import size
from symmle.notation.tree import Cases, Moment, Node, Num, Rel, Sym, substitute, walk
from symmle.problem.records import Problem, Target
from symmle.results.claims import Domain, Given, Holds
from symmle.results.steps import Step
from symmle.verify import accepted
from symmle.verify.domains import constant

_MAX_EXACT_SIZE = 14  # nodes; a longer exact value says less than its decimals
_MAX_EXACT_NUMBER = 1000  # inside a formula; a plain fraction may have twice the digits
_NEWTON_STEPS = 5  # from a start that is right to about three digits


def apply(
    problem: Problem, point: Mapping[Sym, Node], domain: Domain, exact: bool
) -> tuple[list[Step], dict[str, float]]:
    """A step for each entry of `estimate`, and the values that the data give.

    `problem` is an established one. Unless `exact`, `point` holds long decimals. An entry that
    cannot be estimated says so, and has no value.
    """
    if not problem.targets:
        return [], {}
    domain = domain.define({hat(symbol): value for symbol, value in point.items()})
    principle = {"several": len(point) > 1, "posterior": bool(problem.priors)}
    steps = [Step("conclusion", "invariance/principle", principle)]
    values = {}
    for target in problem.targets:
        name = target.formula if isinstance(target.formula, str) else None
        try:
            rule, facts, value = _estimate(problem, target, point, domain, exact)
            step = Step("conclusion", f"invariance/{rule}", {"name": name, **facts})
            check([step])
        except Unsolved:
            step = Step("conclusion", "invariance/unknown", {"name": name, "typed": target.text})
            value = None
        steps.append(step)
        if value is not None:
            values[target.text] = value
    return steps, values


def _estimate(
    problem: Problem, target: Target, point: Mapping[Sym, Node], domain: Domain, exact: bool
) -> tuple[str, dict[str, Any], float | None]:
    function = function_of(problem, target)
    if function is None:
        return _median(problem, point, domain)
    hats = {symbol: hat(symbol) for symbol in point}
    fitted = substitute(function.formula, hats)
    needed = [substitute(condition, hats) for condition in function.conditions]
    facts = _working(function)
    try:
        constant(fitted, domain)
    except Unvalued:
        known = frozenset(quantity.symbol for quantity in problem.known)
        familiar = {symbol: recognized(value, domain, known) for symbol, value in point.items()}
        formula = simplest(substitute(function.formula, familiar), domain)
        estimator = Holds(chain([fitted, formula], "full"), domain.where(*needed))
        facts |= {"general": True, "provided": [Given(condition) for condition in needed]}
        return "estimate", facts | {"estimate": estimator}, None
    value = close_value(fitted, domain)
    if not all(accepted(Holds(condition, domain)) for condition in needed):
        return "undefined", facts | {"needed": [Given(c) for c in function.conditions]}, None
    if value is None:
        return "undefined", facts, None
    if isinstance(fitted, Cases) and accepted(Holds(fitted.conditions[0], domain)):
        fitted = fitted.values[0]
    return (
        "estimate",
        facts | {"estimate": Holds(valued(fitted, domain, exact), domain)},
        float(value),
    )


def _working(function: Function) -> dict[str, Any]:
    working = [
        {"claim": claim, "where": [Given(condition) for condition in conditions]}
        for claim, conditions in function.working
    ]
    return {"written": function.written, "working": working}


def valued(node: Node, domain: Domain, exact: bool, *before: Node) -> Rel:
    """`before` = node = its exact value, if that is short, ≈ its decimals."""
    last, value = node, exact_value(node, domain) if exact else node
    if exact and not value.leaves() and size(value) <= 4 * _MAX_EXACT_SIZE:
        rational = b.literal(value) is not None
        value = value if rational else simplest(value, domain)
        greatest = max((part.value for part in walk(value) if isinstance(part, Num)), default=0)
        if size(value) <= _MAX_EXACT_SIZE and greatest < _MAX_EXACT_NUMBER ** (1 + rational):
            last = value
    ending = approximation(last, domain)
    return chain([*before, node, last], "full", *ending)


def _median(
    problem: Problem, point: Mapping[Sym, Node], domain: Domain
) -> tuple[str, dict[str, Any], float]:
    """The median of the fitted distribution, found numerically."""
    from symmle.numeric.simulate import tabulated

    law = Law(problem, problem.samples[0])
    sample = law.sample
    fitted = replace(law.interior, definitions={**domain.definitions, **point})
    fitted = fitted.define(
        {k: b.decimal(Fraction(repr(constant(v, domain))), 20) for k, v in point.items()}
    )
    values = {symbol: constant(symbol, fitted) for symbol in law.ranges}
    median = float(tabulated(sample, values).quantiles(np.array([0.5 - 1e-12]))[0])

    def chance(relation: Any, bound: Node) -> Node:
        return Moment("P", b.rel(law.draw, relation, bound))

    if sample.discrete:
        shown = b.decimal(Fraction(repr(median)))
        sides = (chance("<", shown), HALF, chance("<=", shown))
        claim = Holds(Rel(sides, ("<", "<=")), fitted)
    else:
        for _ in range(_NEWTON_STEPS):
            at = b.number(Fraction(median))
            height = constant(substitute(sample.density, {sample.variable: at}), fitted)
            median -= (constant(chance("<=", at), fitted) - 0.5) / (height or math.nan)
            if not math.isfinite(median):
                raise Unsolved("the median could not be found")
        shown = b.rounded(median, 6)
        claim = Holds(b.rel(chance("<=", shown), "~=", Num(Fraction(1, 2), 3)), fitted)
    return "median", {"discrete": sample.discrete, "claim": claim, "median": shown}, median
