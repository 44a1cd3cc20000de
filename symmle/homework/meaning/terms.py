"""One side of a statement, with all the meanings that it may have."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from symmle.errors import Error, LimitError, NotationError, Unsolved
from symmle.homework.meaning.glossary import Glossary
from symmle.homework.meaning.resolving import Meaning, meanings
from symmle.homework.reading.spellings import spellings
from symmle.homework.reading.statements import Side
from symmle.notation.reading import Names, Reading, readings
from symmle.notation.tree import Dots, Fn, Node, walk

_MAX_READINGS = 16
_MAX_MEANINGS = 200
_WORDS = re.compile(
    r"#\\text|\\(?:text|mbox|textrm|mathrm)\s*\{\s*(?:\\?#|[A-Za-z.-]+\s+[A-Za-z]|[a-z]{6})"
)


class Term:
    """Its meanings are worked out only as far as they are needed."""

    def __init__(self, text: str, line: int, found: Iterator[Reading], glossary: Glossary) -> None:
        self.text, self.line = " ".join(text.replace("&", " ").split()), line
        self.glossary = glossary
        self.reason: str | None = None
        self.written: Node | None = None
        self._rest = found
        self._readings: list[Reading] = []
        self._meanings: list[Meaning] = []
        self._source = self._resolved()
        try:
            self._readings = [next(found)]
            self.written = self._readings[0].node
        except (NotationError, LimitError) as error:
            self.reason = error.cause

    @classmethod
    def read(cls, side: Side, names: Names, glossary: Glossary) -> Term:
        return cls(side.text, side.line, _readings(side.text, names), glossary)

    @classmethod
    def of(cls, node: Node, line: int, glossary: Glossary) -> Term:
        return cls("", line, iter([Reading(node)]), glossary)

    def changed(self, change: Callable[[Node], Node]) -> Term:
        """The term with each of its readings changed."""
        if self.written is None:
            return self
        found = (Reading(change(each.node), each.bare_variable) for each in self.readings())
        return Term(self.text, self.line, found, self.glossary)

    def afresh(self) -> Term:
        """The term again, for names whose meaning may have changed."""
        return self.changed(lambda node: node)

    @property
    def is_argmax(self) -> bool:
        return isinstance(self.written, Fn) and self.written.name.endswith(("max", "min"))

    @property
    def is_verbal(self) -> bool:
        """Whether it is said in words, or leaves terms to dots that follow no pattern."""
        is_elided = self.written is not None and Dots() in walk(self.written)
        return (is_elided or _WORDS.search(self.text) is not None) and self.first is None

    def readings(self) -> Iterator[Reading]:
        yield from self._readings
        for reading in islice(self._rest, _MAX_READINGS - len(self._readings)):
            self._readings.append(reading)
            yield reading

    @property
    def first(self) -> Meaning | None:
        return next(iter(self), None)

    def __iter__(self) -> Iterator[Meaning]:
        at = 0
        while at < len(self._meanings) or self._extend():
            yield self._meanings[at]
            at += 1

    def _extend(self) -> bool:
        meaning = next(self._source, None) if len(self._meanings) < _MAX_MEANINGS else None
        self._meanings += [meaning] if meaning else []
        return meaning is not None

    def _resolved(self) -> Iterator[Meaning]:
        seen = set()
        for at, reading in enumerate(self.readings()):
            try:
                for meaning in meanings(reading, self.glossary, is_usual=not at):
                    if (meaning.node, meaning.tainted) not in seen:
                        seen.add((meaning.node, meaning.tainted))
                        yield meaning
            except Unsolved as error:
                self.reason = self.reason or error.cause


def _readings(text: str, names: Names) -> Iterator[Reading]:
    failure: Error | None = None
    is_read = False
    for spelling in spellings(text, names):
        found = readings(spelling, names)
        try:
            first = next(found)
        except (NotationError, LimitError) as error:
            failure = failure or error
        else:
            is_read = True
            yield from chain([first], found)
    if failure and not is_read:
        raise failure
