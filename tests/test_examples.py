"""The rendered examples are current, and compile. `UPDATE_EXAMPLES=1 pytest` rewrites them."""

import json
import os
from pathlib import Path

import pytest

import symmle

EXAMPLES = Path(__file__).parents[1] / "examples"
PROBLEMS = sorted(path.stem for path in EXAMPLES.glob("*.toml"))
LECTURES = ["coin", "uniform", "normal"]


def keep_current(name, content):
    path = EXAMPLES / "rendered" / name
    if os.environ.get("UPDATE_EXAMPLES"):
        path.write_text(content, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == content


def fits(log):
    return "Overfull" not in log


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_solution_is_current(name):
    keep_current(f"{name}.md", symmle.derive(EXAMPLES / f"{name}.toml").render("github"))


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_solution_compiles_and_fits(name, pdflatex):
    result = symmle.derive(EXAMPLES / f"{name}.toml")
    assert result.outcome != "unsolved"
    assert fits(pdflatex(result.render("latex")))


def lecture(name):
    extras = "grid,plot,information,interval,moments"
    return symmle.derive(EXAMPLES / f"{name}.toml", style="notes", extras=extras)


@pytest.mark.parametrize("name", LECTURES)
def test_notes_and_slides_are_current(name):
    result = lecture(name)
    keep_current(f"{name}-notes.tex", result.render("latex"))
    keep_current(f"{name}-slides.tex", result.render("beamer"))


@pytest.mark.parametrize("kind", ["notes", "slides"])
@pytest.mark.parametrize("name", LECTURES)
def test_notes_and_slides_compile_and_fit(name, kind, pdflatex):
    assert fits(pdflatex((EXAMPLES / "rendered" / f"{name}-{kind}.tex").read_text("utf-8")))


def test_the_notebook_runs(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    notebook = json.loads((EXAMPLES / "tour.ipynb").read_text(encoding="utf-8"))
    scope = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), scope)
    assert scope["calls"].estimates["lambda"] == 3
    assert "\\hat" in scope["calls"]._repr_markdown_()
    assert scope["feedback"].verdict == "wrong"
