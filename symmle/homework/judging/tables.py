"""Tables of values, whose headers say what each cell is."""

from __future__ import annotations

from symmle.homework.judging.clauses import Clause
from symmle.homework.meaning import calls
from symmle.notation.build import equal
from symmle.notation.tree import Fn, Node, walk

_MAX_CELLS = 400


def cell_head(clause: Clause) -> Node | None:
    """The L(0.3) of a cell, in a table that has θ and L(θ) along its top or down its side."""
    cell = clause.statement.cell
    if cell is None:
        return None
    cells, unknowns = _cells_before(clause), clause.glossary.bench.unknowns
    top = min((row for row, _ in cells), default=cell[0])
    left = min((column for _, column in cells), default=cell[1])
    parameter, above, beside = (
        cells.get(at) for at in ((top, left), (top, cell[1]), (cell[0], left))
    )
    if parameter is None or parameter not in unknowns or above is None or beside is None:
        return None
    for function, value in ((above, beside), (beside, above)):
        is_function = calls.is_head(function) and function.leaves() & {*unknowns} == {parameter}
        if (
            is_function
            and not value.leaves()
            and any(isinstance(part, Fn) for part in walk(function))
        ):
            return Fn("|", (function,), (equal(parameter, value),))
    return None


def _cells_before(clause: Clause) -> dict[tuple[int, int], Node]:
    """The first formula of each earlier cell of the same table."""
    cells: dict[tuple[int, int], Node] = {}
    place, earlier = clause.statement.cell, clause.previous
    while place and earlier and earlier.statement.cell and len(cells) < _MAX_CELLS:
        is_near = place[0] - earlier.statement.cell[0] <= 2  # a rule may lie between two rows
        if not is_near or earlier.statement.cell == clause.statement.cell:
            return {} if is_near else cells
        place = earlier.statement.cell
        if earlier.head:
            cells[place] = earlier.head
        earlier = earlier.previous
    return cells
