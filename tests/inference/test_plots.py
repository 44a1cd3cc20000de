"""The grid and the pictures, against likelihoods computed here."""

import numpy as np
import pytest
from scipy import stats

import symmle
from symmle.notation.evaluate import value
from symmle.notation.printing import plain
from symmle.results.figures import Bars, Dots, Line

COIN = {"model": "Bernoulli(p)", "data": [1] * 7 + [0] * 3}


def sections(extra, **keys):
    steps = symmle.derive(**keys, extras=extra).steps
    return {step.rule.removeprefix("pictures/"): step.facts for step in steps if step.kind == extra}


def marks(panel, kind, role):
    return [np.array(m.points) for m in panel.marks if isinstance(m, kind) and m.role == role]


def test_the_grid_of_a_coin():
    table = sections("grid", **COIN)["grid"]["values"]
    p, likelihood, _ = np.array([[value(cell) for cell in row] for row in table.rows]).T
    assert p == pytest.approx(np.arange(1, 10) / 10)
    assert likelihood.tolist() == pytest.approx([float(f"{v:.3g}") for v in p**7 * (1 - p) ** 3])
    assert table.marked == (6,)


def test_nothing_underflows():
    keys = {"model": "Bernoulli(p)", "counts": {"0": 50_000, "1": 50_000}}
    table = sections("grid", **keys)["grid"]["values"]
    # 2^−100000 = 1.00099…·10^−30103
    assert plain(table.rows[table.marked[0]][1]).replace(" ", "") == "1.00*10^(-30103)"
    [curve] = marks(sections("plot", **keys)["curves"]["picture"].panels[0], Line, "curve")
    assert curve[:, 1].max() == pytest.approx(1.001, rel=1e-3)


def test_the_curves_are_the_likelihood_and_its_logarithm():
    found = sections("plot", **COIN)
    _, logarithm = found["curves"]["picture"].panels
    [curve] = marks(logarithm, Line, "curve")
    p, heights = curve.T
    assert heights == pytest.approx(7 * np.log(p) + 3 * np.log(1 - p))
    assert marks(logarithm, Dots, "best")[0][0, 0] == 0.7
    [fit] = found["fit"]["picture"].panels
    assert [bar[2] for m in fit.marks if isinstance(m, Bars) for bar in m.bars] == [0.3, 0.7]


def test_no_line_crosses_a_jump():
    panel = sections("plot", model="Uniform(0, b)", data=[0.4, 2, 1.1])["curves"]["picture"].panels[
        0
    ]
    before, after = marks(panel, Line, "curve")
    assert (before[:, 0].max(), after[:, 0].min()) == pytest.approx((2, 2))
    assert not before[:, 1].any()
    assert after[:, 1] == pytest.approx(after[:, 0] ** -3)
    assert [2, 0] in np.concatenate(marks(panel, Dots, "open")).tolist()


def test_an_open_end_is_hollow_and_no_maximum_is_marked():
    panel = sections("plot", **COIN, parameters="0 < p < 1/2")["curves"]["picture"].panels[1]
    assert marks(panel, Dots, "open")[0][0] == pytest.approx([0.5, 10 * np.log(0.5)])
    assert not any(len(points) for points in marks(panel, Dots, "best"))


def test_a_gap_in_the_range_is_not_drawn_as_zero():
    found = sections("plot", model="Normal(mean=m, sd=1)", parameters="|m| >= 2", data=[0.5, 1])
    curves = marks(found["curves"]["picture"].panels[0], Line, "curve")
    assert min(np.abs(curve[:, 0]).min() for curve in curves) == pytest.approx(2)


def test_a_discrete_parameter_is_not_joined():
    panel = sections("plot", **COIN, parameters="p in {1/4, 1/2, 3/4}")["curves"]["picture"].panels[
        1
    ]
    assert not marks(panel, Line, "curve")
    assert marks(panel, Dots, "value")[0][:, 0].tolist() == [0.25, 0.5, 0.75]


def test_contours_lie_at_their_levels():
    x = np.array([4.1, 5.3, 3.2, 6.8, 5.1, 4.4, 7.2, 5.9])
    found = sections("plot", model="Normal(mean=m, sd=s)", data=x)
    curves = marks(found["contours"]["picture"].panels[0], Line, "level")
    top = stats.norm.logpdf(x, x.mean(), x.std()).sum()
    for curve, level in zip(curves, [0.8, 0.5, 0.2, 0.05, 0.01], strict=True):
        heights = stats.norm.logpdf(x[:, None], *curve.T).sum(axis=0)
        assert np.exp(heights - top) == pytest.approx(level, rel=0.03)
    [density] = marks(found["fit"]["picture"].panels[0], Line, "curve")
    assert density[:, 1] == pytest.approx(stats.norm.pdf(density[:, 0], x.mean(), x.std()))


def test_censored_data_get_no_histogram():
    assert list(sections("plot", model="Exponential(mean=b)", data=[1, 3, "x > 4"])) == ["curves"]


@pytest.mark.parametrize("extra", ["grid", "plot"])
def test_a_general_sample_has_no_values(extra):
    assert list(sections(extra, model="Poisson(a)")) == ["general"]
