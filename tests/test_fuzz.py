"""A quick seeded slice of benchmarks/fuzz.py."""

import runpy
from pathlib import Path


def test_mangled_input_gives_a_result_or_an_error():
    fuzz = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "fuzz.py"))
    assert list(fuzz["failures"](count=600, seed=1)) == []
