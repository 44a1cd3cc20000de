"""A chain of relations as far as it has been judged, and the outcome of one link."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from symmle.homework.meanings import Meaning
from symmle.homework.quantities import Quantity
from symmle.homework.reading.statements import Statement
from symmle.homework.terms import Term
from symmle.notation.tree import Node
from symmle.results.feedback import ClaimVerdict, Note, Stage

_MAX_PAIRS = 400


class Chain(Struct, eq=False):
    """`head` is its first side and `last` the meanings of the side before the next link.

    A `strict` chain rewrites a function, so its links must be identities until it is set to zero.
    """

    head: Term
    last: Iterable[Meaning]
    previous: Term
    quantity: Quantity | None = None
    records: Quantity | Node | None = None  # what its last side becomes the writer's formula for
    solves: Node | None = None  # the parameter, or its σ or σ², of which it gives the value
    stage: Stage | None = None
    strict: bool = False
    implied: bool = False  # its head was said in words
    links: int = 0
    anchored: bool = True  # whether each side still equals the head


class Link(Struct, eq=False):
    """One relation of a chain, with the conditions that its sentence sets."""

    chain: Chain
    relation: str
    right: Term
    statement: Statement
    conditions: list[list[Node | None]] = []  # runs of conditions; None for one that was not read
    hedged: bool = False  # whether words such as "otherwise" limit it
    limits: list[Node | None] = []  # the run of conditions that follows it

    def pairs(self) -> Iterator[tuple[Meaning, Meaning]]:
        """The meanings to compare: of the side before or of the head, and of this side."""
        chain = self.chain
        lefts = [chain.last, chain.head] if chain.links and chain.anchored else [chain.last]
        pairs = ((a, b) for left in lefts for b in self.right for a in left if a.agrees_with(b))
        return islice(pairs, _MAX_PAIRS)


class Outcome(Struct):
    """`right` is the meaning that was judged. For a fault, `expected` is what should stand there."""

    verdict: ClaimVerdict
    right: Meaning | None = None
    left: Meaning | None = None
    notes: tuple[Note, ...] = ()
    stage: Stage | None = None
    kind: Literal["identity", "derivative", "equation", "estimate", "sign"] = "identity"
    expected: Node | None = None
    source: Node | None = None
    reason: str | None = None


def passed(
    left: Meaning, right: Meaning, notes: tuple[Note, ...] = (), tainted: bool = False
) -> Outcome:
    is_tainted = tainted or left.tainted or right.tainted
    return Outcome("follows" if is_tainted else "correct", right, left, notes)


def best(outcomes: Iterable[Outcome | None]) -> Outcome | None:
    """The first outcome that rests on no mistake, else the first of any."""
    first = None
    for outcome in outcomes:
        if outcome and outcome.verdict != "follows":
            return outcome
        first = first or outcome
    return first
