"""Numbers as a column of a file writes them: 1,5 or 1.234,5 or 1,234.5."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from symmle.errors import ProblemError

NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,'’ ]*(?:[eE][+-]?\d+)?")

_BARE = re.compile(r"-?\d+\.?\d*")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_WRITTEN = {
    mark: re.compile(
        rf"([+-]?(?:\d*|[1-9]\d{{0,2}}([{other}'’ ])\d{{3}}(?:\2\d{{3}})*))"
        rf"(?:[{mark}](\d*))?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def decimal_mark(cells: Sequence[Any], place: Callable[[int], str], usual: str) -> str:
    """The decimal mark of a column. `usual` is the one that goes with the file's delimiter."""
    if not any("," in cell and NUMERAL.fullmatch(cell) for cell in cells if isinstance(cell, str)):
        return "."
    marked = [
        (position, cell)
        for position, cell in enumerate(cells)
        if isinstance(cell, str) and ("," in cell or "." in cell) and NUMERAL.fullmatch(cell)
    ]
    for _, cell in marked:
        fitting = [mark for mark in ".," if _WRITTEN[mark].fullmatch(cell)]
        if len(fitting) == 1:
            return fitting[0]
    position, cell = next(entry for entry in marked if "," in entry[1])
    if not _THOUSANDS.fullmatch(cell) or (usual == "," and not any("." in c for _, c in marked)):
        return ","
    raise ProblemError(
        f"{place(position)}: '{cell}' may have a decimal comma or a separator for thousands; "
        'add decimal = "," or decimal = "." to the problem'
    )


def with_points(cells: Sequence[Any], mark: str, place: Callable[[int], str]) -> list[Any]:
    """The cells with each number written with a decimal point and nothing else."""
    changed: dict[Any, Any] = {}
    for position, cell in enumerate(cells):
        if not isinstance(cell, str) or cell in changed or (mark == "." and _BARE.fullmatch(cell)):
            continue
        if not NUMERAL.fullmatch(cell):
            changed[cell] = re.sub(r"(?<=\d),(?=\d)", ".", cell) if mark == "," else cell
        elif parts := _WRITTEN[mark].fullmatch(cell):
            whole = parts[1].replace(parts[2], "") if parts[2] else parts[1]
            changed[cell] = whole + (f".{parts[3]}" if parts[3] else "") + (parts[4] or "")
        else:
            word = "comma" if mark == "," else "point"
            raise ProblemError(f"{place(position)}: '{cell}' is not a number with a decimal {word}")
    return [changed.get(cell, cell) for cell in cells]
