"""One variant in words: its statement with lettered parts, its key, and its quiz questions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from symmle.derive.model import statement as stated
from symmle.exercises.plans import Plan
from symmle.exercises.variants import Variant
from symmle.notation import build, sets
from symmle.notation.tree import Node
from symmle.render.blocks import Part
from symmle.render.formats.platform import Platform
from symmle.render.quizzes import Question
from symmle.render.settings import Settings
from symmle.render.wording import word
from symmle.results.steps import Step

# The steps that only say what is given.
_MODEL = ("model/likelihood", "model/several", "model/model")
_DATA = ("model/data", "model/groups", "model/summary")


class Lettered(Struct, frozen=True):
    letter: str
    name: str
    points: Node


def statement(plan: Plan, variant: Variant, number: int, settings: Settings, key: bool) -> Part:
    """The exercise as a sheet has it; with `key`, followed by its solution."""
    parts = [
        Lettered(letter, name, build.decimal(points))
        for letter, (name, points) in zip("abcde", plan.points.items(), strict=False)
    ]
    facts = _facts(variant) | {
        "number": number,
        "parts": parts,
        "total": build.decimal(sum(plan.points.values(), Fraction())),
        "working": _working(variant) if key else (),
    }
    return word("exercises/exercise", facts, settings, variant.problem.notation)


def _working(variant: Variant) -> list[Step]:
    return [step for step in variant.derivation.steps if step.rule not in _MODEL + _DATA]


def _facts(variant: Variant) -> dict[str, Any]:
    problem, derivation = variant.problem, variant.derivation
    return {
        "problem": problem,
        "given": list(_given(variant)),
        "priors": [
            (prior, sets.membership(prior.parameter, prior.support)) for prior in problem.priors
        ],
        "formula": all(estimate.estimator for estimate in derivation.estimates),
        "numerical": not all(estimate.exact for estimate in derivation.estimates),
        "proved": derivation.maximum == "proved",
        "finite": all(sets.members(parameter.range) for parameter in problem.parameters),
    }


def _given(variant: Variant) -> Iterator[Step]:
    """The model and all of the data, of which a derivation may only give an outline."""
    samples = iter(variant.problem.samples)
    for step in variant.derivation.steps:
        if step.rule in _MODEL:
            yield step
        if step.rule == "model/model":
            sample = next(samples)
            facts = {"constant": sample.normalize, "truncated": sample.truncated}
            yield Step("model", "exercises/observable", facts)
            yield from stated.data(sample, whole=True)


def questions(plan: Plan, variant: Variant, name: str, settings: Settings) -> dict[str, Question]:
    """A numerical question for each parameter and each entry of `estimate`, by pool."""
    problem, derivation = variant.problem, variant.derivation
    settings = replace(settings, format="html", fragment=True)

    def html(template: str, facts: Mapping[str, Any]) -> str:
        part = word(f"exercises/{template}", facts, settings, problem.notation)
        return Platform(settings).document([part], None)

    asked: list[tuple[str, Node | str, float | None]] = [
        (problem.spelled[estimate.symbol], estimate.symbol, estimate.value)
        for estimate in derivation.estimates
    ]
    asked += [(t.text, t.formula, derivation.functions.get(t.text)) for t in problem.targets]
    feedback = html("solution", {"working": _working(variant)})
    points = round(_decimal(sum(plan.points.values()) / len(asked), 12), 2)
    whole = {p.symbol for p in problem.parameters if sets.is_discrete(p.range)}
    found = {}
    for label, quantity, value in asked:
        if value is None:
            continue
        answer, pool = _decimal(value, 10), f"{plan.name}: {' '.join(label.split())}"
        counted = quantity in whole and value.is_integer()
        tolerance = 0 if counted else plan.tolerance * (abs(Fraction(value)) or 1)
        digits = next(d for d in range(1, 400) if Fraction(5, 10**d) <= plan.tolerance)
        facts = _facts(variant) | {"asked": quantity, "digits": 0 if counted else digits}
        text = html("question", facts)
        found[pool] = Question(
            f"{pool}, {name}", text, feedback, answer, _decimal(tolerance, 3), points
        )
    return found


def _decimal(value: float | Fraction, digits: int) -> Decimal:
    return Decimal(f"{float(value):.{digits}g}")
