"""Feed the readers mangled input. Each must give a result or a symmle.Error, and nothing else.

python benchmarks/fuzz.py --count 100000
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import time
import tomllib
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from symmle.errors import Error
from symmle.homework import check
from symmle.notation.reading import Names, readings
from symmle.notation.reading.vocabulary import KEYWORDS, SIGNS, WORDS
from symmle.notation.tree import Scope, Sym
from symmle.problem import declare
from symmle.problem.records import Problem

SOLUTIONS = Path(__file__).parents[1] / "tests" / "homework" / "solutions" / "habits.toml"
CASES = list(tomllib.loads(SOLUTIONS.read_text(encoding="utf-8")).values())
TEXTS = [(case, kind) for case in CASES for kind in ("txt", "md", "tex") if kind in case]
FORMULAS = [f for case, kind in TEXTS for f in re.split(r"\$+|\n", case[kind]) if "=" in f]
PIECES = [
    *SIGNS,
    *WORDS,
    *KEYWORDS,
    *'xinpθλLfPEI0129 \n$²ᵢ½😀\0"',
    *r"\left \right \text{ \begin{cases} \end{cases} \begin{pmatrix} 0.5 1e9 10^9 x_i".split(),  # noqa: SIM905
]
ODD_VALUES = [0, -1, 2.5, float("nan"), True, "", [], {}, [[]], [1, "a"], {"a": [1]}]
SYMBOLS = tuple(map(Sym, ["theta", "lambda", "p", "mu", "sigma^2"]))
SLOW = 10  # seconds of CPU
SHARES = {"notation": 90, "problem": 8, "solution": 2}  # the slower readers get fewer inputs


def mangled(text: str, chance: random.Random) -> str:
    """The text with a few stretches deleted, repeated or replaced."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice([0, 0, 1, 1, 3, 8])
        new = chance.choice(["", text[start:end] * 2, chance.choice(PIECES), chance.choice(PIECES)])
        text = text[:start] + new + text[end:]
    return text


def mangled_value(value: Any, chance: random.Random) -> Any:
    if chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict) and value:
        key = chance.choice(list(value))
        return value | {key: mangled_value(value[key], chance)}
    if isinstance(value, list) and value:
        return [*value[1:], mangled_value(value[0], chance)]
    return mangled(str(value), chance)


@cache
def problem(at: int) -> Problem:
    return declare(TEXTS[at][0]["problem"])


def attempt(reader: str, chance: random.Random) -> tuple[object, Callable[[], object]]:
    """An input for one reader, and the call that reads it."""
    at = chance.randrange(len(TEXTS))
    case, kind = TEXTS[at]
    if reader == "problem":
        entries = case["problem"]
        key = chance.choice(list(entries))
        entries = entries | {key: mangled_value(entries[key], chance)}
        return entries, lambda: declare(entries)
    if reader == "solution":
        text = mangled(case[kind].replace(" ☚", ""), chance)
        return (case["problem"], text), lambda: check(problem(at), text, f"work.{kind}")
    noise = "".join(chance.choices(PIECES, k=chance.randrange(1, 9)))
    formula = mangled(chance.choice(FORMULAS), chance) if chance.random() < 0.7 else noise
    names = Names(SYMBOLS, (Scope(("x",)),), open=chance.random() < 0.7, functions=("L", "ell"))
    return formula, lambda: list(readings(formula, names))


def failures(
    count: int, seed: int, shares: dict[str, int] = SHARES
) -> Iterator[tuple[object, str]]:
    """Each input that was slow or raised something else than a symmle.Error, with the reason."""
    chance = random.Random(seed)
    for reader in chance.choices(list(shares), list(shares.values()), k=count):
        given, read = attempt(reader, chance)
        start = time.process_time()
        try:
            read()
        except Error:
            pass
        except Exception:
            yield given, traceback.format_exc(limit=-3)
        if (seconds := time.process_time() - start) > SLOW:
            yield given, f"took {seconds:.0f} s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=list(SHARES))
    options = parser.parse_args()
    seen: Counter[str] = Counter()
    for given, trace in failures(
        options.count, options.seed, {options.only: 1} if options.only else SHARES
    ):
        place = "\n".join(re.findall(r"File .*", trace)[-1:])
        seen[place] += 1
        if seen[place] == 1:
            print(f"{given!r}\n{trace}", flush=True)
    print(f"{options.count} inputs, {seen.total()} failures, {time.process_time():.0f} s of CPU")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main())
