"""The names that a solution uses: the problem's, and the writer's own letters and functions."""

from __future__ import annotations

import re
from collections import Counter

from msgspec.structs import replace

from symmle.errors import Error
from symmle.homework.reading.statements import Solution
from symmle.notation.reading import Names
from symmle.notation.reading.tokens import Piece, tokenize
from symmle.notation.tree import Sym, Word, walk
from symmle.problem.records import Problem

_FUNCTIONS = ("L", "l", "ell", "f", "F", "LL", "ll", "loglik")
_RESERVED = frozenset(
    {"d", "e", "i", "j", "pi", "inf", "partial", "P", "E", "I", "Var", "R", "arg"}
)
_SPECIAL = frozenset(
    {"Gamma", "gamma", "psi", "Psi", "Phi", "phi", "B", "Beta", "C", "chi", "zeta"}
)


def problem_names(problem: Problem) -> Names:
    symbols = tuple(quantity.symbol for quantity in problem.parameters + problem.known)
    words = {
        node: None
        for sample in problem.samples
        for value, _ in sample.table
        for node in walk(value)
        if isinstance(node, Word)
    }
    names = Names(symbols, tuple(sample.scope for sample in problem.samples), tuple(words), True)
    functions = (*_FUNCTIONS, *["pi"] * bool(problem.priors))
    return replace(names, functions=tuple(f for f in functions if f not in names.stems))


def solution_names(problem: Problem, names: Names, solution: Solution) -> Names:
    """The names with the writer's letters added, so that `nk` is a product and `g(θ)` a call."""
    letters: Counter[str] = Counter()
    indexed: Counter[str] = Counter()
    varied: Counter[str] = Counter()
    functions: dict[str, None] = {}
    for statement in solution.statements:
        for place, side in enumerate(statement.sides):
            tokens = _tokens(side.text, names)
            texts = ["", "", *(token.text for token in tokens), "", "", ""]
            for at, token in enumerate(tokens, 2):
                if token.kind != "NAME" or texts[at - 1] == "_" or texts[at - 2 : at] == ["_", "{"]:
                    continue
                letters[token.text] += 1
                if (
                    token.text in ("p", "g", "S")
                    and texts[at + 1] == "("
                    and texts[at + 2] in names.columns
                    and token.text not in names.stems
                ):
                    functions[token.text] = None
                indexed[token.text] += texts[at + 1 : at + 3] == ["_", "i"] or texts[
                    at + 1 : at + 4
                ] == ["_", "{", "i"]
                is_argument = texts[at - 1] == "(" and texts[at - 2] in ("L", "l", "ell")
                varied[token.text] += is_argument or "hat" in texts[at - 2 : at + 3]
            if place == 0 and statement.relations and _is_call(tokens, names):
                functions[tokens[0].text] = None
    for word in [w for w in letters if re.fullmatch("[a-zA-Z]i", w) and w not in ("pi", "xi")]:
        indexed[word[0]] += letters.pop(word)
    aliases = _aliases(problem, names, letters, +indexed, +varied)
    taken = names.stems | _RESERVED | _SPECIAL | {*functions, *aliases}
    own = [Sym(letter) for letter in letters if len(letter) == 1 and letter not in taken]
    own += [Sym(f"{letter}_i") for letter in +indexed if letter not in taken]
    return replace(
        names,
        symbols=(*names.symbols, *own),
        functions=(*names.functions, *functions),
        aliases=aliases,
    )


def _tokens(text: str, names: Names) -> list[Piece]:
    try:
        return tokenize(text, names)
    except Error:
        return []


def _is_call(tokens: list[Piece], names: Names) -> bool:
    """Whether a left side is g(θ), or p(x) where p is also a parameter."""
    texts = [token.text for token in tokens]
    if len(tokens) < 4 or tokens[0].kind != "NAME" or texts[1] != "(" or texts[-1] != ")":
        return False
    if {"+", "-", "("} & {*texts[2:]} or texts[0] in _RESERVED | _SPECIAL:
        return False
    return texts[0] not in names.stems or (texts[0] == "p" and texts[2] in names.columns)


def _aliases(
    problem: Problem,
    names: Names,
    letters: Counter[str],
    indexed: Counter[str],
    varied: Counter[str],
) -> dict[str, str]:
    """The letters that stand in for the variable or the parameter, if those never occur."""
    aliases = {"Theta": "theta"} if "theta" in names.declared else {}
    if len(problem.samples) == 1:
        variable = problem.samples[0].variable.name
        others = [
            name for name in indexed if name not in names.stems and name not in ("n", "delta", "f")
        ]
        if others and not {variable, variable.swapcase()} & {*indexed}:
            aliases |= dict.fromkeys([others[0], others[0].swapcase()], variable)
    if (
        len(problem.unknowns) == 1
        and (name := problem.unknowns[0].name.split("^")[0]) not in letters
    ):
        others = [each for each, _ in varied.most_common() if each not in names.stems]
        aliases |= dict.fromkeys(others[:1], name)
    return {alias: name for alias, name in aliases.items() if alias not in names.stems}
