"""Claims about the distribution of a statistic, such as E[max Xᵢ], checked on simulated samples.

This is the weakest check here: it notices errors of a few per cent, such as n for n − 1.
"""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from symmle.notation import sets
from symmle.notation.evaluate import HOLDS, Evaluator, Point, reads, select
from symmle.notation.rows import Floats, Rows
from symmle.notation.tree import Moment, Node, Relation, Stat, Sym, substitute, walk
from symmle.numeric.simulate import tabulated
from symmle.problem.records import Sample
from symmle.results.claims import Domain, SampleSpace, Verdict
from symmle.verify.cloud import cloud_of
from symmle.verify.gaps import reach
from symmle.verify.relations import CHECKED, undecided, weakest
from symmle.verify.witness import counterexample

_SIZES = (7, 12)  # large enough for the moments of most estimators to exist
_BATCHES = 20
_DRAWS = 100_000
_MAX_SIZE = 1500
_ERRORS = 7  # standard errors by which the sides may differ
_BIAS = 0.004  # of the table from which samples are drawn, and of nonlinear use of a batch


def sampling_moments(point: Point, *sides: Node) -> list[Moment]:
    found = (part for side in sides for part in walk(side) if isinstance(part, Moment))
    return [
        m for m in dict.fromkeys(found) if any(isinstance(x, Stat) for x in reach(point, m.body))
    ]


def simulated(left: Node, op: Relation, right: Node, domain: Domain) -> Verdict:
    cloud = cloud_of(domain)
    return weakest(
        _at(left, op, right, select(cloud.point, (index % cloud.count,)), size, domain)
        for index, size in enumerate(_SIZES)
    )


def _at(left: Node, op: Relation, right: Node, point: Point, size: int, domain: Domain) -> Verdict:
    moments = sampling_moments(point, left, right)
    spaces = [space for space in domain.samples if space.density is not None]
    sizes = [_size(space, point, size + place) for place, space in enumerate(spaces)]
    if not spaces or not 0 < min(sizes) <= max(sizes) <= _MAX_SIZE:
        return undecided("not-simulated")
    designs = {
        s.scope: _design(s, point.rows[s.scope], n) for s, n in zip(spaces, sizes, strict=True)
    }
    point = replace(point, rows={**point.rows, **designs})
    random, repeats = np.random.default_rng(size), _DRAWS // max(sizes) // _BATCHES * _BATCHES
    drawn = {space.scope: _samples(space, point, repeats, random) for space in spaces}
    # Under the model a statistic is random, whatever value the data gave it.
    definitions = {k: v for k, v in point.definitions.items() if not isinstance(k, Stat)}
    values = {name: np.full(1, float(x)) for name, x in point.values.items()}
    many = Evaluator(Point(values, drawn, definitions, point.laws))
    names = {moment: Sym(f"moment {place}") for place, moment in enumerate(moments)}
    estimates, steady = {}, True
    for moment, name in names.items():
        outcomes = many.value(moment.body) + np.zeros(repeats)
        if moment.op == "Var":
            outcomes = (outcomes - outcomes.mean()) ** 2
        estimates[name] = outcomes.reshape(_BATCHES, -1).mean(axis=1)
        squares = (outcomes - outcomes.mean()) ** 2
        steady &= bool(squares.max() < 0.1 * squares.sum())
    at = Evaluator(point).bind(estimates)
    a, b = (at.value(substitute(side, names)) for side in (left, right))
    apart: Floats = a - b
    scale = max(np.abs(a).mean(), np.abs(b).mean())
    allowed = _ERRORS * apart.std(ddof=1) / np.sqrt(_BATCHES) + _BIAS * scale
    if not np.isfinite(allowed):
        return undecided("not-simulated")
    if abs(apart.mean()) <= allowed or HOLDS[op](np.sign(apart.mean())):
        return replace(CHECKED, reason="simulated")
    if not steady:  # rare events or heavy tails, of which a standard error says little
        return undecided("not-simulated")
    return Verdict("refuted", counterexample(point, (left, right)), reason="simulated")


def _size(space: SampleSpace, point: Point, general: int) -> int:
    fixed = space.rows is not None or space.scope.size in point.definitions
    return int(Evaluator(point).value(space.scope.size)) if fixed else general


def _design(space: SampleSpace, rows: Rows, size: int) -> Rows:
    """One row for each observation, so that the covariates stay the same in every sample."""
    counts = rows.weights.astype(int) if space.rows is not None else 1
    columns = {name: np.resize(np.repeat(x, counts), size) for name, x in rows.columns.items()}
    return Rows(columns, np.ones(size))


def _samples(space: SampleSpace, point: Point, repeats: int, random: np.random.Generator) -> Rows:
    assert space.density is not None
    scope, support = space.scope, space.ranges[0]
    variable, design = Sym(scope.columns[0]), point.rows[scope]
    shape = design.size, repeats
    columns = {name: np.broadcast_to(x[:, None], shape) for name, x in design.columns.items()}
    model = Sample(variable, scope, sets.is_discrete(support), space.density, support)
    used = [x for x in (reads(space.density) | reads(support)) - {variable} if isinstance(x, Sym)]
    at = Evaluator(point).bind({Sym(name): x for name, x in design.columns.items()})
    settings = np.transpose([at.value(name) + np.zeros(design.size) for name in used]).tolist()
    tables = {
        row: tabulated(model, dict(zip(used, row, strict=True)))
        for row in set(map(tuple, settings))
    }
    rows = [tables[tuple(row)].quantiles(random.random(repeats)) for row in settings]
    return Rows({**columns, variable.name: np.array(rows)}, np.ones((design.size, 1)))
