"""A result and its template become a part: a title and blocks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from symmle.notation.printing import Style
from symmle.render.blocks import Heading, Inlines, Part
from symmle.render.functions import DRAFT, Draft, Title, listing
from symmle.render.library import library
from symmle.render.settings import Settings
from symmle.results.steps import Derivation, Step

# With `blanks`, these kinds stay whole: a student works from them.
_NEVER_BLANK = frozenset(["model", "grid", "plot"])


def word(
    name: str, facts: Mapping[str, Any], settings: Settings, notation: Mapping[str, str] = {}
) -> Part:
    """Word documents/<name>.j2. `notation` is the problem's."""
    templates = library(settings.templates)
    words = templates.words
    draft = Draft(words["words"])
    shared = {"style": settings.style, "detail": settings.detail, "words": words["words"]}

    def heading(step: Step) -> str:
        if step.over:
            return words["headings"]["over"].replace("{}", listing(step.over))
        return words["headings"].get(step.kind, step.kind)

    def steps(steps: Iterable[Step], level: int = 1) -> str:
        paragraphs, section = [], None
        for step in steps:
            draft.blanks = settings.blanks and step.kind not in _NEVER_BLANK
            text = templates.render(f"steps/{step.rule}.j2", {**shared, **step.facts})
            if level and text.strip() and (step.over or step.kind) != section:
                section = step.over or step.kind
                paragraphs.append(draft.mark(Heading(draft.inlines(heading(step)), level)))
            paragraphs.append(text)
        draft.blanks = False
        return "\n\n".join(paragraphs)

    token = DRAFT.set(draft)
    try:
        text = templates.render(f"documents/{name}.j2", {**shared, "steps": steps, **facts})
    finally:
        DRAFT.reset(token)
    found = draft.blocks(text)
    title: Inlines = next((item.content for item in found if isinstance(item, Title)), ())
    blocks = tuple([item for item in found if not isinstance(item, Title)])
    return Part(title, blocks, replace(Style.of(notation), words=words["words"]))


def word_derivation(derivation: Derivation, settings: Settings) -> Part:
    return word("derivation", {"derivation": derivation}, settings, derivation.notation)
