"""The templates: a user's folder first, then ours. Each is compiled when it is first used."""

from __future__ import annotations

import tomllib
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from symmle.errors import OutputError
from symmle.render.functions import FUNCTIONS

OURS = Path(str(import_module("symmle.templates").__file__)).parent

_FAULTS = (jinja2.TemplateError, ArithmeticError, LookupError, TypeError, ValueError)


class _Absent(jinja2.Undefined):
    """A fact that a step lacks may be tested, but not printed."""

    __slots__ = ()
    __str__ = jinja2.Undefined._fail_with_undefined_error


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Jinja's cache, in a temporary folder that it checks is this user's alone."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a full disk costs only speed
            super().dump_bytecode(bucket)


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
        self._macros: dict[tuple[str, str], Callable[..., str]] = {}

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
        try:
            return self.environment.get_template(name).render(facts)
        except _FAULTS as error:
            raise _located(error, name) from error

    def macro(self, name: str, macro: str, /, *arguments: Any, **keywords: Any) -> str:
        """Call a macro of formats/<name>.j2: the user's if they define it, else ours."""
        try:
            return self._macro(name, macro)(*arguments, **keywords)
        except _FAULTS as error:
            raise _located(error, f"formats/{name}.j2") from error

    def _macro(self, name: str, macro: str) -> Callable[..., str]:
        if (name, macro) not in self._macros:
            module = self.environment.get_template(f"formats/{name}.j2").module
            inherited = len(self.folders) > 1 and not hasattr(module, macro)
            found = _ours()._macro(name, macro) if inherited else getattr(module, macro)
            self._macros[name, macro] = found
        return self._macros[name, macro]


def _located(error: Exception, name: str) -> OutputError:
    """A template's fault, with its file and line."""
    if isinstance(error, jinja2.TemplateNotFound):
        return OutputError("there is no such template", file=str(error.name))
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.endswith(".j2")]
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else name
    return OutputError(str(getattr(error, "message", error)), file=place)


@cache
def _ours() -> Library:
    ours = Library()
    # Compiling the templates of one document takes longer than deriving it.
    with suppress(OSError, RuntimeError):  # raised where there is no private folder
        ours.environment.bytecode_cache = _Compiled()
    return ours


def library(folder: Path | None) -> Library:
    """A user's templates are read anew each time, so that an edit shows in a running notebook."""
    return Library(folder) if folder else _ours()
