"""A sample known only by a summary: the statistics that are needed, from those that are given."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from symmle.derive.chains import chain
from symmle.derive.logs import expanded
from symmle.derive.sums import map_sums, separate, statistics, summed
from symmle.derive.task import Task
from symmle.derive.values import numbers, unfolded
from symmle.errors import ProblemError
from symmle.notation import build as b
from symmle.notation.printing import plain
from symmle.notation.rational import linear_root
from symmle.notation.tidy import Tidy
from symmle.notation.tree import ONE, Node, Stat, substitute
from symmle.results.claims import Domain, Holds
from symmle.results.steps import Step


def summarized(task: Task, bounds: tuple[Node, ...]) -> tuple[Task, tuple[Node, ...], Step]:
    """The task and its support conditions in numbers. Terms without an unknown are dropped."""
    unknowns, inside = task.unknowns, task.inside().assuming(*bounds)
    given = {name: value for sample in task.problem.samples for name, value in sample.summary}
    freed = separate(unfolded(task.objective, task.domain), unknowns, inside.domain)
    groups = task.tidy.grouped(task.tidy.expand(freed, unknowns), unknowns)
    kernel = b.add(*(task.tidy.scaled(c, factor) for factor, c in groups.items() if factor != ONE))
    values = _values(b.add(kernel, *bounds), given, task)
    result = task.tidy.collect(substitute(kernel, values))
    known = task.domain.define({**given, **values})
    constant = groups.get(ONE)
    facts = {
        "head": task.head,
        "kernel": inside.holds(b.equal(task.head, b.add(kernel, constant or b.number(0)))),
        "dropped": constant is not None,
        "rewritten": freed != unfolded(task.objective, task.domain),
        "values": [Holds(b.equal(*pair), known) for pair in values.items() if pair[0] not in given],
        "formula": Holds(
            chain([task.head, kernel, result], task.detail), known.define({task.head: kernel})
        ),
    }
    task = replace(
        task,
        objective=result,
        domain=known.define({task.head: result}),
        likelihood=None,
        likelihood_head=None,
    )
    bounds = tuple(substitute(bound, values) for bound in bounds)
    return task, bounds, Step("log-likelihood", "likelihood/summary", facts)


def _values(formula: Node, given: dict[Node, Node], task: Task) -> dict[Node, Node]:
    """The value of each statistic and size in the formula."""
    domain = task.inside().domain
    solved = {name: value for name, value in given.items() if not isinstance(name, Stat)}
    equations = [
        _equation(name, value, domain) for name, value in given.items() if name not in solved
    ]
    while found := dict(_solved(equations, solved)):
        solved |= found
    values = {size: value for size, value in solved.items() if formula.has(size)}
    summarized_scopes = [sample.scope for sample in task.problem.samples if sample.summary]
    for statistic in statistics(formula):
        if statistic.scope not in summarized_scopes:
            continue
        value = given.get(statistic) or Tidy()(substitute(_elementary(statistic, domain), solved))
        if statistics(value):
            needed = plain(statistic, task.problem.spelled)
            raise ProblemError(
                f"the likelihood needs {needed}, which this summary does not determine",
                key="summary",
            )
        values[statistic] = value
    return {**numbers(formula, task.domain), **values}


def _equation(statistic: Node, value: Node, domain: Domain) -> Node:
    """A formula in elementary statistics that is 0."""
    statistic = unfolded(statistic, domain)
    if isinstance(statistic, Stat) and statistic.op == "prod":
        statistic, value = Stat("sum", b.log(statistic.body), statistic.scope), b.log(value)
    return b.sub(_elementary(statistic, domain), value)


def _elementary(node: Node, domain: Domain) -> Node:
    """The formula in sums that cannot be split any further, such as Σxᵢ and Σxᵢ²."""
    node = node.map(lambda child: _elementary(child, domain))
    if isinstance(node, Stat) and node.op == "mean":
        return b.div(_elementary(replace(node, op="sum"), domain), node.scope.size)

    def split(total: Stat) -> Node:
        return summed(Tidy().expand(expanded(total.body, (), domain)), total.scope, (), domain)

    return map_sums(node, split) if isinstance(node, Stat) else node


def _solved(equations: list[Node], solved: dict[Node, Node]) -> Iterator[tuple[Node, Node]]:
    """From each equation that has one statistic left, and is linear in it, that one's value."""
    for equation in equations:
        left = substitute(equation, solved)
        if len(missing := statistics(left)) == 1 and (value := linear_root(left, missing[0])):
            number = b.literal(value)
            yield missing[0], value if number is None else b.decimal(number, 6)
