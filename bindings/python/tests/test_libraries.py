"""Round trips with the real producers and consumers."""

import ctypes
import gc
import sys
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pyarrow as pa
import pytest
import torch

import stridekit
from capsules import LEGACY, Producer, address, name_of
from layouts import FLOATS, INTEGERS

jax.config.update("jax_enable_x64", True)

CONSUMERS = {
    "numpy": np.from_dlpack,
    "torch": torch.from_dlpack,
    "jax": jnp.from_dlpack,
    "pyarrow": pa.Tensor.from_dlpack,
}
TYPES = {
    "numpy": [*INTEGERS, *FLOATS, "bool", "complex64", "complex128"],
    "torch": [*INTEGERS, *FLOATS, "bool", "complex64", "complex128", "bfloat16", "float8_e5m2"],
    "jax": [*INTEGERS, *FLOATS, "bool", "complex64", "complex128", "bfloat16", "float8_e5m2"],
    "pyarrow": [*INTEGERS, *FLOATS],
}
every_library = pytest.mark.parametrize("library", CONSUMERS)
every_producer = pytest.mark.parametrize("producer", CONSUMERS)


def make(library, dtype):
    x = np.arange(6).reshape(2, 3)
    if library == "torch":
        return torch.tensor(x).to(getattr(torch, dtype))
    if library == "jax":
        return jnp.array(x, dtype)
    x = x.astype(dtype)
    return pa.Tensor.from_numpy(x) if library == "pyarrow" else x


def listed(x):
    return (x.to_numpy() if isinstance(x, pa.Tensor) else x).tolist()


def aligned(values):
    """A NumPy array that JAX can share, and a weak reference to the owner of its memory."""
    raw = np.zeros(values.nbytes + 64, np.uint8)
    x = raw[-raw.ctypes.data % 64 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    x[...] = values
    return x, weakref.ref(raw)


@pytest.mark.parametrize(("library", "dtype"), [(k, t) for k in TYPES for t in TYPES[k]])
def test_a_round_trip_shares_memory(library, dtype):
    x = make(library, dtype)
    array = stridekit.from_dlpack(x)
    back = CONSUMERS[library](array)
    assert (array.shape, array.dtype) == ((2, 3), dtype)
    assert address(x) == address(array) == address(back)
    assert listed(back) == listed(x)


class LegacyOnly:
    """Gives a legacy capsule whatever is asked for, as JAX 0.10 does."""

    def __init__(self, x):
        self.x = x
        self.__dlpack_device__ = x.__dlpack_device__

    def __dlpack__(self, **_):
        capsule = self.x.__dlpack__()
        assert name_of(capsule) == LEGACY
        return capsule


@pytest.mark.parametrize("library", ["numpy", "torch", "jax"])
def test_a_round_trip_in_legacy_capsules_shares_memory_and_releases_it(library):
    x, alive = aligned(np.arange(6.0))
    theirs = CONSUMERS[library](x)
    back = CONSUMERS[library](LegacyOnly(stridekit.from_dlpack(LegacyOnly(theirs))))
    assert address(back) == address(x)
    del x, theirs
    gc.collect()
    assert alive() is not None
    assert listed(back) == [0, 1, 2, 3, 4, 5]
    del back
    gc.collect()
    assert alive() is None


@every_library
@every_producer
def test_a_result_is_taken_without_a_copy_and_outlives_its_array(producer, library):
    x, give = np.arange(1 << 16, dtype=np.float32).reshape(-1, 64), CONSUMERS[producer]
    for function, expected in (stridekit.copy, x), (lambda x: stridekit.max(x, 1), x[:, -1]):
        result = function(give(x))
        taken = CONSUMERS[library](result)
        assert address(taken) == address(result)
        del result
        # These would be given the same memory, had it been freed.
        others = [function(give(-x)) for _ in range(4)]
        assert address(taken) not in map(address, others)
        assert listed(taken) == expected.tolist()


@every_library
@pytest.mark.parametrize("producer", ["numpy", "torch", "jax"])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1, 3, 1)], ids=str)
def test_degenerate_shapes_are_taken(producer, library, shape):
    x = np.ones(shape, np.float32)
    for function in stridekit.from_dlpack, stridekit.copy:
        taken = CONSUMERS[library](function(CONSUMERS[producer](x)))
        assert (tuple(taken.shape), listed(taken)) == (shape, x.tolist())


