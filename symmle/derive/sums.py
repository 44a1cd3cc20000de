"""Sums over a sample: constants come out, and what is left inside becomes a statistic."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction

from symmle.notation import build as b
from symmle.notation.rational import together
from symmle.notation.tidy import Term, Tidy, plain_tidy
from symmle.notation.tree import ONE, Add, E, Node, Obs, Scope, Stat
from symmle.results.claims import Domain
from symmle.verify.signs import Sign, sign


def varies(node: Node) -> bool:
    """Whether the node differs from one observation to the next."""
    if isinstance(node, Obs | Stat):
        return isinstance(node, Obs)
    return any(map(varies, node.children()))


def statistics(node: Node) -> list[Stat]:
    """The distinct outermost statistics, in order."""
    if isinstance(node, Stat):
        return [node]
    return list(dict.fromkeys(s for child in node.children() for s in statistics(child)))


def entangled(node: Node, unknowns: Iterable[Node]) -> bool:
    """Whether an unknown stands inside a statistic."""
    wanted = tuple(unknowns)
    return any(statistic.has(*wanted) for statistic in statistics(node))


def map_sums(node: Node, change: Callable[[Stat], Node]) -> Node:
    """Change each outermost sum over a sample."""
    if isinstance(node, Stat):
        return change(node) if node.op == "sum" else node
    return node.map(lambda child: map_sums(child, change))


def informed(unknowns: Iterable[Node], domain: Domain) -> Tidy:
    """Tidying that knows which factors are never negative."""
    return Tidy(unknowns, lambda node: Sign.NEGATIVE not in sign(node, domain))


def summed(body: Node, scope: Scope, unknowns: Iterable[Node], domain: Domain) -> Node:
    """Σ body by linearity: Σ(1 − xᵢ) = n − Σxᵢ. A bracket that holds an unknown stays whole."""
    tidy = informed(unknowns, domain)
    parts = []
    for term in tidy.terms(body):
        steady, varying = _split(term, tidy)
        inside = tidy.product(varying)
        total: Node
        if inside == ONE:
            total = scope.size
        elif isinstance(inside, Add) and not inside.has(*tidy.unknowns):
            total = summed(inside, scope, tidy.unknowns, domain)
        elif condition := b.argument(inside, "indicator"):
            total = Stat("count", condition, scope)
        else:
            total = Stat("sum", inside, scope)
        parts.append(b.mul(tidy.product(steady), total))
    return plain_tidy(tidy.unknowns)(b.add(*parts))


def _split(term: Term, tidy: Tidy) -> tuple[Term, Term]:
    steady, varying = Term(term.coefficient, term.decimal), Term()
    for base, exponent in term.powers.items():
        if isinstance(exponent, Node) and base == E and varies(exponent):
            # e^(θ − x) = e^θ e^(−x) is worth writing when it takes the unknown out of the sum.
            parts = b.terms(tidy.expand(exponent))
            inside = b.add(*filter(varies, parts))
            if exponent.has(*tidy.unknowns) and not inside.has(*tidy.unknowns):
                steady.powers[E] = b.add(*(part for part in parts if not varies(part)))
                exponent = inside
        changes = varies(base) or (isinstance(exponent, Node) and varies(exponent))
        (varying if changes else steady).powers[base] = exponent
    # Σxᵢyᵢ and Σyᵢxᵢ must be one statistic.
    columns = sorted((base for base in varying.powers if isinstance(base, Obs)), key=repr)
    varying.powers = {**dict.fromkeys(columns, Fraction(1)), **varying.powers}
    return steady, varying


def linearize(node: Node, unknowns: Iterable[Node], domain: Domain) -> Node:
    """Apply `summed` to every sum."""
    wanted = tuple(unknowns)
    return map_sums(node, lambda total: summed(total.body, total.scope, wanted, domain))


def separate(node: Node, unknowns: Iterable[Node], domain: Domain) -> Node:
    """Expand each sum that can be freed of the unknowns: Σ(xᵢ − μ)² = Σxᵢ² − 2μΣxᵢ + nμ²."""
    tidy = informed(unknowns, domain)

    def free(total: Stat) -> Node:
        if not total.has(*tidy.unknowns):
            return total
        groups = tidy.grouped(tidy.expand(total.body, tidy.unknowns), tidy.unknowns)
        parts = (b.mul(factor, _centred(coefficient)) for factor, coefficient in groups.items())
        freed = b.add(*(summed(part, total.scope, tidy.unknowns, domain) for part in parts))
        return total if entangled(freed, tidy.unknowns) else freed

    return map_sums(node, free)


def _centred(coefficient: Node) -> Node:
    """Products of deviations from a mean are put back together: (xᵢ − x̄)(yᵢ − ȳ)."""
    inner = statistics(coefficient)
    centred = inner and all(statistic.op == "mean" for statistic in inner)
    return together(coefficient) if centred else coefficient
