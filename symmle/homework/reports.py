"""The verdicts as they are reported, each wrong one with its mistake named."""

from __future__ import annotations

from contextlib import suppress

from msgspec.structs import replace

from symmle.errors import Unsolved
from symmle.homework.bench import log_size
from symmle.homework.chains import Link, Outcome
from symmle.homework.faults import Fault
from symmle.homework.glossary import Glossary
from symmle.homework.mistakes import explain
from symmle.homework.quantities import Quantity
from symmle.homework.trials import formulas
from symmle.notation import build
from symmle.notation.tree import Node, Rel, substitute
from symmle.results.feedback import Checked, Stage

_SIGNS = {"~=": "≈", "propto": "∝"}


def stage_of(quantity: Quantity | None) -> Stage | None:
    if quantity is None or not quantity.is_objective:
        return "model" if quantity and quantity.base.startswith(("density", "prior")) else None
    if quantity.by:
        return "derivative" if len(quantity.by) == 1 else "maximum"
    return "log-likelihood" if quantity.log else "likelihood"


class Reports:
    def __init__(self, glossary: Glossary) -> None:
        self.bench = glossary.bench
        self.claims: list[Checked] = []

    def add(self, link: Link, outcome: Outcome) -> None:
        self.claims.append(self.checked(link, outcome))

    def checked(self, link: Link, outcome: Outcome) -> Checked:
        chain, right = link.chain, outcome.right
        before = chain.previous
        sign = _SIGNS.get(link.relation, link.relation)
        used = [meaning for meaning in (outcome.left, right) if meaning]
        is_first = outcome.left is not None and before is chain.head
        sides = (
            outcome.left.written if outcome.left and is_first else before.written,
            right.written if right else link.right.written,
        )
        notes = [
            *outcome.notes,
            *(note for meaning in used[not is_first :] or used for note in meaning.notes),
        ]
        claim = Checked(
            line=link.right.line,
            text=f"{before.text} {sign} {link.right.text}" if before.text else link.right.text,
            read_as=Rel(sides, (link.relation,)) if all(sides) else None,  # type: ignore[arg-type]
            verdict=outcome.verdict,
            stage=outcome.stage or (chain.stage if outcome.verdict != "given" else None),
            notes=tuple(dict.fromkeys(notes)),
            reason=outcome.reason if outcome.verdict == "unread" else None,
        )
        if outcome.verdict == "wrong":
            with suppress(Unsolved):
                claim = self._explained(claim, link, outcome)
        return claim

    def _estimate(self, link: Link) -> Node | None:
        """The true value of what a link solves for: as a formula if there is one, else a number."""
        bench, solves = self.bench, link.chain.solves
        if solves is None or not bench.exists.any():
            return None
        value = substitute(solves, formulas(bench.problem) or {})
        if not bench.varies(bench.unhatted(value)):
            return value
        number = float(bench.estimate.value(solves).flat[0])
        return build.rounded(number, 6) if bench.is_given(bench.hats[0]) else None

    def _explained(self, claim: Checked, link: Link, outcome: Outcome) -> Checked:
        bench = self.bench
        assert outcome.left is not None and outcome.right is not None
        left, written = outcome.left.node, outcome.right.node
        harmless = claim.stage == "maximum"
        if (
            outcome.kind == "identity"
            and claim.stage in ("likelihood", "log-likelihood")
            and outcome.expected
        ):
            pair = (
                (left, written)
                if claim.stage == "log-likelihood"
                else map(log_size, (left, written))
            )
            harmless = bench.gap(*pair) is not None
        if outcome.kind in ("equation", "sign"):
            written = Rel((left, written), ("=" if outcome.kind == "equation" else link.relation,))  # type: ignore[arg-type]
        fault = Fault(
            outcome.kind,
            claim.stage,
            written,
            self._estimate(link) if outcome.kind == "estimate" else outcome.expected,
            outcome.source,
            link.chain.head.written,
            bench.problem,
            bench.flat_point(),
            bench.same,
        )
        return explain(fault, replace(claim, affects_estimate=not harmless))
