"""Faulty rules of differentiation. Each yields its idea of the derivative of one subtree."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from symmle.homework.mistakes.replay import Attempt, at_each_site, replaced
from symmle.notation import build as b
from symmle.notation.calculus import derivative
from symmle.notation.tidy import tidy
from symmle.notation.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Div,
    Mul,
    Neg,
    Node,
    Obs,
    Pow,
    Stat,
    Sym,
    substitute,
)

Slope = Callable[[Node, Sym], Iterator[Node]]

_MARK = Sym("the mark")


def _inner(node: Node, by: Sym) -> Node | None:
    """The derivative of the inside of a composite function, unless it is 1."""
    match node:
        case Call(_, (inside,)) | Div(_, Pow(inside, _) | inside) if inside.has(by):
            pass
        case Pow(base, exponent) if base.has(by) != exponent.has(by):
            inside = base if base.has(by) else exponent
        case _:
            return None
    if isinstance(node, Div) and node.top.has(by):
        return None
    slope = tidy(derivative(inside, by))
    return None if slope in (ONE, ZERO) else slope


def _chain_sign(node: Node, by: Sym) -> Iterator[Node]:
    if isinstance(_inner(node, by), Neg):
        yield Neg(derivative(node, by))


def _chain_factor(node: Node, by: Sym) -> Iterator[Node]:
    if slope := _inner(node, by):
        yield Div(derivative(node, by), slope)


def _as_power(node: Node, by: Sym) -> tuple[Node, Node] | None:
    match node:
        case Pow(base, exponent) if base.has(by) and not exponent.has(by):
            return base, exponent
        case Div(top, Pow(base, exponent)) if base.has(by) and not top.has(by):
            return base, Neg(exponent)
        case Div(top, Mul(factors)) if not top.has(by):
            moving = [factor for factor in factors if factor.has(by)]
            return _as_power(Div(top, moving[0]), by) if len(moving) == 1 else None
        case Div(top, base) if base.has(by) and not top.has(by):
            return base, Neg(ONE)
    return None


def _reciprocal_sign(node: Node, by: Sym) -> Iterator[Node]:
    if (power := _as_power(node, by)) and isinstance(power[1], Neg):
        yield Neg(derivative(node, by))


def _power_rule(node: Node, by: Sym) -> Iterator[Node]:
    """The exponent is not brought down, is not lowered, or is raised."""
    if power := _as_power(node, by):
        base, exponent = power
        slope = derivative(node, by)
        yield Div(slope, exponent.arg if isinstance(exponent, Neg) else exponent)
        yield from (Div(slope, exponent), Mul((slope, base)), Mul((slope, base, base)))


def _exponent_as_power(node: Node, by: Sym) -> Iterator[Node]:
    if isinstance(node, Pow) and node.exponent.has(by) and not node.base.has(by):
        yield Div(Mul((node.exponent, node)), node.base)
        yield Mul((node, derivative(node.exponent, by)))


def _integrated(node: Node, by: Sym) -> Iterator[Node]:
    if (power := _as_power(node, by)) and power[1] == Neg(ONE):
        yield Mul((node, power[0], b.log(power[0])))


def _log_rule(node: Node, by: Sym) -> Iterator[Node]:
    if (arg := b.argument(node, "log")) and arg.has(by):
        yield from (derivative(arg, by), Div(ONE, node), Div(ONE, by))


def _product_rule(node: Node, by: Sym) -> Iterator[Node]:
    if isinstance(node, Mul):
        moving = [place for place, factor in enumerate(node.factors) if factor.has(by)]
        if len(moving) > 1:
            yield Mul(tuple(derivative(f, by) if f.has(by) else f for f in node.factors))
            for place in moving:
                yield Mul(replaced(node.factors, place, derivative(node.factors[place], by)))


def _quotient_rule(node: Node, by: Sym) -> Iterator[Node]:
    if isinstance(node, Div) and node.top.has(by) and node.bottom.has(by):
        slope, above, below = (derivative(part, by) for part in (node, node.top, node.bottom))
        yield from (Div(above, below), Neg(slope), Div(above, node.bottom))
        yield Mul((slope, node.bottom))
        yield Add((Div(Mul((TWO, above)), node.bottom), Neg(slope)))


def _by_data(node: Node, by: Sym) -> Iterator[Node]:
    for x in (leaf for leaf in node.leaves() if isinstance(leaf, Obs)):
        if isinstance(node, Add | Mul | Div | Stat):
            slope = derivative(substitute(node, {x: _MARK}), _MARK)
            yield substitute(slope, {_MARK: x})


def _other_sigma(node: Node, by: Sym) -> Iterator[Node]:
    """A term is differentiated by σ when the variable is σ², or the other way round."""
    if node.has(by) and isinstance(node, Add | Mul | Div | Call):
        if by.name.endswith("^2"):
            yield Mul((derivative(node, by), TWO, b.sqrt(by)))
        elif by.name.startswith("sigma"):
            yield Div(derivative(node, by), Mul((TWO, by)))


def _terms_kept(steady: bool) -> Slope:
    def kept(node: Node, by: Sym) -> Iterator[Node]:
        for place, term in enumerate(node.terms if isinstance(node, Add) else ()):
            if term.has(by) != steady:
                yield Add((derivative(b.add(*replaced(b.terms(node), place)), by), term))

    return kept


_SLOPES: list[tuple[str, Slope]] = [
    ("lost-chain-rule-sign", _chain_sign),
    ("lost-chain-rule-factor", _chain_factor),
    ("sigma-vs-sigma-squared", _other_sigma),
    ("reciprocal-derivative-sign", _reciprocal_sign),
    ("power-rule-slip", _power_rule),
    ("differentiated-wrt-data", _by_data),
    ("exponential-as-power", _exponent_as_power),
    ("product-rule-slip", _product_rule),
    ("quotient-rule-slip", _quotient_rule),
    ("constant-not-dropped", _terms_kept(steady=True)),
    ("term-not-differentiated", _terms_kept(steady=False)),
    ("log-derivative-slip", _log_rule),
    ("integrated-instead", _integrated),
]


def faulty_derivatives(bodies: list[Node], by: Sym) -> Iterator[Attempt]:
    """Derivatives that are right except at one subtree.

    That subtree u becomes u + t·(faulty slope − true slope). The derivative by t at 0 is then what
    the slip adds to the whole, with all the outer rules applied rightly.
    """
    for name, slope in _SLOPES:

        def marked(node: Node, slope: Slope = slope) -> Iterator[Node]:
            for wrong in slope(node, by):
                yield Add((node, Mul((_MARK, Add((wrong, Neg(derivative(node, by))))))))

        for body in bodies:
            true = derivative(body, by)
            for changed in at_each_site(body, marked):
                yield name, Add((true, substitute(derivative(changed, _MARK), {_MARK: ZERO})))
