"""Products as lists of powers that keep their author's bases: (θ/3)⁵ stays (θ/3)⁵."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from symmle.derive.sums import summed, varies
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.tidy import HALF, plain_tidy, positive_first, power_or_root, size
from symmle.notation.tree import (
    ONE,
    ZERO,
    Call,
    Cases,
    Div,
    E,
    In,
    Integers,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Scope,
    Stat,
)
from symmle.results.claims import Domain
from symmle.verify.signs import Sign, sign

Power = tuple[Node, Node]

_MINUS_ONE = Neg(ONE)
_SMALL_EXPONENT = 5  # nodes; a longer exponential stands after the fraction


class Products:
    """Products of factors in the `unknowns`, on a domain that knows which are positive."""

    def __init__(self, unknowns: Iterable[Node], domain: Domain) -> None:
        self.tidy = plain_tidy(tuple(unknowns))
        self.unknowns = self.tidy.unknowns
        self.domain = domain

    def powers(self, node: Node) -> list[Power]:
        """The factors of a density. Its signs are moved into the factors that are negative."""
        found = list(self._powers(node, ONE))
        signs = [power for power in found if power[0] == _MINUS_ONE]
        found = [power for power in found if power not in signs]
        negative = [
            place
            for place, (base, exponent) in enumerate(found)
            if b.literal(exponent) in (1, -1) and sign(base, self.domain) is Sign.NEGATIVE
        ]
        if (len(signs) + len(negative)) % 2:
            return [(node, ONE)]
        return [
            (positive_first(self.tidy(Neg(base))) if place in negative else base, exponent)
            for place, (base, exponent) in enumerate(found)
        ]

    def _powers(self, node: Node, exponent: Node) -> Iterator[Power]:
        whole = b.literal(exponent) in (1, -1)
        base: Node
        match node:
            case Neg(base) if whole:
                yield _MINUS_ONE, ONE
                yield from self._powers(base, exponent)
            case Mul(factors) if whole or self._mixed(node):
                for factor in factors:
                    yield from self._powers(factor, exponent)
            case Div(top, bottom) if whole or self._mixed(node):
                yield from self._powers(top, exponent)
                yield from self._powers(bottom, b.neg(exponent))
            case Call("exp", (inner,)):
                yield E, self._times(exponent, inner)
            case Call("sqrt", (base,)):
                yield from self._powers(base, self._times(exponent, b.number(HALF)))
            case Pow(base, inner) if whole or self._positive(base):
                if b.literal(inner) in (1, -1) or self._mixed(base) or b.argument(base, "exp"):
                    yield from self._powers(base, self._times(exponent, inner))
                else:
                    yield base, self._times(exponent, inner)
            case Cases() if not any(c.has(*self.unknowns) for c in node.conditions):
                yield from self._branches(node, exponent)
            case _ if node != ONE:
                yield node, exponent

    def _branches(self, node: Cases, exponent: Node) -> Iterator[Power]:
        """Each branch to the power of its indicator."""
        branches = list(zip(node.values, node.conditions, strict=True))
        if node.otherwise is not None and node.otherwise != ZERO:
            branches.append((node.otherwise, b.all_of(map(_failing, node.conditions))))
        earlier: list[Node] = []
        for value, condition in branches:
            overlapping = [c for c in earlier if not _excludes(c, condition)]
            earlier.append(condition)
            alone = b.all_of([_compared(condition), *map(_failing, overlapping)])
            indicator = b.mul(exponent, b.call("indicator", alone))
            for base, inner in self.powers(value) if varies(value) else [(value, ONE)]:
                yield base, self._times(inner, indicator)

    def _times(self, left: Node, right: Node) -> Node:
        if b.literal(left) in (1, -1) or b.literal(right) in (1, -1):
            return b.mul(left, right)
        return self.tidy(b.mul(left, right))

    def _positive(self, node: Node) -> bool:
        return sign(node, self.domain) in Sign.NONNEGATIVE

    def _mixed(self, node: Node) -> bool:
        """Whether a product under a power has positive factors of which only some vary."""
        if not isinstance(node, Mul | Div) or not varies(node):
            return False
        parts = node.children()
        apart = any(not varies(part) or self._mixed(part) for part in parts)
        return apart and all(map(self._positive, parts))

    def over_sample(self, powers: Sequence[Power], scope: Scope) -> list[Power]:
        """The product over a sample, with exponents added up and constants gathered."""
        collected: list[Power] = []
        apart: list[Power] = []
        constants: list[Power] = []
        for base, exponent in powers:
            negative = isinstance(exponent, Neg) and base != E
            size_ = b.neg(exponent) if negative else exponent
            if not varies(base):
                total = summed(size_, scope, self.unknowns, self.domain)
                collected.append((base, b.neg(total) if negative else total))
            elif not Pow(base, exponent).has(*self.unknowns):
                constants.append((base, exponent))
            elif varies(exponent) or base.has(*self.unknowns):
                apart.append((Stat("prod", b.power(base, size_), scope), _unit(negative)))
            else:
                apart.append((Stat("prod", base, scope), exponent))
        if constants:
            below = all(isinstance(exponent, Neg) for _, exponent in constants)
            inside = self.tree([(base, b.neg(e) if below else e) for base, e in constants])
            apart.append((Stat("prod", inside, scope), _unit(below)))
        return collected + apart

    def merged(self, powers: Iterable[Power]) -> list[Power]:
        """One power of each base."""
        exponents: dict[Node, list[Node]] = {}
        for base, exponent in powers:
            exponents.setdefault(base, []).append(exponent)
        totals = ((base, self._total(parts)) for base, parts in exponents.items())
        return [(base, total) for base, total in totals if total != ZERO and base != ONE]

    def _total(self, exponents: list[Node]) -> Node:
        if len(exponents) == 1:
            return exponents[0]
        return positive_first(self.tidy.collect(b.add(*exponents)))

    def tree(self, powers: Iterable[Power]) -> Node:
        """A fraction, then the exponentials and the products over the sample."""
        top: list[Node] = []
        bottom: list[Node] = []
        after: list[Node] = []
        for base, exponent in sorted(powers, key=lambda power: not _is_number(power)):
            if base == E:
                (top if size(exponent) <= _SMALL_EXPONENT else after).append(b.exp(exponent))
            elif all(isinstance(part, Neg) for part in b.terms(exponent)):
                bottom.append(power_or_root(base, b.add(*map(b.neg, b.terms(exponent)))))
            else:
                late = isinstance(base, Stat) or b.argument(base, "indicator")
                (after if late else top).append(power_or_root(base, exponent))
        after.sort(key=lambda factor: isinstance(factor, Stat))
        return b.mul(b.div(b.mul(*top), b.mul(*bottom)), *after)


def _excludes(first: Node, second: Node) -> bool:
    """Whether no observation meets both conditions."""
    both = Logic("and", (first, second))
    return any(sets.solve_for(both, leaf) == sets.EMPTY for leaf in both.leaves())


def _failing(condition: Node) -> Node:
    return sets.negation(_compared(condition)) or b.equal(b.call("indicator", condition), ZERO)


def _compared(condition: Node) -> Node:
    """A condition on a count as comparisons: x ≥ 1 for x ∈ {1, 2, …}."""
    if (
        isinstance(condition, In)
        and isinstance(condition.set, Integers)
        and condition.set.step == 1
    ):
        return sets.membership(condition.element, sets.ends(condition.set))
    return condition


def _is_number(power: Power) -> bool:
    return power[1] == ONE and isinstance(power[0], Num)


def _unit(negative: bool) -> Node:
    return _MINUS_ONE if negative else ONE