@every_library
def test_transposed_and_reversed_arrays_are_taken(library):
    x = np.arange(6, dtype=np.int32).reshape(2, 3)
    for view in x.T, x[:, ::-1], x[:1][::-1]:
        assert listed(CONSUMERS[library](stridekit.from_dlpack(view))) == view.tolist()


@every_library
def test_a_consumer_holds_the_memory_until_it_lets_go(library):
    x, alive = aligned(np.arange(6.0))
    taken = CONSUMERS[library](stridekit.from_dlpack(x))
    del x
    gc.collect()
    assert alive() is not None
    assert listed(taken) == [0, 1, 2, 3, 4, 5]
    del taken
    gc.collect()
    assert alive() is None


@every_library
def test_an_array_holds_a_producers_memory_until_it_lets_go(library):
    x, alive = aligned(np.arange(6.0))
    array = stridekit.from_dlpack(CONSUMERS[library](x))
    del x
    gc.collect()
    assert alive() is not None
    assert np.from_dlpack(stridekit.sum(array)) == 15
    del array
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("library", ["numpy", "jax", "pyarrow"])
def test_a_consumer_that_refuses_leaves_one_call_of_the_deleter(library):
    producer = Producer((2,), (2,), code=3, bits=32)
    with pytest.raises(Exception, match=r"(?i)type"):
        CONSUMERS[library](stridekit.from_dlpack(producer))
    gc.collect()
    assert producer.deleted == 1


def test_writes_are_seen_on_every_side():
    x = np.zeros(3, np.int64)
    array = stridekit.from_dlpack(x)
    tensor = torch.from_dlpack(array)
    x[0], tensor[1] = 1, 2
    np.from_dlpack(array)[2] = 3
    assert x.tolist() == tensor.tolist() == [1, 2, 3]
    stridekit.copy(jnp.array([4, 5, 6]), out=tensor)
    assert x.tolist() == [4, 5, 6]


def test_a_sliced_arrow_array_is_shared_read_only_and_released():
    before = pa.total_allocated_bytes()
    column = pa.array(range(1000)).slice(10, 3)
    array = stridekit.from_dlpack(column)
    assert address(array) == column.buffers()[1].address + 80
    assert not np.from_dlpack(array).flags.writeable
    del column
    assert pa.total_allocated_bytes() > before
    assert pa.Array.from_dlpack(array).to_pylist() == [10, 11, 12]
    del array
    assert pa.total_allocated_bytes() == before


def test_an_expanded_tensor_is_read():
    x = torch.arange(3).expand(4, 3)
    assert torch.equal(torch.from_dlpack(stridekit.copy(x)), x)
    assert torch.from_dlpack(stridekit.sum(x, 0)).tolist() == [0, 4, 8]


def heap_in_use():
    """The bytes that glibc's allocator has handed out, to Rust as to NumPy."""

    class Info(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    mallinfo = getattr(ctypes.CDLL(None), "mallinfo2", None) or pytest.skip("needs glibc 2.33")
    mallinfo.restype = Info
    counts = mallinfo().counts
    mapped, allocated = counts[4], counts[7]
    return mapped + allocated


@every_library
def test_nothing_leaks(library):
    x, out = make(library, "float32"), np.zeros((2, 3), np.float32)

    def work(rounds):
        for _ in range(rounds):
            for function in stridekit.from_dlpack, stridekit.copy, stridekit.var:
                CONSUMERS[library](function(x))
            stridekit.copy(x, out=out)
            stridekit.copy(x).__dlpack__()
            array = stridekit.from_dlpack(x)
            np.asarray(array), repr(array), array.tolist(), list(array)
            del array
            stridekit.from_dlpack(x).__dlpack__(max_version=(1, 0), copy=True)
            with pytest.raises(ValueError, match="axis"):
                stridekit.sum(x, 2)
        gc.collect()
        return heap_in_use(), sys.getallocatedblocks(), sys.getrefcount(x), sys.getrefcount(out)

    rounds = 1000
    before, after = work(rounds), work(rounds)
    # One allocation in each round would be 32 bytes of the heap, or a block of Python's.
    assert after[0] - before[0] < 16 * rounds
    assert after[1] - before[1] < rounds / 2
    assert after[2:] == before[2:]
