"""The keys of a problem file as flags."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from symmle.cli.output import together
from symmle.errors import Error, ProblemError

_SINGLE = {
    "title": "The heading.",
    "question": "The story; $...$ is read as notation.",
    "pmf": 'A formula, or a table as in TOML: \'{0 = "p", 1 = "1 - p"}\'.',
    "pdf": "A density.",
    "cdf": "A distribution function.",
    "model": "A named family: 'Poisson(lambda)'.",
    "likelihood": "The whole likelihood.",
    "variable": "The observed variable; x by default.",
    "support": "Its values: 'x in {0, 1}'.",
    "normalize": "A constant that makes the total probability 1.",
    "truncated": "Only values that meet this condition are observed.",
    "data": "Observations: '1 0 0 1', or a list or columns as in TOML.",
    "data_file": "A CSV, text or spreadsheet file.",
    "column": "The column of that file.",
    "sheet": "The sheet of that spreadsheet.",
    "decimal": "The decimal mark in that file: '.' or ','.",
}
_REPEATED = {
    "parameters": "An unknown and its range: '0 <= theta <= 1'.",
    "known": "A constant: 'k = 3'.",
    "covariates": "A value that differs by observation: 't > 0'.",
    "estimate": "A function of the parameters to estimate too.",
    "prior": "A prior, for the MAP estimate.",
    "sample": "One of several samples, as a TOML table in braces.",
}
_TABLES = {
    "counts": "A frequency table: '0=109, 1=65'.",
    "summary": "Statistics only: 'n=10, sum(x)=7'.",
    "labels": "Words in the data: 'H=1, T=0'.",
    "name": "Your name for a statistic: 'sum(x)=S'.",
}
_STRUCTURED = re.compile(r"""\s*\{\s*("[^"]*"|'[^']*'|[\w.-]+)\s*=""")  # unlike {n \choose x}
_OUTER_COMMA = re.compile(r",(?![^(){}]*[)}])")

key_options = together(
    *[click.option(f"--{key.replace('_', '-')}", help=text) for key, text in _SINGLE.items()],
    *[
        click.option(f"--{key}", multiple=True, help=f"{text} May be repeated.")
        for key, text in (_REPEATED | _TABLES).items()
    ],
    click.option("--log", type=click.Choice(["ln", "log"]), help="The natural logarithm's name."),
    click.option(
        "--log-likelihood", type=click.Choice(["ell", "lnL"]), help="Write ℓ(θ), or ln L(θ)."
    ),
)


def keys_of(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were given, as a problem file would hold them."""
    keys: dict[str, Any] = {}
    for key, given in flags.items():
        if given is None or given == ():
            continue
        if key in _TABLES:
            keys[key] = _table(key, given)
        elif key == "sample":
            keys[key] = [_toml(key, text) for text in given]
        elif key in _REPEATED:
            keys[key] = given[0] if len(given) == 1 else list(given)
        elif key in ("pmf", "data") and (_STRUCTURED.match(given) or _is_list(key, given)):
            keys[key] = _toml(key, given)
        else:
            keys[key] = given
    choices = {"log": "log", "log_likelihood": "log_likelihood", "name": "names"}
    if notation := {choices[key]: keys.pop(key) for key in choices if key in keys}:
        keys["notation"] = notation
    return keys


def anchored(keys: Mapping[str, Any]) -> dict[str, Any]:
    """For use with a problem file: a path on the command line is not relative to that file."""
    return {k: str(Path(v).absolute()) if k == "data_file" else v for k, v in keys.items()}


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
