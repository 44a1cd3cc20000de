"""Fit every family that scipy.stats also has, and compare the log-likelihoods.

    python benchmarks/scipy_fits.py [--samples 20] [FAMILY ...]

Both fits are scored by SciPy's own density. The exit status is 1 if symmle's is ever lower, or if
it gives up. "none" counts the samples for which symmle finds that no maximum exists.
"""

import argparse
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import optimize, stats

import symmle

SIZES = (3, 5, 10, 30, 200)
SCALES = (1, 1e-6, 1e9, 1)
SHIFT = 1e6  # every fourth sample of a family with a location


@dataclass
class Family:
    """`frozen` makes SciPy's distribution from our parameters a and b."""

    model: str
    frozen: Callable
    true: tuple
    fixed: dict = field(default_factory=dict)  # for a continuous fit
    bounds: Callable | None = None  # for a discrete fit, from the sample

    @property
    def name(self):
        return self.model.partition("(")[0]


AT_ZERO, STANDARD = {"floc": 0}, {"floc": 0, "fscale": 1}
UNIT, WIDE = (1e-9, 1 - 1e-9), (1e-3, 1e3)


def shape_and_scale(name, dist, shape):
    return Family(f"{name}(shape=a, scale=b)", lambda a, b: dist(a, scale=b), (shape, 2), AT_ZERO)


def scale_only(name, dist):
    return Family(f"{name}(scale=a)", lambda a: dist(scale=a), (2,), AT_ZERO)


def location_and_scale(name, dist):
    return Family(f"{name}(location=a, scale=b)", dist, (1, 2))


def discrete(model, frozen, true, **bounds):
    return Family(model, frozen, true, bounds=lambda x: bounds)


FAMILIES = [
    discrete("Bernoulli(a)", stats.bernoulli, (0.3,), p=(0, 1)),
    discrete("Binomial(8, a)", partial(stats.binom, 8), (0.3,), n=(8, 8), p=(0, 1)),
    discrete("Poisson(a)", stats.poisson, (3,), mu=(0, 100)),
    discrete("Geometric(a)", stats.geom, (0.3,), p=(1e-9, 1)),
    discrete(
        "GeometricFailures(a)", partial(stats.geom, loc=-1), (0.3,), p=(1e-9, 1), loc=(-1, -1)
    ),
    discrete("NegativeBinomial(size=a, p=b)", stats.nbinom, (2, 0.3), n=(1, 30), p=UNIT),
    discrete(
        "Hypergeometric(population=50, successes=a, draws=12)",
        lambda a: stats.hypergeom(50, a, 12),
        (20,),
        M=(50, 50),
        n=(0, 50),
        N=(12, 12),
    ),
    Family(
        "DiscreteUniform(a, b)",
        lambda a, b: stats.randint(a, b + 1),
        (3, 20),
        bounds=lambda x: {"low": (x.min() - 5, x.min()), "high": (x.max() + 1, x.max() + 6)},
    ),
    discrete(
        "BetaBinomial(10, a, b)", partial(stats.betabinom, 10), (2, 3), n=(10, 10), a=WIDE, b=WIDE
    ),
    discrete("LogSeries(a)", stats.logser, (0.8,), p=UNIT),
    discrete("Zipf(a)", stats.zipf, (2.2,), a=(1.001, 30)),
    discrete("YuleSimon(a)", stats.yulesimon, (2,), alpha=WIDE),
    Family("Uniform(a, b)", lambda a, b: stats.uniform(a, b - a), (1, 4)),
    location_and_scale("Normal", stats.norm),
    location_and_scale("Laplace", stats.laplace),
    location_and_scale("Cauchy", stats.cauchy),
    location_and_scale("Logistic", stats.logistic),
    location_and_scale("Gumbel", stats.gumbel_r),
    Family("ShiftedExponential(location=a, rate=b)", lambda a, b: stats.expon(a, 1 / b), (1, 2)),
    Family(
        "LogNormal(meanlog=a, sdlog=b)",
        lambda a, b: stats.lognorm(b, scale=np.exp(a)),
        (1, 0.7),
        AT_ZERO,
    ),
    Family("Exponential(mean=a)", lambda a: stats.expon(scale=a), (2,), AT_ZERO),
    scale_only("HalfNormal", stats.halfnorm),
    scale_only("Rayleigh", stats.rayleigh),
    scale_only("Maxwell", stats.maxwell),
    scale_only("Levy", stats.levy),
    shape_and_scale("Gamma", stats.gamma, 2.5),
    shape_and_scale("InverseGamma", stats.invgamma, 3),
    shape_and_scale("Weibull", stats.weibull_min, 1.7),
    shape_and_scale("Frechet", stats.invweibull, 2.5),
    shape_and_scale("Pareto", stats.pareto, 2.5),
    shape_and_scale("Lomax", stats.lomax, 1.5),
    shape_and_scale("LogLogistic", stats.fisk, 3),
    shape_and_scale("Gompertz", stats.gompertz, 0.2),
    Family(
        "Nakagami(shape=a, spread=b)",
        lambda a, b: stats.nakagami(a, scale=np.sqrt(b)),
        (1.5, 2),
        AT_ZERO,
    ),
    Family(
        "InverseGaussian(mean=a, shape=b)",
        lambda a, b: stats.invgauss(a / b, scale=b),
        (2, 3),
        AT_ZERO,
    ),
    Family("ChiSquared(a)", stats.chi2, (4,), STANDARD),
    Family("Beta(a, b)", stats.beta, (2, 3), STANDARD),
    Family("Power(a)", stats.powerlaw, (2,), STANDARD),
    Family("StudentT(a)", stats.t, (3,), STANDARD),
]


