"""Telling formulas with kinks or jumps from those without."""

from __future__ import annotations

from symmle.notation.tree import Call, Cases, Node, Stat, walk

_ROUGH = ("abs", "sign", "floor", "ceil", "min", "max", "indicator", "median", "count")


def is_smooth(node: Node, *unknowns: Node) -> bool:
    """Whether no kink or jump depends on these unknowns."""
    return not any(_bends(part, unknowns) for part in walk(node))


def _bends(node: Node, unknowns: tuple[Node, ...]) -> bool:
    """Whether this node itself may make one."""
    if isinstance(node, Cases):
        return any(condition.has(*unknowns) for condition in node.conditions)
    name = node.name if isinstance(node, Call) else node.op if isinstance(node, Stat) else None
    return name in _ROUGH and node.has(*unknowns)
