"""Finding the observations in a data file. What could be read in two ways is refused."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from symmle.errors import Error, ProblemError
from symmle.notation.reading import canonical
from symmle.problem import grids
from symmle.problem.columns import MISSING, Columns
from symmle.problem.entries import nearest, quoted
from symmle.problem.grids import Delimited, Row
from symmle.problem.numerals import NUMERAL, decimal_mark, with_points

Wanted = list[str | int]  # for each name of the sample, a heading or a position from 1

_VALUE = re.compile(
    r"[+-]?[.,]?\d\S*|(?:\S+ *)?[<>≤≥]=? *[+-]?[.,]?\d.*|#[A-Z].*[!?]|[+-]?inf\w*", re.I
)
_TOTAL = re.compile(r"\b(?:(?:grand )?totals?|sum|summe|mean|average)\b:?", re.I)
_FREQUENCIES = ("count", "counts", "freq", "frequency")


class _Layout(Struct, frozen=True):
    start: int  # the number of the first row of data
    positions: list[int]
    width: int
    header: list[str]


def read_columns(
    path: Path, names: tuple[str, ...], words: Collection[str], options: Mapping[str, Any]
) -> Columns:
    """The columns for the variable and the covariates. `options` holds column, sheet, decimal."""
    reader = _Reader(path, names, words, options)
    try:
        return reader.spreadsheet() if path.suffix.lower() in grids.SPREADSHEETS else reader.text()
    except Error as error:
        if not error.cause.startswith(path.name):
            error.cause = f"{error.file or path.name}: {error.cause}"
        error.file = None
        raise


def _folded(heading: object) -> str:
    """A heading without its case, its unit or a comment sign."""
    return canonical(re.sub(r"^#\s*|\s*[(\[].*[)\]]$", "", str(heading))).casefold()


class _Reader:
    def __init__(
        self, path: Path, names: tuple[str, ...], words: Collection[str], options: Mapping[str, Any]
    ) -> None:
        self.path = path
        self.words = words
        self.sheet = options.get("sheet")
        self.mark = options.get("decimal")
        if self.mark not in (None, ".", ","):
            raise ProblemError(f'expected "." or ",", not {quoted(self.mark)}', key="decimal")
        column = options.get("column", {})
        chosen = column if isinstance(column, Mapping) else {names[0]: column}
        chosen = {canonical(str(name)): heading for name, heading in chosen.items()}
        for name, heading in chosen.items():
            if name not in names:
                raise ProblemError(
                    f"{quoted(name)} is not the variable or a covariate", key="column"
                )
            if not (isinstance(heading, str) or (type(heading) is int and heading > 0)):
                raise ProblemError("expected a heading, or a position from 1", key="column")
        self.wanted: Wanted = [chosen.get(name, name) for name in names]
        # Only a lone variable for which no column is named can take "the only column".
        self.lone = len(names) == 1 and not chosen

    def spreadsheet(self) -> Columns:
        found = grids.sheets(self.path, self.sheet)
        if len(found) > 1:
            named = {k: rows for k, rows in found.items() if self._header(rows[: grids.HEAD])}
            if len(named) != 1:
                choices = ", ".join(map(quoted, found))
                raise ProblemError(f"the sheets {choices} all hold something; choose with `sheet`")
            found = named
        rows = next(iter(found.values()), [])
        return self._collected(rows, self._layout(rows[: grids.HEAD]), "")

    def text(self) -> Columns:
        if self.sheet is not None:
            raise ProblemError("`sheet` is for spreadsheets, and this is a text file")
        grid = Delimited(self.path)
        if '""' in grid.text:
            # In a file of one column, this is how an empty cell differs from an empty row.
            grid.text = re.sub(r'(?m)^""$', "NA", grid.text)
        head = grid.head()
        if grid.delimiter == "," and self._decimal_commas(head):
            grid.delimiter = None
        elif grid.delimiter is None and self._spaced(head):
            grid.text = re.sub(r"(?m)^ *#? *| +$", "", grid.text)
            grid.delimiter = " "
        head = grid.head()
        usual = "," if grid.delimiter == ";" else ""
        if self._is_stream(head, grid.delimiter):
            cells = [(n, [cell]) for n, row in grid.rows() for cell in _trimmed(row)]
            return self._collected(cells, _Layout(self._data(head)[0][0], [0], 1, []), usual)
        layout = self._layout(head)
        first = self._collected(head, layout, usual) if len(head) == grids.HEAD else None
        quick = first and self._quickly(grid, layout, head)
        return quick or self._collected(grid.rows(), layout, usual)

    def _is_value(self, cell: Any) -> bool:
        if not isinstance(cell, str) or cell in self.words or cell.casefold() in MISSING:
            return True
        return bool(NUMERAL.fullmatch(cell) or _VALUE.fullmatch(cell))

    def _data(self, head: list[Row]) -> list[Row]:
        """The rows from the first one that is not a title or a header."""
        header = self._header(head)
        if header is not None:
            return [row for row in head if row[0] > header[0]]
        last = head[-1][1] if head else []
        where = [k for k, cell in enumerate(last) if cell != "" and self._is_value(cell)]
        for index, (_, cells) in enumerate(head):
            relevant = [cells[k] for k in where if k < len(cells) and cells[k] != ""]
            if relevant and all(
                self._is_value(cell) or self._all_values(cell) for cell in relevant
            ):
                return head[index:]
            if not where and all(map(self._all_values, cells)):
                return head[index:]
        return []

    def _all_values(self, cell: Any) -> bool:
        return all(map(self._is_value, str(cell).split()))

    def _header(self, head: list[Row]) -> Row | None:
        """The row that names every wanted column; of a title that does so too, the lower one."""
        headings = {_folded(heading) for heading in self.wanted if isinstance(heading, str)}
        found = None
        for row in head if headings else ():
            names = {_folded(cell) for cell in row[1] if cell not in self.words}
            if headings <= names:
                found = row
            elif found or all(map(self._is_value, row[1])):
                break
        return found

    def _above(self, head: list[Row]) -> list[str]:
        """The cells of the row just above the data."""
        start = len(head) - len(self._data(head))
        return [str(cell) for cell in head[start - 1][1]] if start else []

    def _decimal_commas(self, head: list[Row]) -> bool:
        """Whether lines such as 1,5 are one column."""
        rows = [cells for _, cells in self._data(head)]
        pairs = [cells for cells in rows if len(cells) == 2]
        numerals = all(NUMERAL.fullmatch(",".join(cells)) and cells[1] for cells in pairs)
        if not pairs or not numerals or any(len(cells) > 2 for cells in rows):
            return False
        above = self._above(head)
        if self.mark is not None:
            return self.mark == "," or len(above) == 1
        if above:
            return len(above) == 1 or (
                self._header(head) is None and self.lone and _proves_decimals(rows)
            )
        if not self.lone or any("." in cell for cells in pairs for cell in cells):
            return False
        if _proves_decimals(rows):
            return True
        raise ProblemError(
            f"row {self._data(head)[0][0]}: '{','.join(rows[0])}' may be two columns or a "
            'decimal comma; add a header, or decimal = "," or column = 1 to the problem'
        )

    def _spaced(self, head: list[Row]) -> bool:
        """Whether spaces part the cells, and not the digits of one number."""
        header = self._header(head)
        lower = [cells[0] for _, cells in self._data(head) or head[len(head) // 2 :]]
        parted = [
            c for c in lower if " " in c and c not in self.words and not re.search("[<>≤≥]", c)
        ]
        grouped = all(re.fullmatch(r"[+-]?\d{1,3}( \d{3})+([.,]\d+)?", cell) for cell in parted)
        return bool(parted) and not (
            grouped and (header or len(parted) < len(lower) or "," in parted[0])
        )

    def _is_stream(self, head: list[Row], delimiter: str | None) -> bool:
        """Whether one variable's values simply run on, in one line or in lines of any length."""
        rows = [_trimmed(cells) for _, cells in self._data(head)]
        above = _trimmed(self._above(head))
        named = len(above) == 1 and self._header(head) is not None
        if not rows or not (self.lone or named) or max(map(len, rows)) == 1:
            return False
        if len(above) == len(rows[0]) and not named:
            return False
        ragged = delimiter == " " and len(set(map(len, rows))) > 1
        return (len(rows) == 1 or ragged) and len(self.wanted) == 1

    def _layout(self, head: list[Row]) -> _Layout:
        data, header = self._data(head), self._above(head)
        if not data:
            raise ProblemError("there are no observations in it" + self._no_words(head))
        used = sorted({k for _, cells in data for k, cell in enumerate(cells) if cell != ""})
        width = len(header or data[0][1])
        # R's write.table gives the row names no heading.
        if header and all(len(cells) == width + 1 and cells[-1] != "" for _, cells in data):
            labels = [str(cells[0]) for _, cells in data]
            if labels == [str(k + 1) for k in range(len(data))]:
                header, width = ["", *header], width + 1
        if self._header(head) is None and self.lone:
            titled = [k for k in used if k < len(header) and header[k]]
            unnamed_index = len(used) == 2 and titled == used[1:] and len(header) > 1
            if len(used) > 1 and not unnamed_index:
                raise ProblemError(self._choose(header, len(used)))
            return _Layout(data[0][0], [used[-1]], max(width, used[-1] + 1), header)
        positions = [self._position(heading, header, used) for heading in self.wanted]
        self._refuse_frequencies(header, positions[0])
        return _Layout(
            data[0][0],
            positions,
            max(width, used[-1] + 1) if not self._header(head) else width,
            header,
        )

    def _no_words(self, head: list[Row]) -> str:
        return "; `labels` gives numbers to words" if len(head) > 1 else ""

    def _choose(self, header: list[str], count: int) -> str:
        named = ", ".join(quoted(cell) for cell in header[:12] if cell)
        if len(header) < count:
            return f"it has {count} columns and no header; choose one with column = 1, 2, ..."
        return f"no column is named '{self.wanted[0]}'; choose one of {named} with `column`"

    def _position(self, heading: str | int, header: list[str], used: list[int]) -> int:
        if isinstance(heading, int):
            if heading > used[-1] + 1:
                raise ProblemError(f"there is no column {heading}, only {used[-1] + 1}")
            return heading - 1
        matches = [k for k, cell in enumerate(header) if cell == heading]
        matches = matches or [
            k for k, cell in enumerate(header) if _folded(cell) == _folded(heading)
        ]
        if len(matches) > 1:
            numbers = " and ".join(str(k + 1) for k in matches)
            raise ProblemError(
                f"columns {numbers} are both {quoted(heading)}; give `column` a number"
            )
        if not matches:
            named = [cell for cell in header if cell]
            hint = nearest(heading, named) or (
                f"; the header has {', '.join(map(quoted, named[:12]))}"
                if named
                else "; it has no header"
            )
            raise ProblemError(f"there is no column {quoted(heading)}{hint}")
        return matches[0]

    def _refuse_frequencies(self, header: list[str], position: int) -> None:
        others = [cell for k, cell in enumerate(header) if k != position and cell]
        if self.lone and len(others) == 1 and others[0].casefold() in _FREQUENCIES:
            raise ProblemError(
                f"with its column {quoted(others[0])} this may be a frequency table, which belongs "
                f'in `counts`; if each row is one observation, add column = "{header[position]}"'
            )

    def _collected(self, rows: Iterable[Row], layout: _Layout, usual: str) -> Columns:
        numbers: list[int] = []
        columns: list[list[Any]] = [[] for _ in layout.positions]
        for number, cells in rows:
            if number < layout.start:
                continue
            if len(cells) > layout.width and any(cell != "" for cell in cells[layout.width :]):
                raise ProblemError(
                    f"row {number} has {len(cells)} cells where {layout.width} are expected"
                )
            if (
                isinstance(cells[0], str)
                and _TOTAL.fullmatch(cells[0])
                and cells[0] not in self.words
            ):
                raise ProblemError(
                    f"row {number}: {quoted(cells[0])} is not an observation; remove this row"
                )
            numbers.append(number)
            for column, position in zip(columns, layout.positions, strict=True):
                column.append(cells[position] if position < len(cells) else "")

        def place(position: int) -> str:
            return f"{self.path.name}: row {numbers[position]}"

        marks = [self.mark or decimal_mark(column, place, usual) for column in columns]
        return Columns(
            tuple(with_points(c, m, place) for c, m in zip(columns, marks, strict=True)), place
        )

    def _quickly(self, grid: Delimited, layout: _Layout, head: list[Row]) -> Columns | None:
        """A long file of plain numbers through NumPy. None leaves any fault to the careful way."""
        body = grid.text.split("\n", layout.start - 1)[-1]
        delimiter = grid.delimiter
        if _TOTAL.search(body[-1000:]):
            return None
        if "," in body and delimiter != ",":
            cells = [
                row[k]
                for n, row in head
                if n >= layout.start
                for k in layout.positions
                if k < len(row)
            ]
            if "." in body or (self.mark or decimal_mark(cells, str, ",")) != ",":
                return None
            body = body.replace(",", ".")
        elif self.mark == ",":
            return None
        try:
            table = np.loadtxt(
                body.split("\n"),
                delimiter=None if delimiter == " " else delimiter or "\0",
                usecols=layout.positions,
                comments=None,
                quotechar='"',
                ndmin=2,
            )
        except ValueError:
            return None
        spaced = delimiter == " "
        cell_count = len(body.split()) if spaced else body.count(delimiter or "\0") + len(table)
        if cell_count != len(table) * layout.width or not np.isfinite(table).all():
            return None

        def place(position: int) -> str:
            rows = (number for number, _ in grid.rows() if number >= layout.start)
            return f"{self.path.name}: row {next(islice(rows, position, None))}"

        return Columns(tuple(np.ascontiguousarray(column) for column in table.T), place)


def _trimmed(cells: list[Any]) -> list[Any]:
    """A row without the empty cells at its end."""
    end = len(cells)
    while end and cells[end - 1] == "":
        end -= 1
    return cells[:end]


def _proves_decimals(rows: list[list[str]]) -> bool:
    """Two columns would not hold 1,05 or -0,5, nor a row without a comma."""
    return any(len(c) == 1 or c[0] == "-0" or re.fullmatch(r"0\d+", c[1]) for c in rows)
