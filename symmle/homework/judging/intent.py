"""What a writer means by θ = …: the final answer, a root on the way, or a value to try."""

from __future__ import annotations

import re

from symmle.homework.bench import Bench
from symmle.homework.judging.chains import Link
from symmle.homework.reading import cues
from symmle.notation import build, sets
from symmle.notation.tree import INF, Finite, Neg, Node, Sym


def is_aside(link: Link, bench: Bench) -> bool:
    """Whether another kind of estimate is meant, such as the MLE beside a MAP estimate."""
    prose, name = f"{link.statement.lead} {link.statement.after}", link.chain.head.text
    if cues.OTHER_ESTIMATE.search(prose) or re.search("MO?M|mo?m", name):
        return True
    is_plain = cues.WITHOUT_PRIOR.search(prose) or re.search("ML|ml", name)
    return bool(bench.problem.priors and is_plain and not re.search("MAP|map", name))


def is_substitute(link: Link, bench: Bench) -> bool:
    """Whether an estimate of another kind has the hat, and so is the answer unless one follows."""
    statement, head = link.statement, link.chain.head
    is_plain = _is_hatted(link, bench) and not re.search("MO?M|mo?m|tilde", head.text)
    return is_plain and bool(cues.OTHER_ESTIMATE.search(f"{statement.lead} {statement.after}"))


def is_final(link: Link, bench: Bench) -> bool:
    """Whether the value is offered as the estimate."""
    statement = link.statement
    is_marked = _is_hatted(link, bench) or cues.FINAL.search(f"{statement.lead} {statement.after}")
    return bool(is_marked) and not (
        cues.REJECTING.search(statement.around) or is_aside(link, bench)
    )


def is_tried(link: Link, symbol: Sym, values: list[Node], bench: Bench) -> bool:
    """Whether a value is only looked at, as an end of the range or a trial value is."""
    statement = link.statement
    if is_aside(link, bench):
        return True
    if values[0] in (INF, Neg(INF)):
        return not bench.exists.any() or not is_final(link, bench)
    is_number = all(build.literal(value) is not None for value in values)
    if _is_hatted(link, bench):
        return link.hedged and is_number and bool(cues.REJECTING.search(statement.around))
    is_cued = cues.TRYING.search(
        statement.around if statement.before == "and" else statement.before
    )
    if is_final(link, bench) and not is_cued:
        return False
    allowed = next(q.range for q in bench.problem.parameters if q.symbol == symbol)
    hull = sets.ends(allowed)
    is_discussed = bool(statement.around.strip()) or link.introduces
    if is_discussed and all(
        any(bench.same(x, end) for end in (hull.low, hull.high)) for x in values
    ):
        return True
    is_listed = isinstance(allowed, Finite) or (sets.is_discrete(allowed) and len(values) > 1)
    return is_number and bool(is_listed or is_cued or link.introduces)


def _is_hatted(link: Link, bench: Bench) -> bool:
    head = link.chain.head.first
    return head is not None and head.node.has(*bench.hats)
