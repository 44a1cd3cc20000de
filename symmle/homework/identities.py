"""Links that hold for every value of the parameters, perhaps after dropping a constant."""

from __future__ import annotations

from itertools import islice

import numpy as np

from symmle.homework.bench import Bench, everywhere, log_size
from symmle.homework.chains import Link, Outcome, best, passed
from symmle.homework.constants import is_dropped
from symmle.homework.glossary import Glossary
from symmle.homework.meanings import Meaning
from symmle.homework.quantities import Quantity
from symmle.homework.reading import cues
from symmle.notation import build
from symmle.notation.evaluate.algebra import choices
from symmle.notation.tree import Cases, Finite, Node, Obs, Stat, Sym, substitute, walk

_MAX_LOOSE_PAIRS = 40


def identity(link: Link, glossary: Glossary) -> Outcome | None:
    """The link as an identity, in any of its meanings."""
    bench = glossary.bench
    exact = best(_exact(left, right, link, bench) for left, right in link.pairs())
    if exact and exact.verdict == "correct":
        return exact
    pairs = islice(link.pairs(), _MAX_LOOSE_PAIRS)
    return best([exact, best(_up_to_constant(a, b, link, glossary) for a, b in pairs)])


def _exact(left: Meaning, right: Meaning, link: Link, bench: Bench) -> Outcome | None:
    lefts, rights = alternatives(left.node), alternatives(right.node)
    roughly = link.relation == "~="
    rounded = False
    for value in rights:
        if any(_same(each, value, bench) for each in lefts):
            continue
        slack = bench.slack(
            [value] if link.chain.links or link.chain.strict else [*lefts, value],
            bench.inside,
            roughly,
        )
        if not np.any(slack) or not any(bench.same(each, value, slack) for each in lefts):
            return None
        rounded = True
    if not _gates_agree(left.node, right.node, link, bench):
        return None
    return passed(left, right, ("rounded",) * rounded)


def alternatives(node: Node) -> tuple[Node, ...]:
    """The values of a list or of a formula with ±."""
    items = node.items if isinstance(node, Finite) else (node,)
    return tuple(choice for item in items for choice in choices(item))


def _same(left: Node, right: Node, bench: Bench) -> bool:
    if left == right:
        return True
    sizes = np.abs(bench.values(left)), np.abs(bench.values(right))
    if any(((size < 1e-280) | np.isinf(size)).any() for size in sizes) and all(
        map(bench.varies, (left, right))
    ):
        logs = log_size(left), log_size(right)
        if np.isfinite(bench.values(logs[0])[(sizes[0] < 1e-280) | np.isinf(sizes[0])]).any():
            return bench.same(*logs)  # floats would compare 0 with 0
    if bench.same(left, right):
        return True
    has_hats = left.has(*bench.hats) or right.has(*bench.hats)
    return has_hats and bench.same(bench.unhatted(left), bench.unhatted(right))


def _is_gated(node: Node, bench: Bench) -> bool:
    """Whether a formula switches off for some parameter values, by the whole sample."""
    gates = [p for p in walk(node) if isinstance(p, Cases) or build.argument(p, "indicator")]
    conditions = [c for g in gates for c in (g.conditions if isinstance(g, Cases) else (g,))]
    columns = [Sym(name) for sample in bench.problem.samples for name in sample.scope.columns]
    return any(map(bench.varies, conditions)) and not node.has(*columns)


def _gates_agree(left: Node, right: Node, link: Link, bench: Bench) -> bool:
    """Where the data are impossible, a formula with an indicator must say so."""
    possible = ~np.isnan(bench.outside.value(bench.unknowns[0]))
    if not possible.any() or not _is_gated(right, bench):
        return True
    quantity = link.chain.quantity
    is_on = np.abs(bench.outside.value(right)) > 0
    if quantity and quantity.is_objective and quantity.parent is None:
        return not (is_on & possible).any()
    if quantity or not _is_gated(left, bench):
        return True
    order, known = bench.compare(left, right, bench.outside)
    return not (known & (order != 0)).any()


