"""The model stage. Expected probabilities come from scipy.stats or from hand calculation."""

import math

import numpy as np
import pytest
from scipy import stats

from symmle.derive.checking import check
from symmle.derive.model import establish
from symmle.derive.model.statement import data
from symmle.errors import ProblemError
from symmle.notation.evaluate import Point, value
from symmle.notation.tree import Big, Sym, walk
from symmle.problem import declare
from symmle.render.compose import compose
from symmle.render.settings import Settings
from symmle.render.wording import word_derivation
from symmle.results.steps import Derivation


def established(**keys):
    found = establish(declare(keys))
    check(found.steps)
    return found


def text(**keys):
    settings = Settings("text")
    part = word_derivation(Derivation("unique", established(**keys).steps), settings)
    return " ".join(compose([part], settings).content.split())


def at(node, **values):
    return float(value(node, Point({Sym(name): x for name, x in values.items()})))


@pytest.mark.parametrize(
    ("model", "conditions", "expected", "closed"),
    [
        ("Exponential(mean=a)", ["x > 1", "x > 2.5"], stats.expon(scale=2).sf([1, 2.5]), True),
        ("Weibull(shape=a, scale=3)", ["x < 4"], [stats.weibull_min(2, scale=3).cdf(4)], True),
        ("Normal(mean=0, sd=a)", ["x > 30"], [stats.norm.sf(15)], True),
        ("Poisson(a)", ["x >= 4"], [stats.poisson(2).sf(3)], True),
        ("Geometric(1/(1 + a))", ["x > 20"], [(2 / 3) ** 20], True),
        ("Uniform(0, a)", ["x > 1.5", "x < 3"], [0.25, 1], True),
        ("Gamma(shape=a, rate=1)", ["x > 5"], [stats.gamma(2).sf(5)], False),
    ],
)
def test_a_condition_contributes_its_probability(model, conditions, expected, closed):
    [found] = established(model=model, parameters="a > 0", data=[1, *conditions]).probabilities
    np.testing.assert_allclose([at(node, a=2.0) for node in found], expected, rtol=1e-9)
    assert closed != any(isinstance(part, Big) for node in found for part in walk(node))


def test_many_censoring_times_share_one_formula():
    times = [1, *(f"x > {time}" for time in range(2, 300))]
    shown = text(model="Exponential(rate=lambda)", data=times)
    assert "P(X > c)" in shown
    assert len(shown) < 1500


def test_a_piecewise_density_is_integrated_branch_by_branch():
    pdf = r"\begin{cases} a & 0 < x < 1 \\ 1 - a & 1 \le x < 2 \end{cases}"
    [[found]] = established(pdf=pdf, parameters="0 < a < 1", data=[1, "x > 0.5"]).probabilities
    assert at(found, a=0.2) == pytest.approx(0.1 + 0.8)


@pytest.mark.parametrize(
    ("keys", "x", "expected"),
    [
        ({"model": "Poisson(a)", "truncated": "x > 0"}, 1, 2 / (math.e**2 - 1)),
        ({"model": "Exponential(mean=a)", "truncated": "x > 100"}, 102, 0.5 / math.e),
        (
            {"model": "Normal(mean=a, sd=1)", "truncated": "x > 0"},
            1,
            stats.truncnorm(-2, 50, 2).pdf(1),
        ),
        ({"pdf": "c x^a", "support": "0 < x < 1", "normalize": "c"}, 0.5, 3 / 4),
        ({"pdf": "x^a/c", "support": "0 < x < 1", "normalize": "c"}, 0.5, 3 / 4),
        ({"pmf": {1: "c a", 2: "c", 3: "2c"}, "normalize": "c"}, 3, 2 / 5),
        ({"cdf": "a x/(1 + a x)", "support": "x > 0"}, 1, 2 / 9),
        ({"cdf": "x^a", "support": "0 < x < 1", "truncated": "x > 0.5"}, 0.75, 2),
    ],
)
def test_the_final_density(keys, x, expected):
    [sample] = established(parameters="a > 0", **keys).problem.samples
    assert (sample.normalize, sample.truncated) == (None, None)
    assert at(sample.density, a=2.0, x=float(x)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"pmf": {0: "a/3", 1: "a/3", 2: "1 - a"}, "parameters": "0 < a < 1"},
            r"add up to 1 - a/3",
        ),
        ({"pmf": {0: "a", 1: "1 - a"}}, r"probability of x = 1 is negative \(.*\) when a = "),
        ({"pdf": "(1 + a x)/2", "support": "-1 < x < 1"}, r"density at x = .* is negative"),
        ({"pdf": "exp(-a x)", "support": "x > 0"}, "total probability is .*, not 1"),
        ({"pmf": "a^x/x!", "support": "x = 0, 1, ..."}, "total probability is .*, not 1"),
        ({"pmf": "a/x", "support": "x = 1, 2, ..."}, "alone is .*, which is more than 1"),
        ({"pdf": "exp(-a x)/x^2", "support": "x > 0"}, "alone is .*, which is more than 1"),
        ({"pdf": "a/(1 + |x|)", "support": "x real"}, "alone is .*, which is more than 1"),
        ({"pdf": "a/(1 - x)", "support": "0 < x < 1"}, "alone is .*, which is more than 1"),
        ({"cdf": "2 - exp(-a x)", "support": "x > 0"}, "lower end of the support the cdf is 1"),
        ({"pdf": "c x^(a - 3)", "support": "0 < x < 1", "normalize": "c"}, "finite only if a > 2"),
    ],
)
def test_what_is_no_distribution_is_refused(keys, message):
    with pytest.raises(ProblemError, match=message):
        establish(declare({"parameters": "a > 0"} | keys))


def test_a_valid_density_with_a_singular_end_is_confirmed():
    pdf = "a (x - c)^(a - 1) exp(-(x - c)^a)"
    shown = text(pdf=pdf, support="x > c", parameters=["0 < a < 1", "c real"])
    assert "is never negative, and it integrates to 1" in shown


def test_a_table_is_shown_to_add_up():
    shown = text(pmf={0: "t/3", 1: "2t/3", 2: "1 - t"}, parameters="0 <= t <= 1", data=[2, 0])
    assert "t/3 + 2t/3 + (1 − t) = 1" in shown


def test_data_are_listed_as_typed_or_summarized():
    labelled = text(model="Bernoulli(p)", labels={"H": 1, "T": 0}, data="H T H")
    assert "are H, T, H. We code H as 1 and T as 0." in labelled
    assert "are 2.5, 3.0, 4.1." in text(model="Exponential(mean=a)", data=[2.5, 3, 4.1])
    long = text(model="Exponential(mean=a)", data=np.arange(1, 50_001) / 4)
    assert "n = 50000 observations, in which x runs from 0.25 to 12500.00." in long


def test_the_letter_of_the_density_avoids_the_problems_own():
    found = established(model="Poisson(f)")
    assert found.heads[0].name == "g"


def test_all_the_data_can_be_asked_for():
    [sample] = declare({"model": "Exponential(mean=a)", "data": np.arange(1, 201)}).samples
    assert len(data(sample, whole=True)[0].facts["listed"]) == 200


def test_a_short_tail_of_a_known_length_is_summed_directly():
    keys = {"model": "Binomial(m, a)", "known": "m = 10", "data": [3, "x >= 8"]}
    [[found]] = established(**keys).probabilities
    assert at(found, a=0.6, m=10.0) == pytest.approx(stats.binom(10, 0.6).sf(7))
    assert "P(X = 0)" not in text(**keys)
