"""Equal forms of a formula that keep their digits near the ends of a range."""

from __future__ import annotations

from collections.abc import Sequence

from symmle.notation import build
from symmle.notation.tidy import tidy
from symmle.notation.tree import ONE, ZERO, Add, Cases, Div, Neg, Node, Sym


def complements(node: Node) -> Node:
    """With 1 − a/b as (b − a)/b and 1 − Φ(z) as Φ(−z): a tail probability is then not lost."""
    node = node.map(complements)
    if not (isinstance(node, Add) and len(node.terms) == 2 and isinstance(node.terms[1], Neg)):
        return node
    whole, part = node.terms[0], node.terms[1].arg
    upper, lower = (build.argument(side, "Phi") for side in (whole, part))
    if lower and whole == ONE:
        return build.call("Phi", Neg(lower))
    if lower and upper:
        mirrored = build.sub(build.call("Phi", Neg(lower)), build.call("Phi", Neg(upper)))
        return Cases((mirrored,), (build.rel(lower, ">", ZERO),), node)
    if whole == ONE and isinstance(part, Div) and part.top in build.terms(part.bottom):
        return Div(tidy(build.sub(part.bottom, part.top)), part.bottom)
    return node


def parts(symbol: Sym) -> tuple[Sym, Sym]:
    return Sym(f"anchor of {symbol.name}"), Sym(f"gap of {symbol.name}")


def anchored(node: Node, symbols: Sequence[Sym]) -> Node:
    """With each symbol as anchor + gap. A sum takes the gaps last: x − c is (x − anchor) − gap."""
    if not node.has(*symbols):
        return node
    if isinstance(node, Sym):
        return Add(parts(node))
    if not isinstance(node, Add):
        return node.map(lambda child: anchored(child, symbols))
    first: list[Node] = []
    last: list[Node] = []
    for term in node.terms:
        inner = term.arg if isinstance(term, Neg) else term
        if isinstance(inner, Sym) and inner in symbols:
            anchor, gap = (part if inner is term else Neg(part) for part in parts(inner))
            first.append(anchor)
            last.append(gap)
        else:
            (last if term.has(*symbols) else first).append(anchored(term, symbols))
    return Add((*first, *last))
