"""Arithmetic slips: lines that become true when one number in them is changed."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from symmle.homework.mistakes.matching import Matcher
from symmle.homework.mistakes.replay import at_each_site
from symmle.notation.tree import POSITIVE, Node, Num, Sym, substitute, walk
from symmle.verify.gaps import INTEGRAL, traits
from symmle.verify.sweep import Sweep

_MAX_NUMBERS = 12


def _opened(node: Node) -> Iterator[Node]:
    if isinstance(node, Num):
        yield Sym(f"a number with {node.places} places")


def repaired(written: Node, right: Node, matcher: Matcher) -> Node | None:
    """`written` with one whole number or decimal changed so that it equals `right`."""
    if INTEGRAL in traits(written):
        return None  # the search would try sums of any length
    numbers = [part for part in walk(written) if isinstance(part, Num)][:_MAX_NUMBERS]
    sites = zip(numbers, at_each_site(written, _opened), strict=False)
    # The longest number is the likeliest to have been worked out.
    for old, opened in sorted(sites, key=lambda site: -site[0].value.numerator):
        [slot] = _opened(old)
        assert isinstance(slot, Sym)
        sweep = Sweep(matcher.at, matcher.count, slot, POSITIVE)
        sweep.cross([(opened, right)])
        found = sweep.roots[np.isfinite(sweep.roots)]
        if found.size:
            new = Num(round(Fraction(float(np.median(found))), old.places), old.places)
            mended = substitute(opened, {slot: new})
            if new != old and matcher.same(right, mended):
                return mended
    return None
