"""Steps, and the derivation that they make up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

from symmle.notation.tree import Node, Sym
from symmle.results.claims import Claim

Outcome = Literal["unique", "many", "none", "error", "unsolved"]
Cell = Node | Claim | str


class Table(Struct, frozen=True):
    """Cells of mathematics or of the user's text. Words for the header come from the template."""

    header: tuple[Cell, ...]
    rows: tuple[tuple[Cell, ...], ...]
    marked: tuple[int, ...] = ()


class Step(Struct, frozen=True):
    """One move. `kind` is its stage, and `templates/steps/<rule>.j2` words it from `facts`.

    Where the parameters are taken in turn, `over` names those that this step maximizes over.
    """

    kind: str
    rule: str
    facts: Mapping[str, Any] = {}
    over: tuple[Sym, ...] = ()

    def claims(self) -> Iterator[Claim]:
        """Every claim among the facts, at any depth."""
        return _claims(self.facts)


def _claims(fact: object) -> Iterator[Claim]:
    if isinstance(fact, Claim):
        yield fact
    elif isinstance(fact, Table):
        yield from _claims(fact.rows)
    elif isinstance(fact, tuple | list | dict):
        for item in fact.values() if isinstance(fact, dict) else fact:
            yield from _claims(item)


class Estimate(Struct, frozen=True):
    """One parameter's estimate. `ties` holds tied values, or the ends of an interval."""

    symbol: Sym
    value: float | None = None
    exact: Node | None = None
    estimator: Node | None = None
    ties: tuple[float, ...] = ()
    standard_error: float | None = None


class Derivation(Struct, frozen=True):
    """A verified derivation. `spelled` and `notation` are the problem's."""

    outcome: Outcome
    steps: tuple[Step, ...] = ()
    estimates: tuple[Estimate, ...] = ()
    interval: bool = False
    functions: Mapping[str, float] = {}
    maximum: Literal["proved", "numerical"] | None = None
    message: str | None = None
    title: tuple[str | Node, ...] = ()
    question: tuple[str | Node, ...] = ()
    spelled: Mapping[Sym, str] = {}
    notation: Mapping[str, str] = {}
    file: str | None = None
