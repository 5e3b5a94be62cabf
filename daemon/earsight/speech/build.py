"""Converts Moonshine and Whisper to 8-bit ONNX graphs, once, for `earsight models`.

The ready-made graphs would not fit a small Pi together. They dequantise their embedding table
at every step, and Whisper's takes exactly 30 s of audio, with a copy for each beam of a search.

In the names of tensors, `sound` is the cross-attention cache, and `first_place` a position offset.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from safetensors import safe_open

EMBEDDINGS = "decoder.embed_tokens.weight"

_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
_HEADS = 8
_LARGEST_WEIGHT = 63  # with all 8 bits, the sums would overflow on older x86 processors
_ROTARY_DIM, _MAX_POSITIONS = 32, 1024  # channels of a head; frames of 24 ms

Weight = NDArray[np.float32]

_AS_IN_WHISPER = {
    r"^model\.decoder\.|_merged_0|_quantized": "",
    r"^onnx::Mul_\d+": "groupnorm.weight",
    r"^onnx::Add_\d+": "groupnorm.bias",
    r"^norm\.": "layer_norm.",
    "input_layernorm": "self_attn_layer_norm",
    "final_layernorm": "final_layer_norm",
    "dense": "out_proj",
    r"mlp\.(fc1|up_proj)": "fc1",
    r"mlp\.(fc2|down_proj)": "fc2",
}
_AFTER_SELF_ATTENTION = {"encoder": "final_layer_norm", "decoder": "encoder_attn_layer_norm"}

_UNPRINTED = {256 + n: byte for n, byte in enumerate([*range(33), *range(127, 161), 173])}


@dataclass(frozen=True)
class Network:
    weight: Callable[[str], NDArray[np.float32] | None]
    """By its name in Whisper. Some layers have no bias."""
    layers: int
    width: int
    is_moonshine: bool
    """It takes the raw waveform, and has rotary position embeddings and a gated decoder MLP."""


def encoder(network: Network) -> ModelProto:
    """From the audio to its keys and values, for each layer of the decoder."""
    graph = _Graph(network)
    if network.is_moonshine:
        x = graph.op("Tanh", graph.convolution("features", "encoder.conv1", stride=64))
        x = graph.op("MeanVarianceNormalization", x, axes=[1, 2])
        x = graph.op("Mul", x, graph.weight("encoder.groupnorm.weight"))
        x = graph.op("Add", x, graph.weight("encoder.groupnorm.bias"))
        x = graph.gelu(graph.convolution(x, "encoder.conv2", stride=3))
        x = graph.gelu(graph.convolution(x, "encoder.conv3", stride=2))
    else:
        x = graph.gelu(graph.convolution("features", "encoder.conv1", stride=1, pad=1))
        x = graph.gelu(graph.convolution(x, "encoder.conv2", stride=2, pad=1))
    x = graph.with_positions(graph.op("Transpose", x, perm=[0, 2, 1]), "encoder")
    for layer in range(network.layers):
        name = f"encoder.layers.{layer}"
        x = graph.feed_forward(graph.self_attention(x, name), name)
    x = graph.norm(x, "encoder.layer_norm")
    by_head = graph.constant([1, -1, _HEADS, network.width // _HEADS])
    for layer in range(network.layers):
        for kind, output in zip("kv", _cache("sound", layer), strict=True):
            flat = graph.linear(x, f"decoder.layers.{layer}.encoder_attn.{kind}_proj")
            split = graph.op("Reshape", flat, by_head)
            graph.op("Transpose", split, perm=[0, 2, 1, 3], outputs=[output])
    return graph.model(["features", "first_place"], _caches("sound", network))


def decoder(network: Network) -> ModelProto:
    """From rows of embedded tokens to the logits of each row's next one."""
    graph = _Graph(network)
    x = graph.with_positions("embeddings", "decoder")
    for layer in range(network.layers):
        name = f"decoder.layers.{layer}"
        x = graph.self_attention(x, name, _cache("past", layer), _cache("present", layer))
        x = graph.cross_attention(x, name, _cache("sound", layer))
        x = graph.feed_forward(x, name, gated=network.is_moonshine)
    last = graph.op("Gather", x, graph.constant(-1), axis=1)
    logits = graph.quantized_matmul(graph.norm(last, "decoder.layer_norm"), EMBEDDINGS)
    inputs = ["embeddings", "first_place", *_caches("sound", network), *_caches("past", network)]
    return graph.model(inputs, [logits, *_caches("present", network)])


