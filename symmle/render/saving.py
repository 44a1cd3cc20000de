"""Writing files so that a failure or an interrupt never leaves half of one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from symmle.errors import OutputError


def save(files: Mapping[Path, str | bytes]) -> None:
    """Write every file under a temporary name, and only then move them all into place."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            if path.exists() and not path.is_file():
                path.write_bytes(data)  # a device or a pipe, which cannot be replaced
                continue
            target = Path(os.path.realpath(path))
            draft = target.with_name(f".symmle-{os.urandom(8).hex()}")
            drafts[draft] = target
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        for draft in drafts:
            if os.path.lexists(draft):
                draft.unlink()


def unwritable(path: Path | str, error: OSError) -> OutputError:
    return OutputError(f"cannot be written: {error.strerror}", file=str(path))


def check_free(paths: Iterable[Path]) -> None:
    """Refuse to go on if any of these is taken, even by a link that leads nowhere."""
    for path in paths:
        if os.path.lexists(path):
            raise OutputError("exists already; --force replaces it", file=str(path))
