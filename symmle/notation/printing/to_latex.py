"""LaTeX that pdflatex, MathJax, GitHub, pandoc and math-core all accept.

Widths are in ems of Computer Modern, and err on the wide side.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from symmle.notation import tree
from symmle.notation.printing.boxes import (
    APPLIED,
    ATOM,
    FLAT,
    NESTED,
    POWER,
    SLASH,
    TALL,
    Box,
    enclose,
    glue,
    wrap,
)
from symmle.notation.printing.letters import TEX_LETTERS
from symmle.notation.printing.style import Style
from symmle.notation.printing.typeset import Typeset
from symmle.notation.tree import Node

# Ends a control word. It becomes a space where a letter or digit follows, and vanishes elsewhere.
_END = "\0"
_NEEDS_SPACE = re.compile(_END + "(?=[A-Za-z0-9])")

_SCRIPT = 0.8  # the size of a subscript or superscript
_SMALL_EXPONENT = 6.5  # e^u with a wider u becomes exp(u)
_SLASHED_PART = 5.5  # a tight fraction with a wider part stays stacked
_LONGEST_PIECE = 24  # characters

_FUNCTIONS = frozenset(
    ["ln", "log", "exp", "min", "max", "lim", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
) | {"arcsin", "arccos", "arctan"}
_OPERATORS = {"sum": r"\sum", "prod": r"\prod", "integral": r"\int"}
_DELIMITERS = {
    "": ".",
    "{": r"\{",
    "}": r"\}",
    "⌊": r"\lfloor" + _END,
    "⌋": r"\rfloor" + _END,
    "⌈": r"\lceil" + _END,
    "⌉": r"\rceil" + _END,
}
# Inside \text the renderers disagree on escapes, so special characters stand outside it.
_SPECIAL = {
    **{char: "\\" + char for char in "#$%&_{}"},
    **{char: "{" + char + "}" for char in "<>*[]"},
    "\\": r"\backslash" + _END,
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "|": r"\vert" + _END,
    "`": "{}'",
}
_RUNS = re.compile("([" + re.escape("".join(_SPECIAL)) + "])")


def _command(name: str, width: float) -> Box:
    return Box(f"\\{name}{_END}", width)


def _script(box: Box) -> str:
    return box.text if len(box.text) == 1 else "{" + box.text + "}"


def _cut(text: str, box: Callable[[str], Box]) -> Callable[[], Sequence[Box]] | None:
    """The pieces of a very long number or label."""
    if len(text) <= _LONGEST_PIECE:
        return None
    starts = range(0, len(text), _LONGEST_PIECE)
    return lambda: [box(text[at : at + _LONGEST_PIECE]) for at in starts]


class Latex(Typeset):
    """`measure` is the width of the page, which a `cases` must fit without being broken.

    `row_gap` follows the line break in a matrix of fractions; only TeX itself is sure to read it.
    """

    SIGNS = {
        **{sign: Box(f" {sign} ", 1.23) for sign in "+-"},
        **{sign: Box(f" {sign} ", 1.34) for sign in "=<>"},
        "+-": Box(r" \pm ", 1.23),
        "negative": Box("-", 0.78),
        "either": _command("pm", 0.78),
        "*": Box(r" \cdot ", 0.73),
        "times": Box(r"\times ", 1.23),
        "/": Box("/", 0.5),
        "!=": Box(r" \ne ", 1.34),
        "<=": Box(r" \le ", 1.34),
        ">=": Box(r" \ge ", 1.34),
        "~=": Box(r" \approx ", 1.34),
        "propto": Box(r" \propto ", 1.34),
        "in": Box(r" \in ", 1.23),
        "union": Box(r" \cup ", 1.12),
        "iff": Box(r" \iff ", 3.0),
        "implies": Box(r" \implies ", 2.8),
        ",": Box(", ", 0.45),
        "index,": Box(",", 0.28),
        ";": Box("; ", 0.45),
        ":": Box(" : ", 0.84),
        "space": Box(r"\,", 0.17),
        "gap": Box("", 0.17),
        "indent": Box(r"\quad {}", 1.0),
        "...": _command("cdots", 1.4),
        "etc": _command("ldots", 1.4),
        "pi": _command("pi", 0.61),
        "e": Box("e", 0.47),
        "inf": _command("infty", 1.0),
        "reals": Box(r"\mathbb{R}", 0.73),
        "integers": Box(r"\mathbb{Z}", 0.73),
        "empty": _command("emptyset", 0.5),
        "!": Box("!", 0.28, ends="word"),
        "'": Box("'", 0.28),
        "#": Box(r"\#", 0.84, starts="word"),
        "indicator": Box(r"\mathbf{1}", 0.58, starts="word"),
        "partial": _command("partial", 0.6),
        "star": _command("ast", 0.5),
        "from": Box("=", 0.78),
        "to": _command("to", 1.0),
        "side+": Box("+", 0.78),
        "side-": Box("-", 0.78),
    }

    def __init__(self, style: Style, measure: float = 36.0, row_gap: str = "") -> None:
        super().__init__(style)
        self.measure = measure
        self.row_gap = row_gap

    def finish(self, box: Box) -> str:
        return _NEEDS_SPACE.sub(" ", box.text).replace(_END, "").strip()

    def atom(self, text: str) -> Box:
        if text.isalpha():
            return Box(text, 1.0 if text in "mMNW" else 0.85 if text.isupper() else 0.57)
        return Box(text, 0.5 * len(text), pieces=_cut(text, self.atom))

    def letter(self, name: str) -> Box:
        return Box(TEX_LETTERS[name] + _END, 0.8 if name[0].isupper() else 0.62)

    def words(self, text: str) -> Box:
        text = "".join(char if char.isprintable() else " " for char in text)
        runs = [_SPECIAL.get(run) or rf"\text{{{run}}}" for run in _RUNS.split(text) if run]
        width = sum(0.55 if char.islower() else 0.8 for char in text)
        return Box("".join(runs), width, pieces=_cut(text, self.words))

    def blank(self, hidden: Box) -> Box:
        width = min(round(1.5 * hidden.width) + 3, int(self.measure / 2))
        strut = r"\phantom{\frac{X}{X}}"
        return Box(rf"\underline{{{strut}\hspace{{{width - 1}em}}}}", width + 0.2, height=TALL)

    def function(self, name: str) -> Box:
        if name in _FUNCTIONS:
            return _command(name, 0.45 * len(name) + 0.17)
        return Box(rf"\mathrm{{{name}}}", 0.56 * len(name), starts="word")

    def accented(self, base: Box, accent: str) -> Box:
        if base.starts == "word":
            accent = "overline" if accent == "bar" else "wide" + accent
        return replace(base, text=rf"\{accent}{{{base.text}}}", pieces=None)

    def _scripted(self, base: Box, mark: str, script: Box) -> Box:
        attached = Box(mark + _script(script), _SCRIPT * script.width + 0.05)
        return glue(base, attached, binds=POWER if mark == "^" else ATOM)

    def lowered(self, base: Box, index: Box) -> Box:
        return self._scripted(base, "_", index)

    def raised(self, base: Box, exponent: Box) -> Box:
        return self._scripted(base, "^", exponent)

    def fence(self, left: str, inner: Box, right: str) -> Box:
        opening = r"\lvert" + _END if left == "|" else _DELIMITERS.get(left, left)
        closing = r"\rvert" + _END if right == "|" else _DELIMITERS.get(right, right)
        height = inner.height if left else TALL
        width = (0.4, 0.47, 0.9)[height] + 0.12 * (left == "{")

        def sized(before: str, after: str) -> tuple[Box, Box]:
            return Box(before + opening, width), Box(after + closing, width)

        def pieces() -> Sequence[Box]:
            # \left and \right cannot stand on different lines.
            start, end = sized(
                *((r"\biggl", r"\biggr") if height == TALL else (r"\bigl", r"\bigr"))
            )
            return enclose([start], inner, [end])

        start, end = sized(*(("", ""), (r"\bigl", r"\bigr"), (r"\left", r"\right"))[height])
        return Box(
            start.text + inner.text + end.text,
            inner.width + 2 * width,
            height=max(height, NESTED),
            starts="bracket",
            pieces=pieces if inner.pieces else None,
        )

    def operator(self, name: str, low: Box, high: Box | None, tight: bool) -> Box:
        sign = Box(_OPERATORS[name], 1.45) if name in _OPERATORS else self.function(name)
        limits = _SCRIPT * max(low.width, high.width if high else 0)
        width = sign.width + limits if tight or name == "integral" else max(sign.width, limits)
        text = f"{sign.text}_{{{low.text}}}" + (f"^{{{high.text}}}" if high else "")
        return Box(text + " ", width + 0.17, height=NESTED if tight else TALL)

    def fraction(self, top: Box, bottom: Box) -> Box:
        box = Box(
            rf"\frac{{{top.text}}}{{{bottom.text}}}",
            max(top.width, bottom.width) + 0.24,
            APPLIED,
            TALL,
            starts="fraction",
            stacked=True,
        )
        if top.pieces or bottom.pieces:
            box.pieces = lambda: [self.slash(top, bottom)]
        return box

    def _div(self, node: tree.Div, tight: bool) -> Box:
        top, bottom = self.box(node.top, True), self.box(node.bottom, True)
        if tight and all(
            part.height < TALL
            and part.width <= _SLASHED_PART
            and part.binds != SLASH
            and not part.reaches
            for part in (top, bottom)
        ):
            return self.slash(top, bottom)
        return self.fraction(top, bottom)

    def _pow(self, node: tree.Pow, tight: bool) -> Box:
        # ((x − μ)/σ)² is harder to read than the stacked fraction.
        crowded = isinstance(node.base, tree.Div) and self.box(node.base, True).height > FLAT
        return super()._pow(node, tight and not crowded)

    def factor(self, node: Node, tight: bool) -> Box:
        """A fraction among factors is always stacked, since a slash would need brackets."""
        return super().factor(node, tight and not isinstance(node, tree.Div))

    def root(self, inner: Box) -> Box:
        box = Box(rf"\sqrt{{{inner.text}}}", inner.width + 1.05, APPLIED, inner.height, ends="word")
        if inner.pieces:
            box.pieces = lambda: [self.raised(self.bracket(inner), Box("1/2", 1.5))]
        return box

    def binomial(self, top: Box, bottom: Box) -> Box:
        width = max(top.width, bottom.width) + 1.5
        return Box(rf"\binom{{{top.text}}}{{{bottom.text}}}", width, height=TALL)

    def fits_exponent(self, box: Box) -> bool:
        return box.height < TALL and box.width <= _SMALL_EXPONENT

    def _environment(self, name: str, rows: Sequence[Sequence[Box]], gap: str = "") -> Box:
        lines = [" & ".join(cell.text for cell in cells) for cells in rows]
        columns = [max(cell.width for cell in column) for column in zip(*rows, strict=True)]
        body = rf" \\{gap} ".join(lines)
        text = rf"\begin{{{name}}} {body} \end{{{name}}}"
        return Box(text, sum(columns) + len(columns) + 1, height=TALL)

    def branches(self, rows: Sequence[tuple[Box, Box]]) -> Box:
        room = self.measure - 9  # a left side and the brace share the line
        beside = max(condition.width for _, condition in rows)
        nothing, indent = Box("", 0), self.signs["indent"]
        lines: list[tuple[Box, Box]] = []
        for value, condition in rows:
            values = wrap(value, max(room - beside, room / 2), max(room - beside, room / 2) - 1)
            conditions = wrap(condition, room / 2, room / 2 - 1)
            lefts = [values[0], *[glue(indent, line) for line in values[1:]]]
            lines += [(line, nothing) for line in lefts[:-1]]
            lines.append((lefts[-1], conditions[0]))
            lines += [(nothing, glue(indent, line)) for line in conditions[1:]]
        return replace(self._environment("cases", lines), binds=APPLIED, reaches=True)

    def matrix(self, rows: Sequence[Sequence[Box]], determinant: bool) -> Box:
        tall = any(cell.height > FLAT for cells in rows for cell in cells)
        size = Box(r"\displaystyle " * tall, 0)
        cells = [[glue(size, cell) for cell in cells] for cells in rows]
        box = self._environment("vmatrix" if determinant else "pmatrix", cells, self.row_gap * tall)
        listed = self.fence("[", self.inline(rows, ","), "]")
        box.pieces = lambda: [glue(_command("det", 1.6), listed) if determinant else listed]
        return box
