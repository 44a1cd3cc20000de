"""The derivatives of an objective, term by term."""

from __future__ import annotations

from symmle.derive.chains import Line, chain
from symmle.derive.forms import oriented
from symmle.derive.sums import entangled, map_sums, summed
from symmle.derive.task import Task
from symmle.notation import build as b
from symmle.notation.calculus import derivative
from symmle.notation.rational import together
from symmle.notation.tidy import size
from symmle.notation.tree import Add, Call, Deriv, Div, Mul, Node, Pow, Stat, Sym, walk
from symmle.results.steps import Step

_MAX_FACTORED = 45  # nodes


def slope(task: Task, *by: Sym) -> Deriv:
    """The symbol for a derivative of the objective: d for one parameter, ∂ for several."""
    return Deriv(task.head, by, partial=len(task.head.args) > 1)


def first(task: Task, by: Sym) -> tuple[Step, Node]:
    """The step that differentiates the objective, and the score that it arrives at."""
    task = task.inside()
    raw, termwise, score = _forms(task, task.objective, by)
    chained = any(
        inner.has(by) and inner != by
        for node in walk(task.objective)
        if isinstance(node, Call | Pow)
        for inner in node.children()
    )
    lines: list[Line] = [slope(task, by), ("normal" if chained else "full", raw)]
    lines += [("normal", termwise), score]
    facts = {
        "by": by,
        "derivative": task.holds(chain(lines, task.detail)),
        "chain_rule": chained,
        "partial": len(task.head.args) > 1,
        "digamma": next((node for node in walk(score) if b.argument(node, "digamma")), None),
    }
    return Step("derivative", "derivative/first", facts), score


def second(task: Task, score: Node, *by: Sym) -> list[Line]:
    """Lines from the symbol of a second derivative to its formula.

    `score` is the derivative by the first of `by`; a single symbol stands for both.
    """
    raw, termwise, curvature = _forms(task.inside(), score, by[-1])
    return [slope(task, by[0], by[-1]), ("full", raw), ("full", termwise), curvature]


def differentiate(task: Task, node: Node, by: Sym) -> Node:
    """The derivative in its final form."""
    return _forms(task.inside(), node, by)[-1]


def _forms(task: Task, node: Node, by: Sym) -> tuple[Node, Node, Node]:
    """The derivative with each rule's factors, with each term simplified, and collected."""
    raw = derivative(node, by)
    termwise = b.add(*(_simplest(task, term) for term in b.terms(raw)))
    collected = task.tidy.collect(termwise)
    opened = (
        task.tidy.collect(task.tidy.expand(collected))
        if _has_constant_bracket(task, collected)
        else collected
    )
    return raw, termwise, min(collected, opened, key=size)


def _has_constant_bracket(task: Task, node: Node) -> bool:
    """Whether a term without an unknown has a bracket, which may cancel against another term."""
    constants = [term for term in b.terms(node) if not term.has(*task.unknowns)]
    return len(constants) > 1 and any(isinstance(part, Add) for t in constants for part in walk(t))


def _simplest(task: Task, term: Node) -> Node:
    unknowns = task.head.args

    def pulled(total: Stat) -> Node:
        body = total.body
        if body.has(*unknowns):
            body = b.add(*(_simplest(task, part) for part in b.terms(body)))
        return summed(body, total.scope, unknowns, task.domain)

    term = task.tidy(map_sums(term, pulled))
    if entangled(term, unknowns) or not any(map(_has_fraction_inside, walk(term))):
        return term
    return min(term, oriented(together(term, unknowns), task.domain, unknowns), key=size)


def _has_fraction_inside(node: Node) -> bool:
    """Whether this is a bracket that a common denominator or a cancellation could shorten."""
    return isinstance(node, Add) and any(isinstance(part, Div | Mul) for part in walk(node))


def factored(task: Task, node: Node) -> Node:
    """One fraction, with its brackets positive where their signs are known."""
    return oriented(together(node, [task.unknown]), task.domain, [task.unknown])


def showing_sign(task: Task, node: Node) -> list[Node]:
    """The formula, then as one fraction if that is short and its terms differ in sign."""
    if len({task.sign(term) for term in b.terms(node)}) == 1 or size(node) > _MAX_FACTORED:
        return [node]
    fraction = factored(task, node)
    return [node, fraction] if size(fraction) <= _MAX_FACTORED else [node]
