"""Where brackets and multiplication signs go. All three printers share these decisions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import ClassVar

from msgspec.structs import replace

from symmle.notation import build, tree
from symmle.notation.printing.boxes import (
    ATOM,
    LOGIC,
    POWER,
    PRODUCT,
    RELATION,
    SLASH,
    SUM,
    Box,
    glue,
    row,
)
from symmle.notation.tree import INF, Node

_LISTED_INTEGERS = 4  # a longer run is shortened with dots


class Printer(ABC):
    """Turns nodes into boxes, with one method for each type of node.

    `tight` is true in an exponent, a fraction or a sentence, where a small fraction takes a slash.
    """

    SIGNS: ClassVar[Mapping[str, Box]]

    def __init__(self) -> None:
        self.signs = self.SIGNS
        self._boxes: dict[tuple[Node, bool], Box] = {}

    def text(self, node: Node, tight: bool = False) -> str:
        return self.finish(self.box(node, tight))

    def finish(self, box: Box) -> str:
        return box.text

    def box(self, node: Node, tight: bool = False) -> Box:
        found = self._boxes.get((node, tight))
        if found is None:
            found = getattr(self, "_" + type(node).__name__.lower())(node, tight)
            self._boxes[node, tight] = found
        return found

    @abstractmethod
    def atom(self, text: str) -> Box:
        """Digits, or one Latin letter."""

    @abstractmethod
    def fence(self, left: str, inner: Box, right: str) -> Box:
        """`inner` between two delimiters."""

    @abstractmethod
    def raised(self, base: Box, exponent: Box) -> Box: ...

    @abstractmethod
    def between(self, left: Box, right: Box) -> Box | None:
        """The sign or space that separates two factors."""

    def bracket(self, box: Box) -> Box:
        return self.fence("(", box, ")")

    def above(self, level: int, box: Box) -> Box:
        """The box, in brackets unless it binds more tightly than `level`."""
        if box.binds <= level:
            return self.bracket(box)
        if box.stacked and level >= SLASH and (pieces := box.pieces):
            return replace(box, pieces=lambda: [self.bracket(row(pieces(), SLASH))], stacked=False)
        return box

    def closed(self, level: int, box: Box) -> Box:
        """Like `above`, for a box that something else follows."""
        return self.bracket(box) if box.reaches else self.above(level, box)

    def listed(self, boxes: Iterable[Box], separator: str = ",") -> Box:
        *most, last = boxes
        if not most:
            return last
        return row([*[glue(box, self.signs[separator]) for box in most], last], LOGIC)

    def arguments(self, nodes: Iterable[Node], tight: bool) -> Box:
        return self.listed([self.box(node, tight) for node in nodes])

    def infix(self, boxes: Sequence[Box], signs: Iterable[str], binds: int) -> Box:
        first, *others = [self.above(binds, box) for box in boxes]
        later = [glue(self.signs[sign], box) for sign, box in zip(signs, others, strict=False)]
        return row([first, *later], binds)

    def slash(self, top: Box, bottom: Box) -> Box:
        under = glue(self.signs["/"], self.closed(PRODUCT, bottom))
        return row([self.closed(SLASH, top), under], SLASH)

    def product(self, boxes: Sequence[Box]) -> Box:
        factors = [*[self.closed(SLASH, box) for box in boxes[:-1]], self.above(SLASH, boxes[-1])]
        parts = factors[:1]
        for left, right in pairwise(factors):
            sign = self.between(left, right)
            if sign is self.signs["*"]:
                parts.append(glue(sign, right))
                continue
            if sign:
                parts[-1] = replace(glue(parts[-1], sign), resume=parts[-1].resume)
            parts.append(replace(right, resume=self.signs["times"]))
        return row(parts, PRODUCT)

    def _num(self, node: tree.Num, tight: bool) -> Box:
        scaled = node.value * 10**node.places
        if scaled.denominator != 1:
            parts = (tree.Num(type(scaled)(part)) for part in node.value.as_integer_ratio())
            return self.box(tree.Div(*parts), tight)
        # Unlike int, Decimal prints any number of digits.
        digits = str(Decimal(scaled.numerator)).zfill(node.places + 1)
        if node.places:
            digits = f"{digits[: -node.places]}.{digits[-node.places :]}"
        return replace(self.atom(digits), starts="digit", ends="digit")

    def _const(self, node: tree.Const, tight: bool) -> Box:
        return self.signs[node.name]

    def _dots(self, node: tree.Dots, tight: bool) -> Box:
        return self.signs["..."]

    def _signed(self, sign: str, node: Node, tight: bool) -> Box:
        return glue(self.signs[sign], self.above(SUM, self.box(node, tight)), binds=SUM)

    def _neg(self, node: tree.Neg, tight: bool) -> Box:
        return self._signed("negative", node.arg, tight)

    def _plusminus(self, node: tree.PlusMinus, tight: bool) -> Box:
        return self._signed("either", node.arg, tight)

    def _add(self, node: tree.Add, tight: bool) -> Box:
        first = self.box(node.terms[0], tight)
        signed = isinstance(node.terms[0], tree.Neg | tree.PlusMinus)
        parts = [first if signed else self.above(SUM, first)]
        for term in node.terms[1:]:
            if isinstance(term, tree.Neg):
                parts.append(self._signed("-", term.arg, tight))
            elif isinstance(term, tree.PlusMinus):
                parts.append(self._signed("+-", term.arg, tight))
            else:
                parts.append(self._signed("+", term, tight))
        return row(parts, SUM)

    def factor(self, node: Node, tight: bool) -> Box:
        return self.box(node, tight)

    def _mul(self, node: tree.Mul, tight: bool) -> Box:
        return self.product([self.factor(factor, tight) for factor in node.factors])

    def _div(self, node: tree.Div, tight: bool) -> Box:
        return self.slash(self.box(node.top, True), self.box(node.bottom, True))

    def _pow(self, node: tree.Pow, tight: bool) -> Box:
        base = self.closed(POWER, self.box(node.base, tight))
        return self.raised(base, self.box(node.exponent, True))

    def _rel(self, node: tree.Rel, tight: bool) -> Box:
        return self.infix([self.box(side, tight) for side in node.sides], node.relations, RELATION)

    def _logic(self, node: tree.Logic, tight: bool) -> Box:
        parts = [self.box(part, tight) for part in node.parts]
        if node.op in ("iff", "implies"):  # looser than "and" and "or"
            parts = [
                replace(box, binds=RELATION) if _is_junction(part) else box
                for part, box in zip(node.parts, parts, strict=True)
            ]
        return self.infix(parts, [node.op] * len(parts), LOGIC)

    def _in(self, node: tree.In, tight: bool) -> Box:
        return self.infix([self.box(node.element, tight), self.box(node.set)], ["in"], RELATION)

    def _union(self, node: tree.Union, tight: bool) -> Box:
        return self.infix([self.box(part) for part in node.sets], ["union"] * len(node.sets), SUM)

    def _interval(self, node: tree.Interval, tight: bool) -> Box:
        if node == tree.REALS:
            return self.signs["reals"]
        ends = self.arguments((node.low, node.high), True)
        return self.fence("(" if node.low_open else "[", ends, ")" if node.high_open else "]")

    def _finite(self, node: tree.Finite, tight: bool) -> Box:
        if not node.items:
            return self.signs["empty"]
        items = [
            self.signs["etc"] if item == tree.Dots() else self.box(item, True)
            for item in node.items
        ]
        return replace(self.fence("{", self.listed(items), "}"), binds=ATOM)

    def _integers(self, node: tree.Integers, tight: bool) -> Box:
        if node == tree.Integers(tree.Neg(INF), INF):
            return self.signs["integers"]
        return self.box(tree.Finite(_members(node)))


def _is_junction(node: Node) -> bool:
    return isinstance(node, tree.Logic) and node.op in ("and", "or")


def _members(run: tree.Integers) -> tuple[Node, ...]:
    """Enough members to show the pattern."""

    def moved(start: Node, steps: int) -> Node:
        value, shift = build.literal(start), steps * run.step
        return (
            build.add(start, build.number(shift)) if value is None else build.number(value + shift)
        )

    dots = tree.Dots()
    if run.low == tree.Neg(INF):
        if run.high == INF:
            return (dots, *[moved(tree.ZERO, steps) for steps in (-1, 0, 1)], dots)
        return (dots, moved(run.high, -2), moved(run.high, -1), run.high)
    if run.high == INF:
        return (run.low, moved(run.low, 1), moved(run.low, 2), dots)
    low, high = build.literal(run.low), build.literal(run.high)
    if low is not None and high is not None and (high - low) // run.step < _LISTED_INTEGERS:
        return tuple(moved(run.low, steps) for steps in range((high - low) // run.step + 1))
    return (run.low, moved(run.low, 1), dots, run.high)
