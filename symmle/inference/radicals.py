"""Square roots as a textbook writes them."""

from __future__ import annotations

from symmle.derive.sums import informed
from symmle.notation import build as b
from symmle.notation.tree import Mul, Node
from symmle.results.claims import Domain


def tidied(node: Node, domain: Domain) -> Node:
    """With positive squares out of each root, and the rest under one: σ/√(2n)."""
    return _merged(informed((), domain)(node))


def _merged(node: Node) -> Node:
    node = node.map(_merged)
    if not isinstance(node, Mul):
        return node
    inside = [found for factor in node.factors if (found := b.argument(factor, "sqrt"))]
    others = (factor for factor in node.factors if b.argument(factor, "sqrt") is None)
    return b.mul(*others, b.sqrt(b.mul(*inside))) if len(inside) > 1 else node
