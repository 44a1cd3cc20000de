"""A class's files, and the marking of one in a worker process."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from symmle.api.checking import assess
from symmle.api.deriving import load
from symmle.homework.marks import Weights
from symmle.problem.files import read_text
from symmle.problem.records import Problem
from symmle.results.marks import Marked

if TYPE_CHECKING:
    from symmle.exercises.marking import Register

SUFFIXES = (".tex", ".ltx", ".rnw", ".md", ".markdown", ".rmd", ".qmd", ".ipynb", ".txt")


class Submission(Struct, frozen=True):
    """A file, or `text` that came without one."""

    file: str | None
    text: str | None = None


def listed(paths: Iterable[str]) -> tuple[list[str], list[str]]:
    """The files to check, with each folder opened, and the files in folders that are skipped."""
    chosen: list[str] = []
    skipped: list[str] = []
    for path in paths:
        if not Path(path).is_dir():
            chosen.append(path)
            continue
        for file in _below(path):
            (chosen if file.suffix.lower() in SUFFIXES else skipped).append(str(file))
    return chosen, skipped


def _below(folder: str) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


@cache
def register(folder: Path) -> Register:
    from symmle.exercises.marking import Register

    return Register(folder)


def mark(
    submission: Submission, posed: Problem | Path, hints: bool, weights: Weights
) -> list[Marked]:
    """`posed` is the problem, or the folder of exercises in which to find the student's."""
    file = submission.file
    text = read_text(file or "") if submission.text is None else submission.text
    if isinstance(posed, Problem):
        return [assess(posed, text, file, hints, weights)]
    assignments = register(posed).assignments(Path(file or "-"), text)
    return [
        replace(
            assess(load(each.problem), each.text, file, hints, weights),
            exercise=each.exercise if len(assignments) > 1 else None,
            variant=each.variant,
        )
        for each in assignments
    ]
