"""Letters for the statistics that a reader would give one: k successes, the counts of a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from symmle.derive.names import fresh
from symmle.notation import build as b
from symmle.notation.tidy import size
from symmle.notation.tree import ONE, ZERO, Finite, Node, Stat, Sym, walk
from symmle.problem.records import Problem

_LONG = 9  # nodes; a longer statistic gets a letter


class Letters:
    """`names` maps each statistic to its letter. A course's own choice comes first."""

    def __init__(self, problem: Problem, taken: Iterable[Node | str]) -> None:
        self.problem, self.taken = problem, list(taken)
        self.chosen = dict(problem.statistics)
        self.names: dict[Node, Sym] = {}

    def name(self, statistic: Node, *wanted: str) -> Sym:
        if statistic not in self.names:
            taken = [*self.taken, *self.names.values()]
            letter = self.chosen.get(statistic) or fresh(self.problem, *wanted, taken=taken)
            self.names[statistic] = letter
        return self.names[statistic]

    def name_cell(self, count: Stat, values: Sequence[Node], place: int) -> Sym:
        """n₀, n₁, … by value where the values are whole numbers, and otherwise by place."""
        wholes = [b.literal(value) for value in values]
        by_value = all(v is not None and v.denominator == 1 and v >= 0 for v in wholes)
        stem = count.scope.size.name.partition("_")[0]
        return self.name(count, f"{stem}_{wholes[place] if by_value else place + 1}")

    def name_notable(self, statistics: Iterable[Stat]) -> None:
        """A sum that is short and plain stays spelled out."""
        binary = [s.scope for s in self.problem.samples if s.support == Finite((ZERO, ONE))]
        for statistic in statistics:
            if statistic.has(*self.problem.unknowns) or statistic.op == "prod":
                continue
            response = statistic.scope.each
            masked = any(b.argument(node, "indicator") for node in walk(statistic))
            if statistic.scope in binary and statistic.body == response:
                self.name(statistic, "k", "s", "r")
            elif statistic.op == "count":
                self.name(statistic, "k", "m", "r")
            elif statistic in self.chosen or size(statistic) > _LONG or masked:
                self.name(statistic, "S", "T", "U", "V")
