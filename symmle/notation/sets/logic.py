"""Conditions taken apart, and their opposites."""

from __future__ import annotations

from itertools import pairwise

from symmle.notation import build
from symmle.notation.sets.algebra import members, membership
from symmle.notation.tree import In, Logic, Node, Rel, Relation

_OPPOSITE: dict[Relation, Relation] = {"<": ">=", "<=": ">", "=": "!="}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}


def conjuncts(*conditions: Node) -> list[Node]:
    """The conditions that must all hold, with each chain cut into single relations."""
    found: list[Node] = []
    for condition in conditions:
        if isinstance(condition, Logic) and condition.op == "and":
            found += conjuncts(*condition.parts)
        elif isinstance(condition, Rel):
            links = zip(pairwise(condition.sides), condition.relations, strict=True)
            found += [Rel(sides, (relation,)) for sides, relation in links]
        else:
            found.append(condition)
    return found


def is_equation(condition: Node) -> bool:
    return isinstance(condition, Rel) and condition.relations == ("=",)


def negation(condition: Node) -> Node | None:
    """The opposite condition, if the notation has one."""
    match condition:
        case Rel((left, right), (relation,)):
            return build.rel(left, _OPPOSITE[relation], right) if relation in _OPPOSITE else None
        case Rel() | Logic("and"):
            parts, join = conjuncts(condition), build.any_of
        case Logic("or"):
            parts, join = list(condition.children()), build.all_of
        case In(element, values) if (spelled := membership(element, values)) != condition:
            return negation(spelled)
        case In(element, values) if listed := members(values):
            parts, join = [build.equal(element, item) for item in listed], build.all_of
        case _:
            return None
    opposites = [opposite for part in parts if (opposite := negation(part))]
    return join(opposites) if len(opposites) == len(parts) else None
