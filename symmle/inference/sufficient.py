"""A sufficient statistic, by the factorization theorem."""

from __future__ import annotations

from symmle.derive.logs import expanded
from symmle.derive.model.law import Law
from symmle.derive.sums import entangled, separate, statistics, summed
from symmle.derive.task import interior
from symmle.notation import build as b
from symmle.notation.tidy import Tidy
from symmle.notation.tree import Cases, Node
from symmle.problem import general
from symmle.problem.likelihood import each, feasible, log_likelihood
from symmle.problem.records import Problem
from symmle.results.claims import Domain, Holds
from symmle.results.steps import Step
from symmle.verify.domains import domain_of


def sufficient(problem: Problem) -> list[Step]:
    """The statistics through which the parameters meet the data, for any sample."""
    if not problem.samples or any(sample.groups for sample in problem.samples):
        return []
    problem, unknowns = general(problem), problem.unknowns
    conditions = feasible(problem)
    domain = interior(domain_of(problem), unknowns).where(*conditions)
    tidy = Tidy(unknowns)
    whole = b.add(*(_logarithm(Law(problem, sample), domain) for sample in problem.samples))
    whole = tidy.collect(tidy.expand(whole, unknowns))
    kernel = b.add(*(term for term in b.terms(whole) if term.has(*unknowns)))
    responses = [s.scope.each for s in problem.samples]
    found = [s for part in (kernel, *conditions) for s in statistics(part) if s.has(*responses)]
    if not found or any(entangled(part, unknowns) for part in (kernel, *conditions)):
        return [Step("information", "information/unreduced", {"several": len(unknowns) > 1})]
    facts = {
        "unknowns": unknowns,
        "statistics": list(dict.fromkeys(found)),
        "counts": all(sample.table for sample in problem.samples),
        # Not shown, since the reader has seen the log-likelihood; it makes the statement checked.
        "factorization": Holds(b.equal(log_likelihood(problem), whole), domain),
    }
    return [Step("information", "information/sufficient", facts)]


def _logarithm(law: Law, domain: Domain) -> Node:
    """Σ ln f(xᵢ), with the parameters taken out of the sums where they can be."""
    sample, unknowns = law.sample, law.problem.unknowns
    density = sample.density
    branches: list[tuple[Node, Node | None]] = [(density, None)]
    if isinstance(density, Cases) and density.otherwise is None:
        branches = list(zip(density.values, density.conditions, strict=True))
    parts = []
    for formula, condition in branches:
        where = law.pointwise.where(*filter(None, [condition]))
        logarithm = expanded(b.log(formula), unknowns, where)
        mask = [b.call("indicator", condition)] if condition else []
        terms = b.terms(law.tidy.expand(logarithm) if mask else logarithm)
        parts += [each(b.mul(term, *mask), sample) for term in terms]
    return separate(summed(b.add(*parts), sample.scope, unknowns, domain), unknowns, domain)
