"""Seeded one-parameter problems, each with a log-likelihood written directly in NumPy."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb, inf
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

Formula = Callable[[Any, Any], Any]  # of the observations and the parameter


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    low_open: bool = True
    high_open: bool = True
    whole: bool = False
    listed: tuple[Fraction, ...] = ()

    def __str__(self) -> str:
        if self.listed:
            return f"theta in {{{', '.join(map(str, self.listed))}}}"
        if self.whole:
            last = "" if self.high == inf else f", {self.high}"
            return f"theta = {self.low}, {self.low + 1}, ...{last}"
        if self.low == -inf and self.high == inf:
            return "theta real"
        below = "" if self.low == -inf else f"{self.low} {'<' if self.low_open else '<='} "
        above = "" if self.high == inf else f" {'<' if self.high_open else '<='} {self.high}"
        return f"{below}theta{above}"


@dataclass(frozen=True)
class Case:
    """`marks` are values of the parameter at which the likelihood may have a kink or an edge."""

    keys: dict[str, Any]
    data: Sequence[float]
    log_density: Formula
    range: Range
    marks: Sequence[float] = ()

    def height(self, theta: Any) -> Any:
        with np.errstate(all="ignore"):
            x = np.array(self.data, float)[:, None]
            total = self.log_density(x, np.atleast_1d(theta)[None, :].astype(float)).sum(axis=0)
        return np.where(np.isnan(total), -inf, total)

    @property
    def problem(self) -> dict[str, Any]:
        return {**self.keys, "parameters": str(self.range), "data": list(self.data)}


def _size(rng: random.Random) -> int:
    return rng.choice([1, 1, 2, 2, 3, 4, 5, 6, 8, 12, 25])


def _reals(
    rng: random.Random, low: float, high: float, scales: Sequence[float] = (1,)
) -> list[float]:
    """Observations strictly between two numbers; at times all equal, tiny or huge."""
    scale, size = rng.choice(scales), _size(rng)
    steps = (
        [rng.randint(1, 99) for _ in range(size)]
        if rng.random() < 0.9
        else [rng.randint(1, 99)] * size
    )
    return [float(f"{(low + (high - low) * step / 100) * scale:.6g}") for step in steps]


def _counts(rng: random.Random, values: Sequence[int]) -> list[int]:
    """Observations among some values; at times all of them at one end."""
    pool = values if rng.random() < 0.8 else [rng.choice([values[0], values[-1]])]
    return rng.choices(pool, k=_size(rng))


def _part(rng: random.Random, whole: Range, share: float) -> Range:
    """The range, or with the given probability a part of it with open or closed ends."""
    if rng.random() > share:
        return whole
    low = whole.low if whole.low > -inf else -6
    span = min(whole.high - low, 12)
    first, second = (round(low + span * k / 20, 4) for k in sorted(rng.sample(range(1, 20), 2)))
    opens = rng.random() < 0.25, rng.random() < 0.25
    return rng.choice(
        [
            Range(first, second, *opens),
            Range(whole.low, second, whole.low_open, opens[1]),
            Range(first, whole.high, opens[0], whole.high_open),
        ]
    )


def _inside(condition: Any, value: Any) -> Any:
    return np.where(condition, value, -inf)


def table(rng: random.Random) -> Case:
    """Cells made by splitting those of a binomial or a geometric law, and merging the parts."""
    degree = rng.randint(1, 3)
    if rng.random() < 0.6:
        parts = [(Fraction(comb(degree, k)), k, degree - k) for k in range(degree + 1)]
    else:
        parts = [(Fraction(1), k, int(k < degree)) for k in range(degree + 1)]
    for _ in range(rng.randint(0, 3)):
        weight, up, down = parts.pop(rng.randrange(len(parts)))
        share = Fraction(rng.randint(1, 3), rng.choice([4, 5, 6]))
        parts += [(weight * share, up, down), (weight * (1 - share), up, down)]
    rng.shuffle(parts)
    size = rng.randint(2, len(parts))
    cells = [parts[k::size] for k in range(size)]

    def text(weight: Fraction, up: int, down: int) -> str:
        powers = [
            f"{base}^{k}".removesuffix("^1")
            for base, k in (("theta", up), ("(1 - theta)", down))
            if k
        ]
        return " ".join([f"({weight})"] * (weight != 1) + powers)

    def log_density(x: Any, t: Any) -> Any:
        masses = [sum(float(w) * t**up * (1 - t) ** down for w, up, down in cell) for cell in cells]
        return np.log(sum((x == k) * mass for k, mass in enumerate(masses)))

    pmf = {str(k): " + ".join(text(*part) for part in cell) for k, cell in enumerate(cells)}
    closed = rng.random() < 0.7
    values = _part(rng, Range(0, 1, not closed, not closed), 0.3)
    return Case({"pmf": pmf}, _counts(rng, range(size)), log_density, values)


_POSITIVE, _REAL, _UNIT = Range(0, inf), Range(-inf, inf), Range(0, 1)

# A density in the letter P, its support, its logarithm, P's range, and where the data lie.
_FAMILIES: list[tuple[str, str, Formula, Range, Any]] = [
    ("P exp(-P x)", "x > 0", lambda x, p: np.log(p) - p * x, _POSITIVE, (0, 5)),
    ("P x^(P - 1)", "0 < x < 1", lambda x, p: np.log(p) + (p - 1) * np.log(x), _POSITIVE, (0, 1)),
    (
        "P / (1 + x)^(P + 1)",
        "x > 0",
        lambda x, p: np.log(p) - (p + 1) * np.log1p(x),
        _POSITIVE,
        (0, 9),
    ),
    ("2 P x exp(-P x^2)", "x > 0", lambda x, p: np.log(p) - p * x**2, _POSITIVE, (0, 3)),
    ("P^2 x exp(-P x)", "x > 0", lambda x, p: 2 * np.log(p) - p * x, _POSITIVE, (0, 5)),
    (
        "P^2 (1 + x) exp(-P x)/(1 + P)",
        "x > 0",
        lambda x, p: 2 * np.log(p) - np.log1p(p) - p * x,
        _POSITIVE,
        (0, 5),
    ),
    (
        "exp(-x^2/(2 P))/sqrt(2 pi P)",
        "x real",
        lambda x, p: -np.log(p) / 2 - x**2 / (2 * p),
        _POSITIVE,
        (-3.01, 3),
    ),
    ("exp(-(x - P)^2/2)/sqrt(2 pi)", "x real", lambda x, p: -((x - p) ** 2) / 2, _REAL, (-4, 6)),
    (
        "exp(-(x - P)^2/(2 P))/sqrt(2 pi P)",
        "x real",
        lambda x, p: -np.log(p) / 2 - (x - p) ** 2 / (2 * p),
        _POSITIVE,
        (0, 6),
    ),
    ("1/(pi (1 + (x - P)^2))", "x real", lambda x, p: -np.log1p((x - p) ** 2), _REAL, (-4, 6)),
    ("1 + P (2 x - 1)", "0 < x < 1", lambda x, p: np.log1p(p * (2 * x - 1)), _UNIT, (0.001, 1)),
    (
        "P^x (1 - P)^(1 - x)",
        "x in {0, 1}",
        lambda x, p: xlogy(x, p) + xlogy(1 - x, 1 - p),
        _UNIT,
        range(2),
    ),
    (
        "P (1 - P)^(x - 1)",
        "x = 1, 2, ...",
        lambda x, p: np.log(p) + xlogy(x - 1, 1 - p),
        _UNIT,
        range(1, 8),
    ),
    ("exp(-P) P^x / x!", "x = 0, 1, ...", lambda x, p: xlogy(x, p) - p, _POSITIVE, range(9)),
]

# The letter P as a function of theta, by the ranges of P and of theta.
_MAPS: dict[Range, list[tuple[str, Callable[[Any], Any], Range]]] = {
    _POSITIVE: [
        ("(1/theta)", lambda t: 1 / t, _POSITIVE),
        ("(theta^2)", lambda t: t**2, _POSITIVE),
        ("(theta + 1)", lambda t: t + 1, Range(-1, inf)),
        ("(3 theta)", lambda t: 3 * t, _POSITIVE),
        ("sqrt(theta)", np.sqrt, _POSITIVE),
        ("exp(theta)", np.exp, _REAL),
        ("(theta/(1 - theta))", lambda t: t / (1 - t), _UNIT),
    ],
    _REAL: [
        ("(2 theta + 1)", lambda t: 2 * t + 1, _REAL),
        ("log(theta)", np.log, _POSITIVE),
        ("(theta^2)", lambda t: t**2, _REAL),
    ],
    _UNIT: [
        ("(1 - theta)", lambda t: 1 - t, _UNIT),
        ("(theta^2)", lambda t: t**2, _UNIT),
        ("(1/(1 + theta))", lambda t: 1 / (1 + t), _POSITIVE),
        ("exp(-theta)", lambda t: np.exp(-t), _POSITIVE),
        ("(1/4 + theta/2)", lambda t: 1 / 4 + t / 2, Range(0, 1, False, False)),
    ],
}


def _family(rng: random.Random, mapped: bool) -> Case:
    density, support, formula, values, span = rng.choice(_FAMILIES)
    text, change = "theta", lambda t: t
    if mapped:
        text, change, values = rng.choice(_MAPS[values])
    discrete = isinstance(span, range)
    scales = (1, 1, 1, 1e-3, 1e3) if support == "x > 0" else (1,)
    data = _counts(rng, span) if discrete else _reals(rng, *span, scales)
    keys = {"pmf" if discrete else "pdf": density.replace("P", text), "support": support}
    return Case(keys, data, lambda x, t: formula(x, change(t)), values)


def transformed(rng: random.Random) -> Case:
    return _family(rng, mapped=True)


def restricted(rng: random.Random) -> Case:
    case = _family(rng, mapped=rng.random() < 0.3)
    return Case(case.keys, case.data, case.log_density, _part(rng, case.range, 1))


def support(rng: random.Random) -> Case:
    k, slack = rng.randint(2, 4), 1 + 1e-13
    density, where, formula, values, span, edges = rng.choice(
        [
            (
                f"{k} x^{k - 1}/theta^{k}",
                "0 < x < theta",
                lambda x, t: _inside(x <= t, -k * np.log(t)),
                _POSITIVE,
                (0, 9),
                lambda x: [x],
            ),
            (
                "1/(2 theta)",
                "-theta < x < theta",
                lambda x, t: _inside(abs(x) <= t, -np.log(t)),
                _POSITIVE,
                (-5.01, 5),
                lambda x: [abs(x)],
            ),
            (
                f"1/({k - 1} theta)",
                f"theta < x < {k} theta",
                lambda x, t: _inside((t <= x) & (x <= k * t * slack), -np.log(t)),
                _POSITIVE,
                (3, 5.5),
                lambda x: [x, x / k],
            ),
            (
                f"1/{k}",
                f"theta < x < theta + {k}",
                lambda x, t: _inside((t <= x) & (x <= (t + k) * slack), 0.0),
                _REAL,
                (3, 5),
                lambda x: [x, x - k],
            ),
            (
                f"{k} exp(-{k}(x - theta))",
                "x > theta",
                lambda x, t: _inside(t <= x, k * t),
                _REAL,
                (-3, 8),
                lambda x: [x],
            ),
            (
                f"{k} theta^{k}/x^{k + 1}",
                "x > theta",
                lambda x, t: _inside(t <= x, k * np.log(t)),
                _POSITIVE,
                (0, 9),
                lambda x: [x],
            ),
            (
                "1/theta^2",
                "0 < x < theta^2",
                lambda x, t: _inside(x <= t**2 * slack, -2 * np.log(t)),
                _POSITIVE,
                (0, 9),
                lambda x: [x**0.5],
            ),
            (
                "theta",
                "0 < x < 1/theta",
                lambda x, t: _inside(x * t <= slack, np.log(t)),
                _POSITIVE,
                (0, 2),
                lambda x: [1 / x],
            ),
            (
                "2 (theta - x)/theta^2",
                "0 < x < theta",
                lambda x, t: np.log(t - x) - 2 * np.log(t),
                _POSITIVE,
                (0, 5),
                lambda x: [x],
            ),
            (
                "exp(-(x - theta)/theta)/theta",
                "x > theta",
                lambda x, t: _inside(t <= x, -x / t - np.log(t)),
                _POSITIVE,
                (0, 9),
                lambda x: [x],
            ),
            (
                "2 (x - theta) exp(-(x - theta)^2)",
                "x > theta",
                lambda x, t: np.log(x - t) - (x - t) ** 2,
                _REAL,
                (0, 3),
                lambda x: [x],
            ),
        ]
    )
    data = _reals(rng, *span)
    marks = [edge for x in data for edge in edges(x)]
    return Case({"pdf": density, "support": where}, data, formula, _part(rng, values, 0.25), marks)


def kinked(rng: random.Random) -> Case:
    k = rng.randint(2, 4)
    keys, formula, values, span = rng.choice(
        [
            (
                {"pdf": f"exp(-abs(x - theta)/{k})/{2 * k}", "support": "x real"},
                lambda x, t: -abs(x - t) / k,
                _REAL,
                (-4, 6),
            ),
            (
                {"pdf": "exp(-abs(log(x/theta)))/(2 x)", "support": "x > 0"},
                lambda x, t: -abs(np.log(x / t)),
                _POSITIVE,
                (0, 9),
            ),
            (
                {
                    "pdf": f"cases({k}/{k + 1} exp({k}(x - theta)) if x < theta; "
                    f"{k}/{k + 1} exp(theta - x) if x >= theta)"
                },
                lambda x, t: np.minimum(k * (x - t), t - x),
                _REAL,
                (-4, 6),
            ),
            (
                {
                    "pdf": "cases(2 x/theta if 0 <= x < theta; "
                    "2 (1 - x)/(1 - theta) if theta <= x <= 1)"
                },
                lambda x, t: np.log(np.minimum(x / t, (1 - x) / (1 - t))),
                _UNIT,
                (0, 1),
            ),
            (
                {"pdf": "1/(2 (1 + abs(x - theta))^2)", "support": "x real"},
                lambda x, t: -2 * np.log1p(abs(x - t)),
                _REAL,
                (-4, 6),
            ),
            (
                {"pdf": "exp(-abs(x - theta)/theta)/(2 theta)", "support": "x real"},
                lambda x, t: -abs(x - t) / t - np.log(t),
                _POSITIVE,
                (0, 6),
            ),
            (
                {
                    "pdf": f"({k} - abs(x - theta))/{k * k}",
                    "support": f"theta - {k} < x < theta + {k}",
                },
                lambda x, t: np.log(k - abs(x - t)),
                _REAL,
                (1, 4),
            ),
        ]
    )
    data = _reals(rng, *span)
    return Case(keys, data, formula, _part(rng, values, 0.25), data)


def finite(rng: random.Random) -> Case:
    if rng.random() < 0.5:
        case = _family(rng, mapped=False)
        tenths = range(1, 10) if case.range == _UNIT else range(1, 50)
        listed = tuple(Fraction(k, 10) for k in sorted(rng.sample(tenths, rng.randint(2, 6))))
        return Case(case.keys, case.data, case.log_density, Range(0, inf, listed=listed))
    rows, columns = rng.randint(2, 4), rng.randint(2, 4)
    weights = np.array(
        [[rng.randint(int(0 in (r, c)), 3) for c in range(columns)] for r in range(rows)]
    )
    totals = weights.sum(axis=0)
    pmf = {
        str(r): [str(Fraction(int(w), int(t))) for w, t in zip(row, totals, strict=True)]
        for r, row in enumerate(weights)
    }
    return Case(
        {"pmf": pmf},
        _counts(rng, range(rows)),
        lambda x, t: np.log((weights / totals)[x.astype(int), t.astype(int) - 1]),
        Range(0, inf, listed=tuple(map(Fraction, range(1, columns + 1)))),
    )


def _log_choose(n: Any, k: Any) -> Any:
    return _inside(n >= k, gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def integer(rng: random.Random) -> Case:
    tagged, caught, p = rng.randint(3, 30), rng.randint(2, 12), rng.randint(1, 9) / 10
    most, start = (
        min(tagged, caught),
        Range(rng.choice([1, 1, 3]), rng.choice([inf, inf, 40]), whole=True),
    )
    kind = rng.randrange(6)
    if kind == 0:
        density = (
            f"binomial({tagged}, x) binomial(theta - {tagged}, {caught} - x)"
            f"/binomial(theta, {caught})"
        )
        return Case(
            {"pmf": density, "support": f"x = 0, 1, ..., {most}" if most > 2 else "x in {0, 1, 2}"},
            _counts(rng, range(most + 1))[: rng.choice([1, 1, 3])],
            lambda x, t: _log_choose(t - tagged, caught - x) - _log_choose(t, caught),
            Range(tagged + caught, inf, whole=True),
        )
    if kind == 1:
        keys = {"model": f"Binomial(theta, {p})"}
        return Case(
            keys, _counts(rng, range(12)), lambda x, t: _log_choose(t, x) + t * np.log1p(-p), start
        )
    if kind == 2:
        keys = {"pmf": "1/theta", "support": "x = 1, 2, ..., theta"}
        return Case(
            keys, _counts(rng, range(1, 40)), lambda x, t: _inside(x <= t, -np.log(t)), start
        )
    if kind == 3:
        keys = {"pdf": "x^(theta - 1) exp(-x)/(theta - 1)!", "support": "x > 0"}
        return Case(keys, _reals(rng, 0, 12), lambda x, t: t * np.log(x) - gammaln(t), start)
    while (case := _family(rng, mapped=False)).range == _UNIT:
        continue
    return Case(case.keys, case.data, case.log_density, start)


KINDS = (table, transformed, restricted, support, kinked, finite, integer)


def draw(seed: int) -> tuple[str, Case]:
    kind = KINDS[seed % len(KINDS)]
    return kind.__name__, kind(random.Random(seed))
