"""Faulty rules of algebra. Each yields what it would make of one subtree."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from symmle.derive.sums import statistics, varies
from symmle.homework.mistakes.replay import Rule, replaced
from symmle.notation import build as b
from symmle.notation.sets import FLIPPED
from symmle.notation.tree import (
    ONE,
    TWO,
    Add,
    Call,
    Div,
    Item,
    Mul,
    Neg,
    Node,
    Obs,
    Pow,
    Rel,
    Scope,
    Stat,
    Sym,
    substitute,
)


def _sum(body: Node, scope: Scope) -> Node:
    return Stat("sum", body, scope)


def _parts(node: Node) -> list[Node]:
    """The factors of a product or a quotient, with those below the bar inverted."""
    match node:
        case Mul(factors):
            return [part for factor in factors for part in _parts(factor)]
        case Div(top, bottom):
            return [*_parts(top), *(Div(ONE, part) for part in _parts(bottom))]
        case Call("sqrt", (Mul(factors),)):
            return [b.sqrt(factor) for factor in factors]
    return [] if node == ONE else [node]


def _steady_factors(body: Node) -> Iterator[Node]:
    """The factors that are the same for each observation: all together, then one by one."""
    steady = [part for part in _parts(body) if not varies(part)]
    if steady:
        yield b.mul(*steady)
    if len(steady) > 1:
        yield from steady
        yield from (b.mul(*replaced(tuple(steady), place)) for place in range(len(steady)))


def constant_not_raised(node: Node) -> Iterator[Node]:
    if isinstance(node, Stat) and node.op == "prod":
        for factor in _steady_factors(node.body):
            yield Mul((factor, replace(node, body=Div(node.body, factor))))


def constant_times_n(node: Node) -> Iterator[Node]:
    if isinstance(node, Stat) and node.op == "prod":
        for factor in _steady_factors(node.body):
            yield Mul((node.scope.size, factor, replace(node, body=Div(node.body, factor))))


def product_as_sum(node: Node) -> Iterator[Node]:
    if isinstance(node, Stat) and node.op == "prod":
        yield replace(node, op="sum")
        parts = _parts(node.body)
        for part in filter(varies, parts):
            for summed in (part, *(Mul((p, part)) for p in parts if not varies(p))):
                yield Mul((_sum(summed, node.scope), replace(node, body=Div(node.body, summed))))


def exponents_multiplied(node: Node) -> Iterator[Node]:
    match node:
        case Pow(base, Stat("sum") as total):
            yield Pow(base, replace(total, op="prod"))
        case Call("exp", (exponent,)) if statistics(exponent):
            totals = {s: replace(s, op="prod") for s in statistics(exponent)}
            yield b.exp(substitute(exponent, totals))


def log_of_product_as_product(node: Node) -> Iterator[Node]:
    match node:
        case Call("log", (Mul(factors),)):
            yield Mul(tuple(map(b.log, factors)))
        case Call("log", (Stat("prod", body, scope),)):
            yield Stat("prod", b.log(body), scope)
        case Stat("sum", Call("log")):
            yield replace(node, op="prod")
        case Add(terms) if all(map(_logs, terms)):
            yield Mul(terms)


def _logs(term: Node) -> list[Node]:
    """The arguments of the logarithms among a term's factors."""
    return [arg for factor in b.factors(term) if (arg := b.argument(factor, "log"))]


def log_of_quotient(node: Node) -> Iterator[Node]:
    match node:
        case Call("log", (Div(top, bottom),)):
            yield Div(b.log(top), b.log(bottom))
            yield Add((b.log(top), b.log(bottom)))


def log_of_sum_split(node: Node) -> Iterator[Node]:
    match node:
        case Call("log", (Add(terms),)):
            yield Add(tuple(Neg(b.log(t.arg)) if isinstance(t, Neg) else b.log(t) for t in terms))
        case Call("log", (Stat("sum", body, scope),)):
            yield _sum(b.log(body), scope)


def _moved_inside(node: Node, scope: Scope) -> Node:
    """The formula with Σ moved from its front to each xᵢ."""
    return substitute(node, {x: _sum(x, scope) for x in node.leaves() if isinstance(x, Obs)})


def sum_of_logs(node: Node) -> Iterator[Node]:
    match node:
        case Stat("sum", Call("log", (arg,)), scope) | Call("log", (Stat("prod", arg, scope),)):
            yield b.log(_sum(arg, scope))
            if not isinstance(arg, Mul | Div):
                yield _moved_inside(b.log(arg), scope)
    match node:
        case Stat("sum", Mul() as body, scope) if any(map(varies, _logs(body))):
            yield _moved_inside(body, scope)
        case Call("log", (Stat("prod", body, scope),)):
            # Only one factor of the product suffers, and the others are treated rightly.
            for part in _parts(body):
                if isinstance(part, Pow) and varies(part.base):
                    others = b.log(Stat("prod", Div(body, part), scope))
                    yield Add(
                        (_moved_inside(Mul((part.exponent, b.log(part.base))), scope), others)
                    )