def _cache(of: str, layer: int) -> list[str]:
    return [f"{of}.{layer}.keys", f"{of}.{layer}.values"]


def _caches(of: str, network: Network) -> list[str]:
    return [name for layer in range(network.layers) for name in _cache(of, layer)]


def _declared(name: str) -> ValueInfoProto:
    kind = TensorProto.INT64 if name == "first_place" else TensorProto.FLOAT
    return helper.make_tensor_value_info(name, kind, None)


class _Graph:
    """Each method adds nodes, and gives the name of their result."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        angles = np.outer(range(_MAX_POSITIONS), 10_000 ** -np.arange(0, 1, 2 / _ROTARY_DIM))
        tables = (np.cos(angles), np.sin(angles)) if network.is_moonshine else ()
        self._rotary_tables = [self.constant(each.astype(np.float32)) for each in tables]

    def op(self, kind: str, *inputs: str, outputs: Sequence[str] = (), **attributes: Any) -> str:
        outputs = outputs or [f"{kind}{len(self._nodes)}"]
        self._nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def constant(self, value: object) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weight(self, name: str) -> str:
        value = self._network.weight(name)
        return "" if value is None else self.constant(value)

    def quantized_matmul(self, x: str, matrix: str, bias: str = "") -> str:
        rows = self._network.weight(matrix)
        assert rows is not None, matrix
        scales = np.maximum(rows.max(axis=1), -rows.min(axis=1)).clip(min=1e-9) / _LARGEST_WEIGHT
        rows /= scales[:, None]  # in place, since a small Pi has no room for a copy of the largest
        weights = self.constant(rows.round(out=rows).astype(np.int8).T), self.constant(scales)
        return self.op("DynamicQuantizeMatMul", x, *weights, "", bias, domain=_FUSED)

    def linear(self, x: str, name: str) -> str:
        return self.quantized_matmul(x, f"{name}.weight", self.weight(f"{name}.bias"))

    def convolution(self, x: str, name: str, *, stride: int, pad: int = 0) -> str:
        return self.op("Conv", x, *self._pair(name), strides=[stride], pads=[pad, pad])

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=_FUSED)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self._pair(name))

    def with_positions(self, x: str, half: str) -> str:
        if self._network.is_moonshine:
            return x
        end = self.op("Add", "first_place", self.op("Shape", x, start=1, end=2))
        table = self.weight(f"{half}.embed_positions.weight")
        return self.op("Add", x, self.op("Slice", table, "first_place", end))

    def feed_forward(self, x: str, layer: str, *, gated: bool = False) -> str:
        wide = self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")
        if gated:
            gate = f"{layer}.gate"
            wide = self.op("Split", wide, outputs=[f"{layer}.gated", gate], axis=-1)
            wide = self.op("Mul", wide, self.op("Mul", gate, self.op("Sigmoid", gate)))
        else:
            wide = self.gelu(wide)
        return self.op("Add", x, self.linear(wide, f"{layer}.fc2"))

    def self_attention(
        self, x: str, layer: str, past: Sequence[str] = (), present: Sequence[str] = ()
    ) -> str:
        normal = self.norm(x, f"{layer}.self_attn_layer_norm")
        q, k, v = (self.linear(normal, f"{layer}.self_attn.{kind}_proj") for kind in "qkv")
        inputs = self._rotary(q), self._rotary(k), v, "", "", "", *past
        outputs = f"{layer}.attended", *present
        attended = self._attention(*inputs, outputs=outputs, unidirectional=bool(past))
        return self.op("Add", x, self.linear(attended, f"{layer}.self_attn.out_proj"))

    def cross_attention(self, x: str, layer: str, sound: Sequence[str]) -> str:
        """All beams form one batch of queries, so that they share the audio's keys and values."""
        normal = self.norm(x, f"{layer}.encoder_attn_layer_norm")
        queries = self.linear(normal, f"{layer}.encoder_attn.q_proj")
        as_one = self.op("Reshape", queries, self.constant([1, -1, self._network.width]))
        attended = self.op("Reshape", self._attention(as_one, *sound), self.op("Shape", x))
        return self.op("Add", x, self.linear(attended, f"{layer}.encoder_attn.out_proj"))

    def model(self, inputs: Sequence[str], outputs: Sequence[str]) -> ModelProto:
        ends = [*map(_declared, inputs)], [*map(_declared, outputs)]
        graph = helper.make_graph(self._nodes, "earsight", *ends, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)

    def _pair(self, name: str) -> list[str]:
        return [part for kind in ("weight", "bias") if (part := self.weight(f"{name}.{kind}"))]

    def _rotary(self, x: str) -> str:
        if not self._rotary_tables:
            return x
        how: dict[str, Any] = {
            "interleaved": 1,
            "num_heads": _HEADS,
            "rotary_embedding_dim": _ROTARY_DIM,
        }
        return self.op(
            "RotaryEmbedding", x, "first_place", *self._rotary_tables, domain=_FUSED, **how
        )

    def _attention(self, *inputs: str, **how: Any) -> str:
        return self.op("MultiHeadAttention", *inputs, domain=_FUSED, num_heads=_HEADS, **how)


