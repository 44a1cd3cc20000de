"""One domain's knowledge of signs: its definitions, ranges and conditions, and proofs by cases."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from flint import fmpq

from symmle.errors import Unsolved
from symmle.notation import build as b
from symmle.notation import sets, tree
from symmle.notation.order import exact, infinite
from symmle.notation.rational import Poly, to_fraction
from symmle.notation.tree import INF, ONE, REALS, ZERO, Call, Node, Obs, Rel, Stat, Sym
from symmle.results.claims import Domain, SampleSpace
from symmle.verify.signs import analysis, balls, cases, facts, structure
from symmle.verify.signs.flags import RELATIONS, Sign
from symmle.verify.signs.forms import CAPACITY, places
from symmle.verify.signs.polynomials import Polynomials
from symmle.verify.signs.unfolding import Unfolder, meanings
from symmle.verify.signs.witnesses import Witnesses, is_best

_WORK = 260  # polynomials and cases that one question may try
_EASY = 6
_TERM_WORK = 24
_MAX_DEPTH = 48  # questions within questions; each takes about ten Python frames
_MAX_LISTED_ROWS = 12


class Work:
    """What one question may still spend, shared by the provers of its cases."""

    def __init__(self) -> None:
        self.left = _WORK
        self.spent = 0
        self.depth = 0

    def spend(self, amount: int = 1) -> bool:
        self.left -= amount
        self.spent += amount
        return self.left >= 0

    def __enter__(self) -> bool:
        """Go one level deeper, and tell whether that is allowed."""
        self.depth += 1
        self.left = self.left if self.depth <= _MAX_DEPTH else -1
        return self.depth <= _MAX_DEPTH

    def __exit__(self, *raised: object) -> None:
        self.depth -= 1


class Prover:
    def __init__(self, domain: Domain, work: Work | None = None) -> None:
        self.domain = domain
        self.work = work or Work()
        self._is_case = work is not None
        self._unsampled = self._is_case  # a case is too short-lived to pay for points
        self._witnesses: Witnesses | None = None
        self.tables = {
            s.scope: s.rows for s in domain.samples if s.rows is not None and s.rows.size
        }
        # Names a typical observation. Each case adds a condition, so its cases name another.
        self.fresh_index = f"#{len(domain.conditions)}"
        self._sizes = {space.scope.size for space in domain.samples}
        self.unfold = Unfolder(meanings(domain))
        self._said = {
            self.unfold(part.sides[0]): RELATIONS.get(part.relations[0], Sign.ANY)
            for part in sets.conjuncts(*domain.conditions)
            if isinstance(part, Rel) and part.sides[1] == ZERO
        }
        self._open_sets: set[Node] = set()
        self._cut_short: set[Node] = set()
        self._signs: dict[Node, Sign] = {}
        self._polynomials: Polynomials | None = None

    def begin(self) -> None:
        """Start on a new question, with room for its atoms and a full budget."""
        if self._polynomials and len(self._polynomials.forms.atoms) > CAPACITY // 2:
            self._polynomials = None
        if self.work.left < 0:
            self._forget()
        self.work.left, self.work.spent = _WORK, 0

    def _forget(self) -> None:
        self._signs = {node: known for node, known in self._signs.items() if known.settled}
        if self._polynomials:
            self._polynomials.forget()

    def under(self, domain: Domain) -> Prover:
        return Prover(domain, self.work)

    def space_of(self, column: str) -> SampleSpace | None:
        return next((s for s in self.domain.samples if column in s.scope.columns), None)

    def range_of(self, node: Node) -> Node:
        """A set that holds a symbol, an observation or an order statistic."""
        if isinstance(node, Sym):
            return self.domain.ranges.get(node) or (
                tree.Integers(ONE, INF) if node in self._sizes else REALS
            )
        if not isinstance(node, Obs | tree.Item) or not (space := self.space_of(node.column)):
            return REALS
        if (rows := self.tables.get(space.scope)) is None:
            values = space.ranges[space.scope.columns.index(node.column)]
            # A support that moves with a parameter is read as closed.
            hull = sets.ends(values)
            if isinstance(values, tree.Interval) and values.leaves():
                low_open, high_open = (
                    hull.low_open and not hull.low.leaves(),
                    hull.high_open and not hull.high.leaves(),
                )
                return tree.Interval(hull.low, hull.high, low_open, high_open)
            return values
        if len(rows.weights) <= _MAX_LISTED_ROWS:
            seen = dict.fromkeys(
                balls.entry(rows, node.column, row) for row in range(len(rows.weights))
            )
            return tree.Finite(tuple(b.number(to_fraction(value)) for value in seen))
        obs = Obs(node.column, space.scope.index)
        ends = (balls.enclose(Stat(op, obs, space.scope), self.tables) for op in ("min", "max"))
        low, high = (b.number(to_fraction(end)) for end in ends)
        return tree.Interval(low, high, False, False)

    def facts_of(self, atom: Node) -> Iterator[facts.Fact]:
        """The bounds of an atom by itself."""
        if isinstance(atom, Call):
            yield from facts.of_function(atom, self.sign)
        elif not isinstance(atom, Stat):
            yield from facts.within(atom, self.range_of(atom))
        elif atom.op != "prod":
            mean = b.div(atom, atom.scope.size) if atom.op == "sum" else atom
            if b.argument(atom.body, "indicator"):
                yield from facts.within(mean, tree.Finite((ZERO, ONE)))
            elif isinstance(atom.body, Obs):
                yield from facts.within(mean, self.range_of(atom.body))

    def is_integer(self, node: Node) -> bool:
        match node:
            case tree.Num() | tree.Div():
                return (value := exact(node)) is not None and value.denominator == 1
            case tree.Word() | Call("floor" | "ceil" | "indicator" | "sign") | Stat("count"):
                return True
            case Sym() | Obs() | tree.Item():
                return all(map(self._holds_integers, sets.pieces(self.range_of(node))))
            case (
                tree.Add()
                | tree.Mul()
                | tree.Neg()
                | Call("abs" | "min" | "max")
                | Stat("sum" | "min" | "max" | "prod")
            ):
                return all(map(self.is_integer, node.children()))
            case tree.Pow(base, tree.Num(value)):
                return value.denominator == 1 and self.is_integer(base)
        return False

    def _holds_integers(self, values: Node) -> bool:
        if not isinstance(values, tree.Integers | tree.Finite):
            return False
        members = values.items if isinstance(values, tree.Finite) else [sets.anchor(values)]
        # N ≥ max xᵢ and −N ≤ xᵢ ≤ N lead back to each other, and both are sets of integers.
        if values in self._open_sets:
            return isinstance(values, tree.Integers)
        self._open_sets.add(values)
        found = all(self.is_integer(self.unfold(member)) for member in members)
        self._open_sets.remove(values)
        return found

    @property
    def polynomials(self) -> Polynomials:
        if self._polynomials is None:
            self._polynomials = Polynomials(self)
            # The conditions serve every later question, so they do not share this one's budget.
            grant = 0 if self._is_case else _WORK - self.work.left
            self.work.left += grant
            self._forget()
            for node, known in self._stated():
                with suppress(ArithmeticError):
                    self._polynomials.assume(node, known)
                self._forget()
            self.work.left = self.work.left if self._is_case else _WORK - grant
        return self._polynomials

    def _stated(self) -> Iterator[facts.Fact]:
        """The conditions, and the ranges that relate one symbol to others."""
        for symbol, values in self.domain.ranges.items():
            if values.leaves() and self.unfold(symbol) == symbol:
                yield from (f for f in facts.within(symbol, values) if f[0].leaves() != {symbol})
        parts = sets.conjuncts(*self.domain.conditions)
        for whole in sorted(parts, key=lambda part: isinstance(part, tree.Logic)):
            if isinstance(whole, tree.Logic) and whole.op == "or":
                # When all choices but one are ruled out, that one holds.
                left = [part for part in whole.parts if not self.refutes(self.unfold(part))]
                whole = left[0] if len(left) == 1 else whole
            for part in sets.conjuncts(whole):
                if isinstance(part, tree.In):
                    yield from facts.within(part.element, part.set)
                elif isinstance(part, Rel) and INF not in tree.walk(part):
                    yield b.sub(*part.sides), RELATIONS.get(part.relations[0], Sign.ANY)

    def seen(self, poly: Poly) -> Sign:
        """The signs that a polynomial is seen to take, once a question has proved to be hard."""
        if self._witnesses is None:
            if self.work.spent < _EASY or self._unsampled:
                return Sign(0)
            try:
                self._witnesses = Witnesses(self.domain, self.tables)
            except Unsolved:
                self._unsampled = True
                return Sign(0)
        return self._witnesses.seen(poly, self.polynomials.forms.atoms)

    def structure(self, node: Node) -> Sign:
        return structure.of_parts(node, self)

    def sign(self, node: Node) -> Sign:
        """The sign of an unfolded node."""
        found = self._signs.get(node)
        if found is not None:
            return found
        self._signs[node] = Sign.ANY  # a proof that needs its own result gets nothing
        with self.work as allowed:
            found = self._signs[node] = self._sign(node) if allowed else Sign.ANY
        return found

    def _sign(self, node: Node) -> Sign:
        if node in self._said and self._said[node].strict:
            return self._said[node]
        if isinstance(node, tree.Add) and not balls.free(node):
            found = Sign.of(balls.enclose(node, self.tables))
            if found.settled:
                return found
        found = self._signs[node] = self._by_parts(node)
        if found.settled or isinstance(node, tree.Neg) or INF in tree.walk(node):
            return found
        if not balls.free(node):
            found &= Sign.of(balls.enclose(node, self.tables))
        if not found.settled and cases.is_tabular(node):
            return found & cases.by_cases(node, self)
        if not found.settled:
            with suppress(ArithmeticError):
                top, bottom = self.polynomials.forms.of(node)
                found &= self.polynomials.quotient((top, bottom))
                if found.settled or is_best(
                    found,
                    self.seen(
                        top if self.polynomials.sign(bottom) is Sign.POSITIVE else top * bottom
                    ),
                ):
                    return found
        if not found.settled and isinstance(node, tree.Add | tree.Cases | Stat):
            self._signs[node] = found
            found &= cases.by_cases(node, self)
        if not found.settled and node in self._cut_short:
            self._cut_short.remove(node)
            found &= self.structure(node)
        return found

    def _by_parts(self, node: Node) -> Sign:
        """The terms of a sum often have no sign, so they get only a part of the work."""
        kept = max(0, self.work.left - _TERM_WORK) if isinstance(node, tree.Add) else 0
        self.work.left -= kept
        try:
            return self.structure(node)
        finally:
            if kept and self.work.left < 0:
                self._cut_short.add(node)
                self._forget()
            self.work.left += kept

    def by_calculus(self, node: Node) -> Sign:
        """The sign of a transcendental function of one variable."""
        variables = balls.free(node)
        if len(variables) != 1 or not any(isinstance(part, Call) for part in tree.walk(node)):
            return Sign.ANY
        (variable,) = variables
        (place,) = places(self.polynomials.forms.of(variable)[0])
        return analysis.between(node, variable, *self.polynomials.bounds.ends(place), self)

    def proves(self, condition: Node) -> bool:
        match condition:
            case Rel((left, right), (relation,)):
                return self._gap(left, right) in RELATIONS.get(relation, Sign(0))
            case Rel() | tree.Logic("and"):
                return all(map(self.proves, sets.conjuncts(condition)))
            case tree.Logic("or", (first, *others)):
                if any(map(self.proves, condition.children())):
                    return True
                return bool(others) and self._implies(sets.negation(first), b.any_of(others))
            case tree.Logic("implies" | "iff" as op, parts):
                links = list(pairwise(parts))
                links += [(second, first) for first, second in links if op == "iff"]
                return all(self._implies(*link) for link in links)
            case tree.In(element, tree.Finite(items)):
                listed = self.range_of(element)
                if isinstance(listed, tree.Finite) and set(listed.items) <= set(items):
                    return True
                return any(self.proves(b.equal(element, item)) for item in items)
            case tree.In(element, tree.Union(parts)):
                return self.proves(b.any_of(tree.In(element, part) for part in parts))
            case tree.In(element, tree.Interval() | tree.Integers() as values):
                if isinstance(values, tree.Integers):
                    steps = b.div(b.sub(element, sets.anchor(values)), b.number(values.step))
                    value = balls.enclose(steps, self.tables)
                    if not (self.is_integer(steps) or (isinstance(value, fmpq) and value.q == 1)):
                        return False
                return all(self.sign(gap) in known for gap, known in facts.within(element, values))
        return False

    def _gap(self, left: Node, right: Node) -> Sign:
        """The sign of left − right, where a side may be ±∞."""
        if any(INF in tree.walk(side) and not infinite(side) for side in (left, right)):
            return Sign.ANY
        if infinite(left) or infinite(right):
            return Sign.of(infinite(left) - infinite(right))
        return self.sign(b.sub(left, right)) or Sign.ANY

    def _implies(self, premise: Node | None, conclusion: Node) -> bool:
        if premise is None or not self.work.spend(10):
            return False
        return self.refutes(premise) or self.under(self.domain.where(premise)).proves(conclusion)

    def refutes(self, condition: Node) -> bool:
        opposite = sets.negation(condition)
        return opposite is not None and self.proves(opposite)
