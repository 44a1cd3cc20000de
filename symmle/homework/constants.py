"""Telling a constant that was dropped whole from one that was kept and miscomputed."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from symmle.homework.bench import Bench
from symmle.notation import build
from symmle.notation.rows import Floats
from symmle.notation.tree import (
    ONE,
    TWO,
    Add,
    Call,
    Cases,
    Div,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Stat,
    walk,
)
from symmle.problem.likelihood import has_exact

_MAX_TERMS = 14  # all their subsets are tried
_MAX_EXPANDED = 200


def is_dropped(whole: Node, kept: Node, bench: Bench) -> bool:
    """Whether `kept` is the log-likelihood `whole` less some of its parameter-free terms."""
    gap = bench.gap(whole, kept)
    if gap is None:
        return False
    before, after = _constants(whole, bench), _constants(kept, bench)
    if not after:
        return True
    if not _logged_numbers(after) <= _logged_numbers(before):
        # A number that the writer has worked out must account for all the numbers.
        numbers = build.add(*(term for term in before if not term.leaves()))
        before = [numbers, *(term for term in before if term.leaves())]
    terms = [_values(term, bench) for term in before]
    # Counting the sample as a table of frequencies brings in a multinomial coefficient.
    if (coefficient := _multinomial(bench)) is not None:
        terms.append(-coefficient)
    return len(terms) > _MAX_TERMS or _is_partial_sum(_per_sample(gap), terms)


def kernel(likelihood: Node, bench: Bench) -> Node:
    """A likelihood without its parameter-free factors."""
    terms = _expanded(build.log(likelihood), bench)
    return build.exp(build.add(*(term for term in terms if bench.varies(term))))


def _per_sample(values: Floats) -> Floats:
    return np.take_along_axis(values, np.isfinite(values).argmax(axis=1)[:, None], 1)[:, 0]


def _values(term: Node, bench: Bench) -> Floats:
    return np.nan_to_num(_per_sample(bench.values(term)))


def _constants(node: Node, bench: Bench) -> list[Node]:
    """The parameter-free terms that are not zero."""
    terms = [term for term in _expanded(node, bench) if not bench.varies(term)]
    return [term for term in terms if np.abs(_values(term, bench)).max() > 1e-12]


def _logged_numbers(terms: list[Node]) -> set[Node]:
    logged = (build.argument(part, "log") for term in terms for part in walk(term))
    return {number for number in logged if isinstance(number, Num)}


def _is_partial_sum(total: Floats, terms: list[Floats]) -> bool:
    sums = np.zeros((1, len(total)))
    for term in terms:
        sums = np.vstack([sums, sums + term])
    close = np.abs(sums - total) <= 1e-8 * (1 + np.abs(total))
    return bool((close | np.isnan(total)).all(axis=1).any())


def _expanded(node: Node, bench: Bench) -> list[Node]:
    """The terms of a formula after the laws of logarithms, with products multiplied out."""
    match node:
        case Add(terms):
            return [part for term in terms for part in _expanded(term, bench)]
        case Neg(arg):
            return [Neg(term) for term in _expanded(arg, bench)]
        case Div(top, bottom):
            return [Div(term, bottom) for term in _expanded(top, bench)]
        case Mul(factors):
            products: list[Node] = [ONE]
            for factor in factors:
                parts = _expanded(factor, bench) if _splits(factor, bench) else [factor]
                if len(products) * len(parts) > _MAX_EXPANDED:
                    return [node]
                products = [build.mul(product, term) for product in products for term in parts]
            return products
        case Stat("sum" | "mean" as op, body, scope):
            return [Stat(op, term, scope) for term in _expanded(body, bench)]
        case Call("log", (arg,)):
            return [part for term in _logs(arg, bench) for part in _again(term, node, bench)]
    return [node]


def _splits(factor: Node, bench: Bench) -> bool:
    """(n − k) ln 2 is one term, and (θ − 1) Σ ln xᵢ is two."""
    return bench.varies(factor) or not isinstance(factor, Add)


def _again(term: Node, before: Node, bench: Bench) -> list[Node]:
    return [term] if term == before else _expanded(term, bench)


def _logs(arg: Node, bench: Bench) -> Iterator[Node]:
    """The terms that one law makes of a logarithm."""
    match arg:
        case Mul(factors):
            yield from map(build.log, factors)
        case Div(top, bottom):
            yield from (build.log(top), Neg(build.log(bottom)))
        case Call("sqrt", (Pow(base, exponent),)) if exponent == TWO:
            yield build.log(base)
        case Call("sqrt", (base,)):
            yield Div(build.log(base), TWO)
        case Pow(base, exponent):
            yield Mul((exponent, build.log(base)))
        case Call("exp", (exponent,)):
            yield exponent
        case Neg(inner):
            yield build.log(inner)
        case Stat("prod", body, scope):
            yield Stat("sum", build.log(body), scope)
        case Call("indicator"):
            pass
        case Cases(values, conditions):
            for value, condition in zip(values, conditions, strict=True):
                yield Mul((Call("indicator", (condition,)), build.log(value)))
        case _:
            yield build.log(arg)


def _multinomial(bench: Bench) -> Floats | None:
    """log n!/(n₁! n₂! ⋯), over the distinct values of each discrete sample."""
    samples = [sample for sample in bench.problem.samples if sample.discrete or sample.groups]
    total: Floats = np.zeros(len(bench.live))
    for sample in samples:
        counts = [_per_sample(bench.values(group.count)) for group in sample.groups]
        rows = bench.point.rows.get(sample.scope)
        if rows is not None and has_exact(sample):
            x = rows.columns[sample.variable.name].reshape(len(rows.weights), -1)
            weights = rows.weights.reshape(x.shape)
            values = np.unique(x)[:_MAX_EXPANDED]
            counts += [(weights * (x == value)).sum(axis=0) + 0 * total for value in values]
        log_factorial = np.vectorize(lambda count: math.lgamma(abs(count) + 1))
        total = total + log_factorial(sum(counts)) - sum(map(log_factorial, counts))
    return total if samples else None
