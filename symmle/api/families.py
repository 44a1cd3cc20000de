"""The catalogue of named families as a document."""

from __future__ import annotations

from symmle.notation import build, sets
from symmle.notation.printing import plain
from symmle.notation.tree import Fn
from symmle.problem.families import VARIABLE, catalogue
from symmle.render.compose import Document, compose
from symmle.render.settings import Settings
from symmle.render.wording import word


def families(settings: Settings) -> Document:
    entries = [
        {
            "name": family.named.name,
            "arguments": [f"{key}={plain(letter)}" for key, letter in family.named.arguments],
            "density": build.equal(Fn("f", (VARIABLE,)), family.density),
            "discrete": family.discrete,
            "support": sets.membership(VARIABLE, family.support),
            "conditions": family.conditions,
            "note": family.note,
        }
        for family in catalogue()
    ]
    return compose([word("families", {"families": entries}, settings)], settings)
