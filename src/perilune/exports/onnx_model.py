"""A policy's graph as an ONNX model, in float32 and with standard operators only.

The graph is of one observation. Here each value gains a first axis, for the batch, and loses its
axes of length 1, so that a network comes out as the usual matrix products.
"""

import dataclasses
import importlib.metadata
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from perilune.core.errors import import_extra
from perilune.exports.graph import BOOL, FLOAT, INT, Node, needed_for
from perilune.exports.interface import Interface
from perilune.exports.policies import CENTRED, OBSERVATION

OPSET, IR_VERSION = 13, 7  # of 2020, which embedded converters read too
ACTION = "action"

DOUBLE = "d"  # one more kind, for observations that have a centre
_DTYPES: dict[str, Any] = {FLOAT: np.float32, DOUBLE: np.float64, INT: np.int64, BOOL: np.bool_}
_OPERATORS = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div"}
_OPERATORS |= {"negative": "Neg", "absolute": "Abs", "minimum": "Min", "maximum": "Max"}
_OPERATORS |= {"tanh": "Tanh", "exp": "Exp", "log": "Log", "sqrt": "Sqrt", "where": "Where"}
_OPERATORS |= {"less": "Less", "less_equal": "LessOrEqual", "equal": "Equal"}
_OPERATORS |= {"greater": "Greater", "greater_equal": "GreaterOrEqual"}
_OPERATORS |= {"logical_and": "And", "logical_or": "Or", "logical_not": "Not", "rint": "Round"}

Shape = tuple[int, ...]  # without the batch


def onnx_model(action: Node, interface: Interface) -> bytes:
    onnx = import_extra("onnx", "export", "Writing ONNX")
    helper, writer = onnx.helper, _Writer(onnx)
    action = action if interface.is_discrete else action.astype(float)
    if interface.centre:
        centred = writer.operator("Sub", OBSERVATION, writer.constant(interface.centre, DOUBLE))
        cast = helper.make_node("Cast", [centred], [CENTRED], to=writer.type_of(FLOAT))
        writer.nodes.append(cast)
    for node in needed_for([action]):
        if node.op != "constant":
            writer.values[node.serial] = writer.write(node)
    shape = () if interface.is_discrete else (action.size,)
    writer.nodes.append(helper.make_node("Identity", [writer.shaped(action, shape)], [ACTION]))

    def port(name: str, kind: str, *lengths: int) -> Any:
        return helper.make_tensor_value_info(name, writer.type_of(kind), ["batch", *lengths])

    inputs = [port(OBSERVATION, DOUBLE if interface.centre else FLOAT, len(interface.observations))]
    outputs = [port(ACTION, action.kind, *shape)]
    model = helper.make_model(
        helper.make_graph(writer.nodes, "policy", inputs, outputs, writer.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="perilune",
        producer_version=importlib.metadata.version("perilune"),
    )
    described = dataclasses.asdict(interface)
    helper.set_model_props(model, {key: json.dumps(value) for key, value in described.items()})
    return model.SerializeToString()


class _Writer:
    def __init__(self, onnx: Any) -> None:
        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.values: dict[int, tuple[str, Shape]] = {}  # each node's name and present shape
        self._names: dict[object, str] = {}  # of the constants

    def type_of(self, kind: str) -> int:
        return self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(_DTYPES[kind]))

    def operator(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, values: Any, kind: str = INT) -> str:
        array = np.array(values, _DTYPES[kind])
        if (key := (kind, array.shape, array.tobytes())) not in self._names:
            self._names[key] = f"constant_{len(self.constants)}"
            self.constants.append(self.onnx.numpy_helper.from_array(array, self._names[key]))
        return self._names[key]

    def shaped(self, node: Node, shape: Sequence[int]) -> str:
        """A constant has no axis for the batch, and is broadcast along it."""
        if node.op == "constant":
            return self.constant(node.data.reshape(shape), node.kind)
        name, present = self.values[node.serial]
        if present == tuple(shape):
            return name
        return self.operator("Reshape", name, self.constant([-1, *shape]))

    def write(self, node: Node) -> tuple[str, Shape]:
        kept = [axis for axis, length in enumerate(node.shape) if length > 1]
        shape = tuple(node.shape[axis] for axis in kept)
        match node.op, node.args:
            case "input", _:
                return node.data, (node.size,)
            case "view", (base,) if node.is_reshape:
                return self.values[base.serial]
            case "view", (base,):
                flat, places = self.shaped(base, [base.size]), node.data.reshape(shape)
                return self.operator("Gather", flat, self.constant(places), axis=1), shape
            case "take", (table, place):
                args = self.shaped(table, table.shape), self.shaped(place, shape)
                return self.operator("Gather", *args), shape
            case "matmul", (left, right) if left.op == "constant" and right.size == left.shape[-1]:
                weights = self.constant(left.data.reshape(-1, right.size).T, FLOAT)
                row = self.shaped(right, [right.size])
                return self.operator("MatMul", row, weights), (node.size,)
            case "matmul", args:
                factors = (self.shaped(arg, _padded(arg, node)) for arg in args)
                return self.operator("MatMul", *factors), node.shape
            case "sum" | "max" | "argmax", (arg,):
                return self.reduction(node, arg), shape
            case "concatenate", args:
                parts = (self.batched(arg) for arg in args)
                return self.operator("Concat", *parts, axis=node.data + 1), node.shape
        inputs = [self.shaped(arg, [_padded(arg, node)[at] for at in kept]) for arg in node.args]
        if node.op == "cast":
            return self.operator("Cast", *inputs, to=self.type_of(node.kind)), shape
        if node.op not in _OPERATORS:
            raise TypeError(f"ONNX has no form of {node.op}")
        return self.operator(_OPERATORS[node.op], *inputs), shape

    def reduction(self, node: Node, arg: Node) -> str:
        kept = [at for at, length in enumerate(arg.shape) if length > 1 or at == node.data]
        value, axis = self.shaped(arg, [arg.shape[at] for at in kept]), kept.index(node.data) + 1
        if node.op == "sum":
            return self.operator("ReduceSum", value, self.constant([axis]), keepdims=0)
        if node.op == "max":
            return self.operator("ReduceMax", value, axes=[axis], keepdims=0)
        return self.operator("ArgMax", value, axis=axis, keepdims=0)

    def batched(self, node: Node) -> str:
        if node.op != "constant":
            return self.shaped(node, node.shape)
        batch = self.operator("Gather", self.operator("Shape", OBSERVATION), self.constant([0]))
        shape = self.operator("Concat", batch, self.constant(node.shape), axis=0)
        return self.operator("Expand", self.shaped(node, node.shape), shape)


def _padded(arg: Node, node: Node) -> Shape:
    return (1,) * (node.ndim - arg.ndim) + arg.shape
