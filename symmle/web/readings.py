"""How each field was read, as formulas to show under it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from symmle.errors import Error
from symmle.notation import build, sets
from symmle.notation.reading import Names
from symmle.notation.tree import Fn, Node
from symmle.problem.entries import formula, under
from symmle.problem.records import Problem, Quantity, Sample
from symmle.web.form import FORMULAS, Form

Readings = dict[str, list[Node]]

_MAX_SHOWN = 12  # cells of a table


def of_problem(problem: Problem, form: Form) -> Readings:
    found: Readings = {
        "parameters": [*_ranges(problem.parameters), *problem.constraints],
        "known": _ranges(problem.known),
        "estimate": [t.formula for t in problem.targets if isinstance(t.formula, Node)],
        "prior": [build.rel(Fn("pi", p.parameters), "propto", p.density) for p in problem.priors],
    }
    if problem.likelihood is not None:
        found["formula"] = [build.equal(Fn("L", problem.unknowns), problem.likelihood)]
    elif form.kind != "more":
        found |= _of_sample(problem.samples[0], form)
    return {field: nodes for field, nodes in found.items() if nodes}


def _ranges(quantities: Iterable[Quantity]) -> list[Node]:
    return [
        build.equal(q.symbol, q.value) if q.value else sets.membership(q.symbol, q.range)
        for q in quantities
    ]


def _of_sample(sample: Sample, form: Form) -> Readings:
    at = (sample.variable,)
    law = build.equal(Fn("F" if sample.cdf else "f", at), sample.cdf or sample.density)
    support = sets.membership(sample.variable, sample.support)
    cells = sample.table[:_MAX_SHOWN]
    size = [build.equal(sample.scope.size, build.number(sample.rows.size))] if sample.rows else []
    return {
        "model": [law, support],
        "formula": [law],
        "table": [build.equal(Fn("f", (value,)), cell) for value, cell in cells],
        "support": [support],
        "covariates": _ranges(sample.covariates),
        "truncated": [sample.truncated] if sample.truncated else [],
        "data": [
            *size,
            *(build.equal(statistic, value) for statistic, value in sample.summary),
            *(
                build.equal(Fn("count", (g.condition,)), g.count)
                for g in sample.groups[:_MAX_SHOWN]
            ),
        ],
    }


def of_draft(form: Form) -> Readings:
    """The formula of a problem that is not complete yet, with every name taken on trust.

    Raises only if no declaration could make the formula readable.
    """
    if form.kind not in FORMULAS or not form.formula.strip():
        return {}
    with under(form.kind, form.formula):
        found = {"formula": [formula(form.formula, Names(open=True))]}
    with suppress(Error):
        found["support"] = [formula(form.support, Names(open=True))]
    return found
