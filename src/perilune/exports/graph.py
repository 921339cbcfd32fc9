"""Arrays that record what NumPy code does to them, as a graph that C and ONNX are written from."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from perilune.sim.records import Array

FLOAT, INT, BOOL = "f", "i", "b"  # the kinds of value
DTYPES = {FLOAT: np.float64, INT: np.int64, BOOL: np.bool_}
COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
LOGIC = {"logical_and", "logical_or", "logical_not"}
_WHOLE = {"add", "subtract", "multiply", "negative", "minimum", "maximum"}  # keep integers so
_SYNONYMS = {"fmin": "minimum", "fmax": "maximum", "fabs": "absolute", "invert": "logical_not"}
_SYNONYMS |= {"bitwise_and": "logical_and", "bitwise_or": "logical_or"}


class Fork(BaseException):
    """Python asked whether a traced value is true, and the graph has not been told."""

    def __init__(self, condition: "Node") -> None:
        self.condition = condition


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[object, Node] = {}
        self.assumed: dict[int, bool] = {}  # the truth of conditions, by their serial numbers

    def node(
        self, op: str, args: Sequence["Node"], shape: Sequence[int], kind: str, data: Any = None
    ) -> "Node":
        """The same sum of the same things is one node, however often it is asked for."""
        content = data.tobytes() if isinstance(data, np.ndarray) else data
        key = op, tuple(arg.serial for arg in args), tuple(shape), kind, content
        if key not in self._nodes:
            self._nodes[key] = Node(self, len(self._nodes), op, args, shape, kind, data)
        return self._nodes[key]

    def input(self, name: str, shape: Sequence[int] = (), kind: str = FLOAT) -> "Node":
        return self.node("input", (), shape, kind, name)

    def lift(self, value: Any, kind: str | None = None) -> "Node":
        if isinstance(value, Node):
            return value.astype(DTYPES[kind or value.kind])
        kind = kind or kind_of(value)
        array: Array = np.array(value, DTYPES[kind])
        return self.node("constant", (), array.shape, kind, array)


def kind_of(*values: Any) -> str:
    kinds = {v.kind if isinstance(v, Node) else np.asarray(v).dtype.kind for v in values}
    return FLOAT if FLOAT in kinds else BOOL if kinds == {BOOL} else INT


class Node(NDArrayOperatorsMixin):
    """Its `op` is an elementwise NumPy function's name, or one of those that this file makes."""

    def __init__(
        self,
        graph: Graph,
        serial: int,  # greater than those of its arguments
        op: str,
        args: Sequence["Node"],
        shape: Sequence[int],
        kind: str,
        data: Any,
    ) -> None:
        self.graph, self.serial, self.op, self.args = graph, serial, op, tuple(args)
        self.shape, self.kind, self.data = tuple(shape), kind, data
        self.ndim, self.size = len(self.shape), math.prod(self.shape)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if method != "__call__" or options.keys() - {"out"}:
            return NotImplemented
        op = _SYNONYMS.get(ufunc.__name__, ufunc.__name__)
        if (simpler := _simpler(op, *args)) is not None:
            return simpler
        kind = BOOL if op in LOGIC else FLOAT
        if op in COMPARISONS | _WHOLE and kind_of(*args) != FLOAT:
            kind = INT
        nodes = [self.graph.lift(arg, kind) for arg in args]
        if op == "matmul":
            shape = np.matmul(*(np.zeros(node.shape) for node in nodes)).shape
        else:
            shape = np.broadcast_shapes(*(node.shape for node in nodes))
        return self.graph.node(op, nodes, shape, BOOL if op in COMPARISONS else kind)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        name = function.__name__
        if name in ("reshape", "transpose", "swapaxes", "broadcast_to", "expand_dims", "squeeze"):
            return self._view(lambda places: function(places, *args[1:], **options))
        if name in ("sum", "mean", "max", "argmax", "clip"):
            return getattr(Node, name)(*args, **options)
        if name in ("where", "concatenate"):
            return getattr(self, f"_{name}")(*args, **options)
        return NotImplemented

    def __bool__(self) -> bool:
        condition = self.astype(bool)
        if condition.serial not in self.graph.assumed:
            raise Fork(condition)
        return self.graph.assumed[condition.serial]

    def __len__(self) -> int:
        return self.shape[0]

    def astype(self, dtype: Any) -> "Node":
        kind = kind_of(np.zeros((), dtype))
        if kind == self.kind:
            return self
        return self != 0 if kind == BOOL else self.graph.node("cast", [self], self.shape, kind)

    def clip(self: Any, low: Any, high: Any) -> "Node":
        return np.minimum(np.maximum(self, low), high)

    # A view's data is the flat place in its argument of each of its elements.

    def _view(self, rearrange: Callable[[Array], Any]) -> "Node":
        viewing = self.op == "view"
        places = self.data if viewing else np.arange(self.size).reshape(self.shape)
        places = np.array(rearrange(places))
        return self.graph.node(
            "view", self.args if viewing else [self], places.shape, self.kind, places
        )

    def __getitem__(self, index: Any) -> "Node":
        return self._view(lambda places: places[index])

    def reshape(self, *shape: Any) -> "Node":
        return self._view(lambda places: places.reshape(*shape))

    def transpose(self, *axes: Any) -> "Node":
        return self._view(lambda places: places.transpose(*axes))

    def swapaxes(self, first: int, second: int) -> "Node":
        return self._view(lambda places: places.swapaxes(first, second))

    @property
    def T(self) -> "Node":
        return self.transpose()

    @property
    def is_reshape(self) -> bool:
        return self.op == "view" and np.array_equal(self.data.ravel(), range(self.args[0].size))

    # The data of a reduction or a concatenation is its axis.

    def _reduce(self, op: str, kind: str, axis: int, keepdims: bool) -> "Node":
        axis %= self.ndim
        shape = self.shape[:axis] + self.shape[axis + 1 :]
        reduced = self.graph.node(op, [self.astype(float)], shape, kind, axis)
        return reduced[(*[slice(None)] * axis, None)] if keepdims else reduced

    def sum(self, axis: int, keepdims: bool = False) -> "Node":
        return self._reduce("sum", FLOAT, axis, keepdims)

    def mean(self, axis: int, keepdims: bool = False) -> "Node":
        return self.sum(axis, keepdims) / self.shape[axis]

    def max(self, axis: int, keepdims: bool = False) -> "Node":
        return self._reduce("max", FLOAT, axis, keepdims)

    def argmax(self, axis: int) -> "Node":
        return self._reduce("argmax", INT, axis, False)

    def _concatenate(self, parts: Sequence[Any], axis: int = 0) -> "Node":
        nodes = [self.graph.lift(part, FLOAT) for part in parts]
        shape = np.concatenate([np.zeros(node.shape) for node in nodes], axis).shape
        return self.graph.node("concatenate", nodes, shape, FLOAT, axis % len(shape))

    def _where(self, condition: Any, yes: Any, no: Any) -> "Node":
        kind, lift = kind_of(yes, no), self.graph.lift
        nodes = lift(condition, BOOL), lift(yes, kind), lift(no, kind)
        return self.graph.node("where", nodes, np.broadcast_shapes(*(n.shape for n in nodes)), kind)


