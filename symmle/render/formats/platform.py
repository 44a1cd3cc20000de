"""HTML for a learning platform, whose own MathJax typesets the TeX in it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape

from symmle.notation.tree import Node
from symmle.render import displays
from symmle.render.formats.html import Html

_DELIMITER = re.compile(r"[\\$]")


class Platform(Html):
    """Moodle and Canvas both look for \\(…\\) and $$…$$."""

    def escape(self, text: str) -> str:
        # A word joiner is invisible, and keeps a user's \( or $$ from opening a formula.
        return _DELIMITER.sub("\\g<0>\u2060", escape(text))

    def formula(self, node: Node) -> str:
        return rf"\({escape(self.printer.text(node, True))}\)"

    def display(self, lines: Sequence[displays.Line]) -> str:
        source = self.library.macro("markdown", "aligned", self.cells(lines))
        return self.macro("display", f"$${escape(source)}$$")
