"""A slice of benchmarks/maxima.py: random problems against a dense numerical search."""

from importlib import import_module
from pathlib import Path

import pytest
from msgspec.structs import replace

import symmle


@pytest.fixture
def maxima(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return import_module("maxima")


@pytest.mark.parametrize("seed", range(42))
def test_agrees_with_a_dense_search(maxima, seed):
    verdict, reason, _ = maxima.grade(maxima.draw(seed)[1])
    assert verdict == maxima.RIGHT, reason


def test_the_search_notices_wrong_results(maxima):
    case = import_module("random_problems").Case(
        {"pdf": "theta exp(-theta x)", "support": "x > 0"},
        [1, 3],
        lambda x, t: maxima.np.log(t) - t * x,
        import_module("random_problems").Range(0, float("inf")),
    )
    right = symmle.derive(case.problem).derivation
    off = replace(right, estimates=(replace(right.estimates[0], value=0.501),))
    assert maxima.fault(case, right) is None
    assert "is better" in maxima.fault(case, off)
    assert "there is a maximum" in maxima.fault(case, replace(right, outcome="none"))
