"""The second-derivative test for several unknowns, beside the profile argument."""

from __future__ import annotations

from itertools import combinations_with_replacement

from symmle.derive.chains import chain
from symmle.derive.forms import at_stationary_point, oriented
from symmle.derive.names import fresh, hat
from symmle.derive.score import differentiate, slope
from symmle.derive.sums import separate
from symmle.derive.task import Task
from symmle.derive.values import approximation
from symmle.notation import build as b
from symmle.notation.rational import together
from symmle.notation.squares import Square, determinant, symmetric, written
from symmle.notation.tidy import size
from symmle.notation.tree import ZERO, Node, Relation, Sym, substitute
from symmle.results.claims import Domain, Given, Holds
from symmle.results.steps import Step

MAX_UNKNOWNS = 3
_MAX_ENTRY = 30  # nodes; a matrix of longer formulas does not fit a page


def test(task: Task, at: Domain) -> list[Step]:
    """The Hessian at the estimate, which `at` defines, and its leading minors."""
    inside, unknowns = task.inside(), task.unknowns
    scores = {u: differentiate(task, task.objective, u) for u in unknowns}
    pairs = list(combinations_with_replacement(unknowns, 2))
    seconds = [differentiate(task, scores[u], v) for u, v in pairs]
    freed = [separate(node, unknowns, inside.domain) for node in (*seconds, *scores.values())]
    reduced = at_stationary_point(freed[: len(pairs)], freed[len(pairs) :], inside.domain, unknowns)
    if max(map(size, reduced)) > _MAX_ENTRY:
        return []
    hats = {u: hat(u) for u in unknowns}

    def at_estimate(entries: list[Node]) -> Square:
        found = dict(zip(pairs, entries, strict=True))
        return symmetric(unknowns, lambda u, v: substitute(found[u, v], hats))

    def leading(square: Square, order: int) -> Square:
        return [row[:order] for row in square[:order]]

    plain = symmetric(unknowns, lambda u, v: reduced[pairs.index((u, v))])
    name = fresh(task.problem, "H", "J")
    minors = []
    for order in range(1, len(unknowns) + 1):
        value = together(determinant(leading(plain, order)), unknowns)
        value = substitute(oriented(value, inside.domain, unknowns), hats)
        letter = Sym(f"{fresh(task.problem, 'D', 'M').name}_{order}")
        meaning = determinant(leading(at_estimate(seconds), order))
        relation: Relation = "<" if order % 2 else ">"
        decimals = [] if task.general else approximation(value, at)
        statement = chain([letter, value], "full", *decimals, (relation, ZERO))
        minors.append(Holds(statement, at.define({letter: meaning})))
    facts = {
        "seconds": [
            inside.holds(b.equal(slope(task, u, v), second))
            for (u, v), second in zip(pairs, seconds, strict=True)
        ],
        "entries": [
            Holds(b.equal(substitute(second, hats), substitute(entry, hats)), at)
            for second, entry in zip(seconds, reduced, strict=True)
        ],
        "matrix": Given(b.equal(name, written(at_estimate(reduced)))),
        "minors": minors,
    }
    return [Step("maximum", "maximum/hessian", facts)]
