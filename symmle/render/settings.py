"""What a caller can choose about a document. This module imports nothing heavy."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct

from symmle.errors import OutputError

# Each format with its usual extension.
EXTENSIONS = {
    "text": ".txt",
    "markdown": ".md",
    "github": ".md",
    "latex": ".tex",
    "beamer": ".tex",
    "html": ".html",
    "pdf": ".pdf",
    "docx": ".docx",
}
DERIVATION_FORMATS = {**EXTENSIONS, "json": ".json"}
FEEDBACK_FORMATS = {**DERIVATION_FORMATS, "csv": ".csv", "gradescope": ".json"}
_SYNONYMS = {".htm": ".html", ".markdown": ".md", ".qmd": ".md", ".jsonl": ".json"}
EXTRAS = ("grid", "plot", "information", "interval", "moments")
STYLES = ("solution", "notes")
DETAILS = ("brief", "normal", "full")


class Settings(Struct, frozen=True):
    """`output` is where the document will be saved, which names the image files beside it."""

    format: str = "markdown"
    style: str = "solution"
    detail: str = "normal"
    fragment: bool = False
    blanks: bool = False
    templates: Path | None = None
    output: Path | None = None


def choose(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise OutputError(f"{value!r} is not one of {', '.join(choices)}", key=what)


def format_of(path: Path, choices: Mapping[str, str]) -> str | None:
    """The first of the formats that has the path's extension."""
    suffix = _SYNONYMS.get(path.suffix.lower(), path.suffix.lower())
    return next((name for name, extension in choices.items() if extension == suffix), None)
