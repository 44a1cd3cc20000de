"""A first-order bound on the rounding error of a tree's float value.

Far from the data a log-likelihood is a small difference of huge terms. Without this bound a
search would climb the noise there.
"""

from __future__ import annotations

import numpy as np

from symmle.notation.evaluate.arithmetic import Array
from symmle.notation.evaluate.frame import Frame
from symmle.notation.evaluate.logspace import signed_log
from symmle.notation.tree import (
    Add,
    Big,
    Call,
    Cases,
    Div,
    Mul,
    Neg,
    Node,
    Num,
    Obs,
    Pow,
    Stat,
    Sym,
)

EPSILON = 2.0**-52
_TINIEST = 5e-324
_QUADRATURE = 1e-14
_THROUGH_LOG_GAMMA = ("gamma", "factorial", "binomial", "beta")


def absolute(node: Node, frame: Frame) -> Array:
    """The error of the value. Symbols, numbers and observations count as exact."""
    match node:
        case Sym() | Num() | Obs():
            return 0.0
        case Neg(arg):
            return absolute(arg, frame)
        case Add(terms):
            total, error = frame(terms[0]), absolute(terms[0], frame)
            for term in terms[1:]:
                total = total + frame(term)
                error = error + absolute(term, frame) + EPSILON * np.abs(total)
            return error
        case Mul((first, *rest)) if rest:
            other = rest[0] if len(rest) == 1 else Mul(tuple(rest))
            left, right = frame(first), frame(other)
            return _times(left, absolute(other, frame) + EPSILON * np.abs(right)) + _times(
                right, absolute(first, frame)
            )
        case Call("log", (arg,)):
            return _relative(arg, frame) + EPSILON * np.abs(frame(node))
        case Stat("sum" | "mean" as op, body, scope) if node not in frame.point.definitions:
            if not node.has(*frame.bound):
                return EPSILON * np.abs(frame(node))
            rows = frame.rows(scope)
            error = rows.total(absolute(body, rows) + EPSILON * np.abs(rows(body)))
            return error / rows.counts.sum() if op == "mean" else error
    return _times(frame(node), _relative(node, frame))


def _times(size: Array, error: Array) -> Array:
    """A product in which nothing times infinity is nothing."""
    return np.fmax(np.abs(size) * error, 0.0)


def _log_size(node: Node, frame: Frame) -> Array:
    size = np.log(np.abs(frame(node)))
    return size if np.isfinite(size).all() else signed_log(node, frame)[1]


def _relative(node: Node, frame: Frame) -> Array:
    """The error of the logarithm, which exists even where the value overflows."""
    error: Array
    match node:
        case Sym() | Num() | Obs():
            return 0.0
        case Neg(arg) | Call("sqrt" | "abs", (arg,)):
            return _relative(arg, frame)
        case Mul() | Div():
            error = sum(_relative(part, frame) for part in node.children()) + EPSILON
            if not frame.arithmetic.spilled:
                return error
            # Close to underflow a factor has lost digits, and the whole need not show it.
            sizes = (np.abs(frame(part)) for part in node.children())
            lost = sum(np.where(size > 0, _TINIEST / size, 0.0) for size in sizes)
            return error + np.where(np.abs(frame(node)) > 1e-290, lost, 0.0)
        case Pow(base, exponent):
            through_base = _times(frame(exponent), _relative(base, frame))
            if isinstance(exponent, Sym | Num | Obs):
                return through_base + EPSILON
            return through_base + _times(_log_size(base, frame), absolute(exponent, frame))
        case Call("exp", (arg,)):
            return absolute(arg, frame) + EPSILON
        case Call(name, args) if name in _THROUGH_LOG_GAMMA:
            size = sum(np.abs(frame(arg)) for arg in args) + 2
            return EPSILON * len(args) * size * np.log(size)
        case Call("log") | Add():
            size = np.abs(frame(node))
            plain = np.fmax(absolute(node, frame) / size, 0.0)
            lost = (size < 1e-290) | (size > 1e290)
            if isinstance(node, Call) or not lost.any():
                return plain
            whole = signed_log(node, frame)[1]
            shares = (
                _times(np.exp(_log_size(term, frame) - whole), _relative(term, frame) + EPSILON)
                for term in node.terms
            )
            return np.where(lost, np.where(whole == -np.inf, 0.0, sum(shares)), plain)
        case Cases(values, conditions):
            error = EPSILON
            for value, condition in zip(values[::-1], conditions[::-1], strict=True):
                error = np.where(frame(condition), _relative(value, frame), error)
            return error
        case Big():
            return _QUADRATURE
    return EPSILON
