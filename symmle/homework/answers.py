"""The values that a solution gives to the parameters, and whether it ends at the estimate."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from symmle.homework import calls
from symmle.homework.bench import Bench, Mask, everywhere
from symmle.homework.chains import Link, Outcome, best, passed
from symmle.homework.equations import Equations
from symmle.homework.identities import alternatives
from symmle.homework.meanings import Meaning
from symmle.homework.reading import cues
from symmle.homework.relations import masks
from symmle.notation import build, sets
from symmle.notation.tree import INF, Finite, Neg, Node, Rel, Sym, substitute

_MEANINGS = 60
_SEARCHED = 3


class Answer(NamedTuple):
    """A value that is a root but no maximizer. It is wrong only if the writer settles on it."""

    claim: int
    link: Link
    outcome: Outcome


class Answers:
    def __init__(self, equations: Equations) -> None:
        self.equations = equations
        self.bench: Bench = equations.bench
        self.reached: dict[Sym, list[set[Sym]]] = {}  # the other parameters that each answer needs
        self.kept: dict[Sym, Answer] = {}
        self.covered: dict[Sym, Mask] = {}  # the samples that answers by cases have dealt with

    @property
    def complete(self) -> bool:
        """Whether every parameter has its estimate, but for those that a constraint fixes."""
        known: set[Sym] = set()
        for _ in self.reached:
            known |= {s for s, needs in self.reached.items() if any(n <= known for n in needs)}
        constraints = self.bench.problem.constraints
        fixed = sum(isinstance(c, Rel) and c.relations == ("=",) for c in constraints)
        return len(known) >= max(1, len(self.bench.unknowns) - fixed)

    def is_estimate(self, symbol: Sym, value: Node, roughly: bool = False) -> Mask:
        bench = self.bench
        slack = bench.slack([value], bench.estimate, roughly)
        return bench.meets(symbol, value, bench.estimate, slack) | bench.maximizes(symbol, value)

    def reach(self, symbol: Sym, value: Node, roughly: bool = False) -> bool:
        """Note a value as the estimate, if it is."""
        bench = self.bench
        if not everywhere(self.is_estimate(symbol, value, roughly), bench.exists[:, 0]):
            return False
        needs = {each for each in bench.unknowns if bench.unhatted(value).has(each)}
        self.reached.setdefault(symbol, []).append(needs)
        if not needs:
            self.kept.pop(symbol, None)
        return True

    def values(self, link: Link, meaning: Meaning) -> tuple[Sym, list[Node]]:
        """The parameter that a link solves for, and the values that it offers."""
        assert link.chain.solves is not None
        bound = [calls.binding(link.chain.solves, x) for x in alternatives(meaning.node)]
        [symbol] = bound[0]
        assert isinstance(symbol, Sym)
        return symbol, [each[symbol] for each in bound]

    def judge(self, link: Link, claim: int) -> Outcome:
        """Judge θ̂ = …: the estimate, a root of an earlier equation, a case, or a mistake."""
        head, first = link.chain.head.first, link.right.first
        assert head is not None and first is not None
        self.bench.settle(head.node, first.node)
        rights = [*islice(link.right, _MEANINGS)]
        found = best(self._estimate(link, head, right) for right in rights)
        found = found or self._by_cases(link, head, rights)
        if found:
            return found
        symbol, values = self.values(link, first)
        if found := self._restated(link, rights):
            return found
        found = best(self._root(link, head, right) for right in rights[:_SEARCHED])
        if found and found.verdict == "correct" and len(values) == 1 and self._is_final(link):
            self.kept[symbol] = Answer(
                claim,
                replace(link, chain=replace(link.chain)),
                self._fault(head, found.right or first, symbol),
            )
        if found or self._is_tried(link, symbol, values):
            return found or Outcome("given", first)
        if not self.bench.trials.searched:
            return Outcome("unread", first, reason="the maximum could not be located")
        if self._is_writers_best(symbol, values[0]):
            return passed(head, first, tainted=True)
        return self._fault(head, first, symbol)

    def _fault(self, head: Meaning, right: Meaning, symbol: Sym) -> Outcome:
        written = self.equations.written
        earlier = [e for e in written if e.left.has(symbol) or e.right.has(symbol)]
        source = build.equal(earlier[-1].left, earlier[-1].right) if earlier else None
        return Outcome("wrong", right, head, stage="conclusion", kind="estimate", source=source)

    def _estimate(self, link: Link, head: Meaning, right: Meaning) -> Outcome | None:
        symbol, values = self.values(link, right)
        roughly = link.relation == "~="
        others = [value for value in values if not self.reach(symbol, value, roughly)]
        if len(others) == len(values):
            return None
        if any(not self.equations.source_of(symbol, value, True) for value in others):
            return None
        return passed(head, right)

    def _restated(self, link: Link, rights: list[Meaning]) -> Outcome | None:
        """An earlier answer again, perhaps with the writer's numbers put in."""
        bench = self.bench
        earlier = [m for m in link.chain.head if m.tainted or m.supposed]
        for right in rights[:_SEARCHED]:
            slack = bench.slack([right.node], bench.inside, link.relation == "~=")
            for head in earlier:
                if bench.same(head.node, right.node, slack):
                    return passed(head, right)
        return None

    def _root(self, link: Link, head: Meaning, right: Meaning) -> Outcome | None:
        symbol, values = self.values(link, right)
        sources = [self.equations.source_of(symbol, value, True) for value in values]
        if not all(sources):
            return None
        return passed(head, right, tainted=any(source and source.tainted for source in sources))

    def _by_cases(self, link: Link, head: Meaning, rights: list[Meaning]) -> Outcome | None:
        """An answer for some samples only: θ̂ = x̄ if x̄ ≤ 1/2."""
        bench, exists = self.bench, self.bench.exists[:, 0]
        conditions = [mask if mask is None else mask.any(axis=1) for mask in masks(link, bench)]
        is_unknown = link.hedged or any(mask is None for mask in conditions)
        for right in rights if is_unknown or conditions else ():
            symbol, values = self.values(link, right)
            true = self.is_estimate(symbol, values[0], link.relation == "~=")
            wanted = [mask & exists for mask in conditions if mask is not None]
            if any(everywhere(true, mask) for mask in wanted) or (is_unknown and true.any()):
                self.covered[symbol] = self.covered.get(symbol, False) | true
                if link.hedged or everywhere(self.covered[symbol], exists):
                    self.reached.setdefault(symbol, []).append(set())
                    self.kept.pop(symbol, None)
                return passed(head, right)
        is_empty = any(mask is not None and not (mask & exists).any() for mask in conditions)
        is_special = is_unknown and not rights[0].node.leaves() and len(exists) > 1
        return Outcome("given", rights[0]) if (is_empty and exists.any()) or is_special else None

    def _is_final(self, link: Link) -> bool:
        statement = link.statement
        prose = f"{statement.lead} {statement.after}"
        if self._is_aside(link):
            return False
        is_marked = link.chain.implied or self._is_hatted(link) or cues.FINAL.search(prose)
        return bool(is_marked) and not cues.REJECTING.search(
            f"{statement.before} {statement.after}"
        )

    def _is_aside(self, link: Link) -> bool:
        """Whether another kind of estimate is meant, such as the MLE beside a MAP estimate."""
        prose = f"{link.statement.lead} {link.statement.after}"
        if cues.OTHER_ESTIMATE.search(prose) or re.search("MO?M|mo?m", link.chain.head.text):
            return True
        is_plain = cues.WITHOUT_PRIOR.search(prose) or re.search("ML|ml", link.chain.head.text)
        return bool(self.bench.problem.priors and is_plain)

    def _is_hatted(self, link: Link) -> bool:
        head = link.chain.head.first
        return head is not None and head.node.has(*self.bench.hats)

    def _is_tried(self, link: Link, symbol: Sym, values: list[Node]) -> bool:
        """Whether a value is only looked at, as an end of the range or a trial value is."""
        bench, statement = self.bench, link.statement
        prose = f"{statement.before} {statement.after}"
        if self._is_aside(link):
            return True
        if values[0] in (INF, Neg(INF)):
            return not bench.exists.any() or not self._is_final(link)
        if self._is_hatted(link) or link.chain.implied:
            return (
                link.hedged
                and not values[0].leaves()
                and len(bench.exists) == 1
                and bool(cues.REJECTING.search(prose))
            )
        if self._is_final(link) and not cues.TRYING.search(statement.before):
            return False
        ranged = next(q.range for q in bench.problem.parameters if q.symbol == symbol)
        hull = sets.ends(ranged)
        is_end = all(bench.same(v, hull.low) or bench.same(v, hull.high) for v in values)
        is_number = not any(value.leaves() for value in values)
        is_listed = isinstance(ranged, Finite) or (sets.is_discrete(ranged) and len(values) > 1)
        is_cued = (
            cues.TRYING.search(prose if statement.before == "and" else statement.before)
            or statement.introduces
        )
        return is_end or (is_number and bool(is_listed or is_cued))

    def _is_writers_best(self, symbol: Sym, value: Node) -> bool:
        """Whether the value maximizes the writer's mistaken likelihood, as far as can be seen."""
        bench = self.bench
        latest = self.equations.glossary.quantities.latest()
        if self.equations.is_lost():
            return True
        if latest is None or not latest[1].tainted:
            return False
        objective = latest[1].node
        with np.errstate(all="ignore"):
            top = bench.values(substitute(objective, {symbol: value}))
            return bool((np.isnan(top) | ~(top < bench.values(objective) - 1e-9)).all())
