"""The templates: a user's folder first, then ours. Each is compiled when it is first used."""

from __future__ import annotations

import tomllib
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import jinja2

from symmle.errors import OutputError
from symmle.render.functions import FUNCTIONS

OURS = Path(str(import_module("symmle.templates").__file__)).parent


class _Absent(jinja2.Undefined):
    """A fact that a step lacks may be tested, but not printed."""

    __slots__ = ()
    __str__ = jinja2.Undefined._fail_with_undefined_error


class Library:
    def __init__(self, folder: Path | None = None) -> None:
        self.folders = [folder, OURS] if folder else [OURS]
        environment = jinja2.Environment
        if folder:
            if not folder.is_dir():
                raise OutputError("there is no such folder of templates", file=str(folder))
            from jinja2.sandbox import SandboxedEnvironment as environment
        self.environment = environment(
            loader=jinja2.FileSystemLoader(self.folders),
            undefined=_Absent,
            auto_reload=False,
        )
        self.environment.globals.update(FUNCTIONS)

    @cached_property
    def words(self) -> Mapping[str, Mapping[str, str]]:
        """The tables of words.toml. A user's file need hold only the entries that it changes."""
        words: dict[str, dict[str, str]] = {}
        for path in [folder / "words.toml" for folder in reversed(self.folders)]:
            if not path.is_file():
                continue
            try:
                tables = tomllib.loads(path.read_text(encoding="utf-8"))
            except (OSError, ValueError) as error:
                raise OutputError(str(error), file=str(path)) from None
            for name, table in tables.items():
                if not isinstance(table, dict) or any(type(v) is not str for v in table.values()):
                    raise OutputError("expected a table of strings", file=str(path), key=name)
                words.setdefault(name, {}).update(table)
        return words

    def render(self, name: str, facts: Mapping[str, Any]) -> str:
        with self._located(name):
            return self.environment.get_template(name).render(facts)

    def macro(self, name: str, macro: str, /, *arguments: Any, **keywords: Any) -> str:
        """Call a macro of formats/<name>.j2: the user's if they define it, else ours."""
        with self._located(f"formats/{name}.j2"):
            for module in self._modules(name):
                if hasattr(module, macro):
                    return str(getattr(module, macro)(*arguments, **keywords))
        raise OutputError(f"the macro {macro} is missing", file=f"formats/{name}.j2")

    def _modules(self, name: str) -> Iterator[object]:
        yield self.environment.get_template(f"formats/{name}.j2").module
        if len(self.folders) > 1:
            yield from _ours()._modules(name)

    @contextmanager
    def _located(self, name: str) -> Iterator[None]:
        """Report a template's fault with its file and line."""
        try:
            yield
        except jinja2.TemplateNotFound as error:
            raise OutputError("there is no such template", file=str(error.name)) from None
        except (jinja2.TemplateError, ArithmeticError, LookupError, TypeError, ValueError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if frame.filename.endswith(".j2")]
            place = f"{ours[-1].filename}:{ours[-1].lineno}" if ours else name
            raise OutputError(str(getattr(error, "message", error)), file=place) from error


@cache
def _ours() -> Library:
    return Library()


def library(folder: Path | None) -> Library:
    """A user's templates are read anew each time, so that an edit shows in a running notebook."""
    return Library(folder) if folder else _ours()