def log_of_power(node: Node) -> Iterator[Node]:
    match node:
        case Call("log", (Pow(base, exponent),)):
            yield Pow(b.log(base), exponent)
            yield b.log(base)
            yield Mul((base, b.log(exponent)))
        case Call("log", (Call("sqrt", (base,)),)):
            yield b.log(base)


def dropped_log(node: Node) -> Iterator[Node]:
    if arg := b.argument(node, "log"):
        yield arg


def log_of_exp(node: Node) -> Iterator[Node]:
    match node:
        case Call("log", (Call("exp", (exponent,)),)):
            yield Neg(b.log(exponent.arg)) if isinstance(exponent, Neg) else b.log(exponent)


def shifted_terms(node: Node) -> Iterator[Node]:
    """Σ(xᵢ − 1) as Σxᵢ − 1, as Σxᵢ or as n − Σxᵢ."""
    if isinstance(node, Stat) and node.op == "sum" and isinstance(node.body, Add):
        steady = [term for term in node.body.terms if not varies(term)]
        rest = replace(node, body=b.add(*filter(varies, node.body.terms)))
        if steady and all(b.literal(term) is not None for term in steady):
            yield from (b.add(rest, *steady), rest, Neg(node))


def constant_not_summed(node: Node) -> Iterator[Node]:
    if isinstance(node, Stat) and node.op == "sum":
        terms = b.terms(node.body)
        for place, term in enumerate(terms):
            if not varies(term):
                yield Add((term, replace(node, body=b.add(*replaced(terms, place)))))


def sum_of_powers(node: Node) -> Iterator[Node]:
    match node:
        case Stat("sum" | "mean", Pow(base, exponent)) if not varies(exponent):
            yield Pow(replace(node, body=base), exponent)
        case Pow(Stat("sum" | "mean") as total, exponent):
            yield replace(total, body=Pow(total.body, exponent))


def sum_of_products(node: Node) -> Iterator[Node]:
    match node:
        case Stat("sum", Mul(factors), scope) if sum(map(varies, factors)) > 1:
            yield Mul(tuple(_sum(f, scope) if varies(f) else f for f in factors))
        case Stat("sum", Div(top, bottom), scope) if varies(bottom):
            yield Div(_sum(top, scope), _sum(bottom, scope))
            yield Div(top, _sum(bottom, scope))


def sum_for_mean(node: Node) -> Iterator[Node]:
    if isinstance(node, Stat) and node.op in ("sum", "mean"):
        yield replace(node, op="mean" if node.op == "sum" else "sum")


def power_of_sum(node: Node) -> Iterator[Node]:
    match node:
        case Pow(Add(terms), exponent):
            signed = (
                Neg(Pow(t.arg, exponent)) if isinstance(t, Neg) else Pow(t, exponent) for t in terms
            )
            yield Add(tuple(signed))
            yield Add(tuple(Pow(term, exponent) for term in terms))
            if exponent == TWO and len(terms) == 2:
                yield Add((node, Neg(Mul(terms))))  # the cross term without its 2
        case Call("sqrt", (Add(terms),)):
            yield Add(tuple(map(b.sqrt, terms)))


def power_laws(node: Node) -> Iterator[Node]:
    match node:
        case Pow(Pow(base, inner), outer):
            yield from (Pow(base, outer), Pow(base, Add((inner, outer))))
        case Pow(Div(top, Pow(base, inner)), outer):
            yield Div(Pow(top, outer), Pow(base, Add((inner, outer))))
        case Mul(factors):
            for place, (first, second) in enumerate(pairwise(factors)):
                if isinstance(first, Pow) and isinstance(second, Pow) and first.base == second.base:
                    merged = Pow(first.base, Mul((first.exponent, second.exponent)))
                    yield Mul((*factors[:place], merged, *factors[place + 2 :]))


def fraction_split(node: Node) -> Iterator[Node]:
    if isinstance(node, Div) and isinstance(node.bottom, Add):
        terms = node.bottom.terms
        yield Add(tuple(Div(node.top, term) for term in terms))
        for place, term in enumerate(terms):
            yield Add((Div(node.top, term), *replaced(terms, place)))


def not_distributed(node: Node) -> Iterator[Node]:
    """a(b − c) as ab − c, −(b − c) as −b − c, and (b − c)/a as b/a − c."""
    match node:
        case Neg(Add((first, *rest))):
            yield Add((Neg(first), *rest))
        case Neg(Mul() as product):
            for place, factor in enumerate(product.factors):
                if isinstance(factor, Add):
                    unsigned = Add((Neg(factor.terms[0]), *factor.terms[1:]))
                    yield Mul(replaced(product.factors, place, unsigned))
        case Mul(factors):
            for place, factor in enumerate(factors):
                if isinstance(factor, Add):
                    for at, term in enumerate(factor.terms):
                        reached = Mul(replaced(factors, place, term))
                        yield Add(replaced(factor.terms, at, reached))
        case Div(Add(terms), bottom):
            yield from (Add(replaced(terms, at, Div(t, bottom))) for at, t in enumerate(terms))


