"""Wald and likelihood-ratio confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from symmle.derive.names import hat
from symmle.errors import Unsolved
from symmle.inference.observed import Observed
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.evaluate import Evaluator
from symmle.notation.rows import Floats
from symmle.notation.tree import TWO, Fn, Interval, Node, Num, PlusMinus, Sym, substitute
from symmle.results.claims import Given, Holds
from symmle.results.steps import Step, Table
from symmle.verify.domains import constant, point_of

_MAX_DOUBLINGS = 60
_TOLERANCE = 1e-9  # in standard errors


def _percent(level: float) -> Node:
    return b.decimal(Fraction(repr(level)) * 100)


def _long(value: float) -> Node:
    return b.number(Fraction(value))


def _digits(value: float, error: float) -> Node:
    """An end, to four digits or to the third digit of the standard error if that is finer."""
    finer = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 3 if value else 0
    return b.rounded(value, min(max(4, finer), 12))


def wald(observed: Observed, ranges: Mapping[Sym, Node], level: float) -> Step:
    fit = observed.fit
    z, quantile = fit.letter("z", "c", "q"), NormalDist().inv_cdf((1 + level) / 2)
    domain = fit.domain.define({z: _long(quantile)})
    rows, beyond = [], []
    for symbol, values in ranges.items():
        name, formula = Fn("se", (hat(symbol),)), observed.error_formula(symbol)
        if not fit.numeric:
            rows.append(b.add(hat(symbol), PlusMinus(b.mul(z, formula or name))))
            continue
        centre, error = constant(fit.hatted(symbol), domain), observed.error(symbol)
        reach = b.mul(z, b.sqrt(observed.variance(symbol)))
        ends = [centre - quantile * error, centre + quantile * error]
        exact = Interval(
            b.sub(fit.hatted(symbol), reach), b.add(fit.hatted(symbol), reach), False, False
        )
        shown = Interval(*(_digits(end, error) for end in ends), False, False)
        cells = (symbol, _digits(centre, error), b.rounded(error), shown)
        rows.append((cells, Holds(b.rel(exact, "~=", shown), domain)))
        if not all(
            Evaluator(point_of(domain)).holds(sets.membership(_long(e), values)) for e in ends
        ):
            beyond.append(symbol)
    coverage = b.decimal((1 + Fraction(repr(level))) / 2)
    facts = {
        "percent": _percent(level),
        "z": z,
        "quantile": Holds(b.rel(z, "~=", b.rounded(quantile)), domain),
        "tail": Given(b.equal(b.call("Phi", z), coverage)),
        "beyond": beyond,
    }
    if fit.numeric:
        facts |= {"intervals": Table((), tuple(r[0] for r in rows)), "ends": [r[1] for r in rows]}
    return Step("interval", "interval/wald", facts | ({} if fit.numeric else {"formulas": rows}))


class _Profile:
    """The log-likelihood with one free parameter given and the others at their best."""

    def __init__(self, observed: Observed, index: int) -> None:
        assert observed.covariance is not None
        fit, covariance = observed.fit, observed.covariance
        self.fit, self.index = fit, index
        self.centre = np.array([constant(hat(symbol), fit.domain) for symbol in fit.free])
        self.error = math.sqrt(covariance[index, index])
        self.evaluator = Evaluator(point_of(fit.domain))
        ranges = [sets.membership(p.symbol, sets.closure(p.range)) for p in fit.problem.parameters]
        self.conditions = [*ranges, *fit.problem.constraints]
        # Along `drift` the quadratic approximation is highest, and across `axes` it is round.
        self.drift = covariance[index] / covariance[index, index]
        others = [j for j in range(len(fit.free)) if j != index]
        conditional = covariance - np.outer(self.drift, covariance[index])
        self.axes = np.zeros((len(fit.free), len(others)))
        self.axes[others] = np.linalg.cholesky(conditional[np.ix_(others, others)])
        self.visited = {float(self.centre[index]): self.centre}

    def height(self, point: Floats) -> float:
        at = self.evaluator.bind(dict(zip(self.fit.free, point.tolist(), strict=True)))
        inside = all(at.holds(condition) for condition in self.conditions)
        found = float(at.value(self.fit.task.objective)) if inside else math.nan
        return -math.inf if math.isnan(found) else found

    def best(self, value: float) -> Floats:
        nearest = self.visited[min(self.visited, key=lambda seen: abs(seen - value))]
        held = nearest.copy()
        held[self.index] = value
        start = max(nearest + (value - nearest[self.index]) * self.drift, held, key=self.height)
        start[self.index] = value
        if self.axes.size and self.height(start) > -math.inf:
            from scipy.optimize import minimize

            origin = np.zeros(self.axes.shape[1])
            found = minimize(
                lambda u: min(-self.height(start + self.axes @ u), 1e100), origin, jac="3-point"
            )
            start = start + self.axes @ found.x
        if self.height(start) > -math.inf:
            self.visited[value] = start
        return np.asarray(start)

    def crossing(self, floor: float, side: int, end: float) -> Floats | None:
        """The first point on this side at which the profile falls to `floor`, if it does."""
        from scipy.optimize import brentq

        def excess(value: float) -> float:
            return max(self.height(self.best(value)) - floor, -1e6)

        inner, step = float(self.centre[self.index]), self.error
        for _ in range(_MAX_DOUBLINGS):
            outer = inner + side * min(step, abs(end - inner) / 2)
            if abs(end - outer) < _TOLERANCE * self.error:
                break
            if excess(outer) < 0:
                found = self.best(brentq(excess, inner, outer, xtol=_TOLERANCE * self.error))
                if abs(self.height(found) - floor) > 1e-5:
                    raise Unsolved("the profile likelihood could not be followed")
                return found
            inner, step = outer, 1.5 * step
        return None


def likelihood_ratio(observed: Observed, level: float) -> Step:
    fit, task = observed.fit, observed.fit.task
    z = fit.letter("z", "c", "q")
    quantile = NormalDist().inv_cdf((1 + level) / 2)
    domain = fit.domain.define({z: _long(quantile)})
    drop = b.div(b.power(z, 2), TWO)
    facts = {
        "percent": _percent(level),
        "several": len(fit.free) > 1,
        "drop": Holds(b.rel(drop, "~=", b.rounded(quantile**2 / 2)), domain),
        "rule": Given(b.rel(task.head, ">=", b.sub(fit.hatted(task.head), drop))),
        "tied": list(fit.tied),
    }
    if not fit.numeric:
        return Step("interval", "interval/ratio", facts)
    rows, claims, unbounded = [], [], []
    for index, parameter in enumerate(fit.problem.parameters):
        profile, hull = _Profile(observed, index), sets.ends(parameter.range)
        floor = profile.height(profile.centre) - quantile**2 / 2
        ends = []
        for side, end in ((-1, hull.low), (1, hull.high)):
            with np.errstate(all="ignore"):
                point = profile.crossing(floor, side, constant(end, domain))
            ends.append(None if point is None else _digits(point[index], profile.error))
            if point is not None:
                there = substitute(task.head, dict(zip(fit.free, map(_long, point), strict=True)))
                fall = Num(Fraction(f"{quantile**2 / 2:.3f}"), 3)
                claims.append(Holds(b.rel(b.sub(fit.hatted(task.head), there), "~=", fall), domain))
        shown = Interval(
            ends[0] or hull.low,
            ends[1] or hull.high,
            not ends[0] and hull.low_open,
            not ends[1] and hull.high_open,
        )
        rows.append((parameter.symbol, shown))
        unbounded += [parameter.symbol] * (None in ends)
    facts |= {"intervals": Table((), tuple(rows)), "ends": claims, "unbounded": unbounded}
    return Step("interval", "interval/ratio", facts)
