"""Any text as LaTeX that prints it, under pdflatex with T1 fonts."""

from __future__ import annotations

import re
import unicodedata

from symmle.notation.printing.letters import LETTERS, LOWERED, RAISED, TEX_LETTERS

_ESCAPES = str.maketrans(
    {
        **{char: "\\" + char for char in "#$%&_{}"},
        # A bracket or star could be taken for an argument of the command before it.
        **{char: "{" + char + "}" for char in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "\1": r"\allowbreak{}",
    }
)
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_LONG_WORD = re.compile(r"\S{21,}")
_FOREIGN = re.compile(r"[^\x00-\x7f][\u0300-\u036f]*")

# What LaTeX's own UTF-8 support sets in T1 and TS1: Latin-1, most of Latin Extended-A, and so on.
_KNOWN = frozenset(map(chr, range(0xA0, 0x17F))) - set("ĦħĸĿŀŉŦŧ") | set("ȘșȚț–—‘’‚“”„†‡•…‰‹›€™")
_SIGNS = r"""
    −- ≤\le ≥\ge ≠\ne ≈\approx ∝\propto ∈\in ∉\notin ∞\infty ∑\sum ∏\prod ∫\int √\surd ∂\partial
    →\to ←\gets ⇒\Rightarrow ⇔\Leftrightarrow ⟹\implies ⟺\iff ∼\sim ≡\equiv ∪\cup ∩\cap ⊂\subset
    ∅\emptyset ∀\forall ∃\exists ∴\therefore ⋅\cdot ⋯\cdots ′{}' ″{}'' ℝ\mathbb{R} ℤ\mathbb{Z}
    ℕ\mathbb{N} 𝟙\mathbf{1} ✓\checkmark ✗\times ∗\ast ⌊\lfloor ⌋\rfloor ⌈\lceil ⌉\rceil
    ε\varepsilon ϑ\vartheta ϕ\phi ς\varsigma
"""
_MATHEMATICS = {
    **{letter: TEX_LETTERS[name] for name, letter in LETTERS.items() if "var" not in name},
    **{small: "{}^{" + char.replace("−", "-") + "}" for char, small in RAISED.items()},
    **{small: "{}_{" + char.replace("−", "-") + "}" for char, small in LOWERED.items()},
    **{entry[0]: entry[1:] for entry in _SIGNS.split()},
}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar"}
_ACCENTED = re.compile(r"[A-Za-z][\u0300-\u036f]+")


def escape(text: str) -> str:
    """ASCII markup made harmless. Other characters wait for `portable`."""
    text = _LONG_WORD.sub(lambda word: re.sub(r"(.{8})(?=\w|/)", "\\1\1", word[0]), text)
    return _LIGATURE.sub(r"\1{}", text.translate(_ESCAPES))


def portable(source: str) -> str:
    """With each character that pdflatex lacks as a symbol, or else as its code point."""
    if source.isascii():
        return source
    source = unicodedata.normalize("NFC", source)
    return _FOREIGN.sub(_character, _ACCENTED.sub(_character, source))


def _character(match: re.Match[str]) -> str:
    char, marks = match[0][0], match[0][1:]
    if char in _KNOWN:
        return char
    formula = char if char.isascii() else _MATHEMATICS.get(char)
    if formula is None:
        base = unicodedata.normalize("NFKD", char)[0]
        return base if base.isascii() and base.isalnum() else rf"\allowbreak{{[U+{ord(char):04X}]}}"
    for mark in marks:
        formula = rf"\{_ACCENTS[mark]}{{{formula}}}" if mark in _ACCENTS else formula
    return rf"\ensuremath{{{formula}}}"
