"""The true maximizers of a problem with data, found without any algebra."""

from __future__ import annotations

from symmle.notation.evaluate import Point
from symmle.notation.tree import Node
from symmle.numeric.records import Objective, Survey
from symmle.numeric.search import maximize
from symmle.problem import likelihood
from symmle.problem.records import Problem


def best(problem: Problem) -> Survey:
    """The survey of the log-likelihood, or with a prior of the log-posterior.

    Its points follow the order of `problem.unknowns`. Raises `Unsolved` when the search cannot
    tell, and when the data are a summary that leaves the likelihood itself without a value.
    """
    known: dict[Node, Node] = {q.symbol: q.value for q in problem.known if q.value}
    rows = {sample.scope: sample.rows for sample in problem.samples if sample.rows}
    objective = Objective(
        likelihood.log_likelihood(problem, prior=True),
        {parameter.symbol: parameter.range for parameter in problem.parameters},
        problem.constraints + likelihood.feasible(problem, prior=True),
        Point(rows=rows, definitions=known),
    )
    return maximize(objective)
