"""Each function's habits: errors that name the argument, `out`, docstrings and signatures."""

import ast
import importlib.metadata
import inspect
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import stridekit
from functions import OF_FLOATS, OF_IMAGES, REDUCTIONS

X = np.arange(24, dtype=np.float32).reshape(2, 4, 3)
ALL = {**OF_FLOATS, **OF_IMAGES}
YUV = {"format": "nv12", "colour": "bt709_full"}
WITH_OUT = [name for name in ALL if name not in ("from_dlpack", "topk")]


def test_the_lists_of_functions_are_whole():
    assert sorted([*ALL, "Array"]) == sorted(stridekit.__all__)


def test_the_version_is_the_packages():
    assert stridekit.__version__ == importlib.metadata.version("stridekit")


@pytest.mark.parametrize("name", ALL)
def test_a_docstring_and_a_signature(name):
    function = getattr(stridekit, name)
    assert (function.__name__, function.__doc__[-1]) == (name, ".")
    parameters = inspect.signature(function).parameters
    assert name == "from_dlpack" or parameters["threads"].default == 1


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_reduction_has_the_signature_of_its_protocol(name):
    # stubtest compares only those that the stub has as functions.
    stub = ast.parse(Path(stridekit.__file__).with_name("_native.pyi").read_text()).body
    (kind,) = (
        s.annotation.id for s in stub if isinstance(s, ast.AnnAssign) and s.target.id == name
    )
    (protocol,) = (s for s in stub if isinstance(s, ast.ClassDef) and s.name == kind)
    arguments = protocol.body[0].args
    for argument in arguments.posonlyargs + arguments.args + arguments.kwonlyargs:
        argument.annotation = None
    actual = str(inspect.signature(getattr(stridekit, name)))
    assert ast.unparse(arguments) == f"self, {actual[1:-1]}"


@pytest.mark.parametrize("name", WITH_OUT)
def test_out_is_filled_and_returned_or_else_left_alone(name):
    function = ALL[name]
    expected = function(X)
    out = torch.from_numpy(np.zeros_like(expected))
    assert function(X, out=out) is out
    assert (out.tolist(), out._version) == (expected.tolist(), 1)

    read_only = np.zeros_like(expected)
    read_only.flags.writeable = False
    for out, error in [
        (np.zeros_like(expected, np.int8), TypeError),
        (np.zeros_like(expected)[None], ValueError),
        (read_only, ValueError),
        ([0], TypeError),
    ]:
        with pytest.raises(error, match=r"^out"):
            function(X, out=out)
        assert not np.any(out)

    memory = np.ones(4000, np.uint8)
    x, out = (memory[: like.nbytes].view(like.dtype).reshape(like.shape) for like in (X, expected))
    with pytest.raises(ValueError, match="out overlaps"):
        function(x, out=out)


@pytest.mark.parametrize("name", ALL)
def test_a_wrong_input_is_named(name):
    with pytest.raises(TypeError, match=r"^(x|image|arrays\[0\]): .*str"):
        ALL[name]("text")


@pytest.mark.parametrize("name", [name for name in ALL if name != "from_dlpack"])
def test_a_wrong_number_of_threads(name):
    for threads, error in (0, ValueError), (-1, ValueError), (1.0, TypeError), (True, TypeError):
        with pytest.raises(error, match=r"^threads: "):
            ALL[name](X, threads=threads)


