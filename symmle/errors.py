"""The exceptions, with source positions."""

from __future__ import annotations

from typing import Self

Span = tuple[int, int]

_CONTEXT = 50  # characters shown on each side of the place


class Error(Exception):
    """Base of everything that symmle raises on purpose.

    `text` is the formula at fault and `span` the place in it. Outer layers add the `key` and the
    `file` through `within` as the error passes them.
    """

    def __init__(
        self,
        cause: str,
        *,
        text: str | None = None,
        span: Span | None = None,
        key: str | None = None,
        file: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.text = text
        self.span = span
        self.key = key
        self.file = file

    def within(
        self, *, text: str | None = None, key: str | None = None, file: str | None = None
    ) -> Self:
        """Fill in the parts of the position that are still unknown."""
        self.text = self.text or text
        self.key = self.key or key
        self.file = self.file or file
        return self

    def __str__(self) -> str:
        message = ": ".join(part for part in (self.file, self.key, self.cause) if part)
        if self.text is None or self.span is None:
            return message
        start, end = self.span
        first, last = max(0, start - _CONTEXT), min(end, start + _CONTEXT) + _CONTEXT
        shown = "".join(c if c.isprintable() else " " for c in self.text[first:last])
        carets = "^" * max(1, min(end - start, _CONTEXT))
        return f"{message}\n    {shown}\n    {' ' * (start - first)}{carets}"


class NotationError(Error):
    """A formula cannot be read."""


class ProblemError(Error):
    """A problem is ill-posed, or one of its files cannot be used."""


class LimitError(Error):
    """Input is past a stated limit of size, nesting or time."""


class OutputError(Error):
    """A document cannot be rendered or written."""


class Unsolved(Error):
    """The problem may be well posed, but symmle cannot establish its answer."""
