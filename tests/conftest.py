"""Fixtures for tests that need a program besides Python."""

import os
import shutil
import subprocess

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def program(name):
    """The program's path. Without it a test skips, except in CI, which installs them all."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@pytest.fixture(scope="session")
def chromium():
    return program("chromium")


@pytest.fixture
def pdflatex(tmp_path):
    """A function that compiles a LaTeX document in `tmp_path` and returns the log."""
    path = program("pdflatex")

    def compile_(source):
        (tmp_path / "document.tex").write_text(source, encoding="utf-8")
        command = [path, "-interaction=nonstopmode", "-halt-on-error", "document.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log[-2000:]
        return log

    return compile_