@pytest.mark.parametrize(
    ("name", "x", "options", "error", "cause"),
    [
        ("sum", X, {"axis": "0"}, TypeError, "axis: "),
        ("sum", X, {"keepdims": "no"}, TypeError, "keepdims: "),
        ("std", X, {"ddof": -1}, ValueError, "ddof: "),
        ("var", X, {"ddof": 0.5}, TypeError, "ddof: "),
        ("copy", X, {"dtype": "float33"}, TypeError, "dtype: .*float33"),
        ("copy", X, {"dtype": np.dtype("f4").newbyteorder()}, TypeError, "dtype: "),
        ("copy", X, {"dtype": [1]}, TypeError, "dtype: "),
        ("copy", X * 1j, {"dtype": "float32"}, TypeError, "x: cannot cast complex64"),
        ("take", X, {"indices": [0.0]}, TypeError, "indices: "),
        ("take", X, {"indices": [True]}, TypeError, "indices: "),
        ("take", X, {"indices": None}, TypeError, "indices: "),
        ("take", X, {"indices": np.ones(2, bool)}, TypeError, "indices: .*bool"),
        ("take", X, {"indices": X}, TypeError, "indices: .*float32"),
        ("take", X, {"indices": 0, "axis": 3}, ValueError, "axis 3"),
        ("topk", X, {"k": 4}, ValueError, "k: .*only 3"),
        ("topk", X, {"k": -1}, ValueError, "k: "),
        ("topk", X, {"k": 1, "largest": "no"}, TypeError, "largest: "),
        ("topk", X, {"k": 1, "axis": None}, TypeError, "axis: "),
        ("cumsum", X, {"axis": (0, 1)}, TypeError, "axis: "),
        ("softmax", np.arange(3), {}, TypeError, "x: .*int64"),
        ("softmax", np.ones(()), {}, ValueError, "axis -1"),
        ("stack", [], {}, ValueError, "arrays: "),
        ("stack", X, {}, TypeError, "arrays: "),
        ("stack", [X, X[:1]], {}, ValueError, r"arrays\[1\]: has shape \[1, 4, 3\]"),
        ("stack", [X, X.astype(int)], {}, TypeError, r"arrays\[1\] is int64"),
        ("stack", [np.ones([1] * 64)], {}, ValueError, "the result would have 65 axes"),
        ("concatenate", [np.empty((2**62, 0), "u1")] * 2, {}, ValueError, ".*axis 0"),
        ("concatenate", [X, X[0]], {}, ValueError, r"arrays\[1\]: "),
        ("concatenate", [X, X[:1]], {"axis": 1}, ValueError, r"arrays\[1\]: "),
        ("pad", X, {"pad_width": -1}, ValueError, "pad_width: "),
        ("pad", X, {"pad_width": (1, 2, 3)}, ValueError, "pad_width: "),
        ("pad", X, {"pad_width": [(1, 2)] * 2}, ValueError, "pad_width: "),
        ("pad", X, {"pad_width": 1.5}, TypeError, "pad_width: "),
        ("pad", X, {"pad_width": 2**62}, MemoryError, "cannot allocate"),
        ("pad", X, {"pad_width": 1, "mode": "symmetric"}, ValueError, "mode: .*'wrap'"),
        ("pad", X[:0], {"pad_width": 1, "mode": "edge"}, ValueError, "mode: "),
        ("pad", X, {"pad_width": 1, "constant_values": (1, 2)}, TypeError, "constant_values: "),
        ("pad", X, {"pad_width": 1, "mode": "edge", "constant_values": 1}, ValueError, "constant_"),
        ("resize", X, {"size": 0}, ValueError, "size: "),
        ("resize", X, {"size": (1, 65536)}, ValueError, "size: "),
        ("resize", X, {"size": (1, 2, 3)}, ValueError, "size: "),
        ("resize", X, {"size": 0.5}, TypeError, "size: "),
        ("resize", X, {"size": 2, "filter": "area"}, ValueError, "filter: .*'lanczos'"),
        ("resize", X, {"size": 2, "filter": 2}, TypeError, "filter: "),
        ("resize", X, {"size": 2, "antialias": None}, TypeError, "antialias: "),
        ("resize", X.astype(float), {"size": 2}, TypeError, "x: .*float64"),
        ("resize", np.ones((3, 8, 8), np.uint8), {"size": 2}, ValueError, "x: .*first axis last"),
        ("to_tensor", X[None], {}, ValueError, "image: .*as a list"),
        ("to_tensor", [], {}, ValueError, "image: "),
        ("to_tensor", X, {"resize": 2, "letterbox": 2}, ValueError, "letterbox: "),
        ("to_tensor", X, {"crop": -1}, ValueError, "crop: "),
        ("to_tensor", X, {"mean": [1, 2]}, ValueError, "mean: has 2 values"),
        ("to_tensor", X, {"mean": []}, ValueError, "mean: "),
        ("to_tensor", X, {"mean": "0.5"}, TypeError, "mean: "),
        ("to_tensor", X, {"mean": np.nan}, ValueError, "mean: "),
        ("to_tensor", X, {"std": [1, 0, 1]}, ValueError, "std: "),
        ("to_tensor", X, {"std": 1, "dtype": "uint8"}, ValueError, "dtype: "),
        ("to_tensor", X, {"dtype": "int8"}, TypeError, "dtype: "),
        ("to_tensor", X, {"layout": "NCHW"}, ValueError, "layout: "),
        ("to_tensor", X, {"format": "yuv"}, ValueError, "format: "),
        ("to_tensor", X, {"format": "bgra"}, ValueError, "image: .*4"),
        ("to_tensor", X, {"colour": "bt601_full"}, ValueError, "colour: "),
        ("to_tensor", Image.new("RGB", (2, 2)), {"format": "bgr"}, ValueError, "format: "),
        ("to_tensor", bytes(6), {}, ValueError, "image: .*frame_size"),
        ("to_tensor", bytes(6), {"frame_size": (2, 3)}, ValueError, "format: "),
        ("to_tensor", bytes(6), {"format": "nv12", "frame_size": (2, 2)}, ValueError, "colour: "),
        ("to_tensor", bytes(7), {**YUV, "frame_size": (2, 2)}, ValueError, "image: has 7 bytes"),
        ("to_tensor", bytes(6), {**YUV, "frame_size": 2}, ValueError, "frame_size: "),
        ("to_tensor", bytes(6), {**YUV, "pitch": 2}, ValueError, "frame_size: "),
        ("to_tensor", bytes(6), {**YUV, "frame_size": (2, 2), "pitch": 1}, ValueError, "pitch: "),
        ("to_tensor", np.ones((4, 4), np.uint8), YUV, ValueError, "image: has shape"),
        ("to_tensor", np.ones((3, 2), np.uint16), YUV, TypeError, "image: .*uint16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_starts_with_the_argument(name, x, options, error, cause):
    with pytest.raises(error, match=f"^{cause}"):
        getattr(stridekit, name)(x, **options)