def build(folder: Path, moonshine: Path, whisper: Path) -> None:
    pieces = ["" if each[0] == "<" else each.replace("\u2581", " ") for each in _pieces(moonshine)]
    _write(folder / "moonshine", _moonshine(moonshine), pieces)
    _write(folder / "whisper", _whisper(whisper), [*map(_from_bytes, _pieces(whisper))])


def _write(folder: Path, network: Network, pieces: list[str]) -> None:
    folder.mkdir(parents=True)
    (folder / "pieces.json").write_text(json.dumps(pieces))
    np.asarray(network.weight(EMBEDDINGS), "<f2").tofile(folder / "embeddings.data")
    for half in encoder, decoder:
        weights = folder / f"{half.__name__}.data"  # apart, or they are held twice while they load
        weights.touch()  # or it would be made for its owner alone
        path = weights.with_suffix(".onnx")
        onnx.save(half(network), path, save_as_external_data=True, location=weights.name)


def _whisper(source: Path) -> Network:
    def weight(name: str) -> Weight | None:
        with safe_open(source / "model.safetensors", "numpy") as file:
            known = f"model.{name}" in set(file.keys())
            return np.asarray(file.get_tensor(f"model.{name}"), np.float32) if known else None

    return Network(weight, layers=6, width=512, is_moonshine=False)


def _moonshine(source: Path) -> Network:
    stored = {}
    for half, file in ("encoder", "encoder_model"), ("decoder", "decoder_model_merged"):
        for name, packed in _packed_in(onnx.load(source / f"onnx/{file}_quantized.onnx").graph):
            for theirs, ours in _AS_IN_WHISPER.items():
                name = re.sub(theirs, ours, name)
            name = name.replace("post_attention_layernorm", _AFTER_SELF_ATTENTION[half])
            stored[f"{half}.{name}"] = packed

    def weight(name: str) -> Weight | None:
        if name not in stored:
            return None
        values, scale, offset = stored[name]
        weights: Weight = values.astype(np.float32)
        weights *= scale
        weights += offset
        return weights

    return Network(weight, layers=8, width=416, is_moonshine=True)


def _packed_in(graph: onnx.GraphProto) -> Iterator[tuple[str, tuple[Weight, float, float]]]:
    """Each weight, with its scale and its offset. Only the node that uses a matrix names it."""
    tensors = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    inner = [node for each in graph.node for branch in each.attribute for node in branch.g.node]
    users = {n.input[1]: n.name for n in (*graph.node, *inner) if n.op_type == "MatMulInteger"}
    for name, values in tensors.items():
        stem = name.removesuffix("_quantized")
        zero = tensors.get(f"{stem}_zero_point", np.zeros(1)).item()
        scale = tensors.get(f"{stem}_scale", np.ones(1)).item()
        offset = zero if name.startswith("conv") else -zero * scale
        if user := users.get(name):
            name, values = ".".join([*user.split("/")[1:-1], "weight"]), values.T
        yield name, (values, scale, offset)


def _pieces(source: Path) -> list[str]:
    """The text of every token, in order."""
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = tokenizer["model"]["vocab"] | added
    return sorted(tokens, key=tokens.get)


def _from_bytes(piece: str) -> str:
    """Whisper's pieces are UTF-8, with the bytes that do not print moved up to 256 and on."""
    if piece.startswith("<|"):
        return ""
    return piece.translate(_UNPRINTED).encode("latin-1").decode(errors="ignore")
