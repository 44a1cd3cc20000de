"""Whole documents of real derivations."""

import re
from pathlib import Path

import pytest

import symmle

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_spanish_example_leaves_no_english():
    result = symmle.derive(EXAMPLES / "spanish" / "moneda.toml")
    text = result.render("text", templates=EXAMPLES / "spanish" / "templates")
    assert "estimación de máxima verosimilitud es θ̂ = 7/10 = 0.7." in " ".join(text.split())
    assert re.findall(r"\b(?:the|is|and|of|with)\b", text, re.IGNORECASE) == []


def test_figures_go_beside_markdown_and_inside_html(tmp_path):
    result = symmle.derive(likelihood="p^7 (1 - p)^3", parameters="0 <= p <= 1", extras="plot")
    result.save(tmp_path / "my notes.md")
    assert "](my%20notes-figure-1.png)" in (tmp_path / "my notes.md").read_text(encoding="utf-8")
    assert (tmp_path / "my notes-figure-1.png").read_bytes().startswith(b"\x89PNG")
    page = result.render("html")
    assert re.findall(r'src="([^;]*);[^"]*" alt="\w', page) == ["data:image/svg+xml"]
    assert "<script" not in page and "<link" not in page


@pytest.mark.parametrize("to", ["latex", "beamer"])
def test_a_handout_with_blanks_is_typeset(pdflatex, to):
    result = symmle.derive(model="Normal(mean=mu, variance=sigma^2)", data=[1, 2, 6])
    source = result.render(to, blanks=True)
    assert r"\underline" in source
    assert "Overfull" not in pdflatex(source)
