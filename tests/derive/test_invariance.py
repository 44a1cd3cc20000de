"""Entries of `estimate`. Expected values come from scipy.stats at hand-derived estimates."""

import math

import pytest
from scipy import stats

import symmle


def functions(**keys):
    return symmle.derive(**keys).functions


def test_summaries_and_probabilities_of_an_exponential():
    entries = ["mean", "variance", "sd", "median", "P(x > 3)", "E[x^2]", "1/lambda"]
    found = functions(model="Exponential(rate=lambda)", data=[1, 2, 6], estimate=entries)
    assert [found[entry] for entry in entries] == pytest.approx(
        [3, 9, 3, 3 * math.log(2), math.exp(-1), 18, 3]
    )


@pytest.mark.parametrize(
    ("model", "data", "median"),
    [
        ("Poisson(a)", [1, 2, 5], stats.poisson(8 / 3).median()),
        ("Gamma(shape=2, scale=a)", [1, 2, 6], stats.gamma(2, scale=1.5).median()),
        ("Laplace(location=a, scale=1)", [1, 2, 6], 2),
        ("Uniform(0, a)", [1, 2, 6], 3),
    ],
)
def test_the_median(model, data, median):
    assert functions(model=model, data=data, estimate="median") == {"median": pytest.approx(median)}


def test_an_event_beyond_the_fitted_support_has_probability_zero():
    found = functions(model="Uniform(0, a)", data=[1, 4], estimate=["P(x > 10)", "P(x > 1)"])
    assert found == {"P(x > 10)": 0, "P(x > 1)": 0.75}


def test_an_infinite_mean_is_not_given_a_value():
    found = symmle.derive(model="Pareto(shape=a, scale=1)", data=[3, 9, 40], estimate="mean")
    assert found.functions == {}
    assert "is not finite under the fitted model" in " ".join(found.render("text").split())


def test_a_general_sample_gets_a_formula():
    shown = symmle.derive(model="Poisson(lambda)", estimate="P(x = 0)").render("text")
    assert "e^(−x̄)" in shown


def test_a_map_estimate_is_not_called_invariant():
    found = symmle.derive(model="Bernoulli(p)", prior="Beta(2, 2)", data=[1, 1], estimate="p^2")
    assert found.functions == {"p^2": 0.75**2}
    assert "a MAP estimate is not invariant" in " ".join(found.render("text").split())
