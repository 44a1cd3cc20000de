"""Putting values into a formula as a person does: the trivial is dropped, and the shape stays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from symmle.notation import build
from symmle.notation.order import exact
from symmle.notation.tidy import size, tidy
from symmle.notation.tree import Add, Call, Cases, Div, Mul, Neg, Node, Num, Pow, Sym, walk


def put(node: Node, values: Mapping[Any, Node], last: tuple[Node, ...] = ()) -> Node:
    """Substitute, so that (x − μ)/σ with μ = 0 and σ = 1.2 is x/1.2.

    Where factors must be reordered, those in `last` go to the end.
    """
    if node in values:
        return values[node]
    changed = node.map(lambda child: put(child, values, last))
    return node if changed is node else _settled(changed, last)


def by_branch(formula: Node, change: Callable[[Node], Node]) -> Node:
    """Change each formula of a piecewise one, and leave its conditions."""
    if not isinstance(formula, Cases):
        return change(formula)
    values = tuple(by_branch(value, change) for value in formula.values)
    otherwise = formula.otherwise and by_branch(formula.otherwise, change)
    return Cases(values, formula.conditions, otherwise)


def by_value(symbol: Sym, table: Sequence[tuple[Node, Node]]) -> Cases:
    """A table of (value, formula) pairs as one formula in the symbol."""
    conditions = tuple(build.equal(symbol, value) for value, _ in table)
    return Cases(tuple(formula for _, formula in table), conditions)


def _settled(node: Node, last: tuple[Node, ...] = ()) -> Node:
    if not isinstance(node, Add | Neg | Mul | Div | Pow | Call):
        return node
    if (value := exact(node)) is not None:
        decimals = any(isinstance(part, Num) and part.places for part in walk(node))
        return build.decimal(value, 6) if decimals else build.number(value)
    plain = _rebuilt(node)
    # Tidying reorders, so it is kept for arithmetic, like terms, and stacked fractions or powers.
    if isinstance(plain, Add) or not plain.leaves():
        return min(plain, tidy(plain), key=size)
    return tidy(plain, last) if _stacked(plain) else plain


def _rebuilt(node: Node) -> Node:
    if isinstance(node, Add):
        return build.add(*node.terms)
    if isinstance(node, Neg):
        return build.neg(node.arg)
    if isinstance(node, Mul):
        numbers = [factor for factor in node.factors if exact(factor) is not None]
        scale = _settled(Mul(tuple(numbers))) if len(numbers) > 1 else build.mul(*numbers)
        return build.mul(scale, *(factor for factor in node.factors if factor not in numbers))
    if isinstance(node, Div):
        return build.div(node.top, node.bottom)
    if isinstance(node, Pow):
        return build.power(node.base, node.exponent)
    return node


def _stacked(node: Node) -> bool:
    if isinstance(node, Div):
        return any(isinstance(f, Div) for part in node.children() for f in build.factors(part))
    if isinstance(node, Pow) and exact(node.exponent) is not None:
        return isinstance(node.base, Pow) or build.argument(node.base, "sqrt") is not None
    if isinstance(node, Mul):
        return sum(exact(factor) is not None for factor in node.factors) > 1
    return False
