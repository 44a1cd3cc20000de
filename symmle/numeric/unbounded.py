"""Spikes that no climber finds: a term in log(distance) that grows without bound at an edge.

Such a spike may stand below the visible summits as far as floats reach, so it is recognized by its
slope and not by its height.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from symmle.notation import build
from symmle.notation.order import infinite
from symmle.notation.rows import Floats
from symmle.notation.tree import Stat, walk
from symmle.numeric.climb import Ascent
from symmle.numeric.newton import fraction
from symmle.numeric.paths import escape, significant, towards
from symmle.numeric.records import Escape, Mask
from symmle.numeric.starts import Starts
from symmle.numeric.surface import Surface

_DEPTHS = np.array([40.0, 80.0, 160.0, 320.0])  # in the logarithm of a distance
_SHALLOW_DEPTHS = np.array([14.0, 18.0, 22.0, 26.0])  # relative to the end
_DECADES = (1, 2, 5, 10, 20, 50, 100, 150, 200, 250)
_CONFIRMING_DIGITS = 400
_SHOWN = 5


def _sound(heights: Floats, noise: Floats) -> Mask:
    return np.asarray((np.isfinite(heights) & (noise < 0.01 + 1e-9 * np.abs(heights))).all(axis=-1))


def _diverges(heights: Floats, noise: Floats) -> Mask:
    """Whether heights at the doubling depths grow like a logarithm of the depth, or a power."""
    gains = np.diff(heights, axis=-1)
    ratios = gains[..., 1:] / gains[..., :-1]
    slack = 1e-7 + 20 * noise.max(axis=-1) / gains[..., 0]
    lasting = (ratios[..., 0] > 1 - slack) & (ratios[..., 1] > ratios[..., 0] - slack)
    return np.asarray(_sound(heights, noise) & (gains[..., 0] > 0.1) & lasting)


def _overtakes(heights: Floats, noise: Floats) -> bool:
    """Whether a term in the depth is there to outgrow one in its logarithm, in the end."""
    first, second = np.diff(heights, 2)
    return bool(_sound(heights, noise) and first > 1 and 1.8 < second / first < 2.2)


def _steady(heights: Floats, noise: Floats) -> Mask:
    """Whether heights at evenly spaced depths grow by equal steps."""
    gains = np.diff(heights, axis=-1)
    least = gains.min(axis=-1)
    even = np.ptp(gains, axis=-1) < 0.01 * least
    return np.asarray(_sound(heights, noise) & (least > 0.1) & even)


def _rays(surface: Surface, bases: Floats, index: int, sign: int, depths: Floats) -> Floats:
    points = np.repeat(bases[:, None], len(depths), axis=1)
    points[..., index] = sign * (depths if surface.chart.logarithmic[index] else np.exp(depths))
    return points


def _bases(starts: Starts, summits: Floats, count: int) -> Floats:
    """The summits, and their like with locations exactly on observations and other values anew."""
    chart, random = starts.surface.chart, starts.random
    # From a base that is itself far out, a ray may only lead back.
    far = np.where(chart.logarithmic, starts.far, np.exp(starts.far))
    summits = np.where(np.isfinite(summits), summits.clip(-far, far), summits)
    like = summits[np.arange(count) % len(summits)]
    points = np.where(random.random(like.shape) < 0.3, starts.draw(count, like), like)
    values = chart.place(points).values
    landmarks = np.append(starts.landmarks, 0.0)
    nearest = landmarks[np.abs(values[..., None] - landmarks).argmin(axis=-1)]
    frequent = landmarks[np.minimum(random.geometric(0.4, values.shape), len(landmarks)) - 1]
    kind = random.random(values.shape)
    moved = chart.locate(np.select([kind < 0.4, kind < 0.7], [nearest, frequent], values))
    discrete = np.array([axis.discrete for axis in chart.axes])
    moved = np.where(np.isfinite(moved) & ~discrete, moved, points)
    bases = np.unique(np.concatenate([summits, points, moved]), axis=0)
    return np.asarray(bases[((np.abs(bases) <= far) | np.isinf(bases)).all(axis=1)])


def spike(
    ascent: Ascent, full: Surface, starts: Starts, summits: Floats, height: float, count: int
) -> Escape | None:
    """A path on which the objective exceeds every bound. `height` is the best seen so far."""
    surface = ascent.surface
    axes = surface.chart.axes
    bases = _bases(starts, summits, count) if len(axes) > 1 else summits[:1]
    ends = [
        (index, sign) for index, axis in enumerate(axes) if not axis.discrete for sign in (-1, 1)
    ]
    for index, sign in ends:
        # Most rays fall away at once, and need no more values.
        first = surface.rough(_rays(surface, bases, index, sign, _DEPTHS[:1]))[:, 0]
        likely = np.argsort(-first)[: np.sum(first > height - 1e4 - 100 * abs(height))]
        rays = _rays(surface, bases[likely], index, sign, _DEPTHS)
        for ray in rays[_diverges(*surface.heights(rays))][:3]:
            if _diverges(*_confirming(full, ray)):
                return _straight(full, ray[0], index, sign, height, _deep)
    for index, sign in ends:
        if not any(
            isinstance(n, Stat) for n in walk(surface.chart.end(summits[0], index, sign > 0))
        ):
            continue
        # At an end of the support the others may have to follow the unknown.
        ray = _followed(ascent, starts, summits[0], index, sign)
        if _overtakes(*surface.heights(ray)) and _overtakes(*_confirming(full, ray)):
            return _curved(ascent, ray, index, sign)
        steady = np.flatnonzero(_shallow(surface, bases, index, sign))
        if len(steady) and _shallow(full, bases[steady[:1]], index, sign)[0]:
            return _straight(full, bases[steady[0]], index, sign, -np.inf, _shallow)
    return _pole(full, starts.landmarks, summits[0])


def _pole(surface: Surface, landmarks: Floats, summit: Floats) -> Escape | None:
    """A spike inside the range, where an unknown meets an observation."""
    values = surface.chart.place(summit[None]).values[0]
    for column in surface.chart.columns:
        nearest = landmarks[np.abs(landmarks - values[column]).argmin()]
        unit = 10.0 ** math.ceil(math.log10(abs(nearest) or 1.0))
        if abs(nearest - values[column]) > 1e-6 * unit:
            continue
        gaps = unit * 10.0 ** -np.arange(5, 13, 2)
        points = np.tile(values, (len(gaps), 1))
        points[:, column] = nearest + gaps
        if _steady(surface.at(points), 0 * gaps):
            path = tuple(tuple(map(fraction, point)) for point in points)
            end = build.decimal(fraction(nearest), places=400)
            exact = tuple(fraction(significant(gap, 1)) for gap in gaps)
            return Escape(surface.chart.unknowns[column], end, "+", math.inf, path, exact, True)
    return None


def _confirming(surface: Surface, ray: Floats) -> tuple[Floats, Floats]:
    """The heights on all the data, and free of the artefacts of floats where that is affordable."""
    return surface.exactly(ray, _CONFIRMING_DIGITS) if surface.cheap else surface.heights(ray)


def _deep(surface: Surface, bases: Floats, index: int, sign: int) -> Mask:
    return _diverges(*surface.heights(_rays(surface, bases, index, sign, _DEPTHS)))


def _shallow(surface: Surface, bases: Floats, index: int, sign: int) -> Mask:
    """The test for a distance that the formula rounds away, as in 1 − x/θ."""
    rays = _rays(surface, bases, index, sign, _SHALLOW_DEPTHS)
    ends = surface.chart.place(rays[:, -1]).anchors[:, surface.chart.columns[index]]
    rays[..., index] -= sign * np.log(np.abs(ends))[:, None]
    return _steady(*surface.heights(rays))


def _followed(ascent: Ascent, starts: Starts, base: Floats, index: int, sign: int) -> Floats:
    bases = np.concatenate([base[None], starts.draw(60, np.tile(base, (60, 1)))])
    rays = _rays(ascent.surface, bases, index, sign, _DEPTHS)
    best = rays[starts.scores(rays).argmax(axis=0), np.arange(len(_DEPTHS))]
    return ascent(best, held=[index]).at


def _decades(surface: Surface, base: Floats, index: int, sign: int) -> Floats:
    """The points at which the unknown is a power of ten from its end, or is one itself."""
    end = surface.chart.end(base, index, sign > 0)
    sizes = 10.0 ** (np.array(_DECADES) * (1 if infinite(end) else -1))
    points = np.tile(base, (len(sizes), 1))
    points[:, index] = towards(surface.chart, base, index, sign, sizes)
    return points[np.isfinite(points[:, index])]


def _straight(
    surface: Surface,
    base: Floats,
    index: int,
    sign: int,
    height: float,
    rises: Callable[[Surface, Floats, int, int], Mask],
) -> Escape:
    """The ray from round values, as far as it takes to pass the visible summits."""
    chart = surface.chart
    base = np.array(base)
    base[index] = sign * 20.0 if chart.logarithmic[index] else base[index]
    for other, column in enumerate(chart.columns):
        for digits in () if other == index else (1, 2, 3):
            values = chart.place(base[None]).values
            values[0, column] = significant(values[0, column], digits)
            rounded = np.where(np.arange(len(base)) == other, chart.locate(values)[0], base)
            before, after = surface.rough(np.array([base, rounded]))
            if after > before - 20 and rises(surface, rounded[None], index, sign)[0]:
                base = rounded
                break
    points = _decades(surface, base, index, sign)
    heights = surface.heights(points, careful=True)[0]
    # The spike may start behind a valley.
    first = int(np.where(heights > -np.inf, heights, np.inf)[:_SHOWN].argmin())
    last = max(first + _SHOWN, int(np.argmax(np.append(heights[:-1] > height + 1, True))) + 1)
    last = min(last, int(np.flatnonzero(heights > -np.inf)[-1]) + 1)
    return escape(chart, points[max(first, last - _SHOWN) : last], index, sign, math.inf)


def _curved(ascent: Ascent, ray: Floats, index: int, sign: int) -> Escape:
    points = _decades(ascent.surface, ray[0], index, sign)[-_SHOWN:]
    nearest = np.abs(points[:, index, None] - ray[:, index]).argmin(axis=1)
    guesses = np.where(np.arange(ray.shape[1]) == index, points, ray[nearest])
    return escape(ascent.surface.chart, ascent(guesses, [index]).at, index, sign, math.inf)
