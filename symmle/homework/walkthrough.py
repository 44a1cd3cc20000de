"""Turning statements into links for the judge: which are conditions, and where each chain starts."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from symmle.errors import Unsolved
from symmle.homework import calls, samples
from symmle.homework.chains import Chain, Link, Outcome
from symmle.homework.judge import EQUALITIES, Judge
from symmle.homework.reading import cues
from symmle.homework.reading.statements import Side, Solution, Statement
from symmle.homework.relations import is_wide
from symmle.homework.terms import Term
from symmle.notation.evaluate.algebra import HOLDS
from symmle.notation.reading import Names
from symmle.notation.tree import (
    ZERO,
    Dots,
    Finite,
    Fn,
    In,
    Integers,
    Interval,
    Matrix,
    Node,
    Obs,
    Rel,
    Sym,
    walk,
)

_REACH = 5  # statements of one sentence over which a condition holds


class Walkthrough:
    def __init__(self, solution: Solution, names: Names, judge: Judge) -> None:
        self.statements = solution.statements
        self.sentences = solution.sentences
        self.names = names
        self.judge = judge
        self.glossary = judge.glossary
        self.bench = judge.bench
        self.chains: list[Chain] = []
        self.taken: set[int] = set()
        self.terms = [
            [Term.read(side, names, self.glossary) for side in s.sides] for s in self.statements
        ]
        self.is_condition: list[bool] = []
        for at in range(len(self.statements)):
            self.is_condition.append(self._is_condition(at))

    def run(self) -> None:
        for at in range(len(self.statements)):
            # A name may be used just before its "where k = …".
            for later in self._explanations(at):
                self._take(later)
            self._take(at)

    def _explanations(self, at: int) -> list[int]:
        """The statements just ahead that introduce a name which this one uses."""
        written = [term.written for term in self.terms[at] if term.written]
        used = frozenset().union(*(node.leaves() for node in written[1:] or written))
        used -= (
            written[0].leaves() if len(written) > 1 and isinstance(written[0], Fn | Sym) else set()
        )
        ahead = range(at + 1, min(at + 1 + _REACH, len(self.statements)))
        return [
            later
            for later in ahead
            if self.statements[at].relations
            and self.statements[later].sentence <= self.statements[at].sentence + 1
            and cues.EXPLAINING.search(self.statements[later].lead)
            and not (self.statements[later].continues or self.is_condition[later])
            and (name := self.terms[later][0].written) in used
            and self.judge.definitions.is_undefined(name)
        ]

    def _take(self, at: int) -> None:
        if at in self.taken:
            return
        self.taken.add(at)
        statement, terms = self.statements[at], self.terms[at]
        sentence = self.sentences[statement.sentence]
        rest = sentence.split("$", statement.lead.count("$") + 1)[-1].strip()
        self.judge.definitions.announce(terms[0], statement, rest)
        if "~" in statement.relations or _is_listing(statement, terms):
            return
        defines = (
            self.judge.definitions.is_new(terms[0])
            and terms[-1].written
            and terms[-1].written.leaves()
        )
        is_described = (
            isinstance(terms[0].written, Sym) and terms[0].written.name in self.glossary.described
        )
        if self.is_condition[at] and (is_described or not defines or statement.relations[0] != "="):
            self._suppose(at)
            return
        for change in self._instances(terms):
            self._judge(at, [term.changed(change) for term in terms] if change else terms)

    def _is_condition(self, at: int) -> bool:
        """Whether a statement says when another holds, and so asserts nothing itself."""
        statement, head = self.statements[at], self.terms[at][0].written
        if not statement.relations or statement.continues:
            return False
        is_equality = all(relation in EQUALITIES for relation in statement.relations)
        is_zero = self.terms[at][-1].written == ZERO and len(statement.sides) == 2
        if head and (
            calls.is_head(head) or (isinstance(head, Sym) and self.glossary.function(head.name))
        ):
            return (
                bool(re.search(r"\b(?:if|when|whenever)$", statement.before))
                and (is_zero or not is_equality)
                and not cues.SOLVING.search(statement.lead)
            )
        is_hatted = head is not None and any(
            getattr(s, "accent", None) in ("hat", "star") for s in head.leaves()
        )
        if is_equality and (is_hatted or cues.SOLVING.search(statement.lead) or self._solves(at)):
            return False
        if cues.CONDITION.search(statement.before):
            return True
        earlier = self._neighbour(at, -1)
        if earlier is None or statement.link:
            return False
        if self.is_condition[earlier]:
            return statement.before in ("and", "or") or (
                statement.before in ("", ",") and not is_equality
            )
        return not is_equality and statement.before in ("", ",", "(", "with", "where", ", where")

    def _solves(self, at: int) -> bool:
        """Whether this is the θ = x̄ of "ℓ′(θ) = 0 when θ = x̄"."""
        earlier = self._neighbour(at, -1)
        if (
            earlier is None
            or self.terms[earlier][-1].written != ZERO
            or len(self.statements[at].before) > 30
        ):
            return False
        head = self.terms[earlier][0].written
        is_level = (
            isinstance(head, Fn | Sym)
            and not getattr(head, "primes", 0)
            and head.name in self.names.functions
        )
        return self.statements[earlier].relations[-1:] == ["="] and not is_level

    def _neighbour(self, at: int, step: int) -> int | None:
        """The nearest statement with a relation, on one side and in the same sentence."""
        sentence = self.statements[at].sentence
        while (
            0 <= (at := at + step) < len(self.statements)
            and self.statements[at].sentence == sentence
        ):
            if self.statements[at].relations:
                return at
        return None

    def _condition(self, at: int) -> Node | None:
        statement = self.statements[at]
        meanings = [term.changed(lambda node: node).first for term in self.terms[at]]
        if statement.relations == ["in"] and meanings[0] and (member := self._membership(at)):
            return member
        sides = [meaning.node for meaning in meanings if meaning and not meaning.guessed]
        if (
            len(sides) < len(meanings)
            or not set(statement.relations) <= {*HOLDS}
            or any(isinstance(side, Finite) for side in sides)
        ):
            return None
        return Rel(tuple(sides), tuple(statement.relations))  # type: ignore[arg-type]

    def _membership(self, at: int) -> Node | None:
        element, values = self.statements[at].sides
        meaning = Term.read(
            Side(f"{element.text} ∈ {values.text}", element.line), self.names, self.glossary
        ).first
        return meaning.node if meaning and not meaning.guessed else None

    def _run(self, at: int | None, step: int) -> list[Node | None]:
        found = []
        while at is not None and self.is_condition[at]:
            found.append(self._condition(at))
            at = self._neighbour(at, step)
        return found

    def _conditions(self, at: int) -> tuple[list[Node | None], list[Node | None]]:
        """The conditions that follow a statement, and the last ones before it that narrow it."""
        after, earlier = self._run(self._neighbour(at, 1), 1), self._neighbour(at, -1)
        if earlier is not None and self.statements[earlier].introduces:
            return after, [self._condition(earlier)]
        for _ in range(_REACH):
            if earlier is None:
                break
            run = self._run(earlier, -1)
            with suppress(Unsolved):
                if not all(condition and is_wide(condition, self.bench) for condition in run):
                    return after, run
            earlier = self._neighbour(earlier, -1)
        return after, []

    def _is_trial(self, at: int) -> bool:
        """Whether this is the θ = 0.3 of "θ = 0.3 gives L = 0.002"."""
        terms = self.terms[at]
        return self.statements[at].relations == ["="] and terms[0].written in self.bench.unknowns

    def _suppose(self, at: int) -> None:
        statement, terms = self.statements[at], self.terms[at]
        chain = Chain(terms[0], terms[0], terms[0])
        for relation, term in zip(statement.relations, terms[1:], strict=True):
            self.judge.reports.add(Link(chain, relation, term, statement), Outcome("given"))
            chain.previous = term

    def _instances(self, terms: list[Term]) -> list[Callable[[Node], Node] | None]:
        """A statement about pⱼ, or about a pair or matrix, stands for one about each member."""
        written = [term.written for term in terms if term.written]
        matrices = [node for node in written if isinstance(node, Matrix) and not node.determinant]
        if len(matrices) > 1 and len({len(matrix.entries) for matrix in matrices}) == 1:
            return [partial(_entry, at=at) for at in range(len(matrices[0].entries))]
        stems = {symbol.name.split("_")[0] for symbol in self.bench.unknowns if "_" in symbol.name}
        for node in written:
            for index in samples.free_indices(node, stems):
                family = samples.family(self.bench.unknowns)
                return [partial(samples.numbered, index=index, number=k) for k in family] or [None]
        return [None]

    def _judge(self, at: int, terms: list[Term]) -> None:
        statement = self.statements[at]
        relations = list(statement.relations)
        if statement.continues:
            chain = self._continued(terms[0])
            if chain is None:
                chain, terms, relations = self.judge.begin(terms[0]), terms[1:], relations[1:]
        elif head := self._implied(at, terms):
            chain, relations = self.judge.begin(head, implied=True), ["=", *relations]
        else:
            if relations[:1] == ["="] and terms[0].written == ZERO:
                terms = (
                    [terms[1], terms[0], *terms[2:]] if len(terms) == 2 else [*terms[1:], terms[0]]
                )
                relations = [*relations[1:], "="]
            chain, terms = self.judge.begin(terms[0]), terms[1:]
        self.chains.append(chain)
        after, before = self._conditions(at) if relations else ([], [])
        following = self._neighbour(at, 1)
        words = (
            statement.before
            + " "
            + (statement.after if following is None or self.is_condition[following] else "")
        )
        hedged = bool(
            cues.CONDITION_IN_WORDS.search(statement.before if after else words)
        ) and not cues.SOLVING.search(statement.lead)
        statement.introduces = (
            following is not None and self._is_trial(at) and self._is_evaluation(following)
        )
        for relation, term in zip(relations, terms, strict=True):
            link = Link(
                chain,
                relation,
                term,
                statement,
                [run for run in (after, before) if run],
                hedged,
                after,
            )
            if relation == "in":
                self._member(at, link)
            else:
                self.judge.judge(link)
        self._enclosed(statement, self.terms[at])

    def _is_evaluation(self, at: int) -> bool:
        head = self.terms[at][0].written
        return (
            head is not None
            and (
                calls.is_head(head)
                or not head.has(*self.bench.unknowns, *self.bench.hats)
                or bool(self.statements[at].link)
                and not isinstance(head, Sym)
            )
            and not head.has(*self.bench.hats)
        )

    def _continued(self, term: Term) -> Chain | None:
        """The chain that a row starting with = goes on from: the last, or one before an aside."""
        candidates = [*dict.fromkeys(self.chains[::-1])][:4]
        for chain in candidates:
            left = next(iter(chain.last), None)
            with suppress(Unsolved):
                if left and any(self.bench.same(left.node, right.node) for right in term):
                    return chain
        formulas = [chain for chain in candidates if chain.links or chain.strict]
        return next(iter(formulas or candidates), None) if self.statements and candidates else None

    def _implied(self, at: int, terms: list[Term]) -> Term | None:
        """The head that words give a formula: "the log-likelihood is …"."""
        statement, written = self.statements[at], terms[0].written
        subject = cues.stated(statement.lead)
        if subject is None or written is None or terms[0].first is None or terms[0].first.guessed:
            return None
        if calls.is_head(written) or (
            isinstance(written, Sym) and written not in self.glossary.values and statement.relations
        ):
            return None
        node = terms[0].first.node
        if subject == "estimate":
            about = (
                self.terms[at - 1][0].written
                if re.search(r"(?:of|for) \$ \S+$", statement.lead)
                else None
            )
            symbol = about or self.bench.unknowns[0]
            is_clear = symbol in self.bench.unknowns and (about or len(self.bench.unknowns) == 1)
            if (
                not is_clear
                or not isinstance(symbol, Sym)
                or self.bench.varies(self.bench.unhatted(node))
            ):
                return None
            if self.bench.problem.targets and not about and self.judge.answers.complete:
                return None
            return Term.of(Sym(symbol.name, "hat"), terms[0].line, self.glossary)
        quantity = self.judge.definitions.subject(subject, statement.lead)
        if (
            quantity is None
            or not self.bench.varies(node)
            or isinstance(written, Sym)
            or "$" in statement.lead[-12:]
        ):
            return None
        latest = self.glossary.quantities.latest()
        if quantity.by and latest:
            quantity = replace(latest[0], by=quantity.by)
        self.glossary.functions[name := f"{subject} in words"] = quantity
        return Term.of(Fn(name, ()), terms[0].line, self.glossary)

    def _member(self, at: int, link: Link) -> None:
        self.judge.reports.add(link, Outcome("given"))
        member = self._membership(at) if len(self.statements[at].sides) == 2 else None
        if isinstance(member, In) and isinstance(member.set, Interval | Finite):
            self._reach_all(member.element, member.set.children())

    def _enclosed(self, statement: Statement, terms: list[Term]) -> None:
        """a ≤ θ̂ ≤ b answers a problem whose maximizers fill that interval."""
        if len(terms) == 3 and set(statement.relations) <= {"<", "<="} and not statement.continues:
            low, middle, high = (term.first for term in terms)
            if low and middle and high:
                self._reach_all(middle.node, (low.node, high.node))

    def _reach_all(self, element: Node, values: tuple[Node, ...]) -> None:
        answers, symbol = self.judge.answers, self.bench.unhatted(element)
        with suppress(Unsolved):
            if symbol in self.bench.unknowns and isinstance(symbol, Sym):
                if all(answers.is_estimate(symbol, value).all() for value in values):
                    answers.reach(symbol, values[0])


def _entry(node: Node, at: int) -> Node:
    return node.entries[at] if isinstance(node, Matrix) else Sym(f"entry_{at}")


def _is_listing(statement: Statement, terms: list[Term]) -> bool:
    """Whether it only lists values, as i = 1, …, n and x = (x₁, …, xₙ) do."""
    if statement.relations != ["="] or statement.continues or terms[1].written is None:
        return False
    values, head = terms[1].written, terms[0].written
    is_list = isinstance(values, Finite | Matrix | Interval | Integers) and not getattr(
        values, "determinant", False
    )
    is_plain = isinstance(head, Sym | Obs) and head.leaves() and not getattr(head, "accent", None)
    return is_list and (
        Dots() in walk(values)
        or (
            bool(is_plain)
            and not isinstance(values, Finite)
            and getattr(values, "columns", 0) == len(getattr(values, "entries", ()))
        )
    )
