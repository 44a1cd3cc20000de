"""Check symmle's own documents as homework: as they are, and with one line made false.

Usage: python benchmarks/round_trip.py [--seed N] PROBLEM...
"""

import argparse
import random
import re
from collections import Counter

import symmle
from symmle.homework import check

FORMATS = {"markdown": "work.md", "latex": "work.tex"}
DISPLAY = re.compile(r"\$\$.*?\$\$|\\\[.*?\\\]|\\begin\{align\*\}.*?\\end\{align\*\}", re.DOTALL)
LAST_SIDE = re.compile(r"(?<!\\)(?:=|\\approx) ([^=\n]*)$", re.MULTILINE)
# A sign between terms, or the first digit of a number that is no subscript.
SLIP = re.compile(r" [-+] |(?<![\w.])(?<!_[{(])(?<!\\\[)[1-8]")


def corrupted(text: str, chance: random.Random) -> tuple[str, int] | None:
    """The document with a sign or a digit changed in one displayed equation, and that line."""
    slips = [
        slip
        for display in DISPLAY.finditer(text)
        for side in LAST_SIDE.finditer(text, *display.span())
        if side[1].count("{") == side[1].count("}") and "\\text" not in side[1]
        for slip in SLIP.finditer(text, *side.span(1))
    ]
    if not slips:
        return None
    slip = chance.choice(slips)
    new = {" + ": " - ", " - ": " + "}.get(slip[0]) or str(int(slip[0]) + 1)
    return text[: slip.start()] + new + text[slip.end() :], text.count("\n", 0, slip.start()) + 1


def measure(paths: list[str], seed: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    for path in paths:
        try:
            problem = symmle.load(path)
            derivation = symmle.derive(problem)
        except symmle.Error:
            continue
        for form, name in FORMATS.items() if derivation.outcome != "unsolved" else ():
            text = derivation.render(form)
            feedback = check(problem, text, name)
            tally.update(documents=1, correct=feedback.verdict == "correct")
            if feedback.verdict != "correct":
                print(f"{path}, {form}: {feedback.verdict} {feedback.first_error or ''}")
            if changed := corrupted(text, random.Random(f"{seed} {form} {len(text)}")):
                text, line = changed
                found = check(problem, text, name).first_error
                tally.update(corrupted=1, caught=found == line)
                if found != line:
                    print(
                        f"{path}, {form}: blamed {found} for {line}: {text.splitlines()[line - 1]}"
                    )
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tally = measure(options.problems, options.seed)
    print("{correct} of {documents} documents check as correct".format_map(tally))
    print("{caught} of {corrupted} corruptions are caught at their line".format_map(tally))
