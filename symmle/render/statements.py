"""What a claim shows on the page, whole or with a gap for a student to fill."""

from __future__ import annotations

from symmle.notation import build
from symmle.notation.printing.typeset import Gap
from symmle.notation.tree import Logic, Node, Rel
from symmle.results.claims import Claim, Given, Holds, Maximizes, Monotone, Solves


def statements(claim: Claim) -> tuple[Node, ...]:
    match claim:
        case Given() | Holds():
            return (claim.statement,)
        case Solves():
            return claim.lines
        case Monotone():
            return (claim.body,)
        case Maximizes():
            return (build.all_of(build.equal(*pair) for pair in claim.point.items()),)


def blanked(claim: Claim) -> tuple[Node, ...]:
    """The statements without the results that they arrive at. What is given stays."""
    shown = statements(claim)
    return shown if isinstance(claim, Given) else (*shown[:-1], _without_result(shown[-1]))


def _without_result(statement: Node) -> Node:
    if isinstance(statement, Logic):
        return Logic(statement.op, tuple(map(_without_result, statement.parts)))
    if not isinstance(statement, Rel) or "=" not in statement.relations:
        return statement
    # The last exact form goes, with the decimals that would give it away.
    sides, relations = statement.sides, statement.relations
    result = len(relations) - relations[::-1].index("=")
    while result > 1 and relations[result - 2] == "=" and _is_number(sides[result - 1]):
        result -= 1
    kept = [
        Gap(side) if at >= result and relations[at - 1] in ("=", "~=") else side
        for at, side in enumerate(sides)
    ]
    return Rel(tuple(kept), relations)


def _is_number(node: Node) -> bool:
    return build.literal(node) is not None
