"""Mathematics as one line of readable Unicode. Widths are in characters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from unicodedata import combining

from msgspec.structs import replace

from symmle.notation.printing.boxes import APPLIED, ATOM, FLAT, NESTED, POWER, Box, glue
from symmle.notation.printing.letters import LETTERS, LOWERED, RAISED
from symmle.notation.printing.typeset import Typeset

_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_OPERATORS = {"sum": "Σ", "prod": "∏", "integral": "∫"}
_SMALL_EXPONENT = 8


def columns(text: str) -> int:
    """How many character cells the text takes."""
    return len(text) if text.isascii() else sum(not combining(char) for char in text)


def _box(text: str) -> Box:
    return Box(text, columns(text))


class Unicode(Typeset):
    SIGNS = {
        **{sign: _box(f" {sign} ") for sign in ("+", "=", "<", ">", ":")},
        **{sign: _box(sign) for sign in "/e"},
        **{sign: _box(f"{sign} ") for sign in ",;"},
        "-": _box(" − "),
        "+-": _box(" ± "),
        "negative": _box("−"),
        "either": _box("±"),
        "*": _box(" · "),
        "times": _box(" × "),
        "!=": _box(" ≠ "),
        "<=": _box(" ≤ "),
        ">=": _box(" ≥ "),
        "~=": _box(" ≈ "),
        "propto": _box(" ∝ "),
        "in": _box(" ∈ "),
        "union": _box(" ∪ "),
        "iff": _box("  ⟺  "),
        "implies": _box("  ⟹  "),
        "index,": _box(","),
        "space": _box(" "),
        "gap": _box(" "),
        "indent": _box("  "),
        "...": Box("⋯", 1, starts="word", ends="word"),
        "etc": _box("…"),
        "pi": _box("π"),
        "inf": _box("∞"),
        "reals": _box("ℝ"),
        "integers": _box("ℤ"),
        "empty": _box("∅"),
        "!": Box("!", 1, ends="word"),
        "'": _box("′"),
        "#": Box("#", 1, starts="word"),
        "indicator": Box("𝟙", 1, starts="word"),
        "partial": _box("∂"),
        "star": _box("*"),
        "from": _box("="),
        "to": _box("→"),
        "side+": _box("+"),
        "side-": _box("−"),
    }

    def atom(self, text: str) -> Box:
        return Box(text, len(text))

    def letter(self, name: str) -> Box:
        return Box(LETTERS[name], 1)

    def words(self, text: str) -> Box:
        return _box("".join(char if char.isprintable() else " " for char in text))

    def blank(self, hidden: Box) -> Box:
        return _box("_" * min(int(hidden.width) + 6, 36))

    def function(self, name: str) -> Box:
        return Box(name, len(name), starts="word")

    def accented(self, base: Box, accent: str) -> Box:
        return replace(base, text="".join(char + _ACCENTS[accent] for char in base.text))

    def _script(self, mark: str, forms: Mapping[str, str], script: Box) -> Box:
        """Small characters if Unicode has them all, else the mark and brackets."""
        text = script.text.replace(" ", "")
        if all(char in forms for char in text) and not script.reaches:
            return _box("".join(forms[char] for char in text))
        if text == "*":
            return script
        simple = script.binds == ATOM and (text.isalnum() or script.width == 1 or text[0] == "(")
        shown = script if simple else self.bracket(script)
        return replace(glue(_box(mark), shown), ends="word")

    def lowered(self, base: Box, index: Box) -> Box:
        return glue(base, self._script("_", LOWERED, index))

    def raised(self, base: Box, exponent: Box) -> Box:
        return glue(base, self._script("^", RAISED, exponent), binds=POWER)

    def fence(self, left: str, inner: Box, right: str) -> Box:
        return glue(Box(left, len(left), starts="bracket"), inner, _box(right))

    def operator(self, name: str, low: Box, high: Box | None, tight: bool) -> Box:
        box = self.lowered(Box(_OPERATORS.get(name, name), 1, starts="word"), low)
        text = (self.raised(box, high) if high else box).text
        return Box(text, columns(text), height=NESTED, starts="word")

    def fraction(self, top: Box, bottom: Box) -> Box:
        return self.slash(top, bottom)

    def root(self, inner: Box) -> Box:
        box = glue(_box("√"), self.closed(POWER, inner), binds=APPLIED)
        return replace(box, ends="function" if inner.binds == ATOM else "word")

    def binomial(self, top: Box, bottom: Box) -> Box:
        box = self.applied(self.function("C"), self.listed([top, bottom]))
        return replace(box, binds=ATOM, ends="word")

    def fits_exponent(self, box: Box) -> bool:
        return box.height == FLAT and box.width <= _SMALL_EXPONENT

    def branches(self, rows: Sequence[tuple[Box, Box]]) -> Box:
        return self.fence("{", self.inline(rows, "space"), "}")

    def matrix(self, rows: Sequence[Sequence[Box]], determinant: bool) -> Box:
        box = self.fence("[", self.inline(rows, ","), "]")
        return glue(self.function("det"), box, binds=APPLIED) if determinant else box
