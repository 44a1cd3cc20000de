"""Statements and prose that give a name its meaning."""

from __future__ import annotations

import re
from itertools import islice

from symmle.homework import calls
from symmle.homework.chains import Chain, Link, Outcome
from symmle.homework.glossary import Glossary
from symmle.homework.guesses import described, is_counted_name
from symmle.homework.identities import identity
from symmle.homework.meanings import Resolver
from symmle.homework.quantities import Quantity, Version
from symmle.homework.reading import cues
from symmle.homework.reading.statements import Statement
from symmle.homework.terms import Term
from symmle.notation import build
from symmle.notation.tree import ONE, Div, Fn, Item, Neg, Node, Sym

_VERSIONS = 4
_CONSTANT_WORDS = re.compile(r"constant|(?:free|independent) of|not (?:depend|involve|contain)")


class Definitions:
    def __init__(self, glossary: Glossary, prose: str) -> None:
        self.glossary = glossary
        self.negative = bool(cues.NEGATIVE.search(prose))
        self.averaged = bool(cues.AVERAGED.search(prose))

    def name(self, node: Node | None) -> str | None:
        is_name = isinstance(node, Sym) or (isinstance(node, Fn) and not node.primes)
        return calls.name_of(node, Resolver(self.glossary, {})) if node and is_name else None

    def announce(self, term: Term, statement: Statement, rest: str) -> None:
        """Take in what the prose says of a name: "let k be the number of heads"."""
        glossary, name = self.glossary, self.name(term.written)
        if name is None or name in glossary.functions:
            return
        if subject := cues.named(statement.before, statement.after):
            if (quantity := self.subject(subject, statement.before + statement.after)) and (
                not glossary.function(name) or quantity.factor != ONE
            ):
                glossary.announced[name] = quantity
        elif isinstance(term.written, Sym) and name not in glossary.described:
            words = (
                rest
                if re.match(
                    r"(?:\$ |, |and )*(?:be|is|are|denotes?|for|counts?|the|of them)\b", rest
                )
                else statement.before
            )
            if _CONSTANT_WORDS.search(words[:60]):
                glossary.constants.add(term.written)
            elif found := described(words[:80] if words is rest else words[-50:]) or described(
                rest[:12]
            ):
                glossary.described[name] = found

    def subject(self, subject: cues.Subject, prose: str) -> Quantity | None:
        """The quantity that the prose names."""
        glossary = self.glossary
        problem = glossary.bench.problem
        base = "posterior" if "posterior" in prose and problem.priors else "likelihood"
        if subject == "log":
            factor: Node = ONE
            if re.search(r"\b(?:average|mean) log", prose) and problem.samples:
                factor = Div(ONE, problem.samples[0].scope.size)
            return Quantity(
                base,
                True,
                Neg(factor) if re.search(r"(?:negative|minus the) (?:\w+ )?log", prose) else factor,
            )
        if subject in ("score", "curvature"):
            return (
                glossary.score(1 + (subject == "curvature")) if len(problem.unknowns) == 1 else None
            )
        is_known = subject == "likelihood" or (subject in ("prior", "posterior") and problem.priors)
        return Quantity(subject) if is_known else None

    def is_undefined(self, node: Node | None) -> bool:
        """Whether this is a letter of the writer's that nothing has given a meaning."""
        name, glossary = self.name(node), self.glossary
        if not isinstance(node, Sym) or name is None or glossary.function(name):
            return False
        columns = [column for s in glossary.bench.problem.samples for column in s.scope.columns]
        return name not in columns and not glossary.is_multiplier(node)

    def is_new(self, term: Term) -> bool:
        """Whether a side is a name that has no meaning yet, or only a customary one."""
        node, glossary = term.written, self.glossary
        if isinstance(node, Item):
            return False
        if isinstance(node, Sym) and (node.accent or node in glossary.multipliers):
            known = (*glossary.declared, *glossary.values)
            return (
                Sym(node.name) not in known
                and node not in glossary.multipliers
                and node not in known
            )
        name = self.name(node)
        if name is None or name in glossary.functions:
            return isinstance(node, Fn) and bool(name) and any(map(glossary.is_dummy, node.args))
        if isinstance(node, Sym) and not glossary.function(name):
            return term.first is None or bool(term.first.guessed)
        return True

    def define(self, link: Link) -> Outcome | None:
        """Give the chain's head a meaning. None if it has one, by which the link must be judged."""
        glossary, chain, right = self.glossary, link.chain, link.right
        head, first = chain.head.written, right.first
        name = self.name(head)
        assert head is not None
        if first is not None and name and glossary.bench.varies(first.node):
            if outcome := self._as_role(name, link):
                return outcome
        if name and (usual := glossary.function(name)) and usual.base != name:
            glossary.functions[name] = usual
            return None
        if first is None or (first.guessed and not first.loose):
            return Outcome("given", first)
        if isinstance(head, Sym) and build.literal(first.node) is not None and self._is_count(head):
            return None
        if isinstance(head, Fn) and name:
            glossary.functions[name] = chain.quantity = chain.records = Quantity(name)
            chain.strict = True
        else:
            glossary.values[head] = [Version(m.node, m.tainted) for m in islice(right, _VERSIONS)]
            chain.records = head
        chain.anchored = False
        return Outcome("given", first)

    def _is_count(self, name: Sym) -> bool:
        """Whether n₀ = 5 or k = 7 reports a count of the data, which can be checked."""
        problem = self.glossary.bench.problem
        if any(sample.general for sample in problem.samples) or not problem.samples:
            return False
        kind = self.glossary.described.get(name.name)
        return is_counted_name(problem, name.name) or bool(kind and kind.is_plain)

    def bind_formals(self, head: Node | None) -> None:
        """Let the t of g(t) = … range freely, and remember the order of a function's arguments."""
        glossary = self.glossary
        if not isinstance(head, Fn) or not (name := self.name(head)):
            return
        resolver = Resolver(glossary, {})
        formals = calls.parameters_of(head, resolver)
        for formal in formals:
            if (
                isinstance(formal, Sym)
                and self.name(formal)
                and not glossary.function(name)
                and not glossary.is_multiplier(formal)
            ):
                glossary.bench.free(formal)
                glossary.values[formal] = [Version(formal)]
        kept = [
            f
            for f in formals
            if f.leaves() and not f.has(*glossary.bench.hats) and f not in glossary.multipliers
        ]
        if kept:
            glossary.formals[name] = tuple(kept)

    def _as_role(self, name: str, link: Link) -> Outcome | None:
        """Try the name as the likelihood, its logarithm, the score and the like."""
        glossary, chain, bench = self.glossary, link.chain, self.glossary.bench
        usual = glossary.function(name)
        assert link.right.written is not None
        explicit = calls.uses_function(link.right.written)
        roles = glossary.roles(
            self.negative or explicit or not usual, self.averaged or explicit or not usual
        )
        if usual and not explicit and not cues.DEFINING.search(link.statement.before):
            taken = [*glossary.functions.values()]
            roles = [role for role in roles if role not in taken or role.factor != ONE]
        if not usual or usual.by:
            roles += [
                Quantity(glossary.objective.base, True, by=(s,) * k)
                for k in (1, 2)
                for s in bench.unknowns
            ]
        if same := calls.as_call(link.right.written, Resolver(glossary, {})):
            roles.insert(0, same.quantity)
        for role in dict.fromkeys([usual, *roles] if usual else roles):
            glossary.functions[name] = role
            head = chain.head.changed(lambda node: node)
            trial = Chain(head, head, head, role, role, strict=True)
            attempt = Link(trial, link.relation, link.right, link.statement, [], False)
            if head.first and (outcome := identity(attempt, glossary)):
                chain.head, chain.quantity, chain.records, chain.strict = head, role, role, True
                return outcome
            del glossary.functions[name]
        return None
