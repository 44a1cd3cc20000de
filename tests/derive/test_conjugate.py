"""Posteriors named from their kernels, against the textbook rules for updating."""

import pytest

import symmle
from symmle.notation.evaluate import value


def posterior(**keys):
    for step in symmle.derive(**keys).steps:
        if step.rule == "posterior/named":
            named = step.facts["posterior"]
            return named.name, [float(value(node)) for _, node in named.arguments]
    return None


@pytest.mark.parametrize(
    ("model", "prior", "data", "name", "arguments"),
    [
        ("Bernoulli(t)", "Beta(2, 3)", [1, 1, 0], "Beta", [4, 4]),
        ("Geometric(t)", "2 - 2t", [3, 1], "Beta", [3, 4]),
        ("Poisson(t)", "Gamma(shape=2, scale=1/2)", [3, 4], "Gamma", [9, 1 / 4]),
        ("Exponential(rate=t)", "exp(-t)", [1, 2], "Gamma", [3, 4]),
        ("Exponential(mean=t)", "InverseGamma(shape=3, scale=2)", [1, 2], "InverseGamma", [5, 5]),
        ("Normal(mean=t, sd=1)", "Normal(mean=0, variance=1)", [1, 2, 5], "Normal", [2, 1 / 4]),
        ("Uniform(0, t)", "Pareto(shape=2, scale=1)", [1, 4], "Pareto", [4, 4]),
    ],
)
def test_a_conjugate_posterior(model, prior, data, name, arguments):
    assert posterior(model=model, prior=prior, data=data) == (name, pytest.approx(arguments))


@pytest.mark.parametrize("prior", ["Uniform(1, 3)", "1/(1 + t^2)"])
def test_a_cut_or_foreign_posterior_gets_no_name(prior):
    assert posterior(model="Exponential(rate=t)", prior=prior, data=[1, 2]) is None
