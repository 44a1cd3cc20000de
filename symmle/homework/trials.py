"""The points at which a solution is tried: several samples, each with several parameter values.

Every array has one row for each sample and one column for each value of the parameters.
"""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from symmle.errors import Unsolved
from symmle.notation.evaluate import Evaluator, Point, select
from symmle.notation.rows import Floats, Rows
from symmle.notation.tree import In, Node, Rel, Sym
from symmle.numeric.records import Objective, Survey
from symmle.numeric.search import maximize
from symmle.problem import likelihood
from symmle.problem.records import Problem
from symmle.verify.cloud import Cloud, cloud_of
from symmle.verify.domains import domain_of

_SAMPLES = 6
_VALUES = 14
_TIES = 3
_BORROWED = 12  # the cloud's first points have moderate values
# Steps from the estimate towards another point, and past the estimate, as shares of the way.
_SHARES = (0.371, -0.213, 0.019, -0.023, 0.737, -0.571, -1.3, -0.087, 2.3)
_STRIDES = (1, -1, 2, -2, 5, -5)

Values = dict[Sym, Floats]


class Trials(Struct, frozen=True, eq=False):
    """`inside` has a positive likelihood, `outside` has none, and `estimate` has the greatest.

    Where a sample has no such value, the parameters are nan. With `interval`, the maximizers of
    some sample fill an interval: its middle comes first, and then its ends.
    """

    inside: Point
    outside: Point
    estimate: Point
    searched: bool
    interval: bool


def hat(symbol: Sym) -> Sym:
    return Sym(symbol.name, "hat")


def trials_of(problem: Problem) -> Trials:
    # A class's worth of solutions arrives with equal copies of one problem.
    return _cached(pickle.dumps(problem))


@lru_cache(maxsize=64)
def _cached(pickled: bytes) -> Trials:
    problem: Problem = pickle.loads(pickled)
    cloud = cloud_of(domain_of(problem))
    if not cloud.count:
        raise Unsolved("no parameter values were found at which to try the solution")
    surveys = _surveyed(problem, cloud)
    chosen = np.array([*surveys])
    base = _fixed(problem, cloud.take(chosen).point)
    best = np.array([_maximizers(problem, survey) for survey in surveys.values()])
    estimate = {symbol: best[:, :, at] for at, symbol in enumerate(problem.unknowns)}
    hats = {hat(symbol): values[:, :1] for symbol, values in estimate.items()}
    inside, outside = _around(problem, cloud, chosen, base, estimate)
    return Trials(
        _with(base, inside | hats | _single_observations(base)),
        _with(base, outside | hats | _single_observations(base)),
        _with(base, estimate | {hat(symbol): values for symbol, values in estimate.items()}),
        searched=any(surveys.values()),
        interval=any(survey and survey.ridge for survey in surveys.values()),
    )


def _with(point: Point, values: Mapping[Sym, Floats]) -> Point:
    return replace(point, values={**point.values, **values})


def _surveyed(problem: Problem, cloud: Cloud) -> dict[int, Survey | None]:
    """Some ordinary samples of the cloud, each with its maximizers."""
    drawn = [rows for rows in cloud.point.rows.values() if rows.weights.ndim > 1]
    varies = drawn or cloud.point.values.keys() - {*problem.unknowns}
    places = range(cloud.count if varies else 1)
    ordinary = [at for at in places if all(_is_ordinary(rows, at) for rows in drawn)]
    has_data = all(not s.general for s in problem.samples) and not cloud.point.values.keys() - {
        *problem.unknowns
    }
    found: dict[int, Survey | None] = {}
    for at in (ordinary or places)[: _SAMPLES * 2]:
        found[at] = (
            next(iter(found.values())) if has_data and found else _survey(problem, cloud, at)
        )
        if sum(bool(survey and not survey.escape) for survey in found.values()) == _SAMPLES:
            break
    return {at: survey for at, survey in found.items() if survey and not survey.escape} or found


def _is_ordinary(rows: Rows, at: int) -> bool:
    """A writer may pass over samples that are all alike, and so may the checker."""
    seen = rows.weights[:, at] != 0
    return all(len({*column[seen, at]}) > 1 for column in rows.columns.values())


