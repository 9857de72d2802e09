"""What is read from capsules and written to them, field by field."""

import ctypes
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

import stridekit
from capsules import (
    COPIED,
    LEGACY,
    PADDED,
    READ_ONLY,
    VERSIONED,
    Producer,
    address,
    exported,
    name_of,
    pointer_of,
    read,
    rename,
)

both_kinds = pytest.mark.parametrize("version", [None, (1, 3)], ids=["legacy", "versioned"])


@both_kinds
@pytest.mark.parametrize(
    ("shape", "strides", "fields", "expected"),
    [
        ((3,), (1,), {"byte_offset": 8}, [7, 8, 9]),
        ((3,), (-2,), {"byte_offset": 20}, [10, 8, 6]),
        ((2, 3), None, {}, [[5, 6, 7], [8, 9, 10]]),
        ((1, 3), (77, 1), {}, [[5, 6, 7]]),
        ((1, 3), (-(2**63), 1), {}, [[5, 6, 7]]),
        ((2, 2), (0, 1), {}, [[5, 6], [5, 6]]),
        ((), None, {}, 5),
        ((0, 4), (0, 0), {"data": None}, []),
        ((2,), (1,), {"device": (3, 0)}, [5, 6]),
    ],
)
def test_every_legal_layout_is_read(version, shape, strides, fields, expected):
    for function in stridekit.from_dlpack, stridekit.copy, lambda x: stridekit.max(x, ()):
        producer = Producer(shape, strides, version=version, **fields)
        result = function(producer)
        assert result.shape == shape
        assert np.from_dlpack(result).tolist() == expected
        del result
        assert producer.deleted == 1


@both_kinds
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"shape": (-1,)}, "-1"),
        ({"shape": (1,) * 65}, "65"),
        ({"ndim": -1}, "-1"),
        ({"shape": None, "ndim": 2}, "shape"),
        ({"shape": (2**62, 4)}, "isize"),
        ({"shape": (5,), "strides": (2**62,)}, "isize"),
        ({"data": None}, "null"),
        ({"byte_offset": 2}, "alignment"),
        ({"lanes": 0}, "no type"),
        ({"bits": 4}, "bits"),
        ({"bits": 0}, "bits"),
        ({"device": (13, 0)}, "device"),
    ],
)
def test_a_refused_tensor_is_deleted_once(version, fields, cause):
    producer = Producer(version=version, **fields)
    with pytest.raises(BufferError, match=cause):
        stridekit.from_dlpack(producer)
    assert producer.deleted == 1
    assert name_of(producer.capsule).startswith(b"used_")


def test_a_vector_type_passes_through_but_is_not_reduced():
    producer = Producer((1,), lanes=4)
    assert stridekit.copy(producer).dtype == "int32_x4"
    refused = Producer((1,), lanes=4)
    with pytest.raises(TypeError, match="cannot reduce int32_x4"):
        stridekit.sum(refused)
    assert (producer.deleted, refused.deleted) == (1, 1)


@pytest.mark.parametrize(("code", "name"), [(5, "complex32"), (18, "bcomplex32")])
def test_a_complex_type_has_a_name_and_the_alignment_of_its_parts(code, name):
    aligned, misaligned = (Producer((1,), code=code, byte_offset=offset) for offset in (2, 1))
    assert stridekit.copy(aligned).dtype == name
    with pytest.raises(BufferError, match=f"misaligned {name}"):
        stridekit.copy(misaligned)


def test_padded_parts_of_bytes_are_refused():
    producer = Producer(code=17, bits=4, lanes=2, flags=PADDED)
    with pytest.raises(BufferError, match="not whole bytes"):
        stridekit.copy(producer)
    assert producer.deleted == 1


def test_only_the_major_version_must_match():
    newer, other = Producer(version=(1, 99)), Producer(version=(2, 0))
    assert stridekit.copy(newer).shape == (6,)
    with pytest.raises(BufferError, match=r"version 2\.0"):
        stridekit.copy(other)
    assert (newer.deleted, other.deleted) == (1, 1)


@both_kinds
def test_a_null_deleter_is_not_called_or_passed_on(version):
    producer = Producer(version=version, deleter=False)
    array = stridekit.from_dlpack(producer)
    assert read(array.__dlpack__(max_version=version)).deleter
    del array


def test_a_producer_that_takes_no_keywords_is_asked_again():
    class Old:
        def __dlpack__(self):
            return np.arange(3).__dlpack__()

    assert np.from_dlpack(stridekit.sum(Old())) == 3


@both_kinds
def test_the_deleter_waits_for_the_last_holder_on_any_thread(version):
    producer = Producer(version=version)
    array = stridekit.from_dlpack(producer)
    holders = [array.__dlpack__(max_version=version), np.from_dlpack(array), array]
    holders.append(stridekit.from_dlpack(array))
    del array
    while holders:
        assert producer.deleted == 0
        thread = threading.Thread(target=holders.clear if len(holders) == 1 else holders.pop)
        thread.start()
        thread.join()
    assert producer.deleted == 1


@both_kinds
def test_our_deleter_needs_no_gil(version):
    x = np.arange(3)
    alive = weakref.ref(x)
    capsule = stridekit.from_dlpack(x).__dlpack__(max_version=version)
    managed, name = read(capsule), name_of(capsule)
    assert ctypes.addressof(managed) == pointer_of(capsule, name)
    rename(capsule, b"used_dltensor_versioned" if version else b"used_dltensor")
    del x, capsule, managed.capsule
    assert alive() is not None
    # ctypes releases the GIL for the call.
    thread = threading.Thread(target=managed.deleter, args=[ctypes.addressof(managed)])
    thread.start()
    thread.join()
    assert alive() is None


