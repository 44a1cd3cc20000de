"""Finite sets, integers and kinks. The expected values are worked out by hand."""

import pytest

import symmle
from symmle.notation.printing import plain

LAPLACE = {"pdf": "exp(-|x - mu|)/2", "support": "x real", "parameters": "mu real"}
NORMAL = {"model": "Normal(mean=mu, variance=1)"}
TRIANGLE = {
    "pdf": "cases(2x/c if 0 <= x < c; 2(1 - x)/(1 - c) if c <= x <= 1)",
    "parameters": "0 < c < 1",
}
SKEWED = {
    "pdf": "cases(3/4 exp(3(x - mu)) if x < mu; 3/4 exp(mu - x) if x >= mu)",
    "parameters": "mu real",
}
SIZE = {"model": "Binomial(N, 1/2)", "parameters": "N = 1, 2, ..."}


def recapture(tagged, caught, again):
    return {
        "pmf": f"binomial({tagged}, x) binomial(N - {tagged}, {caught} - x)/binomial(N, {caught})",
        "support": f"x = 0, 1, ..., {caught}",
        "parameters": f"N = {tagged + caught}, {tagged + caught + 1}, ...",
        "data": [again],
    }


CASES = {
    # L = p(1 − p) is symmetric, and zero at both ends.
    "finite tie": (
        {"model": "Bernoulli(p)", "parameters": "p in {0, 1/4, 3/4, 1}", "data": [1, 0]},
        "finite",
        [0.25, 0.75],
    ),
    "finite, huge sample": (
        {
            "model": "Bernoulli(p)",
            "parameters": "p in {0.2, 0.3}",
            "counts": {0: 7_000_000, 1: 2_500_000},
        },
        "finite",
        [0.3],
    ),
    "finite, tie in e": (
        {**NORMAL, "parameters": "mu in {0, 1, 3}", "data": [0.2, 0.8]},
        "finite",
        [0, 1],
    ),
    "pairs": (
        {"model": "Binomial(m, p)", "parameters": ["m in {2, 3}", "p in {1/2, 1/3}"], "data": [2]},
        "finite",
        [3],
    ),
    "recapture": (recapture(30, 20, 7), "ratio-linear", [85]),
    "recapture, tie": (recapture(30, 20, 6), "ratio-linear", [99, 100]),
    "no recapture": (recapture(30, 20, 0), "ratio-monotone", []),
    # ⌊x (N + 1)/m⌋ = ⌊3 · 101/10⌋
    "defectives": (
        {
            "pmf": "binomial(M, x) binomial(100 - M, 10 - x)/binomial(100, 10)",
            "support": "x = 0, 1, ..., 10",
            "parameters": "M = 0, 1, ..., 100",
            "data": [3],
        },
        "ratio-linear",
        [30],
    ),
    # The ratio N²/(4(N − 3)(N − 5)) is 49/32 at 7, 64/60 at 8 and 81/96 at 9.
    "binomial size": ({**SIZE, "data": [3, 5]}, "ratio-turning", [8]),
    "serial numbers": (
        {
            "pmf": "1/N",
            "support": "x = 1, 2, ..., N",
            "parameters": "N = 1, 2, ...",
            "data": [17, 61, 4],
        },
        "ratio-monotone",
        [61],
    ),
    # The mean 1.45 is nearer to 1, but 1.45 ln 2 > 1.
    "farther neighbour": (
        {
            "model": "Poisson(lambda)",
            "parameters": "lambda = 1, 2, ...",
            "summary": {"n": 20, "sum(x)": 29},
        },
        "neighbours",
        [2],
    ),
    "even integers": (
        {**NORMAL, "parameters": "mu = 0, 2, 4, ...", "data": [2.5, 3.5]},
        "neighbours",
        [2, 4],
    ),
    "integer medians": (
        {**LAPLACE, "parameters": "mu integer", "data": [1, 3.5, 6.2, 7]},
        "neighbours",
        [4, 5, 6],
    ),
    "median": ({**LAPLACE, "data": [9, 1, 2.5]}, "median", [2.5]),
    "medians": ({**LAPLACE, "counts": {1: 300, 2: 200, 3: 150, 4: 350}}, "median", [2, 3]),
    "median beyond the range": (
        {**LAPLACE, "parameters": "0 <= mu <= 2", "data": [9, 1, 2.5]},
        "median",
        [2],
    ),
    "median beyond an open end": (
        {**LAPLACE, "parameters": "0 < mu < 2", "data": [9, 1, 2.5]},
        "median",
        [],
    ),
    "quartile": ({**SKEWED, "data": [1, 5, 2.5, 9, 3]}, "median", [2.5]),
    # The ratios 5/6, 1, 9/4 and 5/2 have the weights 3, 1, 4 and 2.
    "weighted median": (
        {
            "pdf": "exp(-|y - b t|)/2",
            "variable": "y",
            "support": "y real",
            "covariates": "t > 0",
            "parameters": "b real",
            "data": {"y": [1, 5, 2.5, 9], "t": [1, 2, 3, 4]},
        },
        "median",
        [2.25],
    ),
    "shrunk to the kink": ({**NORMAL, "prior": "exp(-|mu|)", "data": [0.2, 0.4]}, "slopes", [0]),
    "shrunk by 1/n": ({**NORMAL, "prior": "exp(-|mu|)", "data": [1.2, 0.4]}, "slopes", [0.3]),
    # L/8 is 1·(5/8)(4/8) at 0.2, (2/5)·1·(4/5) at 0.5 and (2/6)(5/6)·1 at 0.6.
    "triangle": ({**TRIANGLE, "data": [0.2, 0.5, 0.6]}, "convex", [0.5]),
    "two signs": (
        {"model": "Normal(mean=|theta|, variance=1)", "parameters": "theta real", "data": [1, 2]},
        "pieces",
        [-1.5, 1.5],
    ),
    # With r observations after τ, ℓ = r (ln 2 + τ) − Σ xᵢ − their sum.
    "jump": (
        {
            "pdf": "cases(exp(-x) if 0 < x <= tau; 2 exp(tau - 2x) if x > tau)",
            "parameters": "tau > 0",
            "data": [0.3, 0.9, 1.1, 1.2, 1.5],
        },
        "pieces",
        [0.9],
    ),
    "range in two parts": (
        {**NORMAL, "parameters": "mu <= -1 or mu >= 1", "data": [0.2, 0.5]},
        "parts",
        [1],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_maximizers(name):
    keys, rule, expected = CASES[name]
    result = symmle.derive(**keys)
    derivation = result.derivation
    assert f"maximum/{rule}" in [step.rule for step in derivation.steps]
    assert derivation.maximum == "proved"
    assert derivation.outcome == ("none", "unique", "many")[min(len(expected), 2)]
    if expected:
        estimate = derivation.estimates[0]
        assert list(estimate.ties or [estimate.value]) == pytest.approx(expected)
    assert "Conclusion" in result.render("text")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (LAPLACE, "median(x)"),
        (SKEWED, "x_(-floor(-n/4))"),
        ({**NORMAL, "parameters": "mu integer"}, "floor((2*mean(x) + 1)/2)"),
        ({**NORMAL, "parameters": "mu in {-1, 1}"}, "cases(-1 if sum(x) <= 0; 1 otherwise)"),
        ({**NORMAL, "prior": "exp(-|mu|)"}, "max((sum(x) - 1)/n, 0) + min((sum(x) + 1)/n, 0)"),
        (
            {"model": "Bernoulli(p)", "parameters": "p in {1/4, 3/4}"},
            "cases(1/4 if mean(x) <= 1/2; 3/4 otherwise)",
        ),
        (SIZE, None),
        (TRIANGLE, None),
    ],
)
def test_general_samples(keys, expected):
    result = symmle.derive(**keys)
    found = [plain(e.estimator) for e in result.derivation.estimates if e.estimator]
    assert (result.outcome, found) == ("unique", [expected] if expected else [])
    assert "Establishing the maximum" in result.render("text")
