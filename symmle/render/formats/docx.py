"""Word, which pandoc makes from our Markdown, with native equations."""

from __future__ import annotations

from symmle.render import blocks
from symmle.render.formats import programs
from symmle.render.formats.markdown import Markdown

_PAGE_BREAK = '```{=openxml}\n<w:p><w:r><w:br w:type="page"/></w:r></w:p>\n```'


class Word(Markdown):
    MEASURE = 36.0
    FIGURES_BESIDE = False

    def macro(self, name: str, /, *arguments: object, **keywords: object) -> str:
        text = super().macro(name, *arguments, **keywords)
        # Word gets no anchor from the HTML one that the contents link to.
        return f"{text} {{#part-{arguments[1]}}}" if name == "part" else text

    def block(self, block: blocks.Block) -> str:
        return _PAGE_BREAK if isinstance(block, blocks.PageBreak) else super().block(block)

    def convert(self, source: str) -> bytes:
        return programs.docx(source)
