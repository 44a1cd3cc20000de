"""What the feedback says about one wrong line."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from symmle.errors import Error
from symmle.homework.faults import Fault
from symmle.homework.mistakes.forms import differentiated, solved
from symmle.homework.mistakes.naming import Diagnosis
from symmle.homework.mistakes.replay import Bench, has_decimals
from symmle.notation import build as b
from symmle.notation.evaluate import exact
from symmle.notation.tidy import size, tidy
from symmle.notation.tree import Node, Rel, Sym
from symmle.results.claims import Counterexample
from symmle.results.feedback import Checked
from symmle.verify.cloud import Cloud
from symmle.verify.relations import compare
from symmle.verify.solutions import equivalent


def explain(fault: Fault, claim: Checked) -> Checked:
    """The claim with as much of `mistake`, `expected` and `counterexample` as can be found."""
    with np.errstate(all="ignore"):
        bench = Bench(fault.point, fault.problem)
        with suppress(Error):
            claim = replace(claim, counterexample=_counterexample(fault, bench))
        diagnosis = None
        with suppress(Error, ZeroDivisionError):
            diagnosis = Diagnosis(fault, bench)
            claim = replace(claim, mistake=diagnosis.mistake)
        with suppress(Error, ZeroDivisionError):
            claim = replace(claim, expected=_corrected(fault, diagnosis, bench))
    return claim


def _counterexample(fault: Fault, bench: Bench) -> Counterexample | None:
    """Its `left` is the true value, and its `right` the student's; for a relation, the sides."""
    written, right, everywhere = fault.written, fault.right, np.ones(bench.count, bool)
    if fault.kind == "equation" and right is not None:
        cloud = Cloud(fault.point, bench.count, bench.ranges, ())
        verdict = equivalent([right, written], bench.unknown(written, right), cloud, one_way=True)
        return verdict.counterexample
    if fault.kind == "sign" and isinstance(written, Rel):
        left, other = written.sides[:2]
        return compare(left, written.relations[0], other, bench.at, everywhere).counterexample
    if right is None or isinstance(written, Rel):
        return None
    return compare(right, "=", written, bench.at, everywhere).counterexample


def _corrected(fault: Fault, diagnosis: Diagnosis | None, bench: Bench) -> Node | None:
    right, unknowns = fault.right, fault.problem.unknowns
    if right is None or fault.kind == "sign":
        return right
    if fault.kind == "equation":
        right = differentiated(right, unknowns)
        unknown = bench.unknown(fault.written, right)
        root = (
            min(solved(right, unknown), key=size, default=None) if isinstance(right, Rel) else None
        )
        return right if root is None else b.equal(unknown, root)
    shapes = [right] if diagnosis is None else diagnosis.forms or [right]
    value = (diagnosis and diagnosis.mended) or next(
        (shape for shape in reversed(shapes) if bench.same(shape, right)), right
    )
    # A student who has put the data in is answered in numbers too.
    if all(isinstance(leaf, Sym) and leaf in unknowns for leaf in fault.written.leaves()):
        folded = exact(value, replace(fault.point, values={}))
        if size(folded) <= 3 * size(fault.written) + 12 and not (diagnosis and diagnosis.mended):
            value = tidy(folded, unknowns)
    subject = fault.subject or fault.source
    if not value.leaves() and b.literal(fault.written) is not None and has_decimals(fault.written):
        true = float(bench.at.value(value).flat[0])
        if np.isfinite(true) and b.literal(short := b.rounded(true)) != b.literal(value):
            return short if subject is None else b.rel(subject, "~=", short)
    return value if subject is None or subject == value else b.equal(subject, value)
