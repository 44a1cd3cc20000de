"""A problem set: every student's variants, as the files of one folder."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path

import msgspec
import tomli_w
from msgspec import Struct
from msgspec.structs import replace

from symmle.api import exercises_wording as wording
from symmle.api.result import Result
from symmle.errors import Error, ProblemError
from symmle.exercises.allotting import Request, Runner, allot
from symmle.exercises.marking import RECORD, Record, problem_file, read_record
from symmle.exercises.plans import Plan, read_plan
from symmle.exercises.roster import Student
from symmle.exercises.variants import Variant
from symmle.render import quizzes
from symmle.render.blocks import Part
from symmle.render.compose import compose
from symmle.render.library import library
from symmle.render.saving import check_free, save, unwritable
from symmle.render.settings import EXTENSIONS, Settings
from symmle.render.wording import word

Files = dict[str, str | bytes]  # by their paths in the folder

_ANSWERS = "answers.csv"
_SINGLE_FILES = {"moodle": "moodle.xml", "qti": "qti.zip", "json": "keys.json"}
_FOLDERS = ("sheets", "keys")


class Issued(Struct, frozen=True):
    """One variant, with whichever of its forms the format needs."""

    source: str
    values: Mapping[str, float]
    parts: tuple[Part, ...] = ()
    questions: Mapping[str, quizzes.Question] = {}
    json: str = ""


def write_set(
    problems: Sequence[str],
    students: Sequence[Student],
    folder: Path,
    request: Request,
    settings: Settings,
    run: Runner,
    force: bool = False,
) -> dict[str, int]:
    """Write the set, or nothing. Returns the number of different answers to each exercise."""
    plans = _plans(problems, run)
    names = tuple(plan.name for plan in plans)
    if not force:
        check_free(folder / path for path in _paths(names, students, settings.format))
    earlier = read_record(folder) if (folder / RECORD).is_file() else None
    ranked = _ranked(students, earlier if earlier and earlier.seed == request.seed else None)
    finish = partial(_issue, names=names, request=request, settings=settings)
    present = {student.key for student in students}
    issued = {
        student: variants
        for student, *variants in zip(
            ranked, *allot(plans, ranked, request, finish, run), strict=True
        )
        if student.key in present
    }
    files = _problems(names, issued) | _documents(issued, settings, run)
    left = tuple(student.key for student in ranked if student.key not in present)
    _store(folder, files, Record(request.seed, names, tuple(ranked), left), earlier)
    return {
        name: len({tuple(variants[number].values.values()) for variants in issued.values()})
        for number, name in enumerate(names)
    }


def _plans(problems: Sequence[str], run: Runner) -> list[Plan]:
    plans: list[Plan] = []
    for file, plan in zip(problems, run(read_plan, problems), strict=True):
        if isinstance(plan, Error):
            raise plan.within(file=file)
        if any(other.name == plan.name for other in plans):
            raise ProblemError(
                f"another exercise is also called {plan.name}; rename one", file=file
            )
        plans.append(plan)
    return plans


def _ranked(students: Sequence[Student], earlier: Record | None) -> list[Student]:
    """Those who already have variants come first, in their old order, and so keep them."""
    ranked = {student.key: student for student in (earlier.students if earlier else ())}
    return list((ranked | {student.key: student for student in students}).values())


def _paths(names: Sequence[str], students: Sequence[Student], format: str) -> list[str]:
    paths = [problem_file(student.variant, name) for student in students for name in names]
    if format in _SINGLE_FILES:
        return [_ANSWERS, RECORD, _SINGLE_FILES[format], *paths]
    documents = [_document_path(kind, student, format) for kind in _FOLDERS for student in students]
    return [_ANSWERS, RECORD, *documents, *paths]


def _document_path(kind: str, student: Student, format: str) -> str:
    return f"{kind}/{student.variant}{EXTENSIONS[format]}"


def _issue(
    plan: Plan,
    student: Student,
    variant: Variant,
    names: Sequence[str],
    request: Request,
    settings: Settings,
) -> Issued:
    derivation = replace(variant.derivation, file=problem_file(student.variant, plan.name))
    result = Result(variant.problem, derivation, request.options)
    issued = Issued(tomli_w.dumps(variant.entries), result.values)
    if settings.format == "json":
        return replace(issued, json=result.json())
    if settings.format in _SINGLE_FILES:
        return replace(
            issued, questions=wording.questions(plan, variant, student.variant, settings)
        )
    number = names.index(plan.name) + 1
    parts = (wording.statement(plan, variant, number, settings, key) for key in (False, True))
    return replace(issued, parts=tuple(parts))


def _problems(names: Sequence[str], issued: Mapping[Student, list[Issued]]) -> Files:
    files: Files = {}
    answers = io.StringIO()
    table = csv.writer(answers, lineterminator="\n")
    table.writerow(["variant", "file", "parameter", "value"])
    for student, variants in issued.items():
        for name, variant in zip(names, variants, strict=True):
            files[file := problem_file(student.variant, name)] = variant.source
            table.writerows([student.variant, file, *pair] for pair in variant.values.items())
    return files | {_ANSWERS: answers.getvalue()}


def _documents(issued: Mapping[Student, list[Issued]], settings: Settings, run: Runner) -> Files:
    if settings.format not in _SINGLE_FILES:
        files: Files = {}
        for papers in run(partial(_papers, settings=settings), list(issued.items())):
            if isinstance(papers, Error):
                raise papers
            files |= papers
        return files
    everything = [variant for variants in issued.values() for variant in variants]
    pools: dict[str, list[quizzes.Question]] = {}
    for variant in everything:
        for pool, question in variant.questions.items():
            pools.setdefault(pool, []).append(question)
    content: str | bytes
    if settings.format == "json":
        content = "".join(variant.json for variant in everything)
    elif settings.format == "moodle":
        content = quizzes.moodle(pools)
    else:
        content = quizzes.qti(pools, library(settings.templates).words["words"]["title"])
    return {_SINGLE_FILES[settings.format]: content}


def _papers(item: tuple[Student, list[Issued]], settings: Settings) -> Files:
    """One student's sheet and key."""
    student, variants = item
    files: Files = {}
    for key, kind in enumerate(_FOLDERS):
        parts = [variant.parts[key] for variant in variants]
        head = word("exercises/head", {"student": student, "key": bool(key)}, settings)
        blocks = tuple(block for part in (head, *parts) for block in part.blocks)
        document = compose([Part(head.title, blocks, parts[0].style)], settings)
        files[_document_path(kind, student, settings.format)] = document.content
    return files


def _digest(content: str | bytes) -> str:
    return sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def _store(folder: Path, files: Files, record: Record, earlier: Record | None) -> None:
    """Save the files, and remove those of an earlier set that would now mislead.

    Other formats of the same variants stay, and so does whatever the user has edited or added.
    """
    digests = {name: _digest(content) for name, content in files.items()}
    old = earlier.files if earlier else {}
    same = all(digests.get(name) == old[name] for name in old if name.startswith("problems/"))
    record = replace(record, files={**old, **digests} if same else digests)
    files[RECORD] = msgspec.json.format(msgspec.json.encode(record, order="sorted")) + b"\n"
    try:
        for parent in {(folder / name).parent for name in files}:
            parent.mkdir(parents=True, exist_ok=True)
        save({folder / name: content for name, content in files.items()})
        for path in [*folder.glob("*"), *folder.glob("*/*")] if not same else ():
            name = path.relative_to(folder).as_posix()
            if name in old and name not in files and _digest(path.read_bytes()) == old[name]:
                path.unlink()
    except OSError as error:
        raise unwritable(error.filename, error) from None
