"""Going through a solution's statements in order, and giving each link its verdict."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

import numpy as np
from msgspec.structs import replace

from symmle.errors import Unsolved
from symmle.homework import calls, relations
from symmle.homework.answers import Answers
from symmle.homework.chains import Chain, Link, Outcome
from symmle.homework.definitions import Definitions
from symmle.homework.equations import Equations
from symmle.homework.glossary import Glossary
from symmle.homework.identities import admits_impossible, alternatives, identity, scale_of
from symmle.homework.meanings import Meaning, Resolver
from symmle.homework.quantities import Quantity, Version
from symmle.homework.reading import cues
from symmle.homework.reports import Reports, stage_of
from symmle.homework.terms import Term
from symmle.homework.trials import hat
from symmle.notation import build
from symmle.notation.tree import ZERO, Big, Deriv, Fn, Limit, Matrix, Moment, Node, Stat, Sym, walk

EQUALITIES = ("=", "~=", "propto")


class Judge:
    def __init__(self, glossary: Glossary, prose: str) -> None:
        self.glossary = glossary
        self.bench = glossary.bench
        self.definitions = Definitions(glossary, prose)
        self.equations = Equations(glossary)
        self.answers = Answers(self.equations)
        self.inequalities = relations.Inequalities(self.equations)
        self.reports = Reports(glossary)

    def begin(self, head: Term, implied: bool = False) -> Chain:
        """A chain that starts with this side."""
        chain = Chain(head, head, head, implied=implied)
        written, resolver = head.written, Resolver(self.glossary, {})
        if written is None:
            return chain
        with suppress(Unsolved):
            if call := calls.as_call(written, resolver):
                chain.quantity = call.quantity
                chain.records = None if call.at else call.quantity
        chain.strict = chain.quantity is not None or calls.is_head(written)
        if isinstance(written, Deriv) and not chain.quantity:
            body = Term.of(written.body, head.line, self.glossary).first
            with suppress(Unsolved):
                if body and (scale := scale_of(body.node, self.glossary)):
                    chain.stage = stage_of(replace(scale, by=written.by))
        meaning = head.first
        if meaning is None or meaning.guessed:
            return chain
        plain = self.bench.unhatted(meaning.node)
        if calls.is_parameter(plain, self.bench.unknowns) or (
            plain != meaning.node and calls.is_bindable(plain, self.bench.unknowns)
        ):
            chain.solves = plain if not chain.strict else None
        elif isinstance(written, Sym | Stat) and not chain.strict and not self.bench.varies(plain):
            chain.records = written
        elif isinstance(written, Fn) and (density := calls.as_density(written, resolver)):
            chain.quantity = chain.records = density
        return chain

    def judge(self, link: Link) -> None:
        """Judge one link, report it, and move the chain on."""
        try:
            outcome = self._supported(link, self._outcome(link))
        except Unsolved as error:
            outcome = Outcome("unread", reason=error.cause)
        self.accept(link, self._softened(link, outcome))

    def accept(self, link: Link, outcome: Outcome) -> None:
        chain = link.chain
        if outcome.verdict in ("correct", "follows"):
            self._adopt_guesses(outcome)
        chain.stage = chain.stage or stage_of(chain.quantity) or outcome.stage
        self.reports.add(link, outcome)
        right = outcome.right
        if right is not None:
            tainted = outcome.verdict in ("wrong", "follows") or right.tainted
            right = replace(
                right,
                tainted=tainted,
                guessed={} if outcome.verdict == "correct" else right.guessed,
            )
            if outcome.verdict != "unread" and link.relation in EQUALITIES:
                self._remember(link, outcome, right)
        is_special = outcome.verdict == "given" and chain.anchored
        chain.anchored &= link.relation in EQUALITIES and not is_special
        chain.last = (
            [right] if right and outcome.verdict in ("correct", "follows", "wrong") else link.right
        )
        if link.relation not in EQUALITIES:
            chain.strict, chain.records, chain.solves = False, None, None
        chain.previous = link.right
        chain.links += 1

    def _remember(self, link: Link, outcome: Outcome, right: Meaning) -> None:
        chain, bench, glossary = link.chain, self.bench, self.glossary
        version = Version(right.node, right.tainted)
        if outcome.stage in ("solution", "conclusion") and outcome.left is not None:
            if not chain.solves or not chain.links:
                self.equations.add(outcome.left.node, alternatives(right.node)[0], right.tainted)
            chain.records = None if not chain.solves else chain.records
            chain.strict = False
        if chain.solves is not None and outcome.verdict != "given":
            symbol, values = self.answers.values(link, right)
            if len(values) == 1 and not bench.unhatted(values[0]).has(symbol):
                self.equations.solve(symbol, bench.unhatted(values[0]), right.tainted)
                glossary.state(hat(symbol), Version(values[0], right.tainted))
            if chain.links and outcome.verdict == "correct":
                for value in values:
                    self.answers.reach(symbol, value, link.relation == "~=")
        elif isinstance(chain.records, Quantity):
            is_formula = (
                bench.varies(right.node)
                or outcome.verdict == "wrong"
                or not chain.records.is_objective
            )
            if is_formula and (outcome.verdict != "given" or not chain.anchored):
                glossary.quantities.write(chain.records, version)
        elif chain.records is not None:
            glossary.state(chain.records, version)

    def _adopt_guesses(self, outcome: Outcome) -> None:
        for meaning in (outcome.left, outcome.right):
            for name, node in meaning.guessed.items() if meaning else ():
                if meaning and meaning.loose and not node.leaves():
                    self.glossary.constants.add(name)
                elif node != name:
                    self.glossary.values[name] = [
                        Version(Resolver(self.glossary, {}).resolve(node))
                    ]

    def _softened(self, link: Link, outcome: Outcome) -> Outcome:
        """No line is blamed that may only have been misread."""
        if outcome.verdict != "wrong":
            return outcome
        statement, chain = link.statement, link.chain
        is_first = link.chain.previous is chain.head and not statement.continues
        is_last = link.right.line == statement.sides[-1].line and link.right.text == " ".join(
            statement.sides[-1].text.replace("&", " ").split()
        )
        is_cut = (is_first and cues.CUT_BEFORE.search(statement.before)) or (
            is_last and cues.CUT_AFTER.match(statement.after)
        )
        if is_cut or (chain.implied and is_first and not _ends_clause(statement.after)):
            return Outcome("given", outcome.right)
        sides = [*islice(chain.last, 1), *islice(link.right, 1)]
        if any(side.doubtful or self._has_no_value(side.node) for side in sides):
            names = ", ".join(name.name for side in sides for name in side.guessed)
            reason = (
                f"the meaning of {names} could not be told" if names else "it could not be decided"
            )
            return Outcome("unread", outcome.right, reason=reason)
        return outcome

    def _has_no_value(self, node: Node) -> bool:
        """Whether an integral, series or limit has defeated the numerics."""
        is_hard = any(isinstance(part, Big | Limit | Moment) for part in walk(node))
        return is_hard and bool(np.isnan(self.bench.values(node)).all())

    def _outcome(self, link: Link) -> Outcome:
        chain, right = link.chain, link.right
        is_equality = link.relation in EQUALITIES
        is_matrix = isinstance(right.written, Matrix) and not right.written.determinant
        if is_equality and is_matrix and right.first and isinstance(chain.head.written, Sym):
            self.glossary.values[chain.head.written] = [Version(right.first.node)]
        if is_matrix or self.glossary.is_dummy(chain.head.written):
            return Outcome("given")
        if is_equality and not chain.links and self.definitions.is_new(chain.head):
            self.definitions.bind_formals(chain.head.written)
            if outcome := self.definitions.define(link):
                self._name_root(link)
                return outcome
        left = next(iter(chain.last), None)
        if _is_argmax(right.written) or right.is_verbal:
            return Outcome("given")
        if (
            is_equality
            and self.definitions.is_new(right)
            and isinstance(right.written, Sym)
            and left
            and not chain.strict
        ):
            self.glossary.values[right.written] = [
                Version(m.node, m.tainted) for m in islice(chain.last, 4)
            ]
            return Outcome("given")
        if right.first is None:
            return Outcome(
                "unread" if is_equality or chain.strict else "given", reason=right.reason
            )
        if left is None and chain.links and (chain.anchored or chain.solves) and chain.head.first:
            chain.last, chain.links = chain.head, 0
        elif left is None:
            is_excused = (
                chain.links
                or not is_equality
                or chain.previous.is_verbal
                or _is_argmax(chain.previous.written)
            )
            return Outcome("given" if is_excused else "unread", reason=chain.previous.reason)
        if not is_equality:
            outcome = self.inequalities.judge(link)
            outcome.stage = "maximum" if chain.quantity and chain.quantity.is_objective else None
            return outcome
        if chain.solves and not chain.links:
            return replace(self.answers.judge(link, len(self.reports.claims)), stage="conclusion")
        return self._equality(link)

    def _name_root(self, link: Link) -> None:
        """θ₀ = x̄/3 names a value, which may be the estimate."""
        head = link.chain.head.written
        for symbol in self.bench.unknowns:
            if isinstance(head, Sym) and head.name.split("_")[0] == symbol.name:
                for meaning in islice(link.right, 8):
                    self.answers.reach(symbol, meaning.node)

    def _equality(self, link: Link) -> Outcome:
        chain, bench = link.chain, self.bench
        left, right = next(iter(chain.last)), link.right.first
        assert right is not None
        if outcome := identity(link, self.glossary):
            return outcome
        is_zero = relations.is_zero(link)
        if outcome := relations.posed(link):
            return replace(outcome, stage="solution")
        is_value = not bench.varies(right.node) or right.node.has(*bench.hats)
        is_equation = (
            not chain.strict
            or is_zero
            or (
                is_value
                and not chain.quantity
                and isinstance(chain.head.written, Deriv)
                and bool(chain.links)
            )
        )
        moves = any(
            bench.varies(bench.unhatted(x.node)) or x.node.has(*self.glossary.multipliers)
            for x in (left, right)
        )
        outcome = (
            relations.at_estimate(link, bench) if moves and (is_equation or is_value) else None
        )
        if outcome and is_equation and not chain.solves:
            self._note_solution(link, outcome)
            return replace(outcome, stage="solution")
        outcome = (
            outcome
            or relations.conditional(link, bench)
            or relations.substituted(link, self.equations)
        )
        if outcome:
            return outcome
        if (
            moves
            and is_equation
            and not chain.solves
            and (outcome := relations.follows(link, self.equations))
        ):
            return replace(outcome, stage="solution")
        if self._is_supposed(link, left, right):
            return Outcome("given", right)
        if moves and is_equation and not chain.solves and not self._is_rewriting(link, left, right):
            if self.equations.is_lost():
                return Outcome("follows", right, left, stage="solution")
            last = self.equations.last()
            return Outcome(
                "wrong", right, left, stage="solution", kind="equation", expected=last, source=last
            )
        return self._false_identity(link, left, right)

    def _is_rewriting(self, link: Link, left: Meaning, right: Meaning) -> bool:
        """Whether a false link that has no head was meant as an identity."""
        if relations.is_zero(link) or left.node == ZERO or link.chain.stage == "solution":
            return False
        return not self.equations.written or scale_of(left.node, self.glossary) is not None

    def _false_identity(self, link: Link, left: Meaning, right: Meaning) -> Outcome:
        chain, head = link.chain, link.chain.head.written
        quantity = chain.quantity or scale_of(left.node, self.glossary)
        outcome = Outcome(
            "wrong", right, left, stage=stage_of(quantity), expected=left.node, source=left.node
        )
        if (
            chain.links == 0
            and quantity
            and quantity.by
            and all(isinstance(s, Sym) for s in quantity.by[-1:])
        ):
            assert quantity.parent is not None
            before = self.glossary.quantities.versions(quantity.parent)[0].node
            outcome.kind, outcome.source = "derivative", Deriv(before, quantity.by[-1:])  # type: ignore[arg-type]
        elif isinstance(slope := chain.previous.written, Deriv) and not chain.quantity:
            body = Resolver(self.glossary, {}).resolve(slope.body)
            outcome.kind, outcome.source, outcome.stage = (
                "derivative",
                replace(slope, body=body),
                "derivative",
            )
        return outcome

    def _supported(self, link: Link, outcome: Outcome) -> Outcome:
        """A likelihood "for θ ≥ min xᵢ" is wrong where the data need θ ≥ max xᵢ."""
        quantity = link.chain.quantity
        is_last = link.right.line == link.statement.sides[-1].line
        is_formula = outcome.verdict == "correct" and link.relation in EQUALITIES and is_last
        is_likelihood = quantity and quantity.is_objective and not quantity.by
        if is_formula and is_likelihood and admits_impossible(link.limits, self.bench):
            return replace(outcome, verdict="wrong", expected=None)
        return outcome

    def _note_solution(self, link: Link, outcome: Outcome) -> None:
        """Σxᵢ/n = p has the parameter on its right."""
        if outcome.right and outcome.left and outcome.verdict == "correct":
            plain = self.bench.unhatted(outcome.right.node)
            if plain in self.bench.unknowns and isinstance(plain, Sym):
                self.answers.reach(plain, outcome.left.node)

    def _is_supposed(self, link: Link, left: Meaning, right: Meaning) -> bool:
        """Whether a false equation is no claim: an example, a coding, a new use of a name."""
        bench, chain, statement = self.bench, link.chain, link.statement
        columns = [sample.variable for sample in bench.problem.samples]
        is_fixed = not bench.varies(bench.unhatted(build.sub(left.node, right.node)))
        if is_fixed and not chain.strict and (left.node in columns or right.node in columns):
            return True
        is_name = chain.records is not None and not isinstance(chain.records, Quantity)
        if is_name and not chain.links:
            is_unknown = not bench.is_given(left.node) and not right.node.leaves()
            is_own = chain.records not in self.glossary.declared and isinstance(chain.records, Sym)
            is_word = is_own and len(chain.head.text) > 3 and chain.head.text.isalpha()
            is_anew = is_own and (link.conditions or cues.DEFINING.search(statement.before))
            if is_unknown or is_word or is_anew:
                chain.anchored = False
                return True
        is_impossible = cues.REJECTING.search(statement.after) or cues.REJECTING.search(
            statement.before
        )
        return bool(
            relations.is_zero(link)
            and is_impossible
            and not chain.solves
            and (is_fixed or chain.strict)
        )


def _is_argmax(node: Node | None) -> bool:
    return isinstance(node, Fn) and node.name in ("argmax", "argmin", "max", "min")


def _ends_clause(after: str) -> bool:
    return not after or after.startswith(
        (",", ";", "which", "and", "so", "for", "since", "as", "(", "because", "if", "when")
    )
