"""Read by mypy and never run. An ignored error that stops occurring fails the check."""

import numpy as np
from numpy.typing import NDArray
from typing_extensions import assert_type

import stridekit


def accepted(x: NDArray[np.float32]) -> None:
    assert_type(stridekit.copy(x), stridekit.Array)
    assert_type(stridekit.copy(stridekit.from_dlpack(x), out=x), NDArray[np.float32])
    assert_type(stridekit.sum(x, (0, np.int64(-1)), keepdims=True).shape, tuple[int, ...])
    np.from_dlpack(stridekit.argmax(x.__dlpack__(), axis=0))


def refused(x: NDArray[np.float32]) -> None:
    stridekit.sum([1, 2])  # type: ignore[arg-type]
    stridekit.sum(x, axis=0.5)  # type: ignore[arg-type]
