"""Numbered families of names: the pⱼ of a multinomial, and the nₖ of a table of frequencies."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from symmle.errors import Unsolved
from symmle.notation import build
from symmle.notation.tree import Big, Item, Node, Obs, Sym, substitute, walk
from symmle.problem.records import Problem

_MAX_MEMBERS = 30


def numbers(problem: Problem) -> list[int]:
    """The numbers of the parameters p₁, …, pₖ."""
    labels = [symbol.name.partition("_")[2] for symbol in problem.unknowns]
    return [int(label) for label in labels if label.isdigit()]


def free_indices(node: Node, problem: Problem) -> Iterator[str]:
    """The j of each parameter pⱼ that no sum binds."""
    if isinstance(node, Sym):
        stem, _, index = node.name.partition("_")
        if index in ("i", "j", "k") and any(
            s.name.startswith(f"{stem}_") for s in problem.unknowns
        ):
            yield index
    bound = node.variable.name if isinstance(node, Big) else None
    for child in node.children():
        yield from (index for index in free_indices(child, problem) if index != bound)


def numbered(node: Node, index: str, number: int) -> Node:
    """The formula with pⱼ, nⱼ and j itself at one value of the index."""
    match node:
        case Big() if node.variable.name == index:
            return node
        case Sym(name) if name == index:
            return build.number(number)
        case Sym(name) if name.endswith(f"_{index}"):
            return replace(node, name=f"{name.removesuffix(index)}{number}")
        case Obs(column) if node.index == index:
            return Item(column, build.number(number))
    return node.map(lambda part: numbered(part, index, number))


def written_out(node: Big, problem: Problem) -> Node:
    """Σ nⱼ ln pⱼ over the parameters, or Σ k nₖ and Σ xᵢ fᵢ over the values that were seen."""
    index, body = node.variable, node.body
    low, high = build.literal(node.low), build.literal(node.high)
    members = numbers(problem)
    if not any(free_indices(body, problem)):
        rows = problem.samples[0].rows if problem.samples else None
        seen = sorted({*next(iter(rows.exact.values()))}) if rows and rows.exact else []
        members = [int(value) for value in seen if value.denominator == 1 and value >= 0]
        if values := [x for x in walk(body) if isinstance(x, Item) and x.position == index]:
            body, high = substitute(body, dict.fromkeys(values, index)), None
    if low is not None and high is not None:
        members = list(range(int(low), int(min(high, low + _MAX_MEMBERS)) + 1))
    if not 0 < len(members) <= _MAX_MEMBERS:
        raise Unsolved("the range of this sum is not known")
    parts = [numbered(body, index.name, number) for number in members]
    return (build.add if node.op == "sum" else build.mul)(*parts)
