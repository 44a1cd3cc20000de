"""The name of a posterior distribution, found by matching its kernel against the families."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from symmle.derive.elimination import solutions
from symmle.derive.forms import simplest
from symmle.derive.sums import separate
from symmle.derive.task import Task
from symmle.derive.values import exact_value, short_number
from symmle.errors import Unsolved
from symmle.notation import build as b
from symmle.notation.calculus import derivative
from symmle.notation.order import infinite
from symmle.notation.rational import Ring, is_zero
from symmle.notation.tree import Interval, Node, Sym, substitute
from symmle.problem.families import VARIABLE, Distribution, catalogue
from symmle.problem.records import Named
from symmle.results.claims import Holds
from symmle.results.steps import Step
from symmle.verify import accepted


def posterior(task: Task) -> list[Step]:
    """The step that names the posterior of a task with a prior, or none if no family fits."""
    if not task.problem.priors or len(task.unknowns) != 1 or task.likelihood_head is None:
        return []
    [prior], unknown, inside = task.problem.priors, task.unknown, task.inside()
    try:
        slope = derivative(separate(task.objective, task.unknowns, inside.domain), unknown)
        prior_slope = derivative(b.log(prior.density), unknown)
    except Unsolved:
        return []
    found = []
    for family in _families(unknown, prior.named):
        fitted = _fitted(family, slope, inside.range, inside)
        if fitted is not None:
            found.append((fitted, _fitted(family, prior_slope, prior.support, inside)))
            if found[-1][1] is not None:
                break
    if not found:
        return []
    fitted, before = found[-1] if found[-1][1] else found[0]
    claim = inside.holds(b.rel(task.likelihood_head, "propto", fitted.density))
    facts = {
        "unknown": unknown,
        "kernel": claim,
        "posterior": fitted.named,
        "prior": before and before.named,
        "restated": before is not None
        and (not prior.named or prior.named.name != before.named.name),
    }
    return [Step("conclusion", "posterior/named", facts)] if accepted(claim) else []


def _families(unknown: Sym, preferred: Named | None) -> Iterator[Distribution]:
    """The continuous families as densities of the unknown, the prior's own convention first."""

    def foreign(family: Distribution) -> bool:
        return preferred is None or _convention(family.named) != _convention(preferred)

    for family in sorted((f for f in catalogue() if not f.discrete), key=foreign):
        # Marked, since a family's letters may be the problem's too.
        letters = {node: Sym(f"#{place}") for place, (_, node) in enumerate(family.named.arguments)}
        yield _with(family, {**letters, VARIABLE: unknown})


def _convention(named: Named) -> tuple[str, ...]:
    return (named.name, *(keyword for keyword, _ in named.arguments))


def _with(family: Distribution, values: dict[Node, Node]) -> Distribution:
    arguments = tuple((word, substitute(node, values)) for word, node in family.named.arguments)
    return replace(
        family,
        named=Named(family.named.name, arguments),
        density=substitute(family.density, values),
        support=substitute(family.support, values),
        conditions=tuple(substitute(condition, values) for condition in family.conditions),
    )


def _fitted(family: Distribution, slope: Node, values: Node, task: Task) -> Distribution | None:
    """The member of a family whose log-density has this slope, on these values."""
    letters = [node for _, node in family.named.arguments if isinstance(node, Sym)]
    equations = _equations(family, slope, values, task.unknown)
    for solved in solutions(equations, letters) if equations else ():
        try:
            if not all(is_zero(substitute(equation, solved)) for equation in equations):
                continue
            short = {k: simplest(value, task.domain) for k, value in solved.items()}
        except ZeroDivisionError:
            continue
        member = _with(family, {k: _shown(value, task) for k, value in short.items()})
        if all(accepted(Holds(condition, task.domain)) for condition in member.conditions):
            return replace(member, density=task.tidy(member.density))
    return None


def _shown(value: Node, task: Task) -> Node:
    return (
        value
        if task.general
        else short_number(value, task.domain) or exact_value(value, task.domain)
    )


def _equations(family: Distribution, slope: Node, values: Node, unknown: Sym) -> list[Node]:
    """What must be 0 for the ends and the slopes to agree; nothing if they cannot."""
    support = family.support
    if not isinstance(support, Interval) or not isinstance(values, Interval):
        return []
    equations = []
    for own, other in ((support.low, values.low), (support.high, values.high)):
        if own != other:
            if infinite(other) or not own.leaves():
                return []
            equations.append(b.sub(own, other))
    gap = b.sub(slope, derivative(b.log(family.density), unknown))
    ring = Ring(gap, unknowns=(unknown,))
    top = ring.fraction(gap)[0]
    if [atom for atom in ring.atoms_of(top) if atom.has(unknown) and atom != unknown]:
        return []
    parts = ring.coefficients(top, unknown) if unknown in ring.atoms else [top]
    return equations + [ring.tree(part) for part in parts if not part.is_zero()]
