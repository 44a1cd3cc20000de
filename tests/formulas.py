"""Evaluating the formulas of JSON results with NumPy, apart from the engine."""

import re
from functools import reduce

import numpy as np


def extreme(pairwise, whole):
    return lambda *args: whole(args[0]) if len(args) == 1 else reduce(pairwise, args)


NAMES = ["sum", "mean", "prod", "median", "log", "exp", "sqrt", "abs", "sign", "floor", "pi"]
SCOPE = {name: getattr(np, name) for name in NAMES} | {
    "len": len,
    "count": np.sum,
    "min": extreme(np.minimum, np.min),
    "max": extreme(np.maximum, np.max),
}


def evaluate(formula, **values):
    """Lists become arrays, and n is the length of the first."""
    arrays = {k: np.array(v, float) for k, v in values.items() if isinstance(v, list)}
    size = {"n": len(next(iter(arrays.values())))} if arrays else {}
    code = re.sub(r"\blambda\b", "lambda_", formula).replace("^", "**")
    return float(eval(code, {"__builtins__": {}}, SCOPE | size | values | arrays))