def sample(family, seed):
    rng = np.random.default_rng(seed)
    x = family.frozen(*family.true).rvs(SIZES[seed % len(SIZES)], random_state=rng)
    if family.bounds:
        return x
    x = np.array([float(f"{value:.6g}") for value in x])
    if family.fixed == STANDARD:
        return x
    shift = SHIFT if not family.fixed and seed % 4 == 3 else 0
    return np.array([float(f"{value:.13g}") for value in x * SCALES[seed % 4] + shift])


def score(frozen, x):
    return float((frozen.logpdf if hasattr(frozen.dist, "pdf") else frozen.logpmf)(x).sum())


def scipy_score(family, x):
    dist = family.frozen(*family.true).dist
    try:
        if family.bounds:
            search = partial(optimize.differential_evolution, rng=0)
            return -float(stats.fit(dist, x, family.bounds(x), optimizer=search).nllf())
        return score(dist(*dist.fit(x, **family.fixed)), x)
    except (RuntimeError, ValueError):
        return -np.inf


def compare(family, x):
    """The verdict, how much higher our log-likelihood is, and our seconds."""
    started = time.process_time()
    derivation = symmle.derive(model=family.model, data=x).derivation
    seconds = time.process_time() - started
    if derivation.outcome in ("none", "unsolved"):
        return derivation.outcome, 0.0, seconds
    found = {e.symbol.name: e.ties[0] if e.ties else e.value for e in derivation.estimates}
    values = np.array([found[name] for name in "ab"[: len(family.true)]])
    # A float may round an estimate at the edge of the support to just outside it.
    nudges = ((0, 0), (-4e-16, 4e-16), (0, -4e-16))
    near = (values + np.abs(values) * nudge[: len(values)] for nudge in nudges)
    ours = np.nanmax([-np.inf, *(score(family.frozen(*point), x) for point in near)])
    gain = ours - scipy_score(family, x)
    noise = 1e-8 * (1 + abs(ours))
    return "higher" if gain > 1e-6 else "equal" if gain >= -noise else "LOWER", gain, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*")
    parser.add_argument("--samples", type=int, default=20)
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)  # SciPy's, on the badly scaled samples
    verdicts = ("equal", "higher", "none", "LOWER", "unsolved")
    print(f"{'family':20}", *(f"{v:>8}" for v in verdicts), "best gain", "slowest s")
    totals = Counter()
    for family in FAMILIES:
        if options.families and family.name not in options.families:
            continue
        results = [compare(family, sample(family, seed)) for seed in range(options.samples)]
        counts = Counter(verdict for verdict, _, _ in results)
        totals += counts
        gain, slowest = (max(result[column] for result in results) for column in (1, 2))
        failed = [seed for seed, result in enumerate(results) if result[0] in verdicts[3:]]
        cells = (f"{counts[verdict]:8}" for verdict in verdicts)
        print(f"{family.name:20}", *cells, f"{gain:9.2g} {slowest:9.2f}", *failed, flush=True)
    print(f"{'all':20}", *(f"{totals[verdict]:8}" for verdict in verdicts))
    return int(totals["LOWER"] + totals["unsolved"] > 0)


if __name__ == "__main__":
    sys.exit(main())
