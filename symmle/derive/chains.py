"""Chains of lines, cut to the detail that the reader asked for."""

from __future__ import annotations

from collections.abc import Iterable

from symmle.derive.options import Detail
from symmle.notation.build import equal
from symmle.notation.tree import Node, Rel, Relation

_RANK: dict[Detail, int] = {"brief": 0, "normal": 1, "full": 2}

Line = Node | tuple[Detail, Node]


def shown(lines: Iterable[Line], detail: Detail) -> tuple[Node, ...]:
    """The lines without repeats. A (detail, line) pair appears from that detail up."""
    kept: dict[Node, None] = {}
    for line in lines:
        least, node = line if isinstance(line, tuple) else ("brief", line)
        if _RANK[least] <= _RANK[detail]:
            kept.pop(node, None)
            kept[node] = None
    return tuple(kept)


def chain(lines: Iterable[Line], detail: Detail, *end: tuple[Relation, Node]) -> Rel:
    """a = b = c, followed by the links in `end`, as in a = b < 0."""
    sides = shown(lines, detail)
    if len(sides) + len(end) == 1:
        sides *= 2
    relations = equal(*sides).relations
    return Rel(sides + tuple(side for _, side in end), relations + tuple(r for r, _ in end))
