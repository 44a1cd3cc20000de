"""Each mistake in the documentation is named as the documentation says."""

import re
import tomllib
from pathlib import Path

import pytest

import symmle
from symmle.notation.printing import latex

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


def wrong_claim(problem, text):
    report = symmle.check(PROBLEMS[problem], text)
    assert report.first_error == len(text.splitlines())
    return next(claim for claim in report.claims if claim.verdict == "wrong")


@pytest.mark.parametrize("identifier", EXAMPLES)
def test_documented_example(identifier):
    problem, text = EXAMPLES[identifier]
    claim = wrong_claim(problem, text)
    assert claim.mistake == identifier
    corrected = "\n".join(f"${line}$" for line in [*text.splitlines()[:-1], latex(claim.expected)])
    verdicts = {each.verdict for each in symmle.check(PROBLEMS[problem], corrected).claims}
    assert verdicts == {"correct"}


def test_every_identifier_is_worded_and_documented():
    worded = tomllib.loads((ROOT / "templates/words.toml").read_text("utf-8"))["mistakes"]
    assert set(worded) == set(EXAMPLES)


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("rate", "L(t) = t^(n + 1) exp(-t^2 max(x))"),
        ("rate", "l'(t) = n^2 t + exp(t)"),
        ("poisson", "t_hat = sum(x^3) + 1"),
    ],
)
def test_a_line_that_no_rule_gives_has_no_name(problem, text):
    assert wrong_claim(problem, text).mistake is None
