"""A result is of the input's kind, and behaves as a value."""

import subprocess
import sys

import jax.numpy as jnp
import numpy as np
import pyarrow as pa
import pytest
import torch

import stridekit
from capsules import address
from layouts import FLOATS, INTEGERS

NAMES = ["copy", "min", "max", "sum", "prod", "mean", "var", "argmin", "argmax"]


class Derived(np.ndarray):
    pass


class DerivedTensor(torch.Tensor):
    pass


KINDS = {
    "numpy": (np.asarray, np.ndarray),
    "matrix": (lambda x: x.view(np.matrix), np.ndarray),
    "subclass": (lambda x: x.view(Derived), np.ndarray),
    "torch": (torch.tensor, torch.Tensor),
    "parameter": (lambda x: torch.nn.Parameter(torch.tensor(x), False), torch.Tensor),
    "tensor subclass": (lambda x: torch.tensor(x).as_subclass(DerivedTensor), torch.Tensor),
    "jax": (jnp.array, stridekit.Array),
    "pyarrow": (pa.Tensor.from_numpy, stridekit.Array),
    "capsule": (np.ndarray.__dlpack__, stridekit.Array),
    "array": (stridekit.from_dlpack, stridekit.Array),
}
every_kind = pytest.mark.parametrize(("make", "kind"), KINDS.values(), ids=KINDS)


@every_kind
def test_a_result_is_of_the_inputs_kind(make, kind):
    x = np.array([[1, 2], [7, 4]], np.float32)
    for name in NAMES:
        for options in [{}] if name == "copy" else [{}, {"axis": 1}, {"keepdims": True}]:
            result = getattr(stridekit, name)(make(x), **options)
            expected = getattr(np, name)(x, **options)
            assert type(result) is kind
            assert (tuple(result.shape), result.tolist()) == (expected.shape, expected.tolist())
            # Neither library's own copy would always start on a cache line.
            assert address(result) % 64 == 0
    assert type(stridekit.from_dlpack(make(x))) is stridekit.Array


@every_kind
def test_a_result_behaves_as_a_value(make, kind):
    zeros, ones = np.zeros((1, 3), np.float32), np.ones((1, 3), np.float32)
    assert not stridekit.max(make(zeros))
    assert stridekit.max(make(ones))
    total = stridekit.sum(make(ones))
    assert [total == 3, total != 3, total < 3, total >= 3] == [True, False, False, True]
    assert (float(total), int(total), total.item(), f"{total:.1f}") == (3, 3, 3, "3.0")
    assert "abc"[stridekit.argmax(make(np.array([[1, 2, 9]], np.int32)))] == "c"
    assert np.asarray(stridekit.copy(make(ones))).tolist() == [[1, 1, 1]]


@pytest.mark.parametrize("kind", ["numpy", "matrix", "subclass", "torch", "parameter", "array"])
def test_a_copy_returns_its_out_whatever_the_input(kind):
    for x in np.ones((1, 2), np.float32), torch.ones(1, 2), jnp.ones((1, 2), jnp.float32):
        out = KINDS[kind][0](np.zeros((1, 2), np.float32))
        assert stridekit.copy(x, out=out) is out
        assert out.tolist() == [[1, 1]]


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS, "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (2, 3)], ids=str)
def test_a_copy_of_any_type_and_shape_can_be_written_to(dtype, shape):
    for x in np.ones(shape, dtype), torch.ones(shape, dtype=getattr(torch, dtype)):
        result = stridekit.copy(x)
        assert (type(result), result.dtype, result.shape) == (type(x), x.dtype, x.shape)
        assert result.tolist() == x.tolist()
        result[...] = 0
        assert result.tolist() == np.zeros(shape).tolist()
        assert x.tolist() == np.ones(shape).tolist()


def test_a_numpy_result_borrows_its_memory():
    assert not stridekit.copy(np.ones(3)).flags.owndata


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
@pytest.mark.parametrize("name", ["sum", "prod"])
def test_integer_totals_have_the_type_that_the_library_gives(name, dtype):
    x = np.array([[100, 3], [120, 0]]).astype(dtype)
    for theirs in x, torch.tensor(x):
        result, expected = getattr(stridekit, name)(theirs, 0), getattr(theirs, name)(0)
        assert result.dtype == expected.dtype
        assert (result + 1).tolist() == (expected + 1).tolist()


@pytest.mark.parametrize("name", ["copy", "min", "max"])
def test_elements_of_uint64_keep_their_type_in_pytorch(name):
    result = getattr(stridekit, name)(torch.tensor([2**64 - 1], dtype=torch.uint64))
    assert (result.dtype, result.item()) == (torch.uint64, 2**64 - 1)


@pytest.mark.parametrize("mask", [[False, False, True], False, np.ma.nomask], ids=str)
@pytest.mark.parametrize("name", [*NAMES, "from_dlpack"])
def test_a_masked_array_is_refused(name, mask):
    with pytest.raises(TypeError, match=r"mask.*fill or compress"):
        getattr(stridekit, name)(np.ma.array([2, 4, -9999], mask=mask))


def test_a_masked_array_is_refused_as_out_and_taken_once_it_has_no_mask():
    class Relative(np.ma.MaskedArray):
        pass

    x = np.ma.array([2, 4, -9999], mask=[False, False, True])
    for out in x, x.view(Relative):
        with pytest.raises(TypeError, match="fill or compress"):
            stridekit.copy(np.arange(3), out=out)
    assert x.data.tolist() == [2, 4, -9999]
    with pytest.raises(TypeError, match="fill or compress"):
        stridekit.sum(np.ma.masked)
    assert stridekit.mean(x.compressed()) == 3
    assert stridekit.sum(x.filled(0)) == 6


def test_neither_library_is_imported():
    program = """
import sys
sys.modules["numpy"] = None  # Or pyarrow would import it.
import pyarrow, stridekit
del sys.modules["numpy"]
column = pyarrow.Array.from_buffers(pyarrow.uint8(), 2, [None, pyarrow.py_buffer(b"12")])
total = stridekit.sum(column)
assert (total == 99, str(total), total.tolist()) == (True, "99", 99)
assert not {"numpy", "torch"} & set(sys.modules)

import numpy
assert type(stridekit.sum(numpy.ones(2).view(numpy.recarray))) is numpy.ndarray
assert not {"numpy.ma", "torch"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
