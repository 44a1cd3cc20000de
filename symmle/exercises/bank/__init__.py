"""The exercises that come with symmle."""

from __future__ import annotations

from pathlib import Path


def files() -> dict[str, Path]:
    """Each exercise's problem file, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def topic(path: Path) -> str:
    """What an exercise practises, as the comment that opens its file says."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
