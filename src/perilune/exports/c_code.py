"""A graph as C99 statements, in single precision, with fixed loops and no heap."""

import collections
import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from perilune.exports.graph import BOOL, FLOAT, INT, Node, needed_for
from perilune.sim.records import Array

TYPES = {FLOAT: "float", INT: "long", BOOL: "int"}  # an int may have only 16 bits
LINE, LONG_EXPRESSION = 100, 56  # characters; a longer expression gets a name
LARGEST = float(np.finfo(np.float32).max)
SMALLEST = 1e-37  # stands for a guard against division by zero that float32 cannot hold

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "equal": "=="}
_SIGNS |= {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_SIGNS |= {"not_equal": "!=", "logical_and": "&&", "logical_or": "||"}
_CALLS = {"absolute": "fabs", "power": "pow", "arcsin": "asin", "arccos": "acos"}
_CALLS |= {"arctan": "atan", "arctan2": "atan2", "rint": "rint"}
_CALLS |= {name: name for name in ("sqrt", "cbrt", "hypot", "sin", "cos", "tan", "tanh")}
_CALLS |= {name: name for name in ("exp", "expm1", "log", "log1p", "floor", "ceil", "copysign")}
_FORMS = {
    **{op: f"({{}} {sign} {{}})" for op, sign in _SIGNS.items()},
    "negative": "(-{})",
    "logical_not": "(!{})",
    "where": "({} ? {} : {})",
}
# On a Cortex-M4 these are two instructions, and fminf is a call. A NaN in `a` gives `b`.
# The template defines HIDDEN_NAN, which keeps that so under -ffast-math.
_HELPERS = {
    "minimum": "static float lesser(float a, float b) { return a < b && !HIDDEN_NAN(a) ? a : b; }",
    "maximum": "static float greater(float a, float b) { return a > b && !HIDDEN_NAN(a) ? a : b; }",
}

Index = tuple[str, ...]  # C expressions, one for each axis


def literal(value: float, kind: str = FLOAT) -> str:
    if kind != FLOAT:
        return str(int(value))
    if not abs(value) <= LARGEST:
        return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    return f"{np.float32(value) or np.float32(np.sign(value) * SMALLEST)!s}f"


def wrapped(items: Sequence[str], indent: str = "    ") -> str:
    each = max((LINE - len(indent)) // (max(map(len, items)) + 2), 1)
    lines = (indent + ", ".join(items[at : at + each]) for at in range(0, len(items), each))
    return ",\n".join(lines)


class Source:
    """The function bodies of one file, and the tables and helpers that they share."""

    def __init__(self) -> None:
        self.definitions: dict[object, str] = {}
        self.table_bytes = self.stack_bytes = 0
        self._tables: dict[object, str] = {}

    def body(self, outputs: Mapping[str, Node]) -> str:
        """Statements that assign each node to its variable or array, or `return` it."""
        body = _Body(self, outputs)
        self.stack_bytes = max(self.stack_bytes, body.stack_bytes)
        return "\n".join(body.lines)

    def table(self, values: Array, kind: str, role: str) -> str:
        if (key := (values.tobytes(), kind)) not in self._tables:
            name = self._tables[key] = f"{role}_{len(self._tables)}"
            element, size = TYPES[kind], 4
            if kind != FLOAT and values.min() >= 0 and values.max() < 1 << 15:
                element, size = ("unsigned char", 1) if values.max() < 1 << 8 else ("short", 2)
            self.table_bytes += size * values.size
            numbers = wrapped([literal(value, kind) for value in values.flat])
            start = f"static const {element} {name}[{values.size}]"
            self.definitions[key] = f"{start} = {{\n{numbers}\n}};"
        return self._tables[key]


class _Body:
    """An element is worked out where it is used, unless it is used more than once."""

    def __init__(self, source: Source, outputs: Mapping[str, Node]) -> None:
        self.source, self.stack_bytes, self.depth = source, 0, 1
        self.lines: list[str] = []
        self.names: dict[int, str] = {}  # of the nodes that are stored
        self.numbers = itertools.count()
        nodes = needed_for(outputs.values())
        uses = collections.Counter(_viewed(node).serial for node in outputs.values())
        for node in nodes:
            for arg in () if node.is_reshape else node.args:
                again = node.op in ("matmul", "view") or arg.size < node.size
                uses[_viewed(arg).serial] += 1 + (again and node.op != "concatenate")
            if node.is_reshape and _squeezed(node.shape) != _squeezed(node.args[0].shape):
                uses[node.args[0].serial] += 2
        for node in nodes:
            if node.op == "input" and node.shape:
                self.names[node.serial] = node.data
            elif node.op in ("constant", "view"):
                continue
            elif node.op == "input":
                if node.data in outputs:  # read it before it is written
                    self.store(node)
            elif node.op == "concatenate" or uses[node.serial] > 1:
                self.store(node)
        for target, node in outputs.items():
            with self.loops(node.shape) as index:
                value = _bare(self.element(node, index))
                if target == "return":
                    self.add(f"return {value if node.kind == FLOAT else f'(int) ({value})'};")
                else:
                    place = f"[{_flat(index, node.shape)}]" if node.shape else ""
                    self.add(f"{target}{place} = {value};")

    def add(self, line: str) -> None:
        self.lines.append("    " * self.depth + line)

    def declare(self, kind: str, value: str, constant: bool = True) -> str:
        name = f"v{next(self.numbers)}"
        self.add(f"{'const ' * constant}{TYPES[kind]} {name} = {_bare(value)};")
        return name

    @contextlib.contextmanager
    def loops(self, shape: Sequence[int]) -> Iterator[Index]:
        depth, index = self.depth, []
        for length in shape:
            index.append(name := "0" if length == 1 else "ijklmnop"[self.depth - 1])
            if length > 1:
                self.add(f"for (long {name} = 0; {name} < {length}; {name}++) {{")
                self.depth += 1
        yield tuple(index)
        while self.depth > depth:
            self.depth -= 1
            self.add("}")

    def store(self, node: Node) -> None:
        if node.size == 1 and node.op != "concatenate":
            value = self.element(node, ("0",) * node.ndim)
            name = value if value.isidentifier() else self.declare(node.kind, value)
        else:
            name = f"v{next(self.numbers)}"
            self.add(f"{TYPES[node.kind]} {name}{f'[{node.size}]' * (node.size > 1)};")
            self.stack_bytes += 4 * node.size
            strides, start = _strides(node.shape), 0
            for part in node.args if node.op == "concatenate" else [node]:
                with self.loops(part.shape) as index:
                    place = f"[{_sum(index, strides, start)}]" * (node.size > 1)
                    self.add(f"{name}{place} = {_bare(self.element(part, index))};")
                start += 0 if part is node else part.shape[node.data] * strides[node.data]
        self.names[node.serial] = name

    def element(self, node: Node, index: Index) -> str:
        """An expression for one element. Axes are matched from the last, as in NumPy."""
        index = tuple(
            "0" if length == 1 else place
            for place, length in zip(index[len(index) - node.ndim :], node.shape, strict=True)
        )
        if node.serial in self.names:
            return self.stored(node, _flat(index, node.shape))
        match node.op:
            case "input":
                return node.data
            case "constant":
                return self.constant(node, index, "values")
            case "view":
                return self.view(node, index)
            case "matmul":
                return self.product(node, index)
            case "sum" | "max" | "argmax":
                return self.reduction(node, index)
            case "take":
                table = self.source.table(node.args[0].data, node.kind, "table")
                return f"{table}[{_bare(self.element(node.args[1], index))}]"
        text = self.elementwise(node, [self.element(arg, index) for arg in node.args])
        return self.declare(node.kind, text) if len(text) > LONG_EXPRESSION else text

    def elementwise(self, node: Node, args: list[str]) -> str:
        if node.op == "cast":
            return f"({TYPES[node.kind]}) {args[0]}"
        if node.op in _FORMS:
            return _FORMS[node.op].format(*args)
        if node.op in _HELPERS and node.kind == INT:
            return "({0} {2} {1} ? {0} : {1})".format(*args, "<" if node.op == "minimum" else ">")
        if node.op in _HELPERS:
            self.source.definitions[node.op] = _HELPERS[node.op]
            name = "lesser" if node.op == "minimum" else "greater"
        elif node.op in _CALLS:
            name = f"{_CALLS[node.op]}f"
        else:
            raise TypeError(f"C has no form of {node.op}")
        return f"{name}({', '.join(map(_bare, args))})"

    def stored(self, node: Node, place: str) -> str:
        is_array = node.size > 1 or (node.op == "input" and node.shape)
        return self.names[node.serial] + (f"[{place}]" if is_array else "")

    def constant(self, node: Node, index: Index, role: str) -> str:
        if (node.data == node.data.flat[0]).all() or node.size == 1:
            text = literal(node.data.flat[0], node.kind)
            return f"({text})" if text.startswith("-") else text
        return f"{self.source.table(node.data, node.kind, role)}[{_flat(index, node.shape)}]"

    def view(self, node: Node, index: Index) -> str:
        (base,), places = node.args, node.data
        if base.serial not in self.names:  # only axes of length 1 have come or gone
            moving = (place for place in index if place != "0")
            return self.element(base, tuple("0" if n == 1 else next(moving) for n in base.shape))
        start = int(places.flat[0])
        steps = [int(np.diff(places, axis=axis).sum()) for axis in range(node.ndim)]
        steps = [
            total * length // (node.size * max(length - 1, 1))
            for total, length in zip(steps, node.shape, strict=True)
        ]
        if (places == start + np.tensordot(steps, np.indices(node.shape), 1)).all():
            return self.stored(base, _sum(index, steps, start))
        table = self.source.table(places, INT, "places")
        return self.stored(base, f"{table}[{_flat(index, node.shape)}]")

    def product(self, node: Node, index: Index) -> str:
        left, right = node.args
        total = self.declare(FLOAT, "0.0f", constant=False)
        with self.loops(left.shape[-1:]) as (inner,):
            factors = (
                self.constant(arg, at[-arg.ndim :], "weights")
                if arg.op == "constant"
                else self.element(arg, at)
                for arg, at in (
                    (left, (*index[:-1], inner)),
                    (right, (*index[:-2], inner, index[-1])),
                )
            )
            self.add(f"{total} += {' * '.join(factors)};")
        return total

    def reduction(self, node: Node, index: Index) -> str:
        (arg,), axis = node.args, node.data
        found = self.declare(FLOAT, "0.0f" if node.op == "sum" else "-3.4e38f", constant=False)
        best = self.declare(INT, "0", constant=False) if node.op == "argmax" else None
        with self.loops(arg.shape[axis : axis + 1]) as (inner,):
            value = self.declare(FLOAT, self.element(arg, (*index[:axis], inner, *index[axis:])))
            if node.op == "sum":
                self.add(f"{found} += {value};")
            else:
                also = f" {best} = {inner};" if best else ""
                self.add(f"if ({value} > {found}) {{ {found} = {value};{also} }}")
        return best or found


def _viewed(node: Node) -> Node:
    return node.args[0] if node.is_reshape else node


def _squeezed(shape: Sequence[int]) -> list[int]:
    return [length for length in shape if length != 1]


def _strides(shape: Sequence[int]) -> list[int]:
    return [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]


def _flat(index: Index, shape: Sequence[int]) -> str:
    return _sum(index, _strides(shape), 0)


def _sum(index: Index, steps: Sequence[int], start: int) -> str:
    moving = [(place, step) for place, step in zip(index, steps, strict=True) if step]
    terms = [place if step == 1 else f"{step} * {place}" for place, step in moving if place != "0"]
    return " + ".join(terms + [str(start)] * bool(start or not terms))


def _bare(text: str) -> str:
    """Without the brackets, if one pair holds all of it."""
    depths = list(itertools.accumulate({"(": 1, ")": -1}.get(letter, 0) for letter in text))
    return text[1:-1] if text.startswith("(") and 0 not in depths[:-1] else text
