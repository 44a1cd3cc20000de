"""Applying a faulty rule to a tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from symmle.notation.tree import Node

Rule = Callable[[Node], Iterable[Node]]  # what a faulty rule can make of one subtree
Attempt = tuple[str, Node]  # a mistake's identifier, and the formula that it leads to

_MAX_SITES = 40


def at_each_site(node: Node, rule: Rule) -> Iterator[Node]:
    """The tree with the rule applied at one place, for each place; then at all places."""
    found = list(islice(_once(node, rule), _MAX_SITES))
    yield from found
    if len(found) > 1:
        yield _everywhere(node, rule)


def _once(node: Node, rule: Rule) -> Iterator[Node]:
    yield from rule(node)
    children = node.children()
    for place, child in enumerate(children):
        for changed in _once(child, rule):
            yield _with_children(node, replaced(children, place, changed))


def _with_children(node: Node, children: Iterable[Node]) -> Node:
    supply = iter(children)
    return node.map(lambda _: next(supply))


def _everywhere(node: Node, rule: Rule) -> Node:
    return next(iter(rule(node)), None) or node.map(lambda child: _everywhere(child, rule))


def replaced(parts: tuple[Node, ...], place: int, *new: Node) -> tuple[Node, ...]:
    return (*parts[:place], *new, *parts[place + 1 :])


def attempts(forms: Iterable[Node], rules: Iterable[tuple[str, Rule]]) -> Iterator[Attempt]:
    """Each rule in turn, on each form of a formula."""
    forms = list(dict.fromkeys(forms))
    for name, rule in rules:
        for form in forms:
            yield from ((name, result) for result in at_each_site(form, rule))
