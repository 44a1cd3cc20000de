"""The keys of a problem file from short texts: flags, or the fields of a form."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from symmle.errors import Error, ProblemError

_TABLES = ("counts", "summary", "labels", "name")
_STRUCTURED = re.compile(r"""\s*\{\s*("[^"]*"|'[^']*'|[\w.-]+)\s*=""")  # unlike {n \choose x}
_OUTER_COMMA = re.compile(r",(?![^(){}]*[)}])")


def keys_of(flags: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, as a problem file would hold it. A repeatable key has a sequence of texts."""
    keys: dict[str, Any] = {}
    for key, given in flags.items():
        if given is None or given == ():
            continue
        if key in _TABLES:
            keys[key] = _table(key, given)
        elif key == "sample":
            keys[key] = [_toml(key, text) for text in given]
        elif not isinstance(given, str):
            keys[key] = given[0] if len(given) == 1 else list(given)
        elif key in ("pmf", "data") and (_STRUCTURED.match(given) or _is_list(key, given)):
            keys[key] = _toml(key, given)
        else:
            keys[key] = given
    choices = {"log": "log", "log_likelihood": "log_likelihood", "name": "names"}
    if notation := {choices[key]: keys.pop(key) for key in choices if key in keys}:
        keys["notation"] = notation
    return keys


def _is_list(key: str, text: str) -> bool:
    return key == "data" and text.lstrip().startswith("[")


def _toml(key: str, text: str) -> Any:
    from symmle.problem.files import parse_toml

    try:
        return parse_toml(f"value = {text}")["value"]
    except Error as error:
        raise ProblemError(error.cause, key=f"--{key}") from None


def _table(key: str, texts: Sequence[str]) -> dict[str, Any]:
    pairs: list[tuple[str, Any]] = []
    for text in texts:
        if _STRUCTURED.match(text):
            pairs += _toml(key, text).items()
            continue
        for entry in _OUTER_COMMA.split(text):
            name, _, value = map(str.strip, entry.rpartition("="))
            if not name or not value:
                raise ProblemError(f"expected NAME=VALUE, not {entry.strip()!r}", key=f"--{key}")
            pairs.append((name, value))
    table: dict[str, Any] = {}
    for name, value in pairs:
        if name in table:
            raise ProblemError(f"{name!r} is given twice", key=f"--{key}")
        table[name] = value
    return table
