"""Steps that state what the problem gives: the model, the ranges and the data."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from symmle.derive.model.groups import is_cell
from symmle.derive.model.law import Law
from symmle.derive.names import fresh
from symmle.notation import build as b
from symmle.notation import sets
from symmle.notation.order import exact
from symmle.notation.rows import Rows
from symmle.notation.tree import (
    REALS,
    Cases,
    Fn,
    Node,
    Num,
    Obs,
    Sym,
    Word,
    substitute,
)
from symmle.problem.records import Problem, Quantity, Sample
from symmle.results.claims import Given
from symmle.results.steps import Step, Table

_MAX_LISTED = 70  # observations written out one by one
_MAX_PLACES = 4
_MAX_ROWS = 25  # of a table


def given_likelihood(problem: Problem) -> Step:
    return Step("model", "model/likelihood", _quantities(problem))


def several(problem: Problem) -> Step:
    return Step("model", "model/several", {"count": len(problem.samples), **_quantities(problem)})


def _quantities(problem: Problem) -> dict[str, Any]:
    counts = {leaf for s in problem.samples for g in s.groups for leaf in g.count.leaves()}
    return {
        "unknowns": problem.unknowns,
        "ranges": [_range(parameter) for parameter in problem.parameters],
        "constraints": [Given(constraint) for constraint in problem.constraints],
        "known": [_range(known) for known in problem.known if known.symbol not in counts],
    }


def _range(quantity: Quantity) -> Given:
    if quantity.value is not None:
        return Given(b.equal(quantity.symbol, quantity.value))
    return Given(sets.membership(quantity.symbol, quantity.range))


def cdf_head(law: Law, head: Fn) -> Fn:
    name = fresh(law.problem, head.name[0].upper() + head.name[1:], "G", "H").name
    return Fn(name, head.args, head.given)


def model(law: Law, head: Fn) -> Step:
    sample, problem = law.sample, law.problem
    formula = (
        b.equal(cdf_head(law, head), sample.cdf) if sample.cdf else b.equal(head, sample.density)
    )
    facts = {
        "alone": len(problem.samples) == 1,
        "draw": law.draw,
        "each": Obs(sample.variable.name, sample.scope.index, capital=True),
        "single": sample.rows is not None and sample.rows.size == 1 and not sample.groups,
        "discrete": sample.discrete,
        "named": sample.named,
        "cdf": sample.cdf is not None,
        "formula": Given(formula),
        "cells": tabulated(sample, head) if sample.cdf is None else None,
        "support": support(sample),
        "everywhere": sample.support == REALS,
        "covariates": [_range(covariate) for covariate in sample.covariates],
        "truncated": sample.truncated is not None,
    }
    return Step("model", "model/model", facts | _quantities(problem))


def support(sample: Sample) -> Given:
    return Given(sets.membership(sample.variable, sample.support))


def tabulated(sample: Sample, head: Fn) -> Table | None:
    """The PMF with its values across the page; one row for each value of a finite parameter."""
    if not sample.table:
        return None
    values, cells = zip(*sample.table, strict=True)
    listed = {cell.conditions for cell in cells if isinstance(cell, Cases)}
    rows: list[tuple[Node, ...]] = [(head, *cells)]
    if len(listed) == 1 and all(map(sets.is_equation, next(iter(listed)))):
        rows = [
            (
                substitute(head, {condition.children()[0]: condition.children()[1]}),
                *(cell.values[place] if isinstance(cell, Cases) else cell for cell in cells),
            )
            for place, condition in enumerate(next(iter(listed)))
        ]
    return Table((sample.variable, *values), tuple(rows))


def data(sample: Sample, whole: bool = False) -> list[Step]:
    """What was observed: in a few lines however much that is, unless it is wanted `whole`."""
    scope, rows = sample.scope, sample.rows
    facts: dict[str, Any] = {"source": sample.source}
    if sample.general:
        value, each = (Obs(scope.columns[0], scope.index, capital) for capital in (False, True))
        return [Step("model", "model/general", {"size": scope.size, "value": value, "each": each})]
    steps = []
    if sample.summary:
        summary = [Given(b.equal(*pair)) for pair in sample.summary]
        steps.append(Step("model", "model/summary", {"summary": summary}))
    if rows is not None:
        size = Given(b.equal(scope.size, b.number(rows.size)))
        facts |= {"size": size, "count": rows.size, "exact": bool(sample.groups)}
        steps.append(Step("model", "model/data", facts | _observations(sample, rows, whole)))
    if sample.groups:
        steps.append(Step("model", "model/groups", facts | _groups(sample, whole)))
    return steps


def _observations(sample: Sample, rows: Rows, whole: bool) -> dict[str, Any]:
    columns = sample.scope.columns
    coded = {exact(value): word for word, value in sample.labels}
    words = {Fraction(v.code): v for v, _ in sample.table if isinstance(v, Word)}

    places = {column: _places(rows, column) for column in columns}

    def cell(column: str, row: int) -> Node:
        value = rows.exact[column][row] if rows.exact else Fraction(str(rows.columns[column][row]))
        if column == columns[0] and value in words:
            return words[value]
        if (value * 10 ** places[column]).denominator > 1:
            return b.decimal(value, 17)
        size = Num(abs(value), places[column])
        return b.neg(size) if value < 0 else size

    def typed(row: int) -> Node | str:
        value = cell(columns[0], row)
        return coded.get(exact(value), value)

    facts: dict[str, Any] = {
        "labels": sample.labels,
        "listed": None,
        "columns": None,
        "counts": None,
    }
    order, distinct = rows.order, range(len(rows.weights))
    countable = len(distinct) <= _MAX_ROWS and len(columns) == 1
    everything = whole and not countable
    if everything and order is None:
        order = tuple(np.repeat(distinct, rows.weights.astype(int)).tolist())
    if order is not None and len(columns) == 1 and (everything or len(order) <= _MAX_LISTED):
        return facts | {"listed": [typed(row) for row in order]}
    if order is not None and len(columns) > 1 and (everything or len(order) <= _MAX_ROWS):
        lines = [(Obs(c, sample.scope.index), *(cell(c, row) for row in order)) for c in columns]
        numbers = map(b.number, range(1, len(order) + 1))
        return facts | {"columns": Table((Sym(sample.scope.index), *numbers), tuple(lines))}
    if countable:
        ranked = sorted(distinct, key=lambda row: rows.columns[columns[0]][row])
        counts = tuple(b.number(int(rows.weights[row])) for row in ranked)
        return facts | {"counts": Table(tuple(map(typed, ranked)), (counts,))}
    spans = [
        (Sym(c), cell(c, int(np.argmin(rows.columns[c]))), cell(c, int(np.argmax(rows.columns[c]))))
        for c in columns
    ]
    return facts | {"spans": spans}


def _places(rows: Rows, column: str) -> int:
    """The decimal places that all of a column's values need, if those are few."""
    values = rows.columns[column]
    return next((k for k in range(_MAX_PLACES + 1) if (values.round(k) == values).all()), 0)


def _groups(sample: Sample, whole: bool) -> dict[str, Any]:
    groups = sample.groups
    cells = [group.condition.children()[1] for group in groups if is_cell(group)]
    only_cells = len(cells) == len(groups)
    rows = tuple(
        (shown, *(value for _, value in group.covariates), group.count)
        for shown, group in zip(
            cells if only_cells else [g.condition for g in groups], groups, strict=True
        )
    )
    covariates = [symbol for symbol, _ in groups[0].covariates]
    shown_rows = rows if whole else rows[:_MAX_ROWS]
    counts = [b.literal(group.count) for group in groups]
    return {
        "groups": Table(("", *covariates, ""), shown_rows),
        "covariates": len(covariates),
        "only_cells": only_cells,
        "hidden": len(rows) - len(shown_rows),
        "count": None if None in counts else int(sum(filter(None, counts))),
        "further": sample.rows is not None or bool(sample.summary),
    }
