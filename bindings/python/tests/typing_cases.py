"""Read by mypy and never run. An ignored error that stops occurring fails the check."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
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


def refused(x: NDArray[np.float32]) -> None:
    stridekit.sum([1, 2])  # type: ignore[call-overload]
    stridekit.sum(x, axis=0.5)  # type: ignore[call-overload]
