"""The MACs and bytes of an ONNX graph.

Shapes are read from one real run, since static inference gives up on most graphs with a free input size.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from sensor_sim.consumers.onnx.graph import Graph, open_session

Shape = Sequence[int]


def _convolution(node: NodeProto, first: Shape, second: Shape, output: Shape) -> int:
    return prod(output) * prod(second[1:])


def _transposed_convolution(node: NodeProto, first: Shape, second: Shape, output: Shape) -> int:
    return prod(first) * prod(second[1:])


def _product(node: NodeProto, first: Shape, second: Shape, output: Shape) -> int:
    return prod(output) * first[-1]


def _gemm(node: NodeProto, first: Shape, second: Shape, output: Shape) -> int:
    return prod(first) * output[-1]


def _attention(node: NodeProto, queries: Shape, keys: Shape, output: Shape) -> int:
    return (prod(queries) + prod(output)) * keys[-2]


def _einsum(node: NodeProto, first: Shape, second: Shape, output: Shape) -> int:
    terms = helper.get_node_attr_value(node, "equation").decode().replace(" ", "").partition("->")[0]
    sizes: dict[str | int, int] = {}
    for term, shape in zip(terms.split(","), (first, second), strict=True):
        before, _, after = term.partition("...")
        indices: list[str | int] = [*before, *range(len(before + after) - len(shape), 0), *after]
        sizes |= {index: max(size, sizes.get(index, 1)) for index, size in zip(indices, shape, strict=True)}
    return prod(sizes.values())


class _Rule(NamedTuple):
    macs: Callable[[NodeProto, Shape, Shape, Shape], int]
    second: int = 1
    """Which input is the second operand."""
    quantized: bool = False


_integer = partial(_Rule, quantized=True)
_RULES = {
    "Conv": _Rule(_convolution),
    "ConvInteger": _integer(_convolution),
    "QLinearConv": _integer(_convolution, 3),
    "ConvTranspose": _Rule(_transposed_convolution),
    "MatMul": _Rule(_product),
    "MatMulInteger": _integer(_product),
    "QLinearMatMul": _integer(_product, 3),
    "Gemm": _Rule(_gemm),
    "Einsum": _Rule(_einsum),
    "Attention": _Rule(_attention),
    "com.microsoft.FusedConv": _Rule(_convolution),
    "com.microsoft.FusedGemm": _Rule(_gemm),
    "com.microsoft.QGemm": _integer(_gemm, 3),
    "com.microsoft.MatMulNBits": _Rule(_product),
    "com.microsoft.DynamicQuantizeMatMul": _integer(_product),
    "com.microsoft.MatMulIntegerToFloat": _integer(_product),
}
_UNCOUNTED = ("DeformConv", "GRU", "LSTM", "RNN")
# Of onnxruntime's own operators, these multiply no matrices.
_FREE_ENDINGS = (
    "Add",
    "Concat",
    "Gelu",
    "Linear",
    "Mul",
    "Normalization",
    "Pool",
    "Relu",
    "Sigmoid",
    "Softmax",
)


def _operator(node: NodeProto) -> str:
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def _is_counted(node: NodeProto) -> bool:
    return _operator(node) in _RULES and (node.op_type != "Einsum" or len(node.input) == 2)


def uncounted_operators(nodes: Sequence[NodeProto], nested: bool = False) -> Iterator[str]:
    """Those that may do work which `count` would miss."""
    for node in nodes:
        name = _operator(node)
        free = name.startswith("com.microsoft.") and name.endswith(_FREE_ENDINGS) and "MatMul" not in name
        if _is_counted(node):
            if nested:
                yield f"{name} inside a branch or loop"
        elif name in _UNCOUNTED or ("." in name and not free) or (name == "Einsum" and len(node.input) > 2):
            yield name
        for attribute in node.attribute:
            yield from uncounted_operators(attribute.g.node, nested=True)


def _stored(model: onnx.ModelProto) -> dict[str, TensorProto]:
    constants = [node for node in model.graph.node if node.op_type == "Constant"]
    tensors = {node.output[0]: node.attribute[0].t for node in constants if node.attribute[0].HasField("t")}
    return tensors | {tensor.name: tensor for tensor in model.graph.initializer}


def weight_bytes(model: onnx.ModelProto) -> int:
    """As they are stored, except that weights which the graph quantizes take a byte each."""
    quantized = {node.input[0] for node in model.graph.node if node.op_type == "QuantizeLinear"}
    return sum(
        prod(tensor.dims)
        if name in quantized
        else len(tensor.raw_data) or numpy_helper.to_array(tensor).nbytes
        for name, tensor in _stored(model).items()
    )


def count(graph: Graph, pixels: np.ndarray) -> tuple[int, list[int]]:
    """The MACs of one image, and the bytes of each layer's operands and output, weights apart."""
    nodes, stored = graph.model.graph.node, _stored(graph.model)
    layers = [(node, _RULES[_operator(node)]) for node in nodes if _is_counted(node)]
    tensors = [(node.input[0], node.input[rule.second], node.output[0]) for node, rule in layers]
    shapes = _shapes(graph, sorted({name for names in tensors for name in names}), pixels)

    constant, dequantized = {"", *stored}, set()
    for node in nodes:  # in the order of their dependence
        if node.op_type != "Shape" and constant.issuperset(node.input):
            constant.update(node.output)
        if node.op_type == "DequantizeLinear":
            dequantized.update(node.output)
    halves = sum(prod(tensor.dims) for tensor in stored.values() if tensor.data_type == TensorProto.FLOAT16)
    float_bytes = 2 if 2 * halves > sum(prod(tensor.dims) for tensor in stored.values()) else 4

    macs, activation_bytes = 0, []
    for (node, rule), names in zip(layers, tensors, strict=True):
        macs += rule.macs(node, *(shapes[name] for name in names))
        values = sum(prod(shapes[name]) for name in names if name not in constant)
        activation_bytes.append(values * (1 if rule.quantized or names[0] in dequantized else float_bytes))
    return macs, activation_bytes


def _shapes(graph: Graph, tensors: list[str], pixels: np.ndarray) -> dict[str, Shape]:
    probe = onnx.ModelProto()
    probe.CopyFrom(graph.model)
    for tensor in tensors:
        probe.graph.node.append(helper.make_node("Shape", [tensor], [f"shape of {tensor}"]))
        probe.graph.output.append(
            helper.make_tensor_value_info(f"shape of {tensor}", TensorProto.INT64, None)
        )
    shapes = graph.run(pixels, open_session(probe.SerializeToString(), optimize=False))
    return {
        tensor: shape.tolist()
        for tensor, shape in zip(tensors, shapes[len(graph.output_names) :], strict=True)
    }
