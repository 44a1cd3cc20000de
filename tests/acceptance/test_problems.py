"""Problems from public exams and textbooks, with answers from independent maximizations."""

import json
import tomllib
from pathlib import Path

import pytest
from formulas import evaluate

import symmle

LINES = Path(__file__).with_name("problems.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["name"]: case for case in map(json.loads, LINES)}


def close(value):
    return pytest.approx(value, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_the_answer_is_right(name):
    keys, answer = tomllib.loads(CASES[name]["problem"]), CASES[name]["answer"]
    if answer["outcome"] == "error":
        with pytest.raises(symmle.Error):
            symmle.derive(keys)
        return
    extras = ["information"] if "standard_errors" in answer else []
    result = json.loads(symmle.derive(keys, extras=extras).render("json"))
    assert result["outcome"] == answer["outcome"], result["message"]
    for key in ("values", "functions", "standard_errors"):
        wanted = answer.get(key, {})
        assert {name: result[key].get(name) for name in wanted} == close(wanted)
    for parameter, points in answer.get("maximizers", {}).items():
        found = result["maximizers"][parameter]
        assert [min(found), max(found)] == close([min(points), max(points)])
    for parameter in answer.get("exact", {}):
        assert evaluate(result["exact"][parameter]) == close(answer["values"][parameter])
    assert result["estimators"].keys() >= answer.get("estimators", {}).keys()
