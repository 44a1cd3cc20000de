"""Results as JSON, one object a line."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from symmle.notation.printing import Style, plain
from symmle.notation.printing.to_latex import Latex
from symmle.notation.printing.to_plain import evaluable
from symmle.notation.tree import Sym
from symmle.render.statements import statements
from symmle.results.steps import Derivation

_SURROGATES = re.compile("[\ud800-\udfff]")  # from a file name that is not UTF-8


def json_line(record: Mapping[str, Any]) -> str:
    """A value that is not finite becomes null."""
    cleaned = {
        key: _SURROGATES.sub("\ufffd", value) if isinstance(value, str) else value
        for key, value in record.items()
    }
    return msgspec.json.encode(cleaned).decode() + "\n"


def derivation_record(derivation: Derivation, names: Mapping[Sym, str]) -> dict[str, Any]:
    """`names` says how formulas write some symbols, such as the size of each sample."""
    named = {
        derivation.spelled.get(each.symbol, each.symbol.name): each for each in derivation.estimates
    }
    printer = Latex(Style.of(derivation.notation))
    estimates = named.items()
    return {
        "file": derivation.file,
        "outcome": derivation.outcome,
        "values": {name: float(e.value) for name, e in estimates if e.value is not None},
        "exact": {
            name: plain(e.exact, names) for name, e in estimates if e.exact and evaluable(e.exact)
        },
        "estimators": {
            name: plain(e.estimator, names)
            for name, e in estimates
            if e.estimator and evaluable(e.estimator)
        },
        "maximizers": {name: list(map(float, e.ties)) for name, e in estimates if e.ties},
        "interval": derivation.interval,
        "functions": {name: float(value) for name, value in derivation.functions.items()},
        "standard_errors": {
            name: float(e.standard_error) for name, e in estimates if e.standard_error is not None
        },
        "maximum": derivation.maximum,
        "steps": [
            {
                "kind": step.kind,
                "rule": step.rule,
                "lines": [printer.text(n) for claim in step.claims() for n in statements(claim)],
            }
            for step in derivation.steps
        ],
        "message": derivation.message,
    }
