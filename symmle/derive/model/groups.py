"""The probability of each censored or grouped observation."""

from __future__ import annotations

from msgspec.structs import replace

from symmle.derive.model.law import Law, Worked
from symmle.derive.names import fresh
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.order import infinite
from symmle.notation.tree import INF, Cases, Interval, Neg, Node, Sym, substitute, walk
from symmle.problem.likelihood import density_at
from symmle.problem.records import Group
from symmle.results.claims import Given
from symmle.results.steps import Step

_MAX_SHOWN = 8  # probabilities derived one by one in the document


def is_cell(group: Group) -> bool:
    """Whether the group is one value with a count."""
    return sets.is_equation(group.condition)


def probabilities(law: Law, truncated: bool) -> tuple[tuple[Node, ...], list[Step]]:
    """One factor for each group of the sample, and the step that derives them."""
    sample = law.sample
    conditions = list(dict.fromkeys(g.condition for g in sample.groups if not is_cell(g)))
    patterns = {condition: _pattern(law, condition) for condition in conditions}
    members: dict[Node, list[Node]] = {}
    for condition, (pattern, _) in patterns.items():
        members.setdefault(pattern, []).append(condition)
    found: dict[Node, Node] = {}
    derived: list[tuple[Law, Worked]] = []
    for pattern, alike in members.items():
        # One formula serves several bounds, and a single bound is worked as it stands.
        shared = len(alike) > 1
        general = replace(law, extra=_bounds(law, tuple(patterns[alike[0]][1]))) if shared else law
        worked = general.probability(pattern if shared else alike[0])
        derived.append((general, worked))
        found |= {c: substitute(worked.value, patterns[c][1] if shared else {}) for c in alike}
    factors = tuple(
        substitute(
            found.get(group.condition) or density_at(sample, group.condition.children()[1]),
            dict(group.covariates),
        )
        for group in sample.groups
    )
    if not derived:
        return factors, []
    facts = {
        "discrete": sample.discrete,
        "truncated": truncated,
        "cdf": sample.cdf is not None and not sample.discrete,
        "events": [
            {"claim": each.claim(worked), "where": [Given(c) for c in worked.conditions]}
            for each, worked in derived[:_MAX_SHOWN]
        ],
        "bounds": list(dict.fromkeys(bound for each, _ in derived for bound in each.extra)),
        "more": len(derived) > _MAX_SHOWN,
        "closed": all(worked.closed for _, worked in derived),
        "phi": Sym("Phi"),
        "normal": any(b.argument(node, "Phi") for _, w in derived for node in walk(w.value)),
    }
    return factors, [Step("model", "model/probabilities", facts)]


def _pattern(law: Law, condition: Node) -> tuple[Node, dict[Sym, Node]]:
    """The condition with letters for its bounds, such as x > c, and the bounds."""
    sample = law.sample
    values = sets.solve_for(condition, sample.variable)
    if not isinstance(values, Interval) or not isinstance(sample.support, Interval):
        return condition, {}
    if isinstance(sample.density, Cases):  # the formula depends on the branch that a bound is in
        return condition, {}
    ends = {name: getattr(values, name) for name in ("low", "high")}
    ends = {name: end for name, end in ends.items() if not infinite(end)}
    if any(
        sets.contains(sets.opened(sample.support), end, law.ranges) is False
        for end in ends.values()
    ):
        return condition, {}
    letters: list[Sym] = []
    for wanted in [("c", "t", "u")] if len(ends) == 1 else [("a", "u", "c_1"), ("b", "v", "c_2")]:
        letters.append(fresh(law.problem, *wanted, taken=letters))
    lettered = replace(values, **dict(zip(ends, letters, strict=False)))
    return sets.membership(sample.variable, lettered), dict(
        zip(letters, ends.values(), strict=False)
    )


def _bounds(law: Law, letters: tuple[Sym, ...]) -> dict[Sym, Node]:
    """Each bound lies above the last, and within the ends of the support that are fixed."""
    hull, varying = sets.ends(law.sample.support), law.problem.unknowns
    low = Neg(INF) if hull.low.has(*varying) else hull.low
    high = INF if hull.high.has(*varying) else hull.high
    return {
        letter: Interval(start, high)
        for start, letter in zip((low, *letters), letters, strict=False)
    }
