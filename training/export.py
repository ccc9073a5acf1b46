"""Writes both networks as ONNX, spelt out in ONNX Runtime's fused operators."""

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

FUSED = ("Attention", "BiasGelu", "SkipLayerNormalization")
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

    def add_and_norm(self, state: str, change: str, norm: nn.LayerNorm, *bias: Tensor) -> str:
        inputs = change, state, norm.weight, norm.bias, *bias
        return self.add("SkipLayerNormalization", *inputs, epsilon=norm.eps)

    def model(self, scores: str) -> onnx.ModelProto:
        meanings, features, output = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "rows", width])
            for name, width in (("meanings", WIDTH), ("features", FEATURES), (scores, len(LABELS)))
        )
        graph = helper.make_graph(
            self.nodes, "tagger", [meanings, features], [output], self._constants
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def _skimmer(network: Skimmer) -> onnx.ModelProto:
    graph = Graph()
    meanings = graph.linear("meanings", network.meanings, 4)
    state = graph.add("Add", meanings, graph.linear("features", network.features))
    state = graph.linear(graph.add("Relu", state), network.mix)
    for step, layer, norm in zip(
        SKIMMER_DILATIONS, network.convolutions, network.norms, strict=True
    ):
        padded = graph.add("Pad", state, [0, step, 0, 0, step, 0])
        before = graph.add("Slice", padded, [0], [-2 * step], [1])
        after = graph.add("Slice", padded, [2 * step], [END], [1])
        change = graph.linear(graph.add("Concat", before, state, after, axis=2), layer)
        state = graph.add_and_norm(state, graph.add("Relu", change), norm)
    return graph.model(graph.linear(state, network.head))


def _reader(network: Reader) -> tuple[onnx.ModelProto, list[str]]:
    """Also returns the nodes to quantise: those of the transformer's layers."""
    graph = Graph()
    features = graph.add("Relu", graph.linear("features", network.features))
    state = graph.add("Add", "meanings", graph.linear(features, network.features_out, 0.1))
    state = graph.add("Concat", network.opening, state, axis=1)
    length = graph.add("Shape", state, start=1, end=2)
    positions = graph.add("Slice", network.positions[None], [0], length, [1])
    state = graph.add_and_norm(state, positions, network.norm)
    first = len(graph.nodes)
    for layer in network.layers:
        weights = layer.attention.weight.T, layer.attention.bias
        attended = graph.add("Attention", state, *weights, num_heads=HEADS)
        merged = graph.add("MatMul", attended, layer.merge.weight.T)
        state = graph.add_and_norm(state, merged, layer.first_norm, layer.merge.bias)
        wide = graph.add(
            "BiasGelu", graph.add("MatMul", state, layer.widen.weight.T), layer.widen.bias
        )
        narrow = graph.add("MatMul", wide, layer.narrow.weight.T)
        state = graph.add_and_norm(state, narrow, layer.second_norm, layer.narrow.bias)
    heavy = [node.name for node in graph.nodes[first:]]
    return graph.model(
        graph.linear(graph.add("Slice", state, [1], [END], [1]), network.head)
    ), heavy


def export(workspace: Workspace) -> None:
    skimmer, reader = Skimmer(), Reader()
    skimmer.load_state_dict(torch.load(workspace / "skimmer.pt"))
    reader.load_state_dict(torch.load(workspace / "reader.pt"))
    onnx.save(_skimmer(skimmer), workspace / "model/skimmer.onnx")
    model, heavy = _reader(reader)
    quantize_dynamic(
        model,
        workspace / "model/reader.onnx",
        op_types_to_quantize=["MatMul", "Attention"],
        nodes_to_quantize=heavy,
        per_channel=True,
        # Seven-bit weights: with eight, the sums overflow on x86 processors that lack VNNI.
        reduce_range=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
