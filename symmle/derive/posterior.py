"""The likelihood times the priors, which is the posterior density up to a constant."""

from __future__ import annotations

from msgspec.structs import replace

from symmle.derive.chains import Line, chain
from symmle.derive.likelihood import Likelihood
from symmle.derive.names import fresh
from symmle.derive.options import Detail
from symmle.derive.products import Products
from symmle.errors import ProblemError
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.tree import Fn, Node
from symmle.problem.records import Problem
from symmle.results.claims import Given, Holds
from symmle.results.steps import Step


def posterior(problem: Problem, built: Likelihood, detail: Detail) -> Likelihood:
    products = Products(problem.unknowns, built.domain)
    letters: list[Fn] = []
    for prior in problem.priors:
        letter = fresh(problem, "p", "q", "w", taken=letters)
        letters.append(Fn(letter.name, prior.parameters))
    head = Fn(fresh(problem, "g", "Q", taken=letters).name, problem.unknowns)
    densities: dict[Node, Node] = {
        f: p.density for f, p in zip(letters, problem.priors, strict=True)
    }
    powers = [*built.powers, *(power for p in densities.values() for power in products.powers(p))]
    merged = products.merged(powers)
    written = b.mul(products.tree(built.powers), *densities.values())
    supports = [sets.membership(p.parameter, sets.closure(p.support)) for p in problem.priors]
    domain = built.domain.define({**densities, head: b.mul(built.head, *letters)})
    lines: list[Line] = [head, domain.definitions[head], ("normal", written), products.tree(merged)]
    facts = {
        "priors": [
            {
                "named": p.named,
                "parameters": p.parameters,
                "density": Given(b.equal(f, p.density)),
                "support": Given(sets.membership(p.parameter, p.support)),
            }
            for f, p in zip(letters, problem.priors, strict=True)
        ],
        "product": Holds(chain(lines, detail), domain.where(*supports)),
    }
    ranges = {
        prior.parameter: sets.intersect(domain.ranges[prior.parameter], sets.closure(prior.support))
        for prior in problem.priors
    }
    if sets.EMPTY in ranges.values():
        raise ProblemError("the prior is zero on the parameter's whole range", key="prior")
    domain = replace(domain, ranges={**domain.ranges, **ranges})
    return Likelihood(
        (*built.steps, Step("likelihood", "likelihood/posterior", facts)),
        head,
        tuple(merged),
        built.conditions,
        domain.define({head: products.tree(merged)}),
    )
