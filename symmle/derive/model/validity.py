"""Whether a model is a distribution. It is refused only for a point at which it is not one."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from symmle.derive.model.law import Law, written_sum
from symmle.errors import ProblemError
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.closed import MAX_WRITTEN_TERMS
from symmle.notation.order import infinite
from symmle.notation.printing import plain
from symmle.notation.rows import Floats
from symmle.notation.tidy import positive_first, tidy
from symmle.notation.tree import ONE, ZERO, Cases, Integers, Interval, Node, walk
from symmle.problem.likelihood import density_at
from symmle.results.claims import Domain, Holds
from symmle.results.steps import Step
from symmle.verify import judge
from symmle.verify.cloud import Cloud, cloud_of
from symmle.verify.signs import proves
from symmle.verify.witness import shown

_PROBES = 4  # parameter values at which the total is computed
_TOLERANCE = 1e-7  # far above the error of the quadrature
_REACHES = (100, 10_000)  # how far into an unbounded support a partial total goes
_MARGIN = 1e-3


def confirm(law: Law, total: bool) -> Step:
    """`total` is false where a constant was chosen to make the total 1."""
    sample = law.sample
    values = sets.members(sample.support, sets.MAX_MEMBERS if sample.table else 3)
    if sample.discrete and values:
        return _by_cells(law, values, total)
    domain = law.without_sample.ranging(sample.variable, sets.opened(sample.support))
    signs = _not_negative(law, sample.density, domain, sample.variable)
    facts = {
        "discrete": sample.discrete,
        "signs": signs,
        "wanted": total,
        "totals": total and _totals_one(law, cloud_of(domain).take(slice(_PROBES))),
    }
    return Step("model", "model/valid", facts)


def _by_cells(law: Law, values: tuple[Node, ...], total: bool) -> Step:
    domain = law.without_sample
    cells = {value: law.tidy(density_at(law.sample, value)) for value in values}
    distinct = {cell: value for value, cell in reversed(cells.items())}
    signs = [_not_negative(law, cell, domain, value) for cell, value in reversed(distinct.items())]
    whole = law.total(law.sample.support) if law.sample.table else written_sum(cells.values())
    claim = Holds(b.equal(whole, ONE), domain)
    verdict = judge(claim) if total else None
    if verdict and verdict.counterexample and not law.sample.covariates:
        listed = any(isinstance(node, Cases) for node in walk(whole))
        found = verdict.counterexample
        amount = (
            plain(found.left or whole) + _at(found.values)
            if listed
            else plain(positive_first(law.shortest(whole)))
        )
        raise ProblemError(f"the probabilities add up to {amount}, not to 1")
    confirmed = verdict is not None and verdict.status in ("proved", "checked")
    readable = len(cells) <= MAX_WRITTEN_TERMS and not any(isinstance(c, Cases) for c in distinct)
    facts = {
        "several": len(law.problem.parameters) > 1,
        "signs": min(signs, key=[None, "checked", "proved"].index),
        "total": claim if confirmed and readable else None,
        "totals": confirmed,
        "wanted": total,
    }
    return Step("model", "model/cells_valid", facts)


def _not_negative(law: Law, mass: Node, domain: Domain, value: Node) -> str | None:
    """`proved`, `checked`, or None if neither."""
    statement = b.rel(mass, ">=", ZERO)
    if proves(statement, domain):
        return "proved"
    verdict = judge(Holds(statement, domain), prove=False)
    # With covariates, the failing combination need not be one that the data have.
    if verdict.counterexample and not law.sample.covariates:
        found, variable = verdict.counterexample, law.sample.variable
        others = dict(found.values)
        where = f"{variable.name} = {plain(others.pop(variable, value))}"
        what = "the probability of" if law.sample.discrete else "the density at"
        amount = f"negative ({plain(found.left)})" if found.left else "not a real number"
        hint = "; correct the model, or narrow the range in `parameters`" if others else ""
        raise ProblemError(f"{what} {where} is {amount}{_at(others.items())}{hint}")
    return "checked" if verdict.status == "checked" else None


def _totals_one(law: Law, cloud: Cloud) -> bool:
    """Whether the total is 1 at each point, and a CDF the integral of its density."""
    sample = law.sample
    if not cloud.count:
        return False
    with np.errstate(all="ignore"):
        totals = np.broadcast_to(cloud.at.value(law.total(sample.support)), cloud.count)
        _refuse(law, cloud, totals, 1.0, "the total probability is")
        if sample.cdf is not None and isinstance(sample.support, Interval):
            below = law.total(Interval(sample.support.low, sample.variable))
            start = np.broadcast_to(cloud.at.value(b.sub(sample.cdf, below)), cloud.count)
            _refuse(law, cloud, start, 0.0, "at the lower end of the support the cdf is")
        if np.isnan(totals).any():
            _refuse_excess(law, cloud)
    # Floats cannot come near enough to a singularity at an end that is not 0. The other points
    # are evidence enough, unless they are few.
    return bool(np.isnan(totals).mean() <= 0.5) or law.expectation(ONE).value == ONE


def _refuse_excess(law: Law, cloud: Cloud) -> None:
    """A total that cannot be computed may diverge; then a part of the support has too much."""
    for piece in sets.pieces(law.sample.support):
        if not isinstance(piece, Interval | Integers):
            continue
        for reach in _REACHES:
            part = _inner(piece, b.number(reach))
            mass = np.broadcast_to(cloud.at.value(law.total(part)), cloud.count)
            where = plain(sets.membership(law.sample.variable, part))
            excess = np.where(mass > 1 + _MARGIN, mass, 1.0)
            _refuse(law, cloud, excess, 1.0, f"the probability of {where} alone is", bound=True)


def _inner(piece: Interval | Integers, reach: Node) -> Node:
    """A bounded part of a piece that stays clear of its ends, and grows with `reach`."""
    low, high = piece.low, piece.high
    if infinite(low):
        low = b.sub(ZERO if infinite(high) else high, reach)
    if infinite(high):
        high = b.add(ZERO if infinite(piece.low) else low, reach)
    if isinstance(piece, Interval):
        gap = b.div(b.sub(high, low), b.power(reach, 2))
        low = low if infinite(piece.low) else b.add(low, gap)
        high = high if infinite(piece.high) else b.sub(high, gap)
    return replace(piece, low=tidy(low), high=tidy(high))


def _refuse(
    law: Law, cloud: Cloud, found: Floats, wanted: float, what: str, bound: bool = False
) -> None:
    wrong = np.flatnonzero(np.abs(found - wanted) > _TOLERANCE)
    if len(wrong) and not law.sample.covariates:
        point = {name: np.asarray(x)[wrong[0]] for name, x in cloud.point.values.items()}
        used = [(k, shown(x) or ZERO) for k, x in point.items() if k != law.sample.variable]
        fault = f"{what} {found[wrong[0]]:.8g}{_at(used)}"
        if bound:
            raise ProblemError(f"{fault}, which is more than 1")
        hint = ""
        if wanted and law.sample.cdf is None:
            hint = "; to have a constant found, put it in the formula and name it in `normalize`"
        raise ProblemError(f"{fault}, not {wanted:g}{hint}")


def _at(values: Iterable[tuple[Node, Node]]) -> str:
    listed = " and ".join(f"{plain(name)} = {plain(value)}" for name, value in values)
    return f" when {listed}" if listed else ""
