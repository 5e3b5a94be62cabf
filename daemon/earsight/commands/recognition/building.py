"""Turns the published files into those that the recogniser loads, once, for `earsight models`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from safetensors import safe_open

from earsight.commands.recognition import graphs
from earsight.commands.recognition.graphs import Network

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


def build(folder: Path, moonshine: Path, whisper: Path) -> None:
    pieces = ["" if each[0] == "<" else each.replace("\u2581", " ") for each in _pieces(moonshine)]
    _write(folder / "moonshine", _moonshine(moonshine), pieces)
    _write(folder / "whisper", _whisper(whisper), [*map(_from_bytes, _pieces(whisper))])


def _write(folder: Path, network: Network, pieces: list[str]) -> None:
    folder.mkdir(parents=True)
    (folder / "pieces.json").write_text(json.dumps(pieces))
    np.asarray(network.weight(graphs.EMBEDDINGS), "<f2").tofile(folder / "embeddings.data")
    for half in graphs.encoder, graphs.decoder:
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


_UNPRINTED = {256 + n: byte for n, byte in enumerate([*range(33), *range(127, 161), 173])}


def _from_bytes(piece: str) -> str:
    """Whisper's pieces are UTF-8, with the bytes that do not print moved up to 256 and on."""
    if piece.startswith("<|"):
        return ""
    return piece.translate(_UNPRINTED).encode("latin-1").decode(errors="ignore")
