"""Converts 3D-Speaker's CAM++ checkpoint to ONNX, once, for `earsight models`. It needs no torch.

The graph takes up to 2 s. That is one segment of CAM++'s pooling, whose mean is then the whole's.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

_BLOCKS = (12, 1), (24, 2), (16, 2)  # layers, and their dilation


def build(folder: Path, source: Path) -> None:
    with ZipFile(next(source.glob("*.pt"))) as checkpoint:
        graph = _Graph(_Checkpoint(checkpoint).load())
    x = graph.front_end("features")
    x = graph.activate(graph.convolve(x, "xvector.tdnn.linear", stride=2), "xvector.tdnn.nonlinear")
    for block, (layers, dilation) in enumerate(_BLOCKS, 1):
        for layer in range(1, layers + 1):
            x = graph.dense_layer(x, f"xvector.block{block}.tdnnd{layer}", dilation)
        transit = f"xvector.transit{block}"
        x = graph.convolve(graph.activate(x, f"{transit}.nonlinear"), f"{transit}.linear")
    x = graph.statistics(graph.activate(x, "xvector.out_nonlinear"))
    x = graph.norm(graph.convolve(x, "xvector.dense.linear"), "xvector.dense.nonlinear.batchnorm")
    folder.mkdir()
    onnx.save(graph.model("features", x), folder / "model.onnx")


class _Checkpoint(pickle.Unpickler):
    """Reads torch's format into arrays. The file can name nothing else, so it runs no code."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive, self._root = archive, archive.namelist()[0].partition("/")[0]
        super().__init__(archive.open(f"{self._root}/data.pkl"))

    def find_class(self, module: str, name: str) -> Any:
        return {
            "OrderedDict": OrderedDict,
            "FloatStorage": "<f4",
            "LongStorage": "<i8",
            "_rebuild_tensor_v2": _tensor,
        }[name]

    def persistent_load(self, pid: Any) -> NDArray[Any]:
        _, dtype, key, *_ = pid
        return np.frombuffer(self._archive.read(f"{self._root}/data/{key}"), dtype)


def _tensor(storage: NDArray[Any], offset: int, shape: Any, steps: Any, *_: object) -> NDArray[Any]:
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, offset * size, [n * size for n in steps])


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]]) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def front_end(self, x: str) -> str:
        """Residual 2-D convolutions, which leave 32 channels of 10 frequencies."""
        x = self._op("Unsqueeze", self._op("Transpose", x, perm=[0, 2, 1]), np.array([1]))
        x = self._op("Relu", self._normed(x, "head", 1))
        for layer in "head.layer1", "head.layer2":
            shortcut = self.convolve(x, f"{layer}.0.shortcut.0", stride=2)
            x = self._residual(x, self.norm(shortcut, f"{layer}.0.shortcut.1"), f"{layer}.0", 2)
            x = self._residual(x, x, f"{layer}.1", 1)
        x = self._op("Relu", self._normed(x, "head", 2, stride=2))
        return self._op("Reshape", x, np.array([1, 320, -1]))

    def dense_layer(self, x: str, name: str, dilation: int) -> str:
        y = self.convolve(self.activate(x, f"{name}.nonlinear1"), f"{name}.linear1")
        y = self.activate(y, f"{name}.nonlinear2")
        mean = self._op("ReduceMean", y, axes=[2])
        context = self.convolve(self._op("Add", mean, mean), f"{name}.cam_layer.linear1")
        mask = self.convolve(self._op("Relu", context), f"{name}.cam_layer.linear2")
        local = self.convolve(y, f"{name}.cam_layer.linear_local", dilation=dilation)
        return self._op("Concat", x, self._op("Mul", local, self._op("Sigmoid", mask)), axis=1)

    def statistics(self, x: str) -> str:
        mean = self._op("ReduceMean", x, axes=[2])
        error = self._op("Sub", x, mean)
        variance = self._op("ReduceMean", self._op("Mul", error, error), axes=[2])
        return self._op("Concat", mean, self._op("Sqrt", variance), axis=1)

    def convolve(self, x: str, name: str, *, stride: int = 1, dilation: int = 1) -> str:
        weight = self._weights[f"{name}.weight"]
        bias = self._weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))
        axes, pad = weight.ndim - 2, weight.shape[-1] // 2 * dilation
        steps = {"strides": [stride, 1][:axes], "dilations": [dilation] * axes}
        return self._op("Conv", x, weight, bias, pads=[pad] * 2 * axes, **steps)

    def norm(self, x: str, name: str) -> str:
        mean, variance = (self._weights[f"{name}.running_{each}"] for each in ("mean", "var"))
        scale = self._weights.get(f"{name}.weight", np.ones_like(mean))
        bias = self._weights.get(f"{name}.bias", np.zeros_like(mean))
        return self._op("BatchNormalization", x, scale, bias, mean, variance)

    def activate(self, x: str, name: str) -> str:
        return self._op("Relu", self.norm(x, f"{name}.batchnorm"))

    def model(self, source: str, result: str) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info(source, TensorProto.FLOAT, [1, "frames", 80])]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "campplus", inputs, outputs, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)], ir_version=8)

    def _residual(self, x: str, shortcut: str, name: str, stride: int) -> str:
        y = self._normed(self._op("Relu", self._normed(x, name, 1, stride)), name, 2)
        return self._op("Relu", self._op("Add", y, shortcut))

    def _normed(self, x: str, name: str, number: int, stride: int = 1) -> str:
        y = self.convolve(x, f"{name}.conv{number}", stride=stride)
        return self.norm(y, f"{name}.bn{number}")

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"t{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name