def min_for_max(node: Node) -> Iterator[Node]:
    match node:
        case Stat("min" | "max" as op):
            yield replace(node, op="min" if op == "max" else "max")
        case Call("min" | "max" as op, args):
            yield Call("min" if op == "max" else "max", args)
        case Item(column, position, True):
            yield Item(column, Sym("n") if position == ONE else ONE, True)
        case Stat("prod", body, scope):
            # All the indicators hold as soon as one of them does.
            for part in _parts(body):
                for condition in _one_sided(part):
                    rest = b.mul(*(other for other in _parts(body) if other != part))
                    some = Stat("max", Call("indicator", (condition,)), scope)
                    yield Mul((Stat("prod", rest, scope), some))


def _one_sided(node: Node) -> Iterator[Node]:
    condition = b.argument(node, "indicator")
    if condition is not None and varies(condition):
        yield condition


def indicator_reversed(node: Node) -> Iterator[Node]:
    condition = b.argument(node, "indicator")
    if isinstance(condition, Rel) and all(op in FLIPPED for op in condition.relations):
        flipped = tuple(FLIPPED[op] for op in condition.relations)
        yield Call("indicator", (Rel(condition.sides, flipped),))


def indicator_dropped(node: Node) -> Iterator[Node]:
    if b.argument(node, "indicator"):
        yield ONE


def abs_dropped(node: Node) -> Iterator[Node]:
    match node:
        case Call("abs", (arg,)):
            yield arg
        case Stat(op, Call("abs", (arg,)), scope):
            yield Call("abs", (Stat(op, arg, scope),))


def sigma_for_variance(node: Node) -> Iterator[Node]:
    match node:
        case Sym(name) if name.endswith("^2"):
            yield from (b.sqrt(node), Pow(node, TWO))
        case Pow(Sym(name) as base, exponent) if name.startswith("sigma") and exponent == TWO:
            yield base
        case Sym(name) if name.startswith("sigma"):
            yield Pow(node, TWO)


def wrong_sign(node: Node) -> Iterator[Node]:
    if isinstance(node, Add):
        for place, term in enumerate(node.terms):
            yield Add(replaced(node.terms, place, b.neg(term)))
    elif isinstance(node, Neg):
        yield node.arg


def dropped_term(node: Node) -> Iterator[Node]:
    if isinstance(node, Add):
        yield from (b.add(*replaced(node.terms, place)) for place in range(len(node.terms)))


def dropped_factor(node: Node) -> Iterator[Node]:
    if isinstance(node, Mul):
        yield from (b.mul(*replaced(node.factors, place)) for place in range(len(node.factors)))
    elif isinstance(node, Div):
        yield node.top


def rules(sizes: tuple[Sym, ...]) -> list[tuple[str, Rule]]:
    """The particular mistakes, in the order in which they are tried."""

    def lost_n(node: Node) -> Iterator[Node]:
        yield from constant_not_summed(node)
        if node in sizes:
            yield ONE

    def extra_n(node: Node) -> Iterator[Node]:
        if isinstance(node, Stat) and node.op == "sum":
            yield Mul((node.scope.size, node))
        elif isinstance(node, Stat) and node.op == "prod":
            yield Pow(node, node.scope.size)

    return [
        ("constant-not-raised-to-n", constant_not_raised),
        ("constant-times-n", constant_times_n),
        ("min-for-max", min_for_max),
        ("indicator-reversed", indicator_reversed),
        ("ignored-support", indicator_dropped),
        ("log-of-product-as-product", log_of_product_as_product),
        ("sum-of-logs-as-log-of-sum", sum_of_logs),
        ("product-as-sum", product_as_sum),
        ("exponents-multiplied", exponents_multiplied),
        ("log-of-sum-split", log_of_sum_split),
        ("log-of-quotient", log_of_quotient),
        ("log-of-exponential", log_of_exp),
        ("sum-of-shifted-terms", shifted_terms),
        ("lost-n", lost_n),
        ("log-of-power", log_of_power),
        ("dropped-log", dropped_log),
        ("sum-of-squares-as-square-of-sum", sum_of_powers),
        ("sum-of-products-split", sum_of_products),
        ("absolute-value-dropped", abs_dropped),
        ("sum-for-mean", sum_for_mean),
        ("extra-n", extra_n),
        ("sigma-vs-sigma-squared", sigma_for_variance),
        ("power-of-sum-split", power_of_sum),
        ("power-law-slip", power_laws),
        ("fraction-split", fraction_split),
        ("bracket-not-distributed", not_distributed),
    ]


# Slips that can befall any formula, and so explain less.
SLIPS: list[tuple[str, Rule]] = [
    ("sign-slip", wrong_sign),
    ("dropped-term", dropped_term),
    ("dropped-factor", dropped_factor),
]
