"""Writes both networks as ONNX, spelt out in ONNX Runtime's fused operators."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from nymgate_sidecar.model import LABELS
from nymgate_sidecar.model.encoder import FEATURES
from training.networks import HEADS, SKIMMER_DILATIONS, WIDTH, Reader, Skimmer
from training.workspace import Workspace

FUSED = ("Attention", "BiasGelu")
END = 2**31


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def _name_of(self, value: str | Tensor | list[int]) -> str:
        if isinstance(value, str):
            return value
        array = value.detach().numpy() if isinstance(value, Tensor) else np.array(value)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def add(self, operator: str, *inputs: str | Tensor | list[int], **attributes) -> str:
        name = f"n{len(self.nodes)}"
        names = list(map(self._name_of, inputs))
        domain = "com.microsoft" if operator in FUSED else ""
        self.nodes.append(
            helper.make_node(operator, names, [name], name, None, domain, **attributes)
        )
        return name

    def linear(self, state: str, layer: nn.Linear, scale: float = 1) -> str:
        return self.add(
            "Add", self.add("MatMul", state, layer.weight.T * scale), layer.bias * scale
        )

    def add_and_norm(self, state: str, change: str, norm: nn.LayerNorm) -> str:
        total = self.add("Add", state, change)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def model(self, scores: str, *more_inputs: onnx.ValueInfoProto) -> onnx.ModelProto:
        *inputs, output = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "rows", width])
            for name, width in (("meanings", WIDTH), ("features", FEATURES), (scores, len(LABELS)))
        )
        inputs += more_inputs
        graph = helper.make_graph(self.nodes, "tagger", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def _skimmer(network: Skimmer) -> tuple[onnx.ModelProto, list[str]]:
    """Also returns the nodes to quantise: those of the convolutions."""
    graph = Graph()
    meanings = graph.linear("meanings", network.meanings, 4)
    state = graph.add("Add", meanings, graph.linear("features", network.features))
    state = graph.linear(graph.add("Relu", state), network.mix)
    first = len(graph.nodes)
    for step, layer in zip(SKIMMER_DILATIONS, network.convolutions, strict=True):
        padded = graph.add("Pad", state, [0, step, 0, 0, step, 0])
        before = graph.add("Slice", padded, [0], [-2 * step], [1])
        after = graph.add("Slice", padded, [2 * step], [END], [1])
        change = graph.linear(graph.add("Concat", before, state, after, axis=2), layer)
        state = graph.add("Add", state, graph.add("Relu", change))
    heavy = [node.name for node in graph.nodes[first:]]
    return graph.model(graph.linear(state, network.head)), heavy


def _attention_mask(graph: Graph, positions: str) -> str:
    """A row attends to its own window, whose positions count from 1, and to the marker at 0."""
    opens = graph.add("Cast", graph.add("Equal", positions, [1]), to=TensorProto.INT64)
    window = graph.add("CumSum", opens, torch.tensor(0))
    same = graph.add("Equal", window, graph.add("Unsqueeze", window, [0, 2]))
    allowed = graph.add("Or", same, graph.add("Equal", window, [0]))
    return graph.add("Cast", allowed, to=TensorProto.INT32)


def _reader(network: Reader) -> tuple[onnx.ModelProto, list[str]]:
    """Also returns the nodes to quantise: those of the transformer's layers."""
    graph = Graph()
    features = graph.add("Relu", graph.linear("features", network.features))
    state = graph.add("Add", "meanings", graph.linear(features, network.features_out, 0.1))
    state = graph.add("Concat", network.opening, state, axis=1)
    positions = graph.add("Concat", [0], "positions", axis=0)
    mask = _attention_mask(graph, positions)
    placed = graph.add("Gather", network.positions, positions)
    state = graph.add_and_norm(state, placed, network.norm)
    first = len(graph.nodes)
    for layer in network.layers:
        weights = layer.attention.weight.T, layer.attention.bias
        attended = graph.add("Attention", state, *weights, mask, num_heads=HEADS)
        state = graph.add_and_norm(state, graph.linear(attended, layer.merge), layer.first_norm)
        wide = graph.add("MatMul", state, layer.widen.weight.T)
        narrow = graph.linear(graph.add("BiasGelu", wide, layer.widen.bias), layer.narrow)
        state = graph.add_and_norm(state, narrow, layer.second_norm)
    heavy = [node.name for node in graph.nodes[first:]]
    scores = graph.linear(graph.add("Slice", state, [1], [END], [1]), network.head)
    positions_input = helper.make_tensor_value_info("positions", TensorProto.INT64, ["rows"])
    return graph.model(scores, positions_input), heavy


def _save_quantised(model: onnx.ModelProto, heavy: list[str], path: Path) -> None:
    quantize_dynamic(
        model,
        path,
        op_types_to_quantize=["MatMul", "Attention"],
        nodes_to_quantize=heavy,
        per_channel=True,
        # Seven-bit weights: with eight, the sums overflow on x86 processors that lack VNNI.
        reduce_range=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )


def export(workspace: Workspace) -> None:
    for name, network, spell_out in ("skimmer", Skimmer(), _skimmer), ("reader", Reader(), _reader):
        network.load_state_dict(torch.load(workspace / f"{name}.pt"))
        _save_quantised(*spell_out(network), workspace / f"model/{name}.onnx")
