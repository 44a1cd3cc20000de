import numpy as np
import pytest
from scipy import stats

from symmle.errors import ProblemError
from symmle.notation.tree import Sym
from symmle.numeric.simulate import draw
from symmle.problem import declare

SIZE = 4000


def drawn(keys, **values):
    [sample] = declare(keys).samples
    named = {Sym(name): value for name, value in values.items()}
    return draw(sample, named, SIZE, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("keys", "values", "law"),
    [
        ({"model": "Normal(mean=a, sd=b)"}, {"a": 1e9, "b": 0.01}, stats.norm(1e9, 0.01)),
        ({"model": "Cauchy(location=a, scale=b)"}, {"a": 3, "b": 2}, stats.cauchy(3, 2)),
        ({"model": "Beta(a, b)"}, {"a": 0.2, "b": 0.4}, stats.beta(0.2, 0.4)),
        ({"model": "Uniform(0, b)"}, {"b": 1e-6}, stats.uniform(0, 1e-6)),
        ({"model": "Exponential(mean=b)", "truncated": "x > 5"}, {"b": 2}, stats.expon(5, 2)),
        (
            {
                "pdf": "c + b x",
                "support": "0 < x < 1",
                "normalize": "c",
                "parameters": "0 <= b <= 2",
            },
            {"b": 2},
            stats.beta(2, 1),
        ),
    ],
)
def test_draws_are_the_quantiles_of_the_uniform_numbers(keys, values, law):
    levels = np.random.default_rng(1).random(SIZE)
    assert law.cdf(drawn(keys, **values)) == pytest.approx(levels, abs=5e-4)


@pytest.mark.parametrize(
    ("model", "a", "law"),
    [("Poisson(a)", 3, stats.poisson(3)), ("Binomial(7, a)", 0.3, stats.binom(7, 0.3))],
)
def test_discrete_draws(model, a, law):
    expected = law.ppf(np.random.default_rng(1).random(SIZE))
    assert np.mean(drawn({"model": model}, a=a) == expected) > 0.998


def test_a_model_in_cases():
    pmf = "cases(a if x = 0; (1 - a) 2^(-x) if x in {1, 2, ...})"
    x = drawn({"pmf": pmf, "parameters": "0 < a < 1"}, a=0.2)
    assert [np.mean(x == k) for k in range(3)] == pytest.approx([0.2, 0.4, 0.2], abs=0.02)


def test_each_observation_follows_its_covariate():
    t = np.repeat([1.0, 50.0], SIZE // 2)
    x = drawn({"model": "Poisson(a t)", "covariates": "t > 0"}, a=2, t=t)
    assert (x[t == 1].mean(), x[t == 50].mean()) == pytest.approx((2, 100), rel=0.05)


@pytest.mark.parametrize(
    ("keys", "a"),
    [({"model": "Exponential(rate=a)"}, -1), ({"model": "Uniform(0, a)", "truncated": "x > 9"}, 7)],
)
def test_values_that_give_no_distribution(keys, a):
    with pytest.raises(ProblemError, match="not a distribution"):
        drawn(keys, a=a)
