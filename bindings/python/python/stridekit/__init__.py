"""Copy and reduce strided arrays at the speed of memory.

Inputs are any objects with ``__dlpack__``, such as the arrays of NumPy, PyTorch, JAX and pyarrow.
Each result is an `Array`, which their ``from_dlpack`` functions take without a copy.
"""

from ._native import Array, argmax, argmin, copy, from_dlpack, max, mean, min, prod, sum, var

__all__ = [
    "Array",
    "argmax",
    "argmin",
    "copy",
    "from_dlpack",
    "max",
    "mean",
    "min",
    "prod",
    "sum",
    "var",
]
