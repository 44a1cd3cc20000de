"""The exercises that come with symmle."""

from __future__ import annotations

from pathlib import Path


def files() -> dict[str, Path]:
    """Each exercise's problem file, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
