"""Marked solutions as documents, as JSON, as a gradebook and as Gradescope's results."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from symmle.notation.printing import plain
from symmle.notation.tree import Node, Sym
from symmle.render.blocks import Part
from symmle.render.compose import Document, compose
from symmle.render.data import json_line
from symmle.render.library import library
from symmle.render.settings import Settings
from symmle.render.wording import word
from symmle.results.claims import Counterexample
from symmle.results.feedback import Checked
from symmle.results.marks import Marked
from symmle.results.steps import Table

_FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet would run a cell that starts so


def without_answers(marked: Marked) -> Marked:
    """Only the place and the kind of each mistake. A counterexample would show a true value."""
    if marked.feedback is None:
        return marked
    claims = tuple(replace(c, expected=None, counterexample=None) for c in marked.feedback.claims)
    return replace(marked, feedback=replace(marked.feedback, claims=claims))


def document(
    solutions: Sequence[Marked], settings: Settings, notation: Mapping[str, str] = {}
) -> Document:
    match settings.format:
        case "json":
            return Document("".join(json_line(record(marked)) for marked in solutions))
        case "csv":
            return Document(gradebook(solutions))
        case "gradescope":
            return Document(json_line(gradescope(solutions, settings, notation)))
    parts = [word("feedback", facts(m, settings), settings, notation) for m in solutions]
    if len(parts) == 1:
        return compose(parts, settings)
    title = library(settings.templates).words["feedback"]["title"]
    return compose([_summary(solutions, settings), *parts], settings, title)


def _vocabulary(settings: Settings) -> dict[str, Mapping[str, str]]:
    words = library(settings.templates).words
    return {table: words[table] for table in ("stages", "standings", "verdicts", "mistakes")}


def _figure(score: float) -> str:
    return f"{score:g}"


def facts(marked: Marked, settings: Settings) -> dict[str, Any]:
    """What the templates of one solution's feedback are given."""
    words = _vocabulary(settings)
    rows = tuple(
        (words["stages"][m.stage], words["standings"][m.standing], f"{m.score:g} / {m.weight:g}")
        for m in marked.marks
        if m.weight
    )
    return {"marked": marked, "marks": Table((), rows), "symbol": Sym, **words}


def _summary(solutions: Sequence[Marked], settings: Settings) -> Part:
    words = _vocabulary(settings)
    checked = [marked for marked in solutions if marked.feedback is not None]
    common = Counter(mistake for marked in solutions for mistake in marked.mistakes).most_common()
    stages = zip(*(marked.marks for marked in checked), strict=True)
    figures = {
        "count": len(solutions),
        "tally": Counter(marked.verdict for marked in solutions).most_common(),
        "reviews": sum(marked.needs_review for marked in solutions),
        "common": Table((), tuple((str(n), name, words["mistakes"][name]) for name, n in common)),
        "means": Table(
            (),
            tuple(
                (
                    words["stages"][marks[0].stage],
                    f"{sum(m.score for m in marks) / len(marks):.2f} / {marks[0].weight:g}",
                )
                for marks in stages
                if marks[0].weight
            ),
        ),
        "results": Table(
            (),
            tuple(
                (
                    m.name,
                    words["verdicts"][m.verdict],
                    str(m.first_error or ""),
                    _figure(m.score) if m.feedback else "",
                )
                for m in solutions
            ),
        ),
    }
    return word("class", {**figures, **words}, settings)


def record(marked: Marked) -> dict[str, Any]:
    feedback = marked.feedback
    return {
        "file": marked.file,
        "verdict": marked.verdict,
        "first_error": marked.first_error,
        "claims": [_claim(claim) for claim in feedback.claims] if feedback else [],
        "stages": list(feedback.stages) if feedback else [],
        "marks": {mark.stage: mark.score for mark in marked.marks} if feedback else {},
        "score": marked.score if feedback else None,
        "max_score": marked.maximum,
        "message": marked.message,
        **({"exercise": marked.exercise, "variant": marked.variant} if marked.variant else {}),
    }


def _plain(node: Node | None) -> str | None:
    return None if node is None else plain(node)


def _claim(claim: Checked) -> dict[str, Any]:
    where_they_apply = {
        "stage": claim.stage,
        "notes": list(claim.notes) or None,
        "mistake": claim.mistake,
        "counterexample": claim.counterexample and _counterexample(claim.counterexample),
        "expected": _plain(claim.expected),
        "affects_estimate": claim.affects_estimate if claim.verdict == "wrong" else None,
        "reason": claim.reason,
    }
    return {
        "line": claim.line,
        "text": claim.text,
        "read_as": _plain(claim.read_as),
        "verdict": claim.verdict,
        **{key: value for key, value in where_they_apply.items() if value is not None},
    }


def _counterexample(found: Counterexample) -> dict[str, Any]:
    return {
        "values": {plain(name): plain(value) for name, value in found.values},
        "samples": {name: list(map(plain, values)) for name, values in found.samples},
        "left": _plain(found.left),
        "right": _plain(found.right),
    }


def _inert(text: str) -> str:
    """Text that a spreadsheet shows as it is, and that a file name cannot make invalid."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def gradebook(solutions: Sequence[Marked]) -> str:
    """One row for each file. One that could not be checked has empty marks rather than zeros."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    stages = [mark.stage for mark in solutions[0].marks]
    writer.writerow(
        [
            "file",
            "verdict",
            "score",
            "max_score",
            *stages,
            "first_error",
            "mistakes",
            "review",
            "message",
        ]
    )
    for marked in solutions:
        scores = [marked.score, marked.maximum, *(mark.score for mark in marked.marks)]
        writer.writerow(
            [
                _inert(marked.name),
                marked.verdict,
                *(_figure(score) if marked.feedback else "" for score in scores),
                marked.first_error,
                " ".join(marked.mistakes),
                "yes" if marked.needs_review else "",
                _inert(marked.message or ""),
            ]
        )
    return stream.getvalue()


def gradescope(
    solutions: Sequence[Marked], settings: Settings, notation: Mapping[str, str]
) -> dict[str, Any]:
    """results.json for one student. All is "text", so that nothing they wrote is taken for HTML."""
    as_text, words = replace(settings, format="text", output=None), _vocabulary(settings)
    return {
        "score": sum(marked.score for marked in solutions),
        "output": "\n".join(str(document([m], as_text, notation).content) for m in solutions),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": [
            {
                "name": ": ".join(filter(None, [marked.exercise, words["stages"][mark.stage]])),
                "score": mark.score,
                "max_score": mark.weight,
                "status": "passed" if mark.score == mark.weight else "failed",
                "output": words["standings"][mark.standing],
            }
            for marked in solutions
            for mark in marked.marks
            if mark.weight
        ],
    }
