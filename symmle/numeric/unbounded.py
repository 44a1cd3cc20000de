"""Spikes that no climber finds: a term in log(distance) that grows without bound at an edge.

Such a spike may stand below the visible summits as far as floats reach, so it is recognized by its
slope and not by its height.
"""

from __future__ import annotations

import math

import numpy as np

from symmle.notation.order import infinite
from symmle.notation.rows import Floats
from symmle.notation.tree import Stat, walk
from symmle.numeric.climb import Ascent
from symmle.numeric.paths import escape, exact_points, significant, towards
from symmle.numeric.records import Escape
from symmle.numeric.starts import Starts
from symmle.numeric.surface import Surface

_DEPTHS = np.array([40.0, 80.0, 160.0, 320.0])  # in the logarithm of a distance
_DECADES = (1, 2, 5, 10, 20, 50, 100, 200)
_CONFIRMING_DIGITS = 400
_SHOWN = 5


def _diverges(heights: Floats, noise: Floats) -> Floats:
    """Whether heights at the doubling depths grow for ever: by steps that keep, or double."""
    gains = np.diff(heights, axis=-1)
    more = np.diff(gains, axis=-1)
    steady = (gains > 0.1).all(axis=-1) & (more > -1e-6).all(axis=-1)
    speeding = (more[..., 0] > 1) & (more[..., 1] > 1.8 * more[..., 0])
    sound = np.isfinite(heights) & (noise < 0.01 + 1e-9 * np.abs(heights))
    return np.asarray(sound.all(axis=-1) & (steady | speeding))


def _rays(surface: Surface, bases: Floats, index: int, sign: int, depths: Floats) -> Floats:
    points = np.repeat(bases[:, None], len(depths), axis=1)
    points[..., index] = sign * (depths if surface.chart.logarithmic[index] else np.exp(depths))
    return points


def _bases(starts: Starts, summits: Floats, count: int) -> Floats:
    """The summits, and their like with locations exactly on observations and other values anew."""
    chart, random = starts.surface.chart, starts.random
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
    return np.unique(np.concatenate([summits, points, moved]), axis=0)


def spike(
    ascent: Ascent, full: Surface, starts: Starts, summits: Floats, height: float, count: int
) -> Escape | None:
    """A path on which the objective exceeds every bound. `height` is the best seen so far."""
    surface = ascent.surface
    axes = surface.chart.axes
    bases = _bases(starts, summits, count) if len(axes) > 1 else summits[:1]
    for index, axis in enumerate(axes):
        for sign in () if axis.discrete else (-1, 1):
            # Most rays fall away at once, and need no more values.
            first = surface.rough(_rays(surface, bases, index, sign, _DEPTHS[:1]))[:, 0]
            likely = np.argsort(-first)[: np.sum(first > height - 1e4 - 100 * abs(height))]
            rays = _rays(surface, bases[likely], index, sign, _DEPTHS)
            for ray in rays[_diverges(*surface.heights(rays))][:3]:
                if _confirmed(full, ray):
                    return _straight(full, ray[0], index, sign, height)
    for index, axis in enumerate(axes):
        for sign in (-1, 1) if len(axes) > 1 and not axis.discrete else ():
            # At an end of the support the others may have to follow the unknown.
            end = surface.chart.end(summits[0], index, sign > 0)
            if any(isinstance(node, Stat) for node in walk(end)):
                found = _followed(ascent, starts, summits[0], index, sign)
                if found is not None and _confirmed(full, found):
                    return _curved(ascent, found, index, sign)
    return None


def _confirmed(surface: Surface, ray: Floats) -> bool:
    """Whether the growth is there on all the data, and is no artefact of floats."""
    if surface.cheap:
        return bool(_diverges(*surface.exactly(ray, _CONFIRMING_DIGITS)))
    return bool(_diverges(*surface.heights(ray)))


def _followed(ascent: Ascent, starts: Starts, base: Floats, index: int, sign: int) -> Floats | None:
    bases = np.concatenate([base[None], starts.draw(60, np.tile(base, (60, 1)))])
    rays = _rays(ascent.surface, bases, index, sign, _DEPTHS)
    best = rays[starts.scores(rays).argmax(axis=0), np.arange(len(_DEPTHS))]
    found = ascent(best, held=[index])
    return found.at if _diverges(found.heights, found.noise) else None


def _decades(surface: Surface, base: Floats, index: int, sign: int) -> Floats:
    """The points at which the unknown is a power of ten from its end, or is one itself."""
    end = surface.chart.end(base, index, sign > 0)
    sizes = 10.0 ** (np.array(_DECADES) * (1 if infinite(end) else -1))
    points = np.tile(base, (len(sizes), 1))
    points[:, index] = towards(surface.chart, base, index, sign, sizes)
    return points[np.isfinite(points[:, index])]


def _straight(surface: Surface, base: Floats, index: int, sign: int, height: float) -> Escape:
    """The ray from round values, as far as it takes to pass the visible summits."""
    chart = surface.chart
    base = np.array(base)
    base[index] = sign * 20.0 if chart.logarithmic[index] else base[index]
    for other, column in enumerate(chart.columns):
        for digits in () if other == index else (1, 2, 3):
            values = chart.place(base[None]).values
            values[0, column] = significant(values[0, column], digits)
            rounded = np.where(np.arange(len(base)) == other, chart.locate(values)[0], base)
            ray = _rays(surface, np.array([base, rounded]), index, sign, _DEPTHS)
            heights, noise = surface.heights(ray)
            if _diverges(heights, noise)[1] and heights[1, -1] > heights[0, -1] - 20:
                base = rounded
                break
    points = _decades(surface, base, index, sign)
    heights = surface.heights(points, careful=True)[0]
    last = int(np.argmax(np.append(heights[:-1] > height + 1, True)))
    shown = points[max(0, last + 1 - _SHOWN) : max(_SHOWN, last + 1)]
    path = exact_points(chart, shown)
    others = {point[: chart.columns[index]] + point[chart.columns[index] + 1 :] for point in path}
    return escape(chart, base, index, sign, math.inf, path, straight=len(others) == 1)


def _curved(ascent: Ascent, ray: Floats, index: int, sign: int) -> Escape:
    points = _decades(ascent.surface, ray[0], index, sign)[-_SHOWN:]
    nearest = np.abs(points[:, index, None] - ray[:, index]).argmin(axis=1)
    guesses = np.where(np.arange(ray.shape[1]) == index, points, ray[nearest])
    path = exact_points(ascent.surface.chart, ascent(guesses, held=[index]).at)
    return escape(ascent.surface.chart, ray[0], index, sign, math.inf, path)
