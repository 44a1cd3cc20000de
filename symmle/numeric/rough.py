"""SciPy's local methods, for where Newton's does not apply: kinks and curved constraints."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from symmle.errors import Unsolved
from symmle.notation import build
from symmle.notation.calculus import derivative
from symmle.notation.rows import Floats
from symmle.notation.sets import is_equation
from symmle.notation.tree import Node, Rel
from symmle.numeric.chart import difference
from symmle.numeric.climb import Ascent, Climbers
from symmle.numeric.newton import Newton, fraction
from symmle.numeric.records import Summit
from symmle.numeric.summit import cleaned, converged
from symmle.numeric.surface import Surface

_SIMPLEX_ROUNDS = 2


def at_kink(ascent: Ascent, climber: Climbers, landmarks: Floats) -> Climbers:
    """The climber taken to the top by the simplex method, and onto an observation there."""
    from scipy.optimize import minimize

    surface = ascent.surface

    def depth(steps: Floats, origin: Floats, basis: Floats) -> float:
        return -float(surface.rough(origin + basis @ steps))

    for _ in range(_SIMPLEX_ROUNDS):
        origin, basis = climber.at[0], climber.basis[0]
        size = basis.shape[1]
        if not size:
            break
        simplex = np.vstack([np.zeros(size), 300 * np.eye(size)])
        options: Any = {
            "initial_simplex": simplex,
            "xatol": 1e-6,
            "fatol": 1e-13,
            "maxfev": 150 * size,
        }
        found = minimize(depth, simplex[0], (origin, basis), "Nelder-Mead", options=options)
        before, climber = climber.heights[0], ascent((origin + basis @ found.x)[None])
        if climber.heights[0] < before + 1e-9:
            break
    for index, column in enumerate(surface.chart.columns):
        values = surface.chart.place(climber.at).values
        values[0, column] = landmarks[np.abs(landmarks - values[0, column]).argmin()]
        moved = np.array(climber.at)
        moved[0, index] = surface.chart.locate(values)[0, index]
        if surface.rough(moved)[0] >= climber.heights[0] - 4 * climber.noise[0]:
            climber.at[:] = moved
    return climber


def on_walls(surface: Surface, conditions: list[Node], starts: Floats) -> Iterator[Summit]:
    """Local maxima under conditions that no chart follows, from each row of values of `starts`.

    `conditions` are all that restrict the unknowns, as single relations.
    """
    from scipy.optimize import minimize

    objective = surface.objective
    unknowns = objective.unknowns
    gaps = [difference(condition) for condition in conditions]

    def function(node: Node, sign: int, scale: Floats) -> dict[str, Any]:
        slopes = [derivative(node, symbol) for symbol in unknowns]

        def values(z: Floats, trees: list[Node]) -> Floats:
            at = surface.base.bind(dict(zip(unknowns, z * scale, strict=True)))
            return sign * np.array([at.value(tree) for tree in trees])

        return {
            "fun": lambda z: np.nan_to_num(values(z, [node])[0], nan=-sign * 1e30),
            "jac": lambda z: np.nan_to_num(values(z, slopes) * scale),
        }

    for start in starts:
        scale = np.where(start == 0, 1.0, np.abs(start))
        constraints: list[Any] = [
            {"type": "eq" if is_equation(condition) else "ineq", **function(gap, 1, scale)}
            for condition, gap in zip(conditions, gaps, strict=True)
            if gap is not None
        ]
        found = minimize(
            x0=start / scale,
            method="SLSQP",
            constraints=constraints,
            options={"ftol": 1e-12, "maxiter": 60},
            **function(objective.body, -1, scale),
        )
        if found.success and (summit := _on_active(surface, conditions, found.x * scale, scale)):
            yield summit


def _on_active(
    surface: Surface, conditions: list[Node], values: Floats, scale: Floats
) -> Summit | None:
    """The root of the Lagrange equations nearby, if it is a strict local maximum."""
    from scipy.linalg import null_space

    objective = surface.objective
    at = surface.base.bind(dict(zip(objective.unknowns, values, strict=True)))
    active: dict[Rel, Node] = {}
    for condition in conditions:
        if (gap := difference(condition)) is not None and isinstance(condition, Rel):
            size = sum(
                abs(at.value(derivative(gap, s)) * x)
                for s, x in zip(objective.unknowns, scale, strict=True)
            )
            if abs(at.value(gap)) <= 1e-7 * size:
                active[condition] = gap
    newton = Newton(
        objective, surface.balls if surface.cheap else surface.base, {}, list(active.values())
    )
    root = converged(newton, [fraction(value) for value in values], scale * 1e-3, 12)
    if root is None:
        return None
    if any("=" not in condition.relations[0] for condition in active):
        raise Unsolved("the likelihood rises towards a curved boundary that the range leaves out")
    tangents = scale[:, None] * null_space(newton.normals(root.at) * scale)
    if tangents.size and np.linalg.eigvalsh(root.curvature(tangents)).max() > -1e-9:
        return None
    edges = tuple(build.equal(*c.sides) for c in active if not is_equation(c))
    return Summit(cleaned(root.at, scale), root.height, edges)
