"""The text in the page's fields as the keys of a problem file, and back."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, Literal

import tomli_w
from msgspec import Struct

from symmle.api.keys import keys_of
from symmle.errors import Error, ProblemError
from symmle.problem.columns import typed
from symmle.problem.entries import cells, quoted, under
from symmle.problem.files import parse_toml

Kind = Literal["model", "pmf", "table", "pdf", "cdf", "likelihood", "more"]
Observed = Literal["data", "counts", "summary"]

FORMULAS = ("pmf", "pdf", "cdf", "likelihood")
_SAMPLED = ("model", "pmf", "table", "pdf", "cdf")
# The kinds of model with which a field is shown and used. Any other field goes with them all.
USED_WITH: Mapping[str, tuple[str, ...]] = {
    "model": ("model",),
    "formula": FORMULAS,
    "table": ("table",),
    "support": ("pmf", "pdf", "cdf"),
    "normalize": ("pmf", "table", "pdf", "cdf"),
    **dict.fromkeys(("data", "variable", "truncated", "covariates", "labels"), _SAMPLED),
}
_TEXTS = ("title", "question", "model", "variable", "support", "normalize", "truncated")
_LISTS = ("parameters", "known", "covariates", "estimate", "prior")
_OBSERVED = ("data", "counts", "summary")
_COLUMN = re.compile(r"\s*([^\s=<>,]+)\s*=(.*)")


class Form(Struct, frozen=True, forbid_unknown_fields=True):
    """`kind` says which key holds the model, and `observed` which one the field `data` fills.

    A list has one entry a line. `more` is TOML, for whatever has no field.
    """

    kind: Kind = "model"
    model: str = ""
    formula: str = ""
    table: tuple[tuple[str, str], ...] = ()
    support: str = ""
    parameters: str = ""
    known: str = ""
    observed: Observed = "data"
    data: str = ""
    labels: str = ""
    estimate: str = ""
    prior: str = ""
    variable: str = ""
    covariates: str = ""
    truncated: str = ""
    normalize: str = ""
    title: str = ""
    question: str = ""
    more: str = ""


def _uses(kind: str, field: str) -> bool:
    return kind in USED_WITH.get(field, (kind,))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def keys(form: Form) -> dict[str, Any]:
    """The problem that a form describes. It never names a file."""
    found: dict[str, Any] = {}
    for field in (*_TEXTS[:2], "formula", "table", *_TEXTS[2:], *_LISTS, "labels", "data"):
        content = getattr(form, field)
        key = {"formula": form.kind, "table": "pmf", "data": form.observed}.get(field, field)
        if not _uses(form.kind, field):
            continue
        if field == "table":
            found |= {key: table} if (table := _table(content)) else {}
        elif content.strip():
            with under(key):
                found[key] = _value(key, content.strip(), "covariates" in found)
    with under("more"):
        more = parse_toml(form.more)
        for key in more.keys() & found.keys():
            raise ProblemError(f"{quoted(key)} is also filled in above")
        samples = more.get("sample")
        blocks = [more, *(samples if isinstance(samples, list) else ())]
        if any(isinstance(block, Mapping) and "data_file" in block for block in blocks):
            raise ProblemError("the page reads no file by its name; upload or paste the data")
    return found | more


def _value(key: str, text: str, columns: bool = False) -> Any:
    """With `columns`, data have one line for each name: x = 3, 5."""
    if key in _TEXTS + FORMULAS:
        return text
    if key == "data" and columns and not text.startswith("{"):
        found = {}
        for line in _lines(text):
            column = _COLUMN.fullmatch(line)
            if column is None or column[1] in found:
                cause = "with covariates, give each name one line, such as x = 3, 5 and t = 1, 2"
                raise ProblemError(cause, text=line, span=(0, len(line)))
            found[column[1]] = _value(key, column[2].strip())
        return found
    entries = [line.rstrip(",") for line in _lines(text)]
    return keys_of({key: text if key == "data" else entries})[key]


def _table(rows: tuple[tuple[str, str], ...]) -> dict[str, str]:
    table: dict[str, str] = {}
    for value, probability in ((left.strip(), right.strip()) for left, right in rows):
        if value in table:
            raise ProblemError(f"the value {quoted(value)} is listed twice", key=f"pmf.{value}")
        if bool(value) != bool(probability):
            raise ProblemError("each row needs a value and a probability", key=f"pmf.{value}")
        if value:
            table[value] = probability
    return table


def filled(entries: Mapping[str, Any]) -> Form:
    """The form for a problem's keys. A key that no field would give back goes to `more`."""
    rest, fields = dict(entries), dict[str, Any]()
    kind = next((key for key in ("model", *FORMULAS) if key in rest), "more")
    if kind == "pmf" and (rows := _pairs(rest[kind])):
        del rest[kind]
        kind, fields["table"] = "table", tuple(rows)
    elif not isinstance(rest.get(kind), str):
        kind = "more"
    elif kind in FORMULAS:
        fields["formula"] = rest.pop(kind)
    for key in (*_TEXTS, *_LISTS, "labels", *_OBSERVED):
        field = "data" if key in _OBSERVED else key
        if key not in rest or field in fields or not _uses(kind, field):
            continue
        if text := _text(key, rest[key], entries, "covariates" in fields):
            fields |= {field: text, "observed": key} if field == "data" else {field: text}
            del rest[key]
    return Form(**fields, kind=kind, more=toml(rest).strip())  # type: ignore[arg-type]


