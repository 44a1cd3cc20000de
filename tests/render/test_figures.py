import base64
import re
from xml.etree import ElementTree

import pytest

import symmle

LABEL = r"50% & $_\input{x}"


@pytest.fixture(scope="module")
def shifted():
    return symmle.derive(model="Uniform(1000000000, b)", data=[10**9 + 1, 10**9 + 3], extras="plot")


def test_tex_draws_large_numbers_and_hostile_labels(shifted, pdflatex):
    labelled = symmle.derive(
        pmf={LABEL: "p", "b": "1 - p"},
        parameters="0 < p < 1",
        counts={LABEL: 2, "b": 1},
        extras="plot",
    )
    for result in (shifted, labelled):
        source = result.render("latex")
        assert source.count(r"\begin{tikzpicture}") == 2
        assert "Overfull" not in pdflatex(source)


def test_html_holds_svg_with_alternative_text(shifted):
    page = shifted.render("html")
    found = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]+)" alt="([^"]+)"', page)
    assert [ElementTree.fromstring(base64.b64decode(svg)).tag[-3:] for svg, _ in found] == [
        "svg"
    ] * 2
    assert "likelihood" in found[0][1]
    assert shifted.render("html") == page


def test_markdown_has_its_images_beside_it(shifted, tmp_path):
    shifted.save(tmp_path / "notes.md")
    names = re.findall(r"!\[.+\]\(<?([^>)]+)>?\)", (tmp_path / "notes.md").read_text("utf-8"))
    assert [(tmp_path / name).read_bytes()[1:4] for name in names] == [b"PNG"] * 2
