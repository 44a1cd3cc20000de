"""Whole solutions, each with its verdict and its first wrong line."""

import json
import time
import tomllib
from pathlib import Path

import pytest

from symmle.errors import LimitError, NotationError
from symmle.homework import check
from symmle.problem import declare

CASES = {
    f"{path.stem}/{name}": case
    for path in sorted(Path(__file__).with_name("solutions").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
STATEMENTS = tomllib.loads(Path(__file__).with_name("statements.toml").read_text(encoding="utf-8"))
POISSON = declare({"model": "Poisson(lambda)"})
COIN = declare({"model": "Bernoulli(p)", "data": [1, 0, 0, 1, 1]})


def verdicts(text, problem=POISSON, name=None):
    return [(claim.line, claim.verdict) for claim in check(problem, text, name).claims]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_verdict_and_first_error(case):
    [suffix] = case.keys() & {"txt", "md", "tex"}
    before, marked, _ = case[suffix].partition("☚")
    feedback = check(declare(case["problem"]), case[suffix].replace(" ☚", ""), f"work.{suffix}")
    first_error = before.count("\n") + 1 if marked else None
    assert (feedback.verdict, feedback.first_error) == (case["verdict"], first_error)


@pytest.mark.parametrize("group", STATEMENTS.values(), ids=STATEMENTS)
def test_single_statements(group):
    problem = declare(group["problem"])

    def found(line):
        return {verdict for _, verdict in verdicts(line, problem)} - {"given"}

    assert [line for line in group["true"].splitlines() if found(line) != {"correct"}] == []
    assert [line for line in group["false"].splitlines() if "wrong" not in found(line)] == []


def test_independent_mistakes_are_each_found():
    text = "l = 3 ln p + 3 ln(1-p)\nl' = 3/p - 3/(1-p)\nl'' = 3/p^2 - 3/(1-p)^2\np_hat = 1/2"
    assert verdicts(text, COIN) == [(1, "wrong"), (2, "follows"), (3, "wrong"), (4, "follows")]


def test_a_miscounted_total_is_followed_through():
    text = "p_hat = sum(x)/n\nsum(x) = 2\np_hat = 2/5"
    assert verdicts(text, COIN) == [(1, "correct"), (2, "wrong"), (3, "follows")]


def test_a_miscomputed_constant_does_not_affect_the_estimate():
    problem = declare({"pdf": "2x/t^2", "support": "0 < x < t", "parameters": "t > 0"})
    [claim] = check(problem, "L(t) = 2 t^(-2n) prod(x)").claims
    assert (claim.verdict, claim.affects_estimate) == ("wrong", False)
    [claim] = check(problem, "L(t) = 2^n t^(-n) prod(x)").claims
    assert (claim.verdict, claim.affects_estimate) == ("wrong", True)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("l = -nλ + ln λ Σxi", "dropped-constant"),
        ("L = Π e^(-λ) λ^x / x!", "bare-variable"),
        ("λ = 2Σxi/2n", "other-reading"),
        ("λ = S/n", "inferred-name"),
    ],
)
def test_habits_pass_with_a_note(text, note):
    [claim] = check(POISSON, text).claims
    assert claim.verdict == "correct"
    assert note in claim.notes


def test_stages():
    feedback = check(COIN, "L = p^3 (1-p)^2\nd ln L/dp = 3/p - 2/(1-p) = 0\np = 0.6")
    assert feedback.stages == ("likelihood", "derivative", "solution", "conclusion")


def test_likelihoods_that_underflow_are_still_compared():
    problem = declare({"model": "Bernoulli(p)", "counts": {"1": 4000, "0": 5000}})
    assert verdicts("L = p^4000 (1-p)^5000", problem) == [(1, "correct")]
    assert verdicts("L = p^4000 (1-p)^5001", problem) == [(1, "wrong")]


def test_notebook_lines_are_those_of_the_file():
    cells = [
        {"cell_type": "code", "source": ["lam = 2 * 3\n", "n = 1"]},
        {"cell_type": "markdown", "source": ["So\n", "$\\hat\\lambda = 1/\\bar x$"]},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    line = next(at for at, row in enumerate(text.splitlines(), 1) if "hat" in row)
    assert verdicts(text, name="work.ipynb") == [(line, "wrong")]
    with pytest.raises(NotationError, match=r"work\.ipynb: this is not a Jupyter notebook"):
        check(POISSON, "{", "work.ipynb")


@pytest.mark.parametrize(
    ("name", "skipped"),
    [
        ("a.tex", "% $\\hat\\lambda = 1$"),
        ("a.tex", "\\begin{verbatim}1 = 2\\end{verbatim}"),
        ("a.md", "<!-- $1 = 2$ --> `1 = 2` ~~$1 = 2$~~"),
        ("a.qmd", "It costs $5 or $6."),
    ],
)
def test_comments_and_code_are_skipped(name, skipped):
    assert verdicts(f"{skipped}\r\n$\\hat\\lambda = \\bar x$\r\n", name=name) == [(2, "correct")]


def test_macros_keep_their_lines():
    text = "\\newcommand{\\over}[2][n]{\n\\frac{#2}{#1}}\n\\def\\l{\\lambda}\n"
    text += "$\\hat\\l = \\over{\n\\sum x_i}$\n$\\l = \\over[2]{\\bar x}$"
    assert verdicts(text, name="a.tex") == [(4, "correct"), (6, "wrong")]


@pytest.mark.parametrize(
    "text",
    [
        r"\newcommand{\a}{\a} $\a = 1$",
        r"\def\a{\b\b\b\b\b\b\b\b\b\b}\def\b{\c\c\c\c\c\c\c\c\c\c}\def\c{\d\d\d\d\d\d\d\d\d\d}"
        + r"\def\d{%s}" % ("1+" * 2000)
        + r"$\a 1 = 1$",
        "a" * 600_000,
        "1 = 1\n" * 6000,
        "$" + r"\boxed{" * 6000 + "$",
    ],
    ids=["recursive macro", "macro bomb", "long file", "many statements", "deep braces"],
)
def test_limits(text):
    start = time.process_time()
    with pytest.raises(LimitError):
        check(POISSON, text, "a.tex")
    assert time.process_time() - start < 2


def test_a_formula_past_a_limit_is_unread():
    [claim] = check(POISSON, "λ = 9^9^9^9").claims
    assert claim.verdict == "unread"
    assert "digits" in claim.reason
