"""Derive random problems, and compare each result with a dense numerical maximization.

python benchmarks/maxima.py [--count 2000] [--start 0]
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections import Counter
from math import inf
from typing import Any

import numpy as np
from random_problems import Case, draw

from symmle.derive.engine import derive
from symmle.derive.options import Options
from symmle.errors import ProblemError
from symmle.problem import declare
from symmle.results.steps import Derivation

RIGHT, UNSOLVED, WRONG = "right", "unsolved", "WRONG"
_TOLERANCE = 1e-9  # of a log-likelihood, relative to its size


def grid(case: Case) -> Any:
    """Values of the parameter that crowd towards the ends, with the peaks refined."""
    values = case.range
    if values.listed:
        return np.array(values.listed, float)
    if values.whole:
        near = np.arange(values.low, min(values.high, 20_000) + 1)
        return near if values.high < inf else np.union1d(near, np.geomspace(2e4, 1e5, 50).round())
    steps = np.geomspace(1e-10, 1e10, 3000)
    ends = [end for end in (values.low, values.high) if abs(end) < inf]
    parts = [np.linspace(max(values.low, -20), min(values.high, 20), 4001), case.marks, ends]
    parts += [centre + side * steps for centre in ends or [0] for side in (-1, 1)]
    points = np.unique(np.concatenate(parts))
    points = points[[contains(case, point) for point in points]]
    for _ in range(3):
        heights = case.height(points)
        padded = np.pad(heights, 1, constant_values=-inf)
        peaks = np.flatnonzero((heights >= padded[:-2]) & (heights >= padded[2:]))
        for peak in peaks[np.argsort(-heights[peaks])[:4]]:
            around = points[max(peak - 1, 0)], points[min(peak + 1, len(heights) - 1)]
            points = np.append(points, np.linspace(*around, 60))
        points = np.unique(points)
    return points


def contains(case: Case, point: float) -> bool:
    values = case.range
    if values.listed:
        return any(float(member) == point for member in values.listed)
    if values.whole:
        return point == round(point) and values.low <= point <= values.high
    above = point > values.low or (point == values.low and not values.low_open)
    return above and (point < values.high or (point == values.high and not values.high_open))


def fault(case: Case, result: Derivation) -> str | None:
    """What the dense search finds wrong with a result."""
    points = grid(case)
    heights = case.height(points)
    best = heights.max()
    slack = _TOLERANCE * (1 + abs(best))
    if best == -inf:
        return "the data are impossible"
    values, discrete = case.range, case.range.whole or bool(case.range.listed)
    if result.outcome == "none":
        opens = (
            values.low_open and not discrete,
            not values.listed and (values.high == inf or (values.high_open and not discrete)),
        )
        usable = heights[np.isfinite(heights)] if np.isfinite(heights).any() else heights
        rises = (
            is_open and end >= best - slack
            for is_open, end in zip(opens, usable[[0, -1]], strict=True)
        )
        return (
            None
            if best == inf or any(rises)
            else f"there is a maximum near {points[heights.argmax()]}"
        )
    [estimate] = result.estimates
    claimed = np.array([estimate.value] if result.outcome == "unique" else estimate.ties, float)
    if result.interval:
        low, high = np.clip(claimed, -1e6, 1e6)
        tried = np.linspace(low, high, 9)[1:-1]
        away = (points < low - 1e-3) | (points > high + 1e-3)
    else:
        tried = claimed
        away = np.all(
            abs(points[:, None] - claimed) > (1e-9 if discrete else 1e-2) * (1 + abs(claimed)),
            axis=1,
        )
        if not all(contains(case, point) for point in claimed):
            return f"{claimed} is outside the range"
    nudged = [
        case.height(tried * (1 + nudge)) for nudge in (0, *(() if discrete else (-1e-13, 1e-13)))
    ]
    if np.max(nudged, axis=0).min() < best - slack:
        return f"{points[heights.argmax()]} is better than {claimed}"
    missed = away & (heights >= best - slack / 1e4)
    return f"{points[missed][0]} is as good as {claimed}" if missed.any() else None


def grade(case: Case) -> tuple[str, str, float]:
    """The grade, its reason, and the seconds that the derivation took."""
    start = time.process_time()
    try:
        result = derive(declare(case.problem), Options())
    except ProblemError as error:
        heights = case.height(grid(case))
        # Refusal is right for impossible data, and for a model without the parameter.
        empty = heights.max() == -inf or np.ptp(heights) < _TOLERANCE
        return RIGHT if empty else UNSOLVED, str(error), time.process_time() - start
    seconds = time.process_time() - start
    if result.outcome == "unsolved":
        return UNSOLVED, result.message or "", seconds
    found = fault(case, result)
    return (WRONG, found, seconds) if found else (RIGHT, result.maximum or "", seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--start", type=int, default=0)
    arguments = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    times = []
    for seed in range(arguments.start, arguments.start + arguments.count):
        kind, case = draw(seed)
        verdict, reason, seconds = grade(case)
        tally.update((name, key) for name in (kind, "all") for key in (verdict, reason, "count"))
        times.append(seconds)
        if verdict != RIGHT:
            print(f"{verdict} {seed}: {reason}\n    {case.problem}", flush=True)
    columns = ("count", RIGHT, "proved", UNSOLVED, WRONG)
    print(f"{'':12}", *(f"{column:>9}" for column in columns))
    for kind in sorted({kind for kind, _ in tally}, key=lambda name: (name == "all", name)):
        print(f"{kind:12}", *(f"{tally[kind, column]:9}" for column in columns))
    print(f"median {statistics.median(times):.3f} s, slowest {max(times):.1f} s")
    return int(tally["all", WRONG] > 0 or tally["all", RIGHT] < 0.97 * arguments.count)


if __name__ == "__main__":
    sys.exit(main())
