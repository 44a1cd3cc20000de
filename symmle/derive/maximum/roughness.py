"""Telling formulas with kinks or jumps from those without."""

from __future__ import annotations

from symmle.notation.tree import Call, Cases, Node, walk

_ROUGH = ("abs", "sign", "floor", "ceil", "min", "max", "indicator")


def is_smooth(node: Node, *unknowns: Node) -> bool:
    """Whether no kink or jump depends on these unknowns."""
    return not any(
        any(condition.has(*unknowns) for condition in part.conditions)
        if isinstance(part, Cases)
        else isinstance(part, Call) and part.name in _ROUGH and part.has(*unknowns)
        for part in walk(node)
    )
