"""Certificates of sign. Nothing here samples: what it returns is proved.

A sign is stated for the points of the domain at which the formula is defined, so 1/θ is positive
on 0 ≤ θ ≤ 1, and ln θ is not positive there.
"""

from __future__ import annotations

from symmle.notation.tree import Node
from symmle.results.claims import Domain
from symmle.verify.signs.cases import negation
from symmle.verify.signs.flags import Sign
from symmle.verify.signs.prover import Prover

__all__ = ["Sign", "negation", "prover_of", "proves", "sign"]


def sign(node: Node, domain: Domain) -> Sign:
    """The signs that the node may take on the domain; `Sign.ANY` when nothing is known."""
    prover = prover_of(domain)
    return prover.sign(prover.unfold(node)) or Sign.ANY


def proves(condition: Node, domain: Domain) -> bool:
    """Whether the condition certainly holds throughout the domain."""
    prover = prover_of(domain)
    return prover.proves(prover.unfold(condition))


def prover_of(domain: Domain) -> Prover:
    """The prover that is kept with the domain, ready for a new question."""
    prover: Prover | None = domain.__dict__.get("_prover")
    if prover is None:
        prover = domain.__dict__["_prover"] = Prover(domain)
    prover.begin()
    return prover
