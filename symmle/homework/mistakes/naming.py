"""The name of a mistake: the first faulty rule whose replay gives the student's line."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from symmle.errors import Error
from symmle.homework.faults import Fault
from symmle.homework.mistakes import algebra, solving
from symmle.homework.mistakes.calculus import faulty_derivatives
from symmle.homework.mistakes.forms import differentiated, expanded_sums, forms
from symmle.homework.mistakes.matching import Matcher, has_decimals, is_rounded
from symmle.homework.mistakes.modelling import faulty_likelihoods
from symmle.homework.mistakes.numerals import repaired
from symmle.homework.mistakes.replay import Attempt, at_each_site, attempts
from symmle.notation import build as b
from symmle.notation.evaluate import reads
from symmle.notation.sets import FLIPPED
from symmle.notation.tidy import size
from symmle.notation.tree import Deriv, Fn, Node, Num, Rel, Sym, substitute, walk

# These say more than that a second derivative is wrong.
_SECOND_KEEPS = ("lost-chain-rule-sign", "lost-chain-rule-factor", "sigma-vs-sigma-squared")


def _safely(found: Iterator[Attempt]) -> Iterator[Attempt]:
    """The attempts up to one that needs a rule which symmle lacks."""
    try:
        yield from found
    except (Error, ZeroDivisionError):
        return


class Diagnosis:
    """`mistake` is None when no rule fits. `mended` is the student's own formula, put right."""

    def __init__(self, fault: Fault, matcher: Matcher) -> None:
        self.fault, self.matcher = fault, matcher
        self.rules = algebra.rules(tuple(sample.scope.size for sample in fault.problem.samples))
        self.mended: Node | None = None
        self.forms: list[Node] = []
        if fault.kind in ("identity", "derivative") and fault.right is not None:
            self.forms = forms(fault.right, fault.problem)
        self.mistake = {
            "identity": self._identity,
            "derivative": self._derivative,
            "equation": self._equation,
            "estimate": self._estimate,
            "sign": self._sign,
        }[fault.kind]()

    def _first(self, found: Iterator[Attempt], written: Node) -> str | None:
        return next((name for name, x in _safely(found) if self.matcher.same(x, written)), None)

    def _identity(self) -> str | None:
        fault, matcher, written = self.fault, self.matcher, self.fault.written
        if fault.right is None:
            return None
        shapes = self.forms
        if fault.source is not None and fault.source != fault.right:
            shapes = forms(fault.source, fault.problem) + shapes
        tried = list(_safely(attempts(shapes, self.rules)))
        logged = fault.stage == "log-likelihood"
        modelled = logged or fault.stage == "likelihood"
        if modelled:
            misread = list(_safely(faulty_likelihoods(fault.problem)))
            misread = [(name, b.log(x) if logged else x) for name, x in misread]
            counts = [attempt for attempt in misread if attempt[0] == "miscounted-data"]
            tried = [attempt for attempt in misread if attempt not in counts] + tried + counts
        name = self._first(iter(tried), written) or self._slip(shapes, written, fault.right)
        if name or not modelled or matcher.same_but_constant(fault.right, written, logged):
            return name
        # The student may also have dropped constants, which is allowed.
        tried += _safely(attempts(shapes, algebra.SLIPS))
        return next((n for n, x in tried if matcher.same_but_constant(x, written, logged)), None)

    def _slip(self, shapes: list[Node], written: Node, right: Node) -> str | None:
        """A slip of a sign, a term, a factor or a number."""
        matcher = self.matcher
        for mended in chain([b.neg(written)], at_each_site(written, algebra.wrong_sign)):
            if matcher.same(right, mended):
                self.mended = mended
                return "sign-slip"
        if b.literal(written) is not None:
            return self._number(written, right)
        self.mended = repaired(written, right, matcher)
        opened = [expanded_sums(shapes[-1], self.fault.problem)] if shapes else []
        found = self._first(attempts([*shapes, *opened], algebra.SLIPS), written)
        return "arithmetic-slip" if self.mended else found

    def _number(self, written: Node, right: Node) -> str | None:
        """A number was worked out wrongly from numbers."""
        true, shown = self.matcher.at.value(right), float(b.literal(written) or 0)
        if true.size > 1 and true.min() != true.max():
            return None
        places = max((part.places for part in walk(written) if isinstance(part, Num)), default=0)
        if is_rounded(written) and abs(true.flat[0] - shown) < 2.5 * 10**-places:
            return "rounding-slip"
        source = self.fault.source or right
        counted = any(not isinstance(part, Sym) or part.name == "n" for part in reads(source))
        whole = not has_decimals(written) and abs(true.flat[0] - shown) == 1
        return "miscounted-data" if counted and whole else "arithmetic-slip"

    def _derivative(self) -> str | None:
        fault, source = self.fault, self.fault.source
        if not isinstance(source, Deriv) or fault.right is None:
            return self._identity()
        by, unknowns = source.by[0], fault.problem.unknowns
        body = Deriv(source.body, source.by[1:]) if source.by[1:] else source.body
        bodies = forms(differentiated(body, unknowns), fault.problem)
        found = faulty_derivatives(list(dict.fromkeys([bodies[0], bodies[-1]])), by)
        if source.at_value is not None:
            found = ((name, substitute(x, {by: source.at_value})) for name, x in found)
        name = (
            self._first(found, fault.written)
            or self._first(attempts(self.forms, self.rules), fault.written)
            or self._slip(self.forms, fault.written, fault.right)
        )
        second = len(source.by) > 1 or _order(fault.subject) > 1
        return "wrong-second-derivative" if name and second and name not in _SECOND_KEEPS else name

    def _equation(self) -> str | None:
        written, source = self.fault.written, self.fault.source or self.fault.right
        if not isinstance(written, Rel) or not isinstance(source, Rel):
            return None
        unknown = self.matcher.unknown(written, source)
        for side, other in (written.sides[:2], written.sides[1::-1]):
            if side == unknown and not other.has(unknown):
                return self._solved(other, None, source, unknown)
        return self._moved(written, source, unknown)

    def _estimate(self) -> str | None:
        fault = self.fault
        unknown = self.matcher.unknown(fault.subject, fault.source)
        return self._solved(fault.written, fault.right, fault.source, unknown)

    def _moved(self, written: Rel, source: Rel, unknown: Sym) -> str | None:
        roots = solving.Roots(written, unknown, self.matcher)
        worked = differentiated(source, self.fault.problem.unknowns)
        assert isinstance(worked, Rel)
        found = _safely(solving.faulty_equations(worked, self.rules))
        return next((name for name, equation in found if roots.satisfy(equation)), None)

    def _solved(
        self, value: Node, right: Node | None, source: Node | None, unknown: Sym
    ) -> str | None:
        matcher = self.matcher
        source = source and differentiated(source, self.fault.problem.unknowns)
        true = self.forms = solving.true_forms(right, source, unknown, matcher)
        if source is None:
            name = solving.misread_model(value, unknown, matcher)
        else:
            name = solving.misused_root(value, source, unknown, matcher)
        name = name or self._first(solving.faulty_estimates(true, unknown, matcher), value)
        if not name and true and has_decimals(value) and b.literal(value) is not None:
            name = "rounding-slip" if self._number(value, true[0]) == "rounding-slip" else None
        name = name or solving.other_method(value, unknown, matcher)
        if not name and isinstance(source, Rel):
            name = self._moved(b.equal(unknown, value), source, unknown)
        name = name or self._first(attempts(true, [*self.rules, *algebra.SLIPS]), value)
        # Any single number can be put right by changing it, which explains nothing.
        if not name and true and size(value) > 2 and repaired(value, true[0], matcher):
            return "arithmetic-slip"
        return name

    def _sign(self) -> str | None:
        written, right = self.fault.written, self.fault.right
        if not isinstance(written, Rel) or not isinstance(right, Rel):
            return None
        if right in at_each_site(written, algebra.min_for_max):
            return "min-for-max"
        opposite = FLIPPED.get(written.relations[0], "=")[0] == right.relations[0][0]
        return "inequality-reversed" if opposite and written.sides == right.sides else None


def _order(subject: Node | None) -> int:
    if isinstance(subject, Deriv):
        return len(subject.by) + _order(subject.body)
    return subject.primes if isinstance(subject, Fn) else 0