def _survey(problem: Problem, cloud: Cloud, at: int) -> Survey | None:
    point = select(cloud.point, (at,))
    rows = {scope: _column(rows, at) for scope, rows in cloud.point.rows.items()}
    known = {name: value for name, value in point.values.items() if name not in problem.unknowns}
    objective = Objective(
        likelihood.log_likelihood(problem, prior=True),
        {parameter.symbol: parameter.range for parameter in problem.parameters},
        (*problem.constraints, *likelihood.feasible(problem, prior=True)),
        replace(point, values=known, rows=rows),
    )
    try:
        return maximize(objective)
    except Unsolved:
        return None


def _column(rows: Rows, at: int) -> Rows:
    if rows.weights.ndim == 1:
        return rows
    seen = rows.weights[:, at] != 0
    return Rows({name: x[seen, at] for name, x in rows.columns.items()}, rows.weights[seen, at])


def _maximizers(problem: Problem, survey: Survey | None) -> Floats:
    found: list[Floats] = [np.full(len(problem.unknowns), np.nan)]
    if survey and survey.ridge:
        path = np.array(survey.ridge.path, float)
        if len(problem.unknowns) == 1 and np.isfinite(survey.ridge.ends).all():
            path = np.linspace(*survey.ridge.ends, 3)[:, None]
        found = [path[len(path) // 2], path[0], path[-1]]
    elif survey and not survey.escape:
        found = [np.array(summit.values) for summit in survey.best]
    return np.array((found * _TIES)[:_TIES])


def _fixed(problem: Problem, point: Point) -> Point:
    """The samples and known constants, with an axis for the parameters to run along."""

    def widened(rows: Rows) -> Rows:
        if rows.weights.ndim == 1:
            return rows
        return Rows({k: v[..., None] for k, v in rows.columns.items()}, rows.weights[..., None])

    known = {
        k: np.asarray(v)[:, None] for k, v in point.values.items() if k not in problem.unknowns
    }
    return replace(point, values=known, rows={k: widened(v) for k, v in point.rows.items()})


def _around(
    problem: Problem, cloud: Cloud, chosen: Floats, base: Point, estimate: Values
) -> tuple[Values, Values]:
    """Parameter values on all sides of the estimate: where the likelihood is positive, and not."""
    tried: Values = {}
    for symbol in problem.unknowns:
        drawn = np.asarray(cloud.point.values[symbol])
        own, others = drawn[chosen][:, None], np.resize(drawn, _BORROWED)[None, :]
        centre = np.where(np.isnan(estimate[symbol][:, :1]), own, estimate[symbol][:, :1])
        towards = [own, *others.T[:3]]
        steps = [centre + share * (other - centre) for other in towards for share in _SHARES]
        strides = centre + np.array(_STRIDES)
        parts = [own, others[:, :3], *steps[:18], strides, others[:, 3:], *steps[18:]]
        tried[symbol] = np.hstack([part + np.zeros_like(centre) for part in parts])
    at = Evaluator(_with(base, tried))
    ranges: list[Node] = [In(q.symbol, q.range) for q in problem.parameters]
    allowed = np.ones(tried[problem.unknowns[0]].shape, bool)
    for condition in (*ranges, *problem.constraints):
        allowed &= at.holds(condition)
    feasible = allowed.copy()
    for condition in likelihood.feasible(problem, prior=True):
        feasible &= at.holds(condition)
        # On the very edge of a continuous support, < and ≤ are both right.
        if isinstance(condition, Rel) and not all(sample.discrete for sample in problem.samples):
            allowed &= ~at.holds(Rel(condition.sides, ("=",)))
    finite = np.isfinite(at.value(likelihood.log_likelihood(problem, prior=True)))
    return _first(tried, allowed & feasible & finite), _first(tried, allowed & ~feasible)


def _first(tried: Values, wanted: Floats) -> Values:
    order = np.argsort(~wanted, axis=1, kind="stable")[:, :_VALUES]
    return {
        symbol: np.take_along_axis(np.where(wanted, values, np.nan), order, 1)
        for symbol, values in tried.items()
    }


def _single_observations(base: Point) -> Values:
    """Values for an x that stands outside any sum: each of the sample's first few in turn."""
    found: Values = {}
    for rows in base.rows.values():
        seen = (rows.weights != 0).reshape(len(rows.weights), -1).T
        picked = np.array([np.resize(np.flatnonzero(sample), _VALUES) for sample in seen])
        for name, column in rows.columns.items():
            found[Sym(name)] = np.take_along_axis(column.reshape(len(column), -1).T, picked, 1)
    return found