def scale_of(node: Node, glossary: Glossary) -> Quantity | None:
    """Whether a formula is the likelihood or its logarithm, up to a constant."""
    bench = glossary.bench
    if not bench.varies(node):
        return None
    for quantity in (glossary.objective, Quantity("likelihood", log=True)):
        for version in glossary.quantities.versions(quantity):
            if bench.gap(node, version.node) is not None:
                return quantity
            if bench.gap(log_size(node), version.node) is not None:
                return quantity.parent
    return None


def _up_to_constant(
    left: Meaning, right: Meaning, link: Link, glossary: Glossary
) -> Outcome | None:
    bench, quantity = glossary.bench, link.chain.quantity
    if not bench.varies(left.node) or not bench.varies(right.node):
        return None
    sentence = f"{link.statement.before} {link.statement.after}"
    declared = link.relation == "propto" or left.loose or right.loose
    declared = declared or bool(cues.UP_TO_A_CONSTANT.search(sentence))
    declared = declared or bool(
        quantity and quantity.base in ("posterior", "prior") and not quantity.by
    )
    if quantity is None or not quantity.is_objective:
        quantity = quantity if declared else scale_of(left.node, glossary)
    if not _gates_agree(left.node, right.node, link, bench):
        return None
    if declared:
        return (
            passed(left, right)
            if _is_proportional(left.node, right.node, quantity, link, bench)
            else None
        )
    if quantity is None or quantity.by or not _may_drop_from(left, link, glossary):
        return None
    whole, kept = (x if quantity.log else log_size(x) for x in (left.node, right.node))
    keeps_sign = quantity.log or not (bench.values(left.node) * bench.values(right.node) < 0).any()
    if keeps_sign and (
        is_dropped(whole, kept, bench) or _restores(whole, kept, quantity, glossary)
    ):
        return passed(left, right, ("dropped-constant",))
    return None


def _restores(whole: Node, kept: Node, quantity: Quantity, glossary: Glossary) -> bool:
    """Whether a side brings back the constants that the side before it had left out."""
    true = glossary.quantities.truth(Quantity(quantity.base, True, quantity.factor))
    bench = glossary.bench
    return true is not None and bench.gap(whole, kept) is not None and bench.same(true, kept)


def _may_drop_from(left: Meaning, link: Link, glossary: Glossary) -> bool:
    """A constant is judged against the line before it, unless that line had dropped it already."""
    latest = next(iter(link.chain.last))
    return left is latest or latest.tainted or not glossary.bench.same(latest.node, left.node)


def _is_proportional(
    left: Node, right: Node, quantity: Quantity | None, link: Link, bench: Bench
) -> bool:
    is_product = quantity is not None and not quantity.log
    if not is_product and not (quantity and quantity.by) and bench.gap(left, right) is not None:
        return True
    if bench.is_multiple(left, right):
        keeps_sign = not (bench.values(left) * bench.values(right) < 0).any()
        return keeps_sign and (link.relation == "propto" or not (quantity and quantity.log))
    if is_product or link.relation != "propto":
        return False
    # On the log scale ∝ may drop both a term and a positive factor.
    a, b = bench.values(left), bench.values(right)
    with np.errstate(all="ignore"):
        slopes = ((a - a[:, :1]) / (b - b[:, :1]))[:, 1:]
        steady = np.abs(slopes - slopes[:, :1]) <= 1e-6 * slopes[:, :1]
    return everywhere(steady, np.isfinite(slopes)) and not (quantity and quantity.by)


def admits_impossible(conditions: list[Node | None], bench: Bench) -> bool:
    """Whether conditions on the data and the parameters let in a value that the data rule out."""
    if None in conditions:
        return False
    admitted = ~np.isnan(bench.outside.value(bench.unknowns[0]))
    about_data = False
    for condition in filter(None, conditions):
        for sample in bench.problem.samples:
            if condition.has(sample.variable):
                each = substitute(
                    condition, {sample.variable: Obs(sample.variable.name, sample.scope.index)}
                )
                condition = build.equal(Stat("count", each, sample.scope), sample.scope.size)
        about_data |= bench.varies(condition) and any(
            isinstance(part, Stat) for part in walk(condition)
        )
        admitted = admitted & bench.outside.holds(condition)
    return about_data and bool(admitted.any())
