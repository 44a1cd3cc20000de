"""A course's choices of notation."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct


class Style(Struct, frozen=True):
    """`log` is "ln" or "log". `log_likelihood` is "ell" for ℓ(θ), or "lnL" for ln L(θ).

    `words` translates those that stand inside formulas: and, or, if and otherwise.
    """

    log: str = "ln"
    log_likelihood: str = "ell"
    words: Mapping[str, str] = {}

    @classmethod
    def of(cls, notation: Mapping[str, str]) -> Style:
        """The choices in a problem's `[notation]` table."""
        return cls(notation.get("log", "ln"), notation.get("log_likelihood", "ell"))
