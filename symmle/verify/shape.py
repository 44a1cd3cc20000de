"""Claims that compare one formula at two places: proportion, monotonicity and maxima."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from symmle.notation import build
from symmle.notation.evaluate import Evaluator
from symmle.notation.rows import Floats
from symmle.notation.tree import ZERO, Fn, Node, Relation, Sym
from symmle.results.claims import Maximizes, Monotone, Verdict
from symmle.verify.cloud import Cloud, cloud_of
from symmle.verify.gaps import STEPPED, traits
from symmle.verify.relations import compare, undecided, weakest
from symmle.verify.sweep import steps

_BLENDS = np.array([1.0, 0.3, 0.05, 0.003, -0.003, -0.05, -0.5])[:, None]


def _elsewhere(body: Node, places: Mapping[Sym, Node], cloud: Cloud) -> tuple[Node, Evaluator]:
    """A tree for `body` with some symbols replaced, also inside definitions and derivatives."""
    name = "the formula"
    definitions = {**cloud.point.definitions, Fn(name, tuple(places)): body}
    return Fn(name, tuple(places.values())), Evaluator(
        replace(cloud.point, definitions=definitions)
    )


def _successive(body: Node, op: Relation, symbol: Sym, cloud: Cloud, equations: bool) -> Verdict:
    """Compare the body at each value of a grid with the body at the next."""
    if not cloud.count:
        return undecided("no-points")
    few = cloud.thinned(body)
    sweep = few.sweep(symbol)
    sweep.cross(steps(body))
    grid = sweep.probes()
    inside = few.admits(few.at.bind({symbol: grid}), [symbol], equations)
    grid = np.sort(np.where(inside, grid, np.nan), axis=0)
    later = Sym(symbol.name, "tilde")
    other, at = _elsewhere(body, {symbol: later}, few)
    at = at.bind({symbol: grid[:-1], later: grid[1:]})
    return compare(body, op, other, at, grid[1:] - grid[:-1] > 1e-9 * np.abs(grid[1:]))


def proportional(left: Node, right: Node, symbols: tuple[Sym, ...], cloud: Cloud) -> Verdict:
    ratio = build.div(left, right)
    verdicts = [_successive(ratio, "=", symbol, cloud, equations=False) for symbol in symbols]
    if not verdicts:
        return undecided("no-unknown")
    defined = np.isfinite(cloud.at.signed_log(ratio)[1]) & np.ones(cloud.count, bool)
    if defined.any():
        verdicts.append(compare(ratio, ">", ZERO, cloud.at, defined))
    verdict = weakest(verdicts)
    return replace(verdict, reason="not-proportional") if verdict.status == "refuted" else verdict


def monotone(claim: Monotone) -> Verdict:
    cloud = cloud_of(claim.domain)
    op: Relation = "<" if claim.increasing else ">"
    verdict = _successive(claim.body, op, claim.variable, cloud, equations=True)
    if verdict.reason == "no-points" and cloud.count:
        return Verdict("checked")  # the range is a single value
    return replace(verdict, reason="not-monotone") if verdict.status == "refuted" else verdict


def maximizes(claim: Maximizes) -> Verdict:
    cloud = cloud_of(claim.domain, loose=STEPPED in traits(claim.body)).thinned(claim.body)
    if not cloud.count:
        return undecided("no-points")
    best, at = _elsewhere(claim.body, claim.point, cloud)
    verdicts = [
        compare(claim.body, "<=", best, moved, cloud.admits(moved, rival))
        for rival in _rivals(claim, cloud)
        for moved in [at.bind(rival)]
    ]
    verdict = weakest([v for v in verdicts if v.reason != "no-points"] or verdicts)
    return replace(verdict, reason="not-maximal") if verdict.status == "refuted" else verdict


def _rivals(claim: Maximizes, cloud: Cloud) -> Iterator[dict[Sym, Floats]]:
    """Points on the lines from the maximizer to the cloud's points, and along each axis."""
    best = {
        name: cloud.at.value(node) + np.zeros(cloud.count) for name, node in claim.point.items()
    }
    if len(best) > 1:
        drawn = {name: cloud.at.value(name) for name in best}
        yield {name: x + _BLENDS * (drawn[name] - x) for name, x in best.items()}
    for name, node in claim.point.items():
        sweep = cloud.sweep(name)
        sweep.cross([(name, node)])
        yield {**best, name: sweep.probes()}
