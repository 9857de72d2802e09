"""Read by mypy and never run. An ignored error that stops occurring fails the check."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from typing_extensions import assert_type

import stridekit


class Tensor:
    """What the stub looks for in PyTorch's class, which mypy does not read here."""

    def __dlpack__(self) -> object:
        raise NotImplementedError

    def resolve_neg(self) -> "Tensor":
        return self


def accepted(x: NDArray[np.float32], tensor: Tensor) -> None:
    array = stridekit.from_dlpack(x)
    assert_type(stridekit.copy(x), NDArray[Any])
    assert_type(stridekit.copy(tensor), Tensor)
    assert_type(stridekit.copy(array), stridekit.Array)
    assert_type(stridekit.copy(array, out=x), NDArray[np.float32])
    assert_type(stridekit.sum(x, (0, np.int64(-1)), keepdims=True), NDArray[Any])
    assert_type(stridekit.sum(tensor), Tensor)
    assert_type(stridekit.sum(array) < 3, bool)
    np.from_dlpack(stridekit.argmax(x.__dlpack__(), axis=0))
    print([1, 2][stridekit.argmax(array)], float(array), np.asarray(array), len(array), *array)


def images_and_more(x: NDArray[np.float32], tensor: Tensor, photo: Image) -> None:
    assert_type(stridekit.to_tensor(photo, resize=256, mean=[0.5, 0.4, 0.3], std=x), NDArray[Any])
    assert_type(stridekit.to_tensor([photo, photo], crop=(2, 3), dtype=np.float16), NDArray[Any])
    assert_type(stridekit.to_tensor(b"", format="rgb", frame_size=(2, 2), out=tensor), Tensor)
    assert_type(stridekit.resize(tensor, (2, 2), filter="box", threads=2), Tensor)
    assert_type(stridekit.topk(tensor, 3), tuple[Tensor, Tensor])
    assert_type(stridekit.nanstd(x, 0, ddof=1, out=tensor), Tensor)
    assert_type(stridekit.stack([tensor, tensor]), Tensor)
    assert_type(stridekit.pad(stridekit.take(tensor, [0]), [(1, 2)], "edge"), Tensor)


def refused(x: NDArray[np.float32]) -> None:
    stridekit.sum(x, ddof=1)  # type: ignore[call-overload]
    stridekit.resize(x, 2, filter="area")  # type: ignore[call-overload]
    stridekit.sum([1, 2])  # type: ignore[call-overload]
    stridekit.sum(x, axis=0.5)  # type: ignore[call-overload]
