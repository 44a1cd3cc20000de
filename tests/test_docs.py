"""The examples in the README and in docs/ run, and print what they show."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(`{3,})(\w+)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
SAVED = re.compile(r"# (\S+\.\w+)\n")


def run(command):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "PATH": path},
        check=False,
    )
    assert "Traceback" not in done.stdout, done.stdout
    return done


def run_console(transcript):
    for entry in re.split(r"^\$ ", transcript.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = entry.splitlines()
        done = run(command)
        assert shown or done.returncode == 0, f"{command}\n{done.stdout}"
        printed = " ".join(done.stdout.split())
        for line in shown:
            assert line.strip() in ("...", "…") or " ".join(line.split()) in printed, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    source = page.read_text(encoding="utf-8")
    scope = {}
    for _, language, body in BLOCK.findall(source):
        if language == "python":
            exec(body, scope)
        elif language == "console":
            run_console(body)
        elif saved := SAVED.match(body):
            path = tmp_path / saved[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(body[saved.end() :], encoding="utf-8")
    for link in re.findall(r"\]\((?!\w+:)([^)#]+)", BLOCK.sub("", source)):
        assert (page.parent / link).exists()
