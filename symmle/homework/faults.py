"""A wrong claim, as the judge hands it over to have its mistake named."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from symmle.notation.evaluate import Point
from symmle.notation.tree import Node
from symmle.problem.records import Problem
from symmle.results.feedback import Stage


class Fault(Struct, frozen=True):
    """Every tree is in the problem's own symbols: the writer's names are replaced by their meaning.

    | `kind`     | `written`              | `right`                      | `source`                 |
    |------------|------------------------|------------------------------|--------------------------|
    | identity   | the false side         | what it should equal         | the side before, if any  |
    | derivative | the false side         | the derivative               | a `Deriv` of the formula |
    | equation   | the equation, a `Rel`  | the last equation before it  | the same                 |
    | estimate   | the claimed value      | the true value, if it exists | the last equation        |
    | sign       | the inequality         | the one that holds, if any   | nothing                  |

    `source` and `right` build on the writer's earlier lines, mistakes included. `point` holds
    many parameter values and samples at once, and `same` compares two trees there.
    """

    kind: Literal["identity", "derivative", "equation", "estimate", "sign"]
    stage: Stage | None
    written: Node
    right: Node | None
    source: Node | None
    subject: Node | None  # the left side as written, such as ℓ′(θ) or θ̂
    problem: Problem
    point: Point
    same: Callable[[Node, Node], bool]
