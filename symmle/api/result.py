"""What `symmle.derive` returns."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from symmle.api.printable import Printable
from symmle.derive.options import Options
from symmle.notation.printing import plain
from symmle.notation.tree import Sym
from symmle.problem.records import Problem
from symmle.render.blocks import Part
from symmle.render.compose import Document, compose
from symmle.render.data import derivation_record, json_line, named_estimates
from symmle.render.settings import DERIVATION_FORMATS, Settings
from symmle.render.wording import word_derivation
from symmle.results.steps import Derivation, Outcome, Step

if TYPE_CHECKING:
    import sympy


class Result(Printable):
    """A derivation with its problem. Parameters are keyed as the problem spells them."""

    FORMATS = DERIVATION_FORMATS

    def __init__(self, problem: Problem, derivation: Derivation, options: Options) -> None:
        self.problem = problem
        self.derivation = derivation
        self.options = options

    @property
    def outcome(self) -> Outcome:
        """One of "unique", "many", "none" (no maximum exists) and "unsolved"."""
        return self.derivation.outcome

    @property
    def message(self) -> str | None:
        """Why the problem is unsolved."""
        return self.derivation.message

    @property
    def maximum(self) -> str | None:
        """How the maximum was established: "proved" or "numerical"."""
        return self.derivation.maximum

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.derivation.steps

    @property
    def functions(self) -> Mapping[str, float]:
        """A value for each entry of `estimate`."""
        return self.derivation.functions

    @property
    def values(self) -> dict[str, float]:
        return self._each("value")

    @property
    def maximizers(self) -> dict[str, tuple[float, ...]]:
        """Tied values, or with `interval` the two ends."""
        return {name: ties for name, ties in self._each("ties").items() if ties}

    @property
    def interval(self) -> bool:
        return self.derivation.interval

    @property
    def standard_errors(self) -> dict[str, float]:
        return self._each("standard_error")

    @cached_property
    def estimates(self) -> dict[str, sympy.Expr]:
        """SymPy numbers, exact where possible."""
        from sympy import Float

        from symmle.notation.bridge import to_sympy

        rounded = {name: Float(value) for name, value in self.values.items()}
        return rounded | {name: to_sympy(node) for name, node in self._each("exact").items()}

    @cached_property
    def estimators(self) -> dict[str, sympy.Expr]:
        """The general formulas, as SymPy expressions."""
        from symmle.notation.bridge import to_sympy

        return {name: to_sympy(node) for name, node in self._each("estimator").items()}

    def _each(self, field: str) -> dict[str, Any]:
        named = {name: getattr(e, field) for name, e in named_estimates(self.derivation).items()}
        return {name: value for name, value in named.items() if value is not None}

    def json(self) -> str:
        samples = self.problem.samples
        sizes = {
            sample.scope.size: f"len({plain(Sym(sample.scope.columns[0]), self._names)})"
            for sample in samples
            if len(samples) > 1 or sample.scope.size != Sym("n")
        }
        return json_line(derivation_record(self.derivation, self._names | sizes))

    @property
    def _names(self) -> dict[Sym, str]:
        """The user's spellings, except those such as σ² that no program could evaluate."""
        spelled = self.derivation.spelled.items()
        return {symbol: name for symbol, name in spelled if name.removesuffix("^2").isidentifier()}

    def part(self, settings: Settings) -> Part:
        """The derivation in words, ready to join others in a document."""
        worded = replace(settings, style=self.options.style, detail=self.options.detail)
        return word_derivation(self.derivation, worded)

    def document(self, settings: Settings) -> Document:
        if settings.format == "json":
            return Document(self.json())
        return compose([self.part(settings)], settings)

    def __repr__(self) -> str:
        shown = {
            **{name: plain(node) for name, node in self._each("estimator").items()},
            **{name: f"{value:.6g}" for name, value in self.values.items()},
            **{name: plain(node) for name, node in self._each("exact").items()},
        }
        found = ", ".join(f"{name} = {text}" for name, text in shown.items()) or self.message
        return f"<symmle.Result {self.outcome}{f': {found}' if found else ''}>"