def toml(entries: Mapping[str, Any]) -> str:
    """With each list on one line. No string that tomli_w writes holds a line end."""
    return re.sub(r"(?<=\[)\n +|,\n *(?=\])", "", tomli_w.dumps(entries)).replace("\n    ", " ")


def _is_scalar(value: object) -> bool:
    return type(value) in (str, int, float)


def _pairs(value: object) -> list[tuple[str, str]]:
    """A table of scalars as text; nothing for any other value."""
    pairs = cells(value) if isinstance(value, Mapping) and value else []
    plain = all(_is_scalar(cell) and "\n" not in f"{key}{cell}" for key, cell in pairs)
    return [(str(key), str(cell)) for key, cell in pairs] if plain else []


def _text(key: str, value: Any, entries: Mapping[str, Any], columns: bool) -> str | None:
    if key in _TEXTS:
        text = value if isinstance(value, str) else None
        return text and "\n\n".join(" ".join(_lines(part)) for part in text.split("\n\n"))
    if key == "data":
        words = [word for name in ("labels", "pmf") for word, _ in _pairs(entries.get(name))]
        return data_text(value, words) if isinstance(value, Mapping) == columns else None
    if key in _LISTS:
        items = value if isinstance(value, list) else [value]
        fits = all(isinstance(item, str) and _lines(item) == [item] for item in items)
        return "\n".join(items) if fits else None
    pairs = _pairs(value)
    text = ", ".join(f"{name} = {cell}" for name, cell in pairs)
    try:
        return text if pairs and _value(key, text) == dict(pairs) else None
    except Error:
        return None


def data_text(data: object, words: Collection[str]) -> str | None:
    """Observations, or a table of columns, as one would type them."""
    if isinstance(data, Mapping):
        texts = {name: data_text(column, words) for name, column in data.items()}
        lines = [f"{name} = {text}" for name, text in texts.items() if text and "\n" not in text]
        return "\n".join(lines) if len(lines) == len(texts) else None
    if isinstance(data, str):
        return data.strip().removeprefix("[").removesuffix("]")
    if not (isinstance(data, list) and all(map(_is_scalar, data))):
        return None
    items = [
        str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in data
    ]
    text = ", ".join(items)
    try:
        same = ["".join(item.split()) for item in typed(text, words)]
    except Error:
        same = []
    if same == ["".join(item.split()) for item in items] and not text.startswith(("[", "{")):
        return text
    return json.dumps(items, ensure_ascii=False)  # which is also a TOML list
