"""The state of one reading: its choices, and the place reached in a run of pieces."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

from symmle.errors import NotationError
from symmle.notation.reading.names import Names
from symmle.notation.reading.tokens import Piece
from symmle.notation.tree import Node

Option = TypeVar("Option")
Choice = tuple[str, int]  # the kind of an ambiguity, and its place in the text

END = Piece("END", "", 0, 0)


class Reader:
    """One pass over a phrase. `picks` overrides the usual reading at some ambiguous places."""

    def __init__(
        self,
        text: str,
        names: Names,
        picks: Mapping[Choice, int],
        meaning: Callable[[Reader, Piece], Node],
    ) -> None:
        self.text = text
        self.names = names
        self.picks = picks
        self.choices: dict[Choice, int] = {}  # the number of options at each place met
        self.bound: list[str] = []  # the variables of the enclosing sums, integrals and limits
        self.bare_variable = False  # whether x stood for xᵢ under a Σ or Π sign
        self.depth = 0
        self._meaning = meaning
        self._read: dict[tuple[object, ...], Node] = {}

    def read(self, phrase: Piece) -> Node:
        # Trying several reaches reads a bracket several times, which nesting would compound.
        key = (phrase.kind, phrase.span, *self.bound)
        if key not in self._read:
            self._read[key] = self._meaning(self, phrase)
        return self._read[key]

    def choose(self, kind: str, place: Piece, options: list[Option]) -> Option:
        """One of the ordinary readings of an ambiguous place; the first is the usual one."""
        options = list(dict.fromkeys(options))
        if len(options) == 1:
            return options[0]
        self.choices[kind, place.start] = len(options)
        return options[min(self.picks.get((kind, place.start), 0), len(options) - 1)]

    def spaced(self, piece: Piece) -> bool:
        return self.text[piece.start - 1 : piece.start].isspace()


class Cursor:
    """A place in a run. Subclasses and the special forms read on from it."""

    def __init__(self, reader: Reader, pieces: tuple[Piece, ...]) -> None:
        self.reader = reader
        self.names = reader.names
        self.pieces = pieces
        self.at = 0

    def peek(self, ahead: int = 0) -> Piece:
        at = self.at + ahead
        return self.pieces[at] if at < len(self.pieces) else END

    def take(self) -> Piece:
        if self.at >= len(self.pieces):
            raise NotationError("something must follow this", span=self.pieces[-1].span)
        self.at += 1
        return self.pieces[self.at - 1]

    def sees(self, *signs: str, ahead: int = 0) -> bool:
        piece = self.peek(ahead)
        return piece.kind == "SIGN" and piece.text in signs

    def skip(self, *signs: str) -> bool:
        if seen := self.sees(*signs):
            self.at += 1
        return seen

    def scripts(self) -> tuple[Piece | None, Piece | None]:
        """The subscript and superscript of an operator, in either order."""
        found: dict[str, Piece] = {}
        while self.sees("_", "^") and self.peek().text not in found:
            sign = self.take().text
            found[sign] = self.take()
        return found.get("_"), found.get("^")

    def placed(self, node: Node, start: Piece) -> Node:
        """The node, with the span from `start` to here."""
        return node.at((start.start, self.pieces[self.at - 1].end))


def inside(piece: Piece) -> Piece:
    """The phrase in a bracket; any other piece as it is."""
    return piece.parts[1] if piece.kind == "group" else piece


def pieces_of(phrase: Piece) -> tuple[Piece, ...]:
    return phrase.parts if phrase.kind == "run" else (phrase,)


def run_of(pieces: tuple[Piece, ...]) -> Piece:
    return Piece("run", "", pieces[0].start, pieces[-1].end, pieces)


def items_of(phrase: Piece) -> tuple[Piece, ...]:
    return phrase.parts[::2] if phrase.kind == "list" else (phrase,)


def spelling(piece: Piece) -> str:
    """The meanings of a piece's tokens, without braces: `MLE` for `{\\text{MLE}}`."""
    if not piece.parts:
        return "" if piece.text in ("{", "}") else piece.text
    return "".join(spelling(part) for part in piece.parts)


def unexpected(piece: Piece) -> NotationError:
    return NotationError("this cannot stand here", span=piece.span)