@pytest.mark.parametrize("holder", [lambda array: array, stridekit.Array.__dlpack__])
def test_a_holder_that_dies_during_an_exception_leaves_it_alone(holder):
    producer = Producer()
    with pytest.raises(ZeroDivisionError):
        print(holder(stridekit.from_dlpack(producer)), 1 / 0)
    assert producer.deleted == 1


def test_a_long_chain_of_imports_is_freed():
    array = stridekit.from_dlpack(np.arange(3))
    first = address(array)
    for _ in range(200_000):
        array = stridekit.from_dlpack(array)
    assert address(array) == first
    del array


@pytest.mark.parametrize(
    "middle", ["array.__dlpack__()", "numpy.from_dlpack(array)", "numpy.asarray(array)"]
)
def test_a_long_chain_of_exports_is_freed(middle):
    # In a process of its own, as nested deleters would overflow the stack.
    program = f"""
import numpy, stridekit, weakref
array = numpy.arange(3)
alive = weakref.ref(array)
for _ in range(200_000):
    array = stridekit.from_dlpack({middle})
assert alive() is not None
del array
assert alive() is None
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("max_version", "name"),
    [
        (None, LEGACY),
        ((0, 8), LEGACY),
        ((1, 0), VERSIONED),
        ((2, 0), VERSIONED),
        ((2**70, 0), VERSIONED),
        ((0, 2**70), LEGACY),
        ((-(2**70), 0), LEGACY),
    ],
)
def test_max_version_picks_the_capsule(max_version, name):
    capsule = stridekit.from_dlpack(np.ones(2)).__dlpack__(max_version=max_version)
    assert name_of(capsule) == name
    assert name == LEGACY or read(capsule).version[0] == 1


def test_an_export_is_in_the_form_that_every_consumer_takes():
    producer = Producer((2, 1, 2), (2, -9, 1), byte_offset=8, device=(3, 0))
    array = stridekit.from_dlpack(producer)
    managed = exported(array)
    tensor = managed.tensor
    assert (tensor.data, tensor.byte_offset) == (producer.memory.ctypes.data + 8, 0)
    assert tensor.strides[:3] == [2, 2, 1]
    assert tuple(tensor.device) == array.__dlpack_device__() == (1, 0)
    del array, managed, tensor
    assert producer.deleted == 1


def test_the_read_only_flag_is_kept_and_never_lost_in_a_legacy_capsule():
    x = np.array([5, 6])
    assert exported(stridekit.from_dlpack(x)).flags == 0
    assert read(stridekit.from_dlpack(x).__dlpack__()).tensor.data == x.ctypes.data

    x.flags.writeable = False
    array = stridekit.from_dlpack(x)
    assert exported(array).flags == READ_ONLY
    for copy in None, False:
        with pytest.raises(BufferError, match="read-only"):
            array.__dlpack__(copy=copy)
    assert read(array.__dlpack__(copy=True)).tensor.data != x.ctypes.data
    with pytest.raises(ValueError, match="read-only"):
        stridekit.copy(np.array([1, 2]), out=array)


def test_a_legacy_import_is_read_only_but_can_leave_as_it_came():
    x = np.array([5, 6])
    array = stridekit.from_dlpack(x.__dlpack__())
    assert exported(array).flags == READ_ONLY
    assert read(array.__dlpack__()).tensor.data == x.ctypes.data


def test_copy_says_whether_memory_is_shared():
    x = np.broadcast_to(np.arange(3), (2, 3))
    array = stridekit.from_dlpack(x)
    for copy in None, False:
        assert np.shares_memory(np.from_dlpack(array, copy=copy), x)
    assert exported(array, copy=True).flags == COPIED
    copied = np.from_dlpack(array, copy=True)
    assert np.array_equal(copied, x)
    assert not np.shares_memory(copied, x)


def test_negative_strides_are_shared_on_import_and_copied_on_export():
    x = np.arange(4)
    array = stridekit.from_dlpack(x[::-1])
    x[3] = 9
    assert np.from_dlpack(array).tolist() == [9, 2, 1, 0]
    managed = exported(array)
    assert (managed.flags, managed.tensor.strides[0]) == (COPIED, 1)
    with pytest.raises(BufferError, match="negative stride"):
        array.__dlpack__(copy=False)
    stridekit.copy(np.arange(4), out=array)
    assert x.tolist() == [3, 2, 1, 0]


def test_only_the_cpu_and_no_stream_can_be_asked_for():
    array = stridekit.from_dlpack(np.ones(2))
    assert name_of(array.__dlpack__(stream=None, dl_device=(1, 0))) == LEGACY
    for kind, number in (2, 0), (1, 1), (2**32 + 1, 0), (1, 2**70):
        with pytest.raises(BufferError, match=rf"device \({kind}, {number}\)"):
            array.__dlpack__(dl_device=(kind, number))
    for options in {"dl_device": "cpu"}, {"max_version": (1.0, 0)}:
        with pytest.raises(TypeError):
            array.__dlpack__(**options)
    with pytest.raises(ValueError, match="stream"):
        array.__dlpack__(stream=1)
    with pytest.raises(TypeError, match="positional"):
        array.__dlpack__(None)
