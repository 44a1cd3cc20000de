"""Letters for what a derivation introduces, none of which the problem uses."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, count

from symmle.notation.tree import Node, Sym
from symmle.problem.records import Problem


def used(problem: Problem) -> set[str]:
    names = {quantity.symbol.name for quantity in problem.parameters + problem.known}
    names |= {symbol.name for symbol in problem.spelled}
    names |= {symbol.name for _, symbol in problem.statistics}
    for sample in problem.samples:
        scope = sample.scope
        names |= {*scope.columns, scope.columns[0].upper(), scope.index, scope.size.name}
    return names | {name.partition("^")[0] for name in names}


def fresh(problem: Problem, *wanted: str, taken: Iterable[Node | str] = ()) -> Sym:
    """The first wanted name that is free, else the first with a subscript.

    `taken` holds further names, or the symbols and functions that bear them.
    """
    names = used(problem) | {getattr(item, "name", item) for item in taken}
    stem = wanted[0].partition("_")[0]
    numbered = (f"{stem}_{number}" for number in count(1))
    return Sym(next(name for name in chain(wanted, numbered) if name not in names))


def hat(symbol: Sym) -> Sym:
    return Sym(symbol.name, "hat")
