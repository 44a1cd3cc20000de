"""The true maximizers of a problem with data, found without any algebra."""

from __future__ import annotations

from symmle.notation.evaluate import Law, Point
from symmle.notation.tree import Node
from symmle.numeric.records import Objective, Survey
from symmle.numeric.search import maximize
from symmle.problem import likelihood
from symmle.problem.records import Problem


def point_of(problem: Problem) -> Point:
    """The data, the summaries and the known constants."""
    definitions: dict[Node, Node] = {q.symbol: q.value for q in problem.known if q.value}
    definitions |= {name: value for sample in problem.samples for name, value in sample.summary}
    return Point(
        rows={sample.scope: sample.rows for sample in problem.samples if sample.rows},
        definitions=definitions,
        laws={s.scope: Law(likelihood.observed_density(s), s.support) for s in problem.samples},
    )


def objective_of(problem: Problem, prior: bool = True) -> Objective:
    return Objective(
        likelihood.log_likelihood(problem, prior),
        {parameter.symbol: parameter.range for parameter in problem.parameters},
        problem.constraints + likelihood.feasible(problem, prior),
        point_of(problem),
    )


def best(problem: Problem, prior: bool = True) -> Survey:
    """The survey of the log-likelihood, or with a prior of the log-posterior.

    Its points follow the order of `problem.unknowns`. Raises `Unsolved` when the search cannot
    tell, and when the data are a summary that leaves the likelihood itself without a value.
    """
    return maximize(objective_of(problem, prior))
