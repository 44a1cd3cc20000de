"""Trees as LaTeX, as readable Unicode and as plain notation. No printer reorders anything."""

from __future__ import annotations

from collections.abc import Mapping

from symmle.notation.printing.style import Style
from symmle.notation.printing.to_latex import Latex
from symmle.notation.printing.to_plain import Plain
from symmle.notation.printing.to_unicode import Unicode
from symmle.notation.tree import Node, Sym

__all__ = ["Style", "latex", "plain", "unicode"]

_DEFAULT = Style()


def latex(node: Node, style: Style = _DEFAULT) -> str:
    """The node on one line of display mathematics; it needs amsmath and amssymb."""
    return Latex(style).text(node)


def unicode(node: Node, style: Style = _DEFAULT) -> str:
    return Unicode(style).text(node)


def plain(node: Node, spelled: Mapping[Sym, str] | None = None) -> str:
    """Plain notation with explicit `*`. `spelled` gives the text to use for some symbols."""
    return Plain(spelled or {}).text(node)
