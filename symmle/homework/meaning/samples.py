"""The ways in which a solution speaks of the sample and its model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from symmle.errors import Unsolved
from symmle.homework.meaning.guesses import trials_in
from symmle.homework.meaning.quantities import Quantity
from symmle.homework.trials import closed
from symmle.notation import build, sets
from symmle.notation.evaluate import over
from symmle.notation.order import infinite
from symmle.notation.tree import (
    ONE,
    ZERO,
    Big,
    Call,
    Dots,
    Fn,
    Item,
    Logic,
    Moment,
    Node,
    Num,
    Obs,
    Rel,
    Scope,
    Stat,
    Sym,
    substitute,
    walk,
)
from symmle.problem import likelihood
from symmle.problem.records import Group, Sample

if TYPE_CHECKING:
    from symmle.homework.meaning.resolving import Resolver

_MAX_UNROLLED = 30
_DRAW = Sym("draw")
STATUS = Sym("delta_i")  # 1 for an exact observation, 0 for a censored one


def single(node: Node) -> Node:
    """The formula with each xᵢ outside a sum as the plain x, which runs over the sample."""
    if isinstance(node, Obs):
        return Sym(node.column)
    if isinstance(node, Stat) or not any(isinstance(leaf, Obs) for leaf in node.leaves()):
        return node
    return node.map(single)


def _sample(scope: Scope, resolver: Resolver) -> Sample:
    return next(sample for sample in resolver.problem.samples if sample.scope == scope)


def _counts_groups(sample: Sample, resolver: Resolver) -> bool:
    """Whether n and the sums take in the censored and grouped observations, as many mean."""
    if not sample.groups:
        return False
    return not likelihood.has_exact(sample) or resolver.pick("groups", 2) == 1


def size(symbol: Sym, resolver: Resolver) -> Node:
    sample = next((s for s in resolver.problem.samples if s.scope.size == symbol), None)
    if sample is None:
        return symbol
    if _counts_groups(sample, resolver):
        exact = [symbol] if likelihood.has_exact(sample) else []
        return build.add(*exact, *(group.count for group in sample.groups))
    options = [symbol, *(trials_in(sample) if sample.rows and sample.rows.size == 1 else ())]
    return options[resolver.pick("trials", len(options))]


def variable(symbol: Sym, resolver: Resolver) -> Node | None:
    if symbol == STATUS:
        return symbol
    columns = {name for sample in resolver.problem.samples for name in sample.scope.columns}
    return symbol if symbol.name in columns and not symbol.accent else None


def derived(letter: str, resolver: Resolver) -> Sym | None:
    """The Yᵢ of a writer who has set Yᵢ = −ln Xᵢ, in either case."""
    names = [Sym(f"{each}_i") for each in (letter, letter.swapcase())]
    return next((name for name in names if name in resolver.glossary.values), None)


def statistic(node: Stat, resolver: Resolver) -> Node:
    sample, scope = _sample(node.scope, resolver), node.scope
    body = (
        likelihood.each(resolver.resolve(node.body), sample)
        if not _holds_moment(node.body)
        else resolver.resolve(node.body)
    )
    exact = Stat(node.op, substitute(body, {STATUS: ONE}), scope)
    if node.op not in ("sum", "count", "prod", "mean") or not _counts_groups(sample, resolver):
        return exact
    body = Call("indicator", (body,)) if node.op == "count" else body
    each = Obs(sample.variable.name, scope.index)
    values = [substitute(body, {each: _edge(g), STATUS: ZERO}) for g in sample.groups]
    pairs = zip(values, (group.count for group in sample.groups), strict=True)
    parts: list[Node] = [replace(exact, op="sum") if node.op == "mean" else exact]
    parts = parts if likelihood.has_exact(sample) else []
    if node.op == "prod":
        return build.mul(*parts, *(build.power(value, count) for value, count in pairs))
    total = build.add(*parts, *(build.mul(count, value) for value, count in pairs))
    return build.div(total, size(scope.size, resolver)) if node.op == "mean" else total


def _holds_moment(node: Node) -> bool:
    return any(isinstance(part, Moment) and part.op != "P" for part in walk(node))


def _edge(group: Group) -> Node:
    """The value at which a group is recorded: the 7 of x > 7."""
    if not isinstance(group.condition, Rel) or len(group.condition.sides) != 2:
        raise Unsolved("an observation that is known only to lie in an interval has no value")
    return min(group.condition.sides, key=lambda side: len(side.leaves()))


def item(node: Item, resolver: Resolver) -> Node:
    """x₂ is the second observation, or for a table of counts perhaps the second count."""
    name = Sym(f"{node.column}_{build.literal(node.position)}")
    if name in resolver.glossary.values:
        return resolver.resolve(name)
    sample = next(s for s in resolver.problem.samples if node.column in s.scope.columns)
    is_counted = sample.table and not (sample.rows and sample.rows.order) and not sample.general
    if is_counted and not node.ordered and isinstance(node.position, Num):
        return resolver.resolve(name)
    resolver.doubtful |= not node.ordered and bool(sample.groups or sample.summary)
    return node.map(resolver.resolve)


def big(node: Big, resolver: Resolver) -> Node:
    """A sum up to N or up to 6 may run over the sample, and one over p₁, …, pₖ is written out."""
    index = node.variable
    if node.op != "integral" and any(
        _is_member(leaf, index, resolver) for leaf in node.body.leaves()
    ):
        return resolver.resolve(_unrolled(node, resolver))
    if node.high == Dots() and resolver.problem.samples:
        node = replace(node, high=resolver.problem.samples[0].scope.size)
    low, high = resolver.resolve(node.low), resolver.resolve(node.high)
    items = [part for part in walk(node.body) if isinstance(part, Item) and part.position == index]
    for sample in resolver.problem.samples if low == ONE and node.op != "integral" else ():
        scope = sample.scope
        body = substitute(node.body, {x: Obs(x.column, scope.index) for x in items})
        is_own = all(x.column in scope.columns and not x.ordered for x in items)
        if is_own and not body.has(index):
            if resolver.bench.same(high, size(scope.size, resolver)):
                return resolver.resolve(Stat(node.op, body, scope))  # type: ignore[arg-type]
            if sample.general and items:
                raise Unsolved("the upper end of this sum is not the size of the sample")
    resolver.doubtful |= bool(items) and any(
        s.groups or not (s.rows and s.rows.order) for s in resolver.problem.samples
    )
    return Big(node.op, resolver.within(index, node.body), index, low, high)


def _is_member(leaf: Node, index: Sym, resolver: Resolver) -> bool:
    """Whether this is one of a numbered family of names, and no function of an observation."""
    if not isinstance(leaf, Sym) or leaf == STATUS:
        return False
    stem, _, label = leaf.name.partition("_")
    return label == index.name and derived(stem, resolver) is None


def numbered(node: Node, index: str, number: int) -> Node:
    """The formula with pⱼ, nⱼ and j itself at one value of the index."""
    if isinstance(node, Big) and node.variable.name == index:
        return node
    if isinstance(node, Sym) and node.name == index:
        return build.number(number)
    if isinstance(node, Sym) and node.name.endswith(f"_{index}"):
        return replace(node, name=f"{node.name[: -len(index)]}{number}")
    if isinstance(node, Obs) and node.index == index:
        return Item(node.column, build.number(number))
    return node.map(lambda part: numbered(part, index, number))


def free_indices(node: Node, stems: set[str]) -> Iterator[str]:
    """The j of each pⱼ that no sum binds, for the parameters p₁, p₂, … of these stems."""
    if isinstance(node, Sym):
        stem, _, index = node.name.partition("_")
        if stem in stems and index in ("i", "j", "k"):
            yield index
    for child in (*node.children(), *getattr(node, "by", ())):
        bound = node.variable.name if isinstance(node, Big) else None
        yield from (index for index in free_indices(child, stems) if index != bound)


def family(unknowns: tuple[Sym, ...]) -> list[int]:
    """The numbers of the parameters p₁, …, pₖ."""
    labels = [symbol.name.partition("_")[2] for symbol in unknowns]
    return [int(label) for label in labels if label.isdigit()]


def _unrolled(node: Big, resolver: Resolver) -> Node:
    """Σ nⱼ ln pⱼ over the parameters, or Σ k nₖ and Σ xᵢ fᵢ over a table of frequencies."""
    index, problem = node.variable, resolver.problem
    low, high = build.literal(node.low), build.literal(node.high)
    stems = {symbol.name.partition("_")[0] for symbol in resolver.bench.unknowns}
    items = [part for part in walk(node.body) if isinstance(part, Item) and part.position == index]
    rows = problem.samples[0].rows if problem.samples else None
    seen = sorted({*next(iter(rows.exact.values()))}) if rows and rows.exact else []
    numbers = family(resolver.bench.unknowns)
    if not any(free_indices(node.body, stems)):
        resolver.doubtful = True
        numbers = [int(value) for value in seen if value.denominator == 1 and value >= 0]
    if low is not None and high is not None and not items:
        numbers = list(range(int(low), int(min(high, low + _MAX_UNROLLED)) + 1))
    if not 0 < len(numbers) <= _MAX_UNROLLED:
        raise Unsolved("the range of this sum is not known")
    body = (
        node.body
        if any(free_indices(node.body, stems))
        else substitute(node.body, dict.fromkeys(items, index))
    )
    parts = [numbered(body, index.name, number) for number in numbers]
    return (build.add if node.op == "sum" else build.mul)(*parts)


def moment(node: Moment, resolver: Resolver) -> Node:
    """P(…), or the mean or variance of one observation or of an estimator."""
    if node.op == "P":
        return probability(Fn("P", (node.body,)), resolver)
    body, stated = resolver.resolve(node.body), resolver.glossary.values
    body = substitute(
        body, {hat: stated[hat][0].node for hat in resolver.bench.hats if hat in stated}
    )
    has_statistic = any(isinstance(part, Stat | Item) for part in walk(body))
    # With the data put in, nothing shows which numbers were random.
    resolver.doubtful |= has_statistic or not body.has(
        *(s.variable for s in resolver.problem.samples)
    )
    if not has_statistic:
        return Moment(node.op, single(body))
    from symmle.inference.sampling import spread

    found = spread(resolver.problem, body)
    return found.mean if node.op == "E" else found.variance


def probability(call: Fn, resolver: Resolver) -> Node:
    """f(xᵢ; θ), F(3), P(X > 3), or with the whole sample as its argument, the likelihood."""
    problem = resolver.problem
    args = (
        call.args
        if call.given
        else [a for a in call.args if not a.has(*resolver.bench.unknowns, *resolver.bench.hats)]
        or call.args
    )
    first, stem = args[0], call.name.split("_")[0]
    columns = {getattr(part, "column", getattr(part, "name", "")) for part in walk(first)}
    places = [at for at, s in enumerate(problem.samples) if s.variable.name in columns]
    places = places or [*range(len(problem.samples))]
    is_whole = len(args) > 1 or isinstance(first, Logic) or Dots() in walk(first)
    is_whole = is_whole and not (
        len(args) == 2 and problem.samples and problem.samples[0].covariates
    )
    is_vector = isinstance(first, Sym) or (
        isinstance(first, Rel)
        and first.sides[0] == first.sides[-1]
        and isinstance(first.sides[0], Sym)
    )
    is_unknown = (
        isinstance(first, Sym) and variable(first, resolver) is None and len(first.name) > 1
    )
    if (
        not places
        or is_whole
        or is_unknown
        or (is_vector and stem not in "FS" and resolver.pick(call, 2))
    ):
        resolver.doubtful |= is_unknown
        return resolver.quantity(Quantity("likelihood"))
    place = places[resolver.pick("sample", len(places))]
    sample = problem.samples[place]
    density = resolver.quantity(Quantity(f"density {place}"))
    if sample.truncated is not None and resolver.pick("truncated", 2):
        density = sample.density
    elif sample.truncated is not None:
        density = build.mul(density, Call("indicator", (sample.truncated,)))
    if stem in ("F", "S"):
        first = build.rel(sample.variable, "<=" if stem == "F" else ">", first)
    if not isinstance(first, Rel):
        return _density_at(density, sample, resolver.resolve(first))
    if first.relations == ("=",):
        return _density_at(density, sample, resolver.resolve(first.sides[1]))
    subject = 1 if len(first.sides) == 3 or not first.sides[0].leaves() else 0
    if not isinstance(first.sides[subject], Sym | Obs | Item):
        raise Unsolved("the probability of this event is not known")
    sides = [_DRAW if at == subject else resolver.resolve(x) for at, x in enumerate(first.sides)]
    event = Rel(tuple(sides), first.relations)
    return closed(_mass(substitute(density, {sample.variable: _DRAW}), sample, event), problem)


def _density_at(density: Node, sample: Sample, value: Node) -> Node:
    at: dict[Node, Node] = {sample.variable: value}
    if isinstance(value, Obs):
        at |= {Sym(name): Obs(name, value.index) for name in sample.scope.columns[1:]}
    return substitute(density, at)


def _mass(density: Node, sample: Sample, event: Rel) -> Node:
    values = None if sample.discrete else sets.solve_for(event, _DRAW)
    if values is None:
        return over(build.mul(Call("indicator", (event,)), density), _DRAW, sample.support)
    if not sets.pieces(values):
        return ZERO
    ends, whole = sets.ends(values), sets.ends(sample.support)
    low, high = (
        (whole.low if infinite(ends.low) else ends.low),
        (whole.high if infinite(ends.high) else ends.high),
    )
    return Big("integral", density, _DRAW, low, high)
