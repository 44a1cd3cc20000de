"""What a user can ask of a derivation besides the problem."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

Detail = Literal["brief", "normal", "full"]


class Options(Struct, frozen=True):
    """`extras` are the sections of `--with`, and `level` is the intervals' confidence level."""

    general: bool = False
    style: Literal["solution", "notes"] = "solution"
    detail: Detail = "normal"
    extras: tuple[str, ...] = ()
    level: float = 0.95
