"""Bad input raises with its cause, and writes nothing."""

from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import pyarrow as pa
import pytest
import torch

import stridekit
from capsules import COPIED, Producer, new_capsule
from functions import OF_ARRAYS

every_function = pytest.mark.parametrize("function", OF_ARRAYS.values(), ids=OF_ARRAYS)


def misaligned():
    raw = np.zeros(3, np.uint32).view(np.uint8)[1:9]
    raw[:] = np.array([1, 2], np.uint32).view(np.uint8)
    return raw.view(np.uint32)


@every_function
def test_misaligned_data(function):
    with pytest.raises(BufferError, match="alignment"):
        function(misaligned())


def test_misaligned_data_can_be_copied_as_bytes_and_needs_no_alignment_if_empty():
    x = misaligned()
    assert np.from_dlpack(stridekit.copy(x.view(np.uint8))).view(x.dtype).tolist() == [1, 2]
    empty = Producer((0,), data=x.ctypes.data)
    assert np.from_dlpack(stridekit.sum(empty)) == 0


@every_function
def test_a_gpu_tensor(function):
    producer = Producer(device=(2, 0), data=256)
    with pytest.raises(BufferError, match=r"device \(2, 0\)"):
        function(producer)
    assert producer.deleted == 1


@every_function
@pytest.mark.parametrize("max_version", [None, (1, 0)])
def test_a_used_capsule(function, max_version):
    capsule = np.ones(3).__dlpack__(max_version=max_version)
    function(capsule)
    for x in capsule, SimpleNamespace(__dlpack__=lambda **_: capsule):
        with pytest.raises(BufferError, match="already been used"):
            function(x)


@every_function
@pytest.mark.parametrize("x", [None, 3, [1, 2], b"12", memoryview(b"12")], ids=type)
def test_an_object_without_dlpack(function, x):
    with pytest.raises(TypeError, match=f"__dlpack__.*{type(x).__name__}"):
        function(x)


def test_a_producer_that_gives_no_dlpack_capsule():
    with pytest.raises(TypeError, match="returned int"):
        stridekit.copy(SimpleNamespace(__dlpack__=lambda **_: 7))
    for name in b"arrow_array", None:
        with pytest.raises(TypeError, match="not a DLPack capsule"):
            stridekit.copy(new_capsule(8, name, None))


def test_the_producers_own_error_comes_through():
    with pytest.raises(BufferError, match="layout"):
        stridekit.copy(torch.ones(2).to_sparse())
    with pytest.raises(BufferError, match="byte order"):
        stridekit.copy(np.ones(2, np.dtype(np.int32).newbyteorder()))
    with pytest.raises(TypeError, match="null"):
        stridekit.copy(pa.array([1, None]))


@pytest.mark.parametrize(
    ("out", "error", "cause"),
    [
        (lambda: np.broadcast_to(np.zeros(2, np.uint32), 2), ValueError, "read-only"),
        (lambda: pa.array([0, 0], pa.uint32()), ValueError, "read-only"),
        (lambda: jnp.zeros(2, jnp.uint32), ValueError, "read-only"),
        (lambda: torch.zeros(1, dtype=torch.uint32).expand(2), ValueError, "overlap itself"),
        (lambda: np.zeros(3, np.uint32), ValueError, r"shape \[3\].*\[2\]"),
        (lambda: np.zeros((1, 2), np.uint32), ValueError, r"shape \[1, 2\].*\[2\]"),
        (lambda: np.zeros(2, np.int32), TypeError, " int32.*uint32"),
        (misaligned, BufferError, "alignment"),
    ],
)
def test_a_bad_out(out, error, cause):
    out = out()
    before = np.from_dlpack(out).tolist()
    with pytest.raises(error, match=cause):
        stridekit.copy(np.array([7, 8], np.uint32), out=out)
    assert np.from_dlpack(out).tolist() == before


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"version": None}, ValueError, "legacy"),
        ({"flags": COPIED}, BufferError, "gave a copy"),
        ({"device": (2, 0)}, BufferError, "device"),
    ],
)
def test_an_out_that_writes_may_not_reach(options, error, cause):
    out = Producer(**options)
    with pytest.raises(error, match=cause):
        stridekit.copy(np.zeros(6, np.int32), out=out)
    assert (out.memory.tolist(), out.deleted) == ([5, 6, 7, 8, 9, 10], 1)


@pytest.mark.parametrize(
    ("axis", "error", "cause"),
    [
        (2, ValueError, "axis 2 is out of range for rank 2"),
        (-3, ValueError, "axis -3 is out of range for rank 2"),
        ((0, 2**70), ValueError, f"axis {2**70} is out of range"),
        ((1, -1), ValueError, "axis 1 is named twice"),
        (0.0, TypeError, "float"),
        (True, TypeError, "bool"),
        ([0], TypeError, "list"),
        ((0, None), TypeError, "NoneType"),
    ],
)
def test_a_bad_axis(axis, error, cause):
    with pytest.raises(error, match=cause):
        stridekit.sum(np.ones((2, 3)), axis)


@pytest.mark.parametrize("dtype", ["complex64", "float8_e4m3fn"])
def test_a_type_that_cannot_be_reduced(dtype):
    with pytest.raises(TypeError, match=f"cannot reduce {dtype}"):
        stridekit.sum(torch.zeros(2, dtype=getattr(torch, dtype)))


def test_a_result_that_does_not_fit_in_memory():
    huge = np.broadcast_to(np.float32(1), (2**59, 2))
    for call in stridekit.copy, lambda x: stridekit.sum(x, 1):
        with pytest.raises(MemoryError, match="cannot allocate"):
            call(huge)
