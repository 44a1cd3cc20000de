"""Observed information, the standard errors that it gives, and the delta method."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from symmle.derive import forms, score
from symmle.derive.chains import chain
from symmle.derive.invariance import valued
from symmle.derive.names import hat
from symmle.derive.sums import linearize, separate
from symmle.derive.targets import function_of
from symmle.derive.task import Task
from symmle.errors import Unsolved
from symmle.inference import matrices, radicals
from symmle.inference.fit import Fit, Irregular
from symmle.notation import build as b
from symmle.notation import squares
from symmle.notation.calculus import derivative
from symmle.notation.rows import Floats
from symmle.notation.squares import Square
from symmle.notation.tidy import size
from symmle.notation.tree import ONE, ZERO, Deriv, Fn, Matrix, Node, Sym, substitute, walk
from symmle.problem.records import Problem
from symmle.results.claims import Given, Holds
from symmle.results.steps import Step
from symmle.verify import accepted
from symmle.verify.domains import constant

_MAX_FORMULA = 70  # nodes; a longer second derivative is given by its value only
_MAX_SHORT = 30  # nodes of a formula that stands in a matrix or under a root
_MAX_MATRIX = 5  # rows
_LEAST_EIGENVALUE = 1e-12  # of the information scaled to a unit diagonal
_MAX_NEWTON_STEP = 1e-3  # in standard errors; more, and the estimate is not a stationary point


class Observed(Struct, frozen=True, eq=False):
    """`formulas` is J(θ) and `fitted` J(θ̂). `covariance` is its inverse, where there are data."""

    fit: Fit
    formulas: Square
    fitted: Square
    covariance: Floats | None

    def variance(self, function: Node) -> Node:
        """∇gᵀ J⁻¹ ∇g at the estimate, for a function g of any of the parameters."""
        slopes = self.gradient(function)
        return b.add(
            *(
                b.mul(first, second, matrices.inverse_entry(self.fitted, row, column))
                for row, first in enumerate(slopes)
                for column, second in enumerate(slopes)
                if ZERO not in (first, second)
            )
        )

    def gradient(self, function: Node) -> list[Node]:
        fit = self.fit
        function = substitute(function, fit.tied)
        return [fit.hatted(fit.task.tidy(derivative(function, symbol))) for symbol in fit.free]

    def error(self, function: Node) -> float:
        assert self.covariance is not None
        slopes = np.array([constant(slope, self.fit.domain) for slope in self.gradient(function)])
        return float(np.sqrt(slopes @ self.covariance @ slopes))

    def error_formula(self, function: Node) -> Node | None:
        """The standard error in the estimates, if that is short."""
        variance = self.variance(function)
        if size(variance) > 4 * _MAX_SHORT or any(isinstance(n, Matrix) for n in walk(variance)):
            return None
        domain = self.fit.domain
        variance = forms.simplest(variance, domain)
        root = min(radicals.tidied(b.sqrt(variance), domain), b.sqrt(variance), key=size)
        return root if size(root) <= _MAX_SHORT else None

    def error_claim(self, estimate: Node, function: Node) -> Holds | None:
        """se(estimate) = formula ≈ decimals, as far as those exist."""
        fit, name = self.fit, Fn("se", (estimate,))
        formula = self.error_formula(function)
        # The name takes any argument, and has this one meaning.
        domain = fit.domain.define({Fn("se", (Sym("#"),)): b.sqrt(self.variance(function))})
        if not fit.numeric:
            return Holds(b.equal(name, formula), domain) if formula else None
        telling = formula and formula.leaves() and size(formula) <= _MAX_SHORT // 2
        lines = [name, formula] if formula and telling else [name]
        return Holds(chain(lines, "full", ("~=", b.rounded(self.error(function)))), domain)


def observe(fit: Fit) -> Observed:
    """Raises `Irregular` unless the log-likelihood is curved downward in every direction."""
    task = fit.task
    try:
        scores = {symbol: score.differentiate(task, task.objective, symbol) for symbol in fit.free}
        formulas = squares.symmetric(fit.free, lambda a, c: _negated_slope(task, scores[a], c))
    except Unsolved:
        # Calculus has no rule, as for ζ, and the evaluator differentiates numerically.
        scores = {symbol: Deriv(task.objective, (symbol,)) for symbol in fit.free}
        formulas = squares.symmetric(fit.free, lambda *by: b.neg(Deriv(task.objective, by)))
    plain = squares.mapped(formulas, fit.hatted)
    covariance = _covariance(fit, plain, list(scores.values())) if fit.numeric else None
    return Observed(fit, formulas, _at_estimate(fit, formulas, list(scores.values())), covariance)


def _negated_slope(task: Task, node: Node, by: Sym) -> Node:
    slope = linearize(score.differentiate(task, node, by), task.unknowns, task.domain)
    return task.tidy(b.add(*map(b.neg, b.terms(slope))))


def _covariance(fit: Fit, fitted: Square, scores: list[Node]) -> Floats:
    information = matrices.evaluated(fitted, fit.domain)
    if not (np.isfinite(information).all() and (information.diagonal() > 0).all()):
        raise Irregular("flat")
    scale = np.outer(*[information.diagonal() ** -0.5] * 2)
    if np.linalg.eigvalsh(information * scale).min() < _LEAST_EIGENVALUE:
        raise Irregular("flat")
    covariance: Floats = np.linalg.inv(information * scale) * scale
    slopes = np.array([constant(fit.hatted(slope), fit.domain) for slope in scores])
    if not slopes @ covariance @ slopes < _MAX_NEWTON_STEP**2:
        raise Unsolved("the derivatives do not vanish at the estimate")
    return covariance


def _at_estimate(fit: Fit, formulas: Square, scores: list[Node]) -> Square:
    """J(θ̂), shortened by the likelihood equations where they shorten it."""
    entries = list(dict.fromkeys(entry for row in formulas for entry in row))
    shortened = dict(zip(entries, entries, strict=True))
    if fit.solved and fit.exact and max(map(size, entries)) <= _MAX_FORMULA:
        domain = fit.task.domain
        seconds, firsts = ([separate(x, fit.free, domain) for x in xs] for xs in (entries, scores))
        reduced = forms.at_stationary_point(seconds, firsts, domain, fit.free)
        for entry, short in zip(entries, reduced, strict=True):
            if size(short) <= size(entry):
                shortened[entry] = short
            claim = Holds(b.equal(fit.hatted(entry), ZERO), fit.domain)
            if len(entries) > 1 and shortened[entry] != ZERO and accepted(claim):
                shortened[entry] = ZERO
    return squares.mapped(formulas, lambda entry: fit.hatted(shortened[entry]))


def information(observed: Observed) -> Step:
    fit, task = observed.fit, observed.fit.task
    letter, count = fit.letter("J", "K", "M"), len(fit.free)
    head = Fn(letter.name, fit.free)
    entries = [
        (b.neg(score.slope(task, first, second)), observed.formulas[row][column])
        for row, first in enumerate(fit.free)
        for column, second in enumerate(fit.free)
        if row <= column
    ]
    readable = count <= 3 and all(size(formula) <= _MAX_FORMULA for _, formula in entries)
    domain = task.domain.define({head: entries[0][1]})
    facts = {
        "several": count > 1,
        "name": head,
        "free": fit.free,
        "tied": [Given(b.equal(symbol, value)) for symbol, value in fit.tied.items()],
        "definition": Given(b.equal(head, entries[0][0])),
        "entries": [Holds(b.equal(*[head] * (count == 1), *entry), domain) for entry in entries]
        * readable,
        **_fitted(observed, head),
    }
    return Step("information", "information/observed", facts)


def _fitted(observed: Observed, head: Fn) -> dict[str, Any]:
    """J(θ̂) and, with several parameters and data, its inverse."""
    fit, fitted = observed.fit, observed.fitted
    name, shown = fit.hatted(head), squares.written(fitted)
    domain = fit.domain.define(
        {name: squares.written(squares.mapped(observed.formulas, fit.hatted))}
    )
    most = _MAX_SHORT // 2 if fit.numeric and len(fitted) > 1 else _MAX_SHORT
    short = len(fitted) <= 3 and all(size(entry) <= most for row in fitted for entry in row)
    if not fit.numeric:
        return {"fitted": Holds(b.equal(name, shown), domain) if short and fit.solved else None}
    if len(fitted) == 1:
        lines = valued(shown, domain, fit.exact, name) if short else valued(name, domain, False)
        return {"fitted": Holds(lines, domain)}
    if len(fitted) > _MAX_MATRIX:
        return {"fitted": None}
    places = range(len(fitted))
    inverse = [[matrices.inverse_entry(fitted, i, j) for j in places] for i in places]
    letter = fit.letter("V", "C", "W")
    domain = domain.define({letter: squares.written(inverse)})
    return {
        "fitted": Holds(
            chain([name, *[shown] * short], "full", ("~=", matrices.decimals(fitted, domain))),
            domain,
        ),
        "inverse": Holds(b.rel(letter, "~=", matrices.decimals(inverse, domain)), domain),
    }


def standard_errors(observed: Observed) -> Step:
    fit = observed.fit
    claims = [observed.error_claim(hat(symbol), symbol) for symbol in (*fit.free, *fit.tied)]
    name = fit.hatted(Fn(fit.letter("J", "K", "M").name, fit.free))
    facts = {
        "several": len(fit.free) > 1,
        "estimate": hat(fit.free[0]),
        "variance": b.div(ONE, name),
        "name": name,
        "errors": [claim for claim in claims if claim],
        "tied": [hat(symbol) for symbol in fit.tied],
    }
    return Step("information", "information/errors", facts)


def delta_method(observed: Observed, problem: Problem) -> list[Step]:
    """A standard error for each entry of `estimate`, from the problem with all its parameters."""
    fit, rows = observed.fit, []
    for target in problem.targets:
        try:
            function = function_of(problem, target)
        except Unsolved:
            continue  # the conclusion has said that there is no estimate
        if function is None or not function.formula.has(*problem.unknowns):
            continue
        formula = substitute(function.formula, fit.tied)
        estimate = fit.hatted(formula)
        needed = [Holds(fit.hatted(condition), fit.domain) for condition in function.conditions]
        if not all(map(accepted, needed)) or (fit.numeric and not observed.error(formula) > 0):
            continue
        name = Fn(fit.letter("tau", "eta", "phi").name, fit.free)
        domain = fit.task.domain.define({name: formula}).where(*function.conditions)
        slopes = [
            b.equal(
                Deriv(name, (symbol,), partial=len(fit.free) > 1),
                forms.simplest(derivative(formula, symbol), domain),
            )
            for symbol in fit.free
        ]
        error = observed.error_claim(fit.hatted(name), formula)
        rows.append(
            {
                "function": Given(b.equal(name, formula)),
                "slopes": [Holds(slope, domain) for slope in slopes if size(slope) <= _MAX_FORMULA],
                "error": error
                and replace(error, domain=error.domain.define({fit.hatted(name): estimate})),
            }
        )
    facts = {"several": len(fit.free) > 1, "functions": rows}
    return [Step("information", "information/delta", facts)] if rows else []
