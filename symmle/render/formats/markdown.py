"""Markdown in two flavours: dollars for Jupyter, Quarto and pandoc, and code fences for GitHub."""

from __future__ import annotations

import re
from urllib.parse import quote

from symmle.notation.tree import Node
from symmle.render import blocks
from symmle.render.formats.writer import Writer

_SPECIAL = re.compile(r"[\\`*_{}\[\]#|~^$@]|(?<=-)-")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# At the start of a paragraph these would open a list, a rule or a definition.
_LIST_MARK = re.compile(r"^(\(?(?:\d+|[A-Za-z]|[ivxIVX]+)(?=[.)](?: |$))|(?=[-+=:]))")
# pandoc does not close mathematics at a dollar that a digit follows.
_DIGIT_AFTER = re.compile(r"(?<=[^\\]\$)\0(\d)")


class Markdown(Writer):
    MACROS = "markdown"
    FIGURES_BESIDE = True  # as files, if the document is saved

    def escape(self, text: str) -> str:
        return _SPECIAL.sub(r"\\\g<0>", text).translate(_ENTITIES)

    def inline(self, content: blocks.Inlines) -> str:
        text = super().inline(content)
        return _DIGIT_AFTER.sub(lambda digit: f"&#{ord(digit[1])};", text).replace("\0", "")

    def formula(self, node: Node) -> str:
        return f"${self.printer.text(node, True)}$\0"

    def code(self, text: str) -> str:
        # In a table a bar ends the cell even inside a code span.
        if "|" in text or not text.strip():
            return f"<code>{self.escape(text)}</code>"
        ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
        return f"{ticks} {text} {ticks}" if "`" in text else f"{ticks}{text}{ticks}"

    def paragraph(self, paragraph: blocks.Paragraph) -> str:
        return self.macro("paragraph", _LIST_MARK.sub(r"\1\\", self.inline(paragraph.content)))

    def address(self, figure: blocks.Figure) -> str:
        if self.settings.output is None or not self.FIGURES_BESIDE:
            return super().address(figure)
        name = f"{self.settings.output.stem}-figure-{self.figures}.png"
        self.files[name] = self.image(figure)
        return quote(name)


class GitHub(Markdown):
    """GitHub's Markdown pass would eat backslashes and stars between plain dollars."""

    def escape(self, text: str) -> str:
        return super().escape(text).replace(r"\$", r"<span>\$</span>")

    def formula(self, node: Node) -> str:
        return f"$`{self.printer.text(node, True)}`$"

    def macro(self, name: str, /, *arguments: object, **keywords: object) -> str:
        return super().macro("fenced" if name == "display" else name, *arguments, **keywords)
