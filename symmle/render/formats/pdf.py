"""LaTeX to PDF, through the user's TeX."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from symmle.errors import LimitError, OutputError

_ENGINES = ("pdflatex", "xelatex", "lualatex")
_SECONDS = 300
# What these commands print is read from the files of the run before.
_NEEDS_SECOND_RUN = re.compile(r"\\tableofcontents|\\begin\{longtable\}|\{beamer\}")


def typeset(source: str) -> bytes:
    engine = next(filter(None, map(shutil.which, _ENGINES)), None)
    if engine is None:
        raise OutputError(
            "PDF output needs pdflatex, xelatex or lualatex on the PATH. Install TeX Live, MacTeX "
            "or MiKTeX; or use --to html and print the page from a browser."
        )
    command = [engine, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "out.tex"]
    with TemporaryDirectory() as folder:
        Path(folder, "out.tex").write_text(source, encoding="utf-8")
        for _ in range(2 if _NEEDS_SECOND_RUN.search(source) else 1):
            try:
                run = subprocess.run(
                    command,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=_SECONDS,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                raise LimitError(f"TeX did not finish in {_SECONDS} s") from None
            if run.returncode:
                log = run.stdout.decode(errors="replace")
                first = re.search(r"^! (.*)", log, re.MULTILINE)
                cause = first[1] if first else log[-300:]
                raise OutputError(f"{Path(engine).name} failed: {cause}")
        return Path(folder, "out.pdf").read_bytes()
