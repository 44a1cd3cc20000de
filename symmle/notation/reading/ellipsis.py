"""x₁ + ⋯ + xₙ, x₁x₂⋯xₙ and min(x₁, …, xₙ) as the statistics that they spell out."""

from __future__ import annotations

from typing import Any, cast

from symmle.notation.build import neg, number
from symmle.notation.reading.names import Names
from symmle.notation.tree import ONE, Add, Big, Dots, Item, Mul, Neg, Node, Obs, Stat, Sym, walk

_DOTS = Dots()
_MAX_BLOCK = 6  # terms or factors that one observation contributes


def fold(op: str, items: list[Node], names: Names) -> list[Node]:
    """The items, with each run from the first observation through dots to the last as one."""
    for at, item in enumerate(items):
        if isinstance(item, Dots | Neg) and _DOTS in (item, neg(item)):
            for size in range(1, _MAX_BLOCK + 1):
                if found := _fold_at(op, items, at, size, names):
                    return fold(op, found, names)
    return items


def _fold_at(op: str, items: list[Node], at: int, size: int, names: Names) -> list[Node] | None:
    last = items[at + 1 : at + 1 + size]
    seen = [node for item in last for node in walk(item) if isinstance(node, Item)]
    if len(last) < size or not seen:
        return None
    high, scope = seen[0].position, names.columns[seen[0].column][1]
    for written in range(1, at // size + 1):
        blocks = [_moved(item, high, number(k + 1)) for k in range(written) for item in last]
        if items[at - written * size : at] == blocks:
            body = last[0] if size == 1 else (Add if op == "sum" else Mul)(tuple(last))
            whole: Node
            if high == scope.size:
                whole = Stat(cast(Any, op), _moved(body, high, None, scope.index), scope)
            elif op in ("sum", "prod"):
                index = Sym(scope.index)
                whole = Big(cast(Any, op), _moved(body, high, index), index, ONE, high)
            else:
                return None
            return [*items[: at - written * size], whole, *items[at + 1 + size :]]
    return None


def _moved(node: Node, old: Node, new: Node | None, index: str = "") -> Node:
    """The node with the observation at `old` moved to `new`, or made the general one."""
    if isinstance(node, Item) and node.position == old:
        return Item(node.column, new, node.ordered) if new else Obs(node.column, index)
    return node.map(lambda part: _moved(part, old, new, index))
