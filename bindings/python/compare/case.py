"""What a case is, and its data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Call: TypeAlias = Callable[[], Any]


@dataclass(frozen=True)
class Case:
    """One job. A library may have several ways to do it, and is judged by its fastest."""

    name: str
    ways: dict[str, list[Call]]
    expected: Array
    #: The error allowed in each result. Without it they must be exact.
    tolerance: Array | None = None
    #: Where the calls write, if they do not allocate.
    out: Array | None = None
    #: How many calls are timed together.
    repeats: int = 1


def sample(dtype: DTypeLike, shape: Sequence[int]) -> Array:
    """Seeded values in NumPy's memory, which all the libraries then read."""
    random = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return random.random(shape, np.float32).astype(dtype, copy=False)
    size = np.dtype(dtype).itemsize
    return random.integers(0, 256, (*shape[:-1], shape[-1] * size), np.uint8).view(dtype)


def label(x: Array, name: str) -> str:
    return f"{x.dtype.kind}{8 * x.itemsize} {name} {'x'.join(map(str, x.shape))}"
