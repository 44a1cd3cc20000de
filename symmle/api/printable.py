"""What every public result can do: render, save, and show itself in a notebook."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import ClassVar, Literal, overload

from symmle.errors import OutputError
from symmle.render.compose import Document
from symmle.render.saving import save
from symmle.render.settings import Settings, choose, format_of

Location = str | PathLike[str]


class Printable(ABC):
    FORMATS: ClassVar[Mapping[str, str]]  # each with its extension

    @abstractmethod
    def document(self, settings: Settings) -> Document: ...

    def _document(
        self, to: str, fragment: bool, blanks: bool, templates: Location | None, output: Path | None
    ) -> Document:
        choose("format", to, self.FORMATS)
        folder = None if templates is None else Path(templates)
        return self.document(
            Settings(to, fragment=fragment, blanks=blanks, templates=folder, output=output)
        )

    @overload
    def render(  # type: ignore[overload-overlap]
        self,
        to: Literal["pdf", "docx"],
        *,
        blanks: bool = False,
        templates: Location | None = None,
    ) -> bytes: ...

    @overload
    def render(
        self,
        to: str = "markdown",
        *,
        fragment: bool = False,
        blanks: bool = False,
        templates: Location | None = None,
    ) -> str: ...

    def render(
        self,
        to: str = "markdown",
        *,
        fragment: bool = False,
        blanks: bool = False,
        templates: Location | None = None,
    ) -> str | bytes:
        """The document in a format: bytes for pdf and docx, else text."""
        return self._document(to, fragment, blanks, templates, None).content

    def save(
        self,
        path: Location,
        to: str | None = None,
        *,
        fragment: bool = False,
        blanks: bool = False,
        templates: Location | None = None,
    ) -> None:
        """Write the document, by default in the format that its extension names."""
        path = Path(path)
        to = to or format_of(path, self.FORMATS)
        if to is None:
            raise OutputError("the extension names no format; give one as `to`", file=str(path))
        save(self._document(to, fragment, blanks, templates, path).at(path))

    def __str__(self) -> str:
        return self.render("text")

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
