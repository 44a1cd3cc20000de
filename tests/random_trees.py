"""Seeded random formulas, untidied, over the shapes whose printing needs care."""

from fractions import Fraction

from symmle.notation import tree
from symmle.notation.tree import Call, Num, Obs, Scope, Stat, Sym

SCOPE = Scope(("x",))
SYMBOLS = tuple(map(Sym, ["theta", "lambda", "p_1", "a", "beta", "sigma^2", "N"]))
_FUNCTIONS = ["log", "log", "exp", "sqrt", "abs", "gamma", "factorial", "cos", "floor"]


def formula(rng, depth, observed=False):
    """`observed` allows xᵢ, as inside a statistic."""

    def below(count):
        return tuple(formula(rng, depth - rng.randint(1, 2), observed) for _ in range(count))

    if depth <= 0:
        numbers = [Num(Fraction(rng.randint(1, 12))), Num(Fraction(rng.randint(1, 300), 100), 2)]
        leaves = [*numbers, *rng.sample(SYMBOLS, 3), rng.choice([tree.PI, SCOPE.size])]
        return rng.choice(leaves + [Obs("x")] * 4 * observed)
    match rng.randrange(13):
        case 0 | 1:
            return tree.Add(below(rng.randint(2, 3)))
        case 2 | 3 | 4:
            return tree.Mul(below(rng.randint(2, 3)))
        case 5:
            return tree.Neg(*below(1))
        case 6 | 7:
            return tree.Div(*below(2))
        case 8:
            return tree.Pow(*below(1), formula(rng, min(depth - 1, 1), observed))
        case 9:
            test = tree.Rel(below(2), (rng.choice(["<", ">="]),))
            return rng.choice([Call("indicator", (test,)), Call("max", test.sides)])
        case 10 if not observed:
            body = tree.Mul((formula(rng, depth - 2, True), Obs("x")))
            op = rng.choice(["sum", "sum", "prod", "mean", "min", "max"])
            return Stat(op, rng.choice([body, Obs("x"), tree.Add((body, SYMBOLS[0]))]), SCOPE)
    return Call(rng.choice(_FUNCTIONS), below(1))