def look_up(table: Array, place: Any) -> Any:
    """`table[place]`, which NumPy does not hand over to a traced `place`."""
    if not isinstance(place, Node):
        return table[place]
    return place.graph.node("take", [place.graph.lift(table), place], place.shape, kind_of(table))


def _simpler(op: str, first: Any, second: Any = None) -> Any:
    """A product with an axis is mostly zeros and ones, and a microcontroller's memory is small."""
    if op in ("add", "multiply") and not isinstance(first, Node):
        first, second = second, first
    if op in ("degrees", "radians"):
        return first * getattr(np, op)(1.0)
    is_number = isinstance(second, int | float | np.number)
    match op, second if is_number and kind_of(first, second) == first.kind else None:
        case ("add" | "subtract", 0) | ("multiply", 1) | ("positive", None):
            return first
        case ("multiply", 0) if not first.shape:
            return DTYPES[first.kind](0)
        case ("power", 2) | ("square", None):
            return first * first
    return None


def needed_for(outputs: Iterable[Node]) -> list[Node]:
    """These nodes and all that they come from, each after its arguments."""
    found, pending = {}, list(outputs)
    while pending:
        if (node := pending.pop()).serial not in found:
            found[node.serial] = node
            pending += node.args
    return [found[serial] for serial in sorted(found)]
