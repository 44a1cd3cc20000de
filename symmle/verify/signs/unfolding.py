"""A domain's definitions, written out."""

from __future__ import annotations

from collections.abc import Mapping

from symmle.errors import Unsolved
from symmle.notation import build as b
from symmle.notation import tree
from symmle.notation.calculus import derivative
from symmle.notation.tree import Deriv, Fn, Node, Sym
from symmle.results.claims import Domain
from symmle.verify.signs.balls import bind


def meanings(domain: Domain) -> dict[Node, Node]:
    """The definitions, with the sizes of the data and the symbols that have one value."""
    found: dict[Node, Node] = {
        symbol: values.items[0]
        for symbol, values in domain.ranges.items()
        if isinstance(values, tree.Finite) and len(values.items) == 1
    }
    for space in domain.samples:
        if space.rows is not None:
            found[space.scope.size] = b.number(space.rows.size)
    return {**found, **domain.definitions}


class Unfolder:
    def __init__(self, definitions: Mapping[Node, Node]) -> None:
        self.definitions = definitions
        self._done: dict[Node, Node] = {}

    def __call__(self, node: Node) -> Node:
        """The node with definitions and derivatives written out."""
        found = self._done.get(node)
        if found is None:
            self._done[node] = node  # a definition that holds itself stops here
            found = self._done[node] = self._unfold(node)
        return found

    def _unfold(self, node: Node) -> Node:
        if node in self.definitions:
            return self(self.definitions[node])
        match node:
            case Sym() | tree.Num() | tree.Big() | tree.Limit() | tree.Moment():
                return node
            case Deriv(body, by, _, at_value):
                values: dict[Node, Node] = {symbol: symbol for symbol in by}
                return self._applied(node, body, by, {**values, by[0]: at_value or by[0]})
            case Fn(name, args, given, primes):
                for head, body in self.definitions.items():
                    if isinstance(head, Fn) and (head.name, head.primes) == (name, 0):
                        variables = head.args + head.given
                        if len(variables) == len(args + given):
                            values = dict(zip(variables, args + given, strict=True))
                            return self._applied(node, body, variables[:1] * primes, values)
                return node
        return node.map(self)

    def _applied(
        self, node: Node, body: Node, by: tuple[Node, ...], values: Mapping[Node, Node]
    ) -> Node:
        """A function's body or its derivative, worked out before the variables take values."""
        hidden = {
            *values,
            *(
                head
                for head in self.definitions
                if isinstance(node, Fn) and isinstance(head, Fn) and head.name == node.name
            ),
        }
        body = Unfolder({k: v for k, v in self.definitions.items() if k not in hidden})(body)
        if any(isinstance(part, Fn | Deriv | tree.Moment) for part in tree.walk(body)):
            return node
        try:
            for variable in by:
                assert isinstance(variable, Sym)
                body = derivative(body, variable)
        except Unsolved:
            return node
        return bind(body, {variable: self(value) for variable, value in values.items()})
