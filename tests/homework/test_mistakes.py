"""Each mistake in the documentation is named as the documentation says."""

import math
import re
import tomllib
from pathlib import Path

import pytest

import symmle
from symmle.notation.build import literal
from symmle.notation.printing import latex
from symmle.notation.tree import Sym

ROOT = Path(__file__).parents[2]
ROWS = [
    [cell.strip() for cell in line.strip("|").split("|")]
    for line in (ROOT / "docs/checking.md").read_text("utf-8").split("## Named")[1].splitlines()
    if line.startswith("|") and "`" in line
]


def lines(cell):
    return "\n".join(re.findall("`([^`]+)`", cell))


PROBLEMS = {row[0]: tomllib.loads(lines(row[1])) for row in ROWS if len(row) == 2}
EXAMPLES = {lines(row[0]): (row[1], lines(row[2])) for row in ROWS if len(row) == 3}


NO_SIMPLER_FORM = {
    "log-of-sum-split",
    "sum-of-squares-as-square-of-sum",
    "sum-of-products-split",
    "fraction-split",
}


def wrong_claim(problem, text):
    report = symmle.check(PROBLEMS[problem], text)
    assert report.first_error == len(text.splitlines())
    return next(claim for claim in report.claims if claim.verdict == "wrong")


@pytest.mark.parametrize("identifier", EXAMPLES)
def test_documented_example(identifier):
    problem, text = EXAMPLES[identifier]
    claim = wrong_claim(problem, text)
    assert claim.mistake == identifier
    if claim.expected is None:
        assert identifier in NO_SIMPLER_FORM
        return
    corrected = "\n".join(f"${line}$" for line in [*text.splitlines()[:-1], latex(claim.expected)])
    verdicts = {each.verdict for each in symmle.check(PROBLEMS[problem], corrected).claims}
    assert verdicts == {"correct"}


def test_a_general_line_gets_a_small_sample_although_there_are_data():
    problem = {**PROBLEMS["rate"], "data": [1.1, 8.8, 6.1, 1.7, 1, 3.2, 1.1, 1.4]}
    [claim] = symmle.check(problem, "ln L(t) = ln(t) - t sum(x)").claims
    found = claim.counterexample
    sample = [float(literal(x)) for x in dict(found.samples)["x"]]
    t = float(literal(dict(found.values)[Sym("t")]))
    assert 1 < len(sample) <= 4
    true = len(sample) * math.log(t) - t * sum(sample)
    assert float(literal(found.left)) == pytest.approx(true, rel=1e-3)


def test_every_identifier_is_worded_and_documented():
    worded = tomllib.loads((ROOT / "templates/words.toml").read_text("utf-8"))["mistakes"]
    assert set(worded) == set(EXAMPLES)


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("rate", "L(t) = t^(n + 1) exp(-t^2 max(x))"),
        ("rate", "l'(t) = n^2 t + exp(t)"),
        ("poisson", "t_hat = sum(x^3) + 1"),
        ("die", "t_hat = 0.7"),
    ],
)
def test_a_line_that_no_rule_gives_has_no_name(problem, text):
    assert wrong_claim(problem, text).mistake is None
