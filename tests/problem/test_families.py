"""Each form of each family against scipy.stats, or against its total where scipy lacks it."""

import numpy as np
import pytest
from scipy import integrate, stats

from symmle.notation import evaluate, sets
from symmle.problem.families import VARIABLE, catalogue

R = 2**0.5
# (family, its keywords in order): (arguments, the same distribution in scipy)
CASES = {
    "Bernoulli p": ([0.3], stats.bernoulli(0.3)),
    "Binomial n p": ([6, 0.3], stats.binom(6, 0.3)),
    "Poisson mean": ([2.5], stats.poisson(2.5)),
    "Geometric p": ([0.3], stats.geom(0.3)),
    "GeometricFailures p": ([0.3], stats.geom(0.3, loc=-1)),
    "NegativeBinomial size p": ([2.5, 0.3], stats.nbinom(2.5, 0.3)),
    "NegativeBinomial successes p": ([3, 0.3], stats.nbinom(3, 0.3, loc=3)),
    "NegativeBinomial size mean": ([2, 6], stats.nbinom(2, 0.25)),
    "Hypergeometric population successes draws": ([20, 7, 5], stats.hypergeom(20, 7, 5)),
    "DiscreteUniform low high": ([2, 7], stats.randint(2, 8)),
    "BetaBinomial n alpha beta": ([6, 2, 3], stats.betabinom(6, 2, 3)),
    "LogSeries p": ([0.7], stats.logser(0.7)),
    "Zipf exponent": ([2.5], stats.zipf(2.5)),
    "YuleSimon shape": ([2.5], stats.yulesimon(2.5)),
    "Borel rate": ([0.3], None),
    "Uniform low high": ([2, 5], stats.uniform(2, 3)),
    "Normal mean sd": ([1, 2], stats.norm(1, 2)),
    "Normal mean variance": ([1, 2], stats.norm(1, R)),
    "Normal mean precision": ([1, 2], stats.norm(1, 1 / R)),
    "LogNormal meanlog sdlog": ([1, 2], stats.lognorm(2, scale=np.e)),
    "LogNormal meanlog varlog": ([1, 2], stats.lognorm(R, scale=np.e)),
    "HalfNormal scale": ([2], stats.halfnorm(scale=2)),
    "Exponential rate": ([2], stats.expon(scale=0.5)),
    "Exponential mean": ([2], stats.expon(scale=2)),
    "ShiftedExponential location rate": ([1, 2], stats.expon(1, 0.5)),
    "ShiftedExponential location scale": ([1, 2], stats.expon(1, 2)),
    "Gamma shape rate": ([3, 2], stats.gamma(3, scale=0.5)),
    "Gamma shape scale": ([3, 2], stats.gamma(3, scale=2)),
    "InverseGamma shape scale": ([3, 2], stats.invgamma(3, scale=2)),
    "ChiSquared df": ([3], stats.chi2(3)),
    "Beta alpha beta": ([3, 2], stats.beta(3, 2)),
    "Kumaraswamy a b": ([3, 2], None),
    "Power shape": ([3], stats.powerlaw(3)),
    "Power shape scale": ([3, 2], stats.powerlaw(3, scale=2)),
    "Weibull shape scale": ([3, 2], stats.weibull_min(3, scale=2)),
    "Weibull shape rate": ([3, 2], stats.weibull_min(3, scale=0.5)),
    "Frechet shape scale": ([3, 2], stats.invweibull(3, scale=2)),
    "Rayleigh scale": ([2], stats.rayleigh(scale=2)),
    "Maxwell scale": ([2], stats.maxwell(scale=2)),
    "Nakagami shape spread": ([3, 2], stats.nakagami(3, scale=R)),
    "Pareto shape scale": ([3, 2], stats.pareto(3, scale=2)),
    "Lomax shape scale": ([3, 2], stats.lomax(3, scale=2)),
    "LogLogistic shape scale": ([3, 2], stats.fisk(3, scale=2)),
    "Gompertz shape scale": ([3, 2], stats.gompertz(3, scale=2)),
    "InverseGaussian mean shape": ([3, 2], stats.invgauss(1.5, scale=2)),
    "Levy scale": ([2], stats.levy(scale=2)),
    "Laplace location scale": ([1, 2], stats.laplace(1, 2)),
    "Cauchy location scale": ([1, 2], stats.cauchy(1, 2)),
    "Logistic location scale": ([1, 2], stats.logistic(1, 2)),
    "Gumbel location scale": ([1, 2], stats.gumbel_r(1, 2)),
    "StudentT df": ([3], stats.t(3)),
    "StudentT df location scale": ([3, 1, 2], stats.t(3, 1, 2)),
}


def signature(law):
    return " ".join([law.named.name, *(keyword for keyword, _ in law.named.arguments)])


@pytest.mark.parametrize("law", list(catalogue()), ids=signature)
def test_density_and_support(law):
    arguments, reference = CASES[signature(law)]
    values = {
        letter: float(a) for (_, letter), a in zip(law.named.arguments, arguments, strict=True)
    }
    assert all(evaluate.holds(condition, evaluate.Point(values)) for condition in law.conditions)

    def density(x):
        return evaluate.value(law.density, evaluate.Point({**values, VARIABLE: x}))

    hull = sets.ends(law.support)
    low, high = (
        float(evaluate.value(end, evaluate.Point(values))) for end in (hull.low, hull.high)
    )
    if reference is None:
        total = (
            density(np.arange(low, 100)).sum()
            if law.discrete
            else integrate.quad(density, low, high)[0]
        )
        assert total == pytest.approx(1)
        return
    x = reference.ppf([0.1, 0.5, 0.9])
    assert np.allclose(density(x), reference.pmf(x) if law.discrete else reference.pdf(x))
    assert (low, high) == reference.support()
