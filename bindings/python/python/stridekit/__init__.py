"""Copy and reduce strided arrays at the speed of memory.

Inputs are any objects with ``__dlpack__``, such as the arrays of NumPy, PyTorch, JAX and pyarrow.
A NumPy input gives a NumPy result, and a PyTorch input a PyTorch one. Any other gives an `Array`.
Each library's ``from_dlpack`` takes any of these without a copy.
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
