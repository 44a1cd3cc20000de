"""Parts become one document in a format."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

from msgspec import Struct

from symmle.render.blocks import Part
from symmle.render.formats.writer import Writer
from symmle.render.settings import EXTENSIONS, Settings, choose

# The module and class that write each format, or the source from which a program makes it.
_WRITERS = {
    "text": ("text", "Text"),
    "markdown": ("markdown", "Markdown"),
    "github": ("markdown", "GitHub"),
    "docx": ("docx", "Word"),
    "latex": ("latex", "Article"),
    "pdf": ("latex", "Article"),
    "beamer": ("beamer", "Slides"),
    "html": ("html", "Html"),
}


class Document(Struct, frozen=True):
    """`content` is bytes for PDF and Word. `files` go beside it, under these names."""

    content: str | bytes
    files: Mapping[str, bytes] = {}

    def at(self, path: Path) -> dict[Path, str | bytes]:
        """All that there is to save, when the document itself goes to `path`."""
        return {
            **{path.with_name(name): data for name, data in self.files.items()},
            path: self.content,
        }


def compose(parts: Sequence[Part], settings: Settings, title: str | None = None) -> Document:
    """Several parts get a table of contents, under `title`. Slides saved as .pdf are typeset."""
    choose("format", settings.format, EXTENSIONS)
    module, name = _WRITERS[settings.format]
    writer: Writer = getattr(import_module(f"symmle.render.formats.{module}"), name)(settings)
    return Document(writer.convert(writer.document(parts, title)), writer.files)
