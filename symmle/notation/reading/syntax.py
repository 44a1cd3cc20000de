"""Tokens to phrases, by the grammar in `grammar.lark`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedToken
from lark.lexer import Lexer
from msgspec.structs import replace

from symmle.errors import NotationError
from symmle.notation.reading.limits import MAX_NESTING, too_deep
from symmle.notation.reading.tokens import Piece

_TERMINALS = frozenset(
    {"BREAK", "ARROW", "OR", "AND", "SEPARATOR", "RELATION", "OVER", "SIGN"}
    | {"OPEN", "CLOSE", "FRACTION"}
)
_OPERAND_ENDS = frozenset({"NUMBER", "NAME", "CLOSE", "MARK", "DOTS", "QUOTED"})


def parse(tokens: list[Piece]) -> Piece:
    """The phrase that the tokens make. Each part is a token, or named after its grammar rule."""
    tokens = _pair_bars(_punctuate(_turn_brackets(tokens)))
    if not tokens:
        raise NotationError("the formula is empty", span=(0, 1))
    _check_brackets(tokens)
    try:
        phrase: Piece = _parser().parse(tokens)  # type: ignore[assignment]
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise NotationError("something must follow this", span=tokens[-1].span) from None
        raise NotationError(
            "something is missing before this", span=error.token.value.span
        ) from None
    return phrase


def ends_operand(token: Piece) -> bool:
    return token.kind in _OPERAND_ENDS or token.text in ("!", "'", "''")


def _turn_brackets(tokens: list[Piece]) -> list[Piece]:
    """Read the outward brackets of ]0, 1[ as the round ones of an open interval."""
    turned = list(tokens)
    for at, token in enumerate(tokens):
        if token.text == "]" and at and tokens[at - 1].text in ("in", "∪"):
            turned[at] = replace(token, kind="OPEN", text="(")
        elif token.text == "[" and [after.text for after in tokens[at + 1 : at + 2]] in ([], ["∪"]):
            turned[at] = replace(token, kind="CLOSE", text=")")
    return turned


def _punctuate(tokens: list[Piece]) -> list[Piece]:
    """Drop punctuation that ends a row, and supply the commas missing from `1, 2 ... n`."""
    kept: list[Piece] = []
    piecewise = any(token.kind == "BREAK" and token.text == "when" for token in tokens)
    for token, after in zip(tokens, [*tokens[1:], None], strict=False):
        ends_row = after is None or after.kind == "BREAK" or after.text == "cases"
        starts_cell = bool(kept) and kept[-1].kind == "BREAK"
        if token.kind in ("STOP", "SEPARATOR") and (ends_row or starts_cell):
            continue
        if token.kind == "STOP":
            token = replace(token, kind="SIGN", text="*")
        elif (
            token.text == "binomial"
            and kept
            and ends_operand(kept[-1])
            and after
            and after.kind in ("NUMBER", "NAME")
        ):
            token = replace(token, kind="OVER", text="choose")  # (10 choose 7)
        elif token.text == ";" and piecewise:
            token = replace(token, kind="BREAK", text="row")
        elif token.kind == "REDUCTION" and kept and kept[-1].text == "arg":
            token = replace(token, text="arg" + token.text, start=kept.pop().start)
        elif (
            len(kept) > 1
            and kept[-2].text == ","
            and {token.kind, kept[-1].kind} in ({"DOTS", "NUMBER"}, {"DOTS", "NAME"})
        ):
            kept.append(Piece("SEPARATOR", ",", token.start, token.start))
        kept.append(token)
    return kept


def _pair_bars(tokens: list[Piece]) -> list[Piece]:
    """Tell the bars of |x| from those of f(x | θ) and of ℓ′|_{θ = 0}."""
    waiting: list[list[int]] = [[]]  # the unpaired bars inside each open bracket
    for at, token in enumerate(tokens):
        if token.kind == "OPEN":
            waiting.append([])
        elif token.kind == "CLOSE" and len(waiting) > 1:
            waiting.pop()
        elif token.kind == "BAR":
            bars = waiting[-1]
            if tokens[at + 1 : at + 2] and tokens[at + 1].text == "_":
                tokens[at] = replace(token, kind="SIGN")
            elif bars and ends_operand(tokens[at - 1]):
                first = bars.pop()
                tokens[first] = replace(tokens[first], kind="OPEN")
                tokens[at] = replace(token, kind="CLOSE")
            else:
                bars.append(at)
                tokens[at] = replace(token, kind="SEPARATOR")
    return tokens


def _check_brackets(tokens: list[Piece]) -> None:
    opened: list[Piece] = []
    for token in tokens:
        if token.kind == "OPEN":
            opened.append(token)
            if len(opened) > MAX_NESTING:
                raise too_deep(token.span)
        elif token.kind == "CLOSE":
            if not opened:
                raise NotationError("this bracket was never opened", span=token.span)
            opened.pop()
    if opened:
        raise NotationError("this bracket is never closed", span=opened[-1].span)


class _Ready(Lexer):
    """Hands lark the tokens that are already made."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, pieces: list[Piece]) -> Iterator[Token]:  # type: ignore[override]
        for piece in pieces:
            token = Token(piece.kind if piece.kind in _TERMINALS else "ATOM", "_")
            token.value = piece
            yield token


class _Phrases(Transformer[Token, Piece]):
    def __default__(self, data: str, children: list[Any], meta: object) -> Any:
        if data.startswith("_"):  # a repetition, which lark splices into its parent
            return super().__default__(data, children, meta)  # type: ignore[no-untyped-call]
        parts = tuple([child.value if isinstance(child, Token) else child for child in children])
        if data == "start":
            return parts[0]
        text = parts[0].text + parts[2].text if data == "group" else ""
        nesting = max([part.nesting for part in parts]) + (data == "fraction")
        if nesting > MAX_NESTING:
            raise too_deep(parts[0].span)
        return Piece(str(data), text, parts[0].start, parts[-1].end, parts, nesting)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer=_Ready, transformer=_Phrases())
