"""Marked solutions as documents and as Gradescope's results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from symmle.notation.tree import Sym
from symmle.render.blocks import Part
from symmle.render.compose import Document, compose
from symmle.render.data import feedback_record, json_line
from symmle.render.gradebook import gradebook
from symmle.render.library import library
from symmle.render.settings import Settings
from symmle.render.wording import word
from symmle.results.marks import Marked
from symmle.results.steps import Table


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
            return Document("".join(json_line(feedback_record(marked)) for marked in solutions))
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
                    f"{m.score:g}" if m.feedback else "",
                )
                for m in solutions
            ),
        ),
    }
    return word("class", {**figures, **words}, settings)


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
