"""Limits of trees."""

from __future__ import annotations

from typing import Literal

from symmle.errors import NotationError
from symmle.notation import build as b
from symmle.notation import tree
from symmle.notation.order import infinite
from symmle.notation.tidy import tidy
from symmle.notation.tree import Node, Sym
from symmle.results.claims import Domain
from symmle.verify.asymptotics import leading_limit
from symmle.verify.signs import prover_of, proves, unfolded

Side = Literal["+", "-"]

_MAX_SYMPY_NODES = 60  # SymPy cannot be interrupted, and takes seconds over longer formulas


def limit(node: Node, symbol: Sym, to: Node, side: Side | None, domain: Domain) -> Node | None:
    """INF, Neg(INF) or a finite tree that is the limit throughout the domain; None if unknown.

    With the side "+" the symbol comes down to `to`, and with None both sides must agree.
    """
    if side is None and not infinite(to):
        below, above = (limit(node, symbol, to, each, domain) for each in ("-", "+"))
        agree = below and above and (below == above or proves(b.equal(below, above), domain))
        return above if agree else None
    prover = prover_of(domain)
    node, to = unfolded(node, domain), unfolded(to, domain)
    found = leading_limit(node, symbol, to, side or "+", prover)
    if found is None:
        return _by_sympy(node, symbol, to, side or "+")
    return found if infinite(found) else tidy(found)


def _by_sympy(node: Node, symbol: Sym, to: Node, side: Side) -> Node | None:
    """Only for one variable: SymPy takes other symbols as generic, which proves nothing."""
    parts = list(tree.walk(node))
    if (node.leaves() | to.leaves()) - {symbol} or len(parts) > _MAX_SYMPY_NODES:
        return None
    if any(isinstance(part, tree.Cases | tree.Rel | tree.Fn | tree.Big) for part in parts):
        return None
    import sympy

    from symmle.notation.bridge import from_sympy, to_sympy

    try:
        value = sympy.limit(to_sympy(node), to_sympy(symbol), to_sympy(to), side)
        return from_sympy(value) if value.is_extended_real and value.is_number else None
    except (NotationError, NotImplementedError, ArithmeticError, ValueError, sympy.PoleError):
        return None
