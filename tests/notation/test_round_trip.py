"""Printing a tree and reading it back keeps its value."""

import math
import random

import numpy as np
import pytest
from random_trees import SCOPE, SYMBOLS, formula

from symmle.notation.evaluate import Point, value
from symmle.notation.printing import Style, latex, plain, unicode
from symmle.notation.printing.boxes import wrap
from symmle.notation.printing.to_latex import Latex
from symmle.notation.reading import Names, read
from symmle.notation.rows import Rows

NAMES = Names(SYMBOLS, (SCOPE,))
POINT = Point(
    dict(zip(SYMBOLS, [0.37, 1.91, 0.23, 1.43, 2.17, 0.83, 3.11], strict=True)),
    {SCOPE: Rows({"x": np.array([0.61, 1.27, 2.39])}, np.ones(3))},
)


def inline(node):
    return Latex(Style()).text(node, tight=True)


def broken(node):
    """The lines of a very narrow page, joined again."""
    printer = Latex(Style())
    return " ".join(map(printer.finish, wrap(printer.box(node), 7, 7)))


@pytest.mark.parametrize("show", [plain, latex, inline, broken, unicode])
def test_printing_then_reading_keeps_the_value(show):
    rng = random.Random(1)
    compared = 0
    for _ in range(200):
        node = formula(rng, 4)
        expected = float(value(node, POINT))
        if math.isfinite(expected) and abs(expected) < 1e9:
            text = show(node)
            assert float(value(read(text, NAMES), POINT)) == pytest.approx(expected), text
            compared += 1
    assert compared > 100
