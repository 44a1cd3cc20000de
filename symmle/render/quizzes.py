"""Numerical questions for learning platforms: Moodle XML, and the QTI 1.2 of Canvas."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from hashlib import sha256
from xml.etree.ElementTree import Element, indent, tostring

from msgspec import Struct

_CANVAS_STEP = Decimal("0.0001")  # Canvas keeps four decimals of a numerical answer
_WIDE = Context(prec=400)


class Question(Struct, frozen=True):
    """`text` and `feedback` are HTML."""

    name: str
    text: str
    feedback: str
    answer: Decimal
    tolerance: Decimal
    points: Decimal


Pools = Mapping[str, Sequence[Question]]  # variants of one question, of which a student gets one


def _tag(name: str, /, *content: Element | str | Decimal, **attributes: str) -> Element:
    element = Element(name, attributes)
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        else:
            element.text = item if isinstance(item, str) else f"{item:f}"
    return element


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def moodle(pools: Pools) -> str:
    """One category for each pool."""
    quiz = _tag("quiz")
    for name, questions in pools.items():
        # In a category's path a slash is doubled.
        path = _tag("text", "$course$/top/symmle/" + name.replace("/", "//"))
        quiz.append(_tag("question", _tag("category", path), type="category"))
        quiz.extend(
            _tag(
                "question",
                _tag("name", _tag("text", question.name)),
                _tag("questiontext", _tag("text", question.text), format="html"),
                _tag("generalfeedback", _tag("text", question.feedback), format="html"),
                _tag("defaultgrade", question.points),
                _tag(
                    "answer",
                    _tag("text", question.answer),
                    _tag("tolerance", question.tolerance),
                    fraction="100",
                ),
                type="numerical",
            )
            for question in questions
        )
    return _document(quiz)


def qti(pools: Pools, title: str) -> bytes:
    """A quiz with one question group for each pool, as a zipped package."""
    groups = [_group(name, questions) for name, questions in pools.items()]
    quiz = _identifier(*(group.attrib["ident"] for group in groups))
    path, about = f"{quiz}/{quiz}.xml", f"{quiz}/assessment_meta.xml"
    assessment = _tag(
        "assessment", _tag("section", *groups, ident="root_section"), ident=quiz, title=title
    )
    details = _tag(
        "quiz",
        _tag("title", title),
        _tag("quiz_type", "assignment"),
        _tag(
            "points_possible", sum((questions[0].points for questions in pools.values()), Decimal())
        ),
        identifier=quiz,
        xmlns="http://canvas.instructure.com/xsd/cccv1p0",
    )
    resources = _tag(
        "resources",
        _tag(
            "resource",
            _tag("file", href=path),
            _tag("dependency", identifierref=f"{quiz}_meta"),
            identifier=quiz,
            type="imsqti_xmlv1p2",
        ),
        _tag(
            "resource",
            _tag("file", href=about),
            identifier=f"{quiz}_meta",
            href=about,
            type="associatedcontent/imscc_xmlv1p1/learning-application-resource",
        ),
    )
    manifest = _tag(
        "manifest",
        _tag("metadata", _tag("schema", "IMS Content"), _tag("schemaversion", "1.1.3")),
        _tag("organizations"),
        resources,
        identifier=f"{quiz}_manifest",
        xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1",
    )
    body = _tag("questestinterop", assessment, xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2")
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        for name, root in (("imsmanifest.xml", manifest), (path, body), (about, details)):
            member = zipfile.ZipInfo(name)  # dated 1980, so that the bytes do not vary
            member.external_attr = 0o644 << 16
            archive.writestr(member, _document(root), zipfile.ZIP_DEFLATED)
    return package.getvalue()


def _identifier(*content: str) -> str:
    """An identifier that follows the content: stable for one set, and different between sets."""
    return "symmle_" + sha256("\0".join(content).encode()).hexdigest()[:24]


def _group(name: str, questions: Sequence[Question]) -> Element:
    items = [_item(question) for question in questions]
    points = _tag("selection_extension", _tag("points_per_item", questions[0].points))
    selection = _tag("selection_ordering", _tag("selection", _tag("selection_number", "1"), points))
    ident = _identifier(name, *(item.attrib["ident"] for item in items))
    return _tag("section", selection, *items, ident=ident, title=name)


def _item(question: Question) -> Element:
    def field(label: str, entry: str | Decimal) -> Element:
        return _tag("qtimetadatafield", _tag("fieldlabel", label), _tag("fieldentry", entry))

    def material(html: str) -> Element:
        return _tag("material", _tag("mattext", f"<div>{html}</div>", texttype="text/html"))

    def rule(condition: Sequence[Element], effect: Element, go_on: str) -> Element:
        return _tag(
            "respcondition", _tag("conditionvar", *condition), effect, **{"continue": go_on}
        )

    low = (question.answer - question.tolerance).quantize(_CANVAS_STEP, ROUND_FLOOR, _WIDE)
    high = (question.answer + question.tolerance).quantize(_CANVAS_STEP, ROUND_CEILING, _WIDE)
    within = [
        _tag("vargte", low, respident="response1"),
        _tag("varlte", high, respident="response1"),
    ]
    blank = _tag("render_fib", _tag("response_label", ident="answer1"), fibtype="Decimal")
    score = _tag("decvar", maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal")
    fields = field("question_type", "numerical_question"), field("points_possible", question.points)
    return _tag(
        "item",
        _tag("itemmetadata", _tag("qtimetadata", *fields)),
        _tag(
            "presentation",
            material(question.text),
            _tag("response_str", blank, ident="response1", rcardinality="Single"),
        ),
        _tag(
            "resprocessing",
            _tag("outcomes", score),
            rule(
                [_tag("other")],
                _tag("displayfeedback", feedbacktype="Response", linkrefid="general_fb"),
                "Yes",
            ),
            rule(within, _tag("setvar", "100", action="Set", varname="SCORE"), "No"),
        ),
        _tag("itemfeedback", _tag("flow_mat", material(question.feedback)), ident="general_fb"),
        ident=_identifier(question.name, question.text),
        title=question.name,
    )
