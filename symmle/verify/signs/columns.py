"""Interval arithmetic on whole columns, for tables too long to go through row by row."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from symmle.notation import tree
from symmle.notation.order import exact
from symmle.notation.rows import Floats
from symmle.notation.tree import Node

Span = tuple[Floats, Floats]  # not a number where nothing is known

_SLACK = 2.0**-49  # several units in the last place, which covers NumPy's functions
_RISING = {"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "atan": np.arctan, "tanh": np.tanh}


def widened(low: Floats, high: Floats) -> Span:
    tiny = np.finfo(float).tiny
    return low - np.abs(low) * _SLACK - tiny, high + np.abs(high) * _SLACK + tiny


def span(node: Node, columns: Mapping[Node, Floats], constant: Callable[[Node], Span]) -> Span:
    """Floats below and above the node in each row. `constant` bounds a part without a column."""

    def of(child: Node) -> Span:
        return span(child, columns, constant)

    match node:
        case tree.Obs() if node in columns:
            return widened(columns[node], columns[node])
        case tree.Neg(arg):
            low, high = of(arg)
            return -high, -low
        case tree.Add(terms):
            return reduce(lambda a, b: widened(a[0] + b[0], a[1] + b[1]), map(of, terms))
        case tree.Mul(factors):
            return reduce(_product, map(of, factors))
        case tree.Div(top, bottom):
            return _product(of(top), _inverse(of(bottom)))
        case tree.Pow(base, exponent) if (power := exact(exponent)) in range(1, 9):
            return reduce(_product, [of(base)] * int(power or 0))
        case tree.Pow(base, exponent):
            return of(tree.Call("exp", (tree.Mul((exponent, tree.Call("log", (base,)))),)))
        case tree.Call(name, (arg,)) if name in _RISING:
            low, high = of(arg)
            return widened(_RISING[name](low), _RISING[name](high))
        case tree.Call("abs", (arg,)):
            low, high = of(arg)
            return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)
        case tree.Call("indicator", (tree.Rel((left, right), (relation,)),)):
            low, high = of(tree.Add((left, tree.Neg(right))))
            above, below = (float(side in relation or relation == "!=") for side in "><")
            value = np.where(low > 0, above, np.where(high < 0, below, np.nan))
            return value, value
    return constant(node)


def _product(left: Span, right: Span) -> Span:
    corners = [a * b for a in left for b in right]
    return widened(reduce(np.minimum, corners), reduce(np.maximum, corners))


def _inverse(value: Span) -> Span:
    low, high = value
    apart = np.where((low > 0) | (high < 0), 1.0, np.nan)
    return widened(apart / high, apart / low)
