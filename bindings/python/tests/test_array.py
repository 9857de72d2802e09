"""`Array` as a Python value."""

import operator
import weakref
from functools import partial

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import stridekit
from capsules import Producer
from layouts import FLOATS, INTEGERS, any_bits, randoms, shapes, views

COMPARISONS = [getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")]
# In the order of DLPack's codes, which start at 7.
BYTE_FLOATS = ["e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"]


def array(values, dtype=None):
    return stridekit.from_dlpack(np.asarray(values, dtype))


def same(a, b):
    """Equal in type, in the sign of zero and in being NaN."""
    return repr(a) == repr(b)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS, "complex64", "complex128"])
@settings(max_examples=15)
@given(st.data(), shapes(), randoms)
def test_the_values_are_numpys_in_any_layout(dtype, data, shape, random):
    x = data.draw(views(shape, partial(any_bits, random, dtype)))
    ours = stridekit.from_dlpack(x)
    assert same(ours.tolist(), x.tolist())
    back = np.asarray(ours)
    assert (back.dtype, back.shape, back.tobytes()) == (x.dtype, x.shape, x.tobytes())
    assert back.flags.writeable == x.flags.writeable
    assert x.size == 0 or back.ctypes.data == x.ctypes.data
    if shape:
        assert len(ours) == len(x)
        assert same([row.tolist() if shape[1:] else row for row in ours], x.tolist())
    if 0 < x.size <= 1000:
        assert str(ours) == str(x.tolist())


@pytest.mark.parametrize(
    ("code", "name"),
    [(2, "float16"), (4, "bfloat16"), *enumerate((f"float8_{n}" for n in BYTE_FLOATS), 7)],
)
def test_every_value_of_a_small_float_is_read(code, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    bits = 8 * dtype.itemsize
    x = np.arange(2**bits, dtype=f"uint{bits}").view(dtype)
    producer = Producer(x.shape, code=code, bits=bits, data=x.ctypes.data)
    ours = stridekit.from_dlpack(producer)
    with np.errstate(invalid="ignore"):
        assert same(ours.tolist(), x.astype(np.float64).tolist())
    assert (np.asarray(ours).dtype, np.asarray(ours).tobytes()) == (dtype, x.tobytes())
    del ours


@pytest.mark.parametrize(("code", "part"), [(5, np.float16), (18, ml_dtypes.bfloat16)])
def test_complex_numbers_of_small_parts_are_read(code, part):
    parts = np.array([1.5, -2], part)
    producer = Producer((), code=code, data=parts.ctypes.data)
    assert complex(stridekit.from_dlpack(producer)) == 1.5 - 2j


@pytest.mark.parametrize("fields", [{"code": 99}, {"lanes": 2}, {"code": 2, "bits": 128}], ids=str)
def test_a_type_that_is_no_known_number_is_described_but_not_read(fields):
    producer = Producer((), **fields)
    ours = stridekit.from_dlpack(producer)
    for convert in np.asarray, bool, float, stridekit.Array.tolist, partial(operator.eq, 5):
        with pytest.raises(TypeError, match=ours.dtype):
            convert(ours)
    assert str(ours) == repr(ours) == f"stridekit.Array(shape=(), dtype='{ours.dtype}')"
    del ours


def test_results_of_jax_and_pyarrow_convert():
    largest = stridekit.max(jnp.array([[1.5, -2]], jnp.bfloat16), 0)
    assert largest.tolist() == np.asarray(largest, np.float32).tolist() == [1.5, -2]
    assert np.asarray(stridekit.copy(pa.array([1, 2]))).tolist() == [1, 2]
    assert np.array([stridekit.sum(pa.array([2**62, k])) for k in (1, 2)]).tolist() == [
        2**62 + 1,
        2**62 + 2,
    ]


def test_numpy_gets_a_copy_only_if_it_asks_and_holds_the_memory():
    x = np.arange(3)
    ours, alive = stridekit.from_dlpack(x[::-1]), weakref.ref(x)
    assert not np.shares_memory(np.array(ours), x)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(ours, np.float32, copy=False)
    shared = np.asarray(ours, copy=False)
    shared[0] = 9
    assert x.tolist() == [0, 1, 9]
    del x, ours
    assert alive() is not None
    del shared
    assert alive() is None


def test_numpy_cannot_be_made_to_write_to_a_read_only_array():
    with pytest.raises(ValueError, match="WRITEABLE"):
        np.asarray(stridekit.from_dlpack(pa.array([1]))).flags.writeable = True


@pytest.mark.parametrize("shape", [(), (1,), (1, 1)], ids=str)
@pytest.mark.parametrize("value", [False, True, 0, -3, 2**64 - 1, -0.0, 2.75, float("inf")])
def test_one_element_converts_as_its_number(shape, value):
    ours = array(np.full(shape, value))
    assert same(ours.item(), value)
    for convert in [bool, float, complex] + [int] * (value != float("inf")):
        assert same(convert(ours), convert(value))


def test_a_conversion_that_would_lose_the_value_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        int(array(np.nan))
    with pytest.raises(TypeError, match="complex"):
        float(array(1j))


@pytest.mark.parametrize("shape", [(0,), (2,), (1, 0), (2, 2)], ids=str)
def test_any_other_number_of_elements_does_not_convert(shape):
    ours = array(np.ones(shape, int))
    for convert in bool, stridekit.Array.item:
        with pytest.raises(ValueError, match="one element"):
            convert(ours)
    for convert in int, float, complex, operator.index, "{:.1f}".format:
        with pytest.raises(TypeError, match="only an array of"):
            convert(ours)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_an_integer_is_an_index(dtype):
    index = array(1, dtype)
    for sequence in [5, 6], np.array([5, 6]), torch.tensor([5, 6]):
        assert sequence[index] == 6
    assert stridekit.sum(np.ones((2, 3)), index).tolist() == [3, 3]


def test_numpy_indexes_with_an_array_as_with_its_own():
    x = np.arange(6).reshape(3, 2)
    for index in [1], [2, 0], [[1], [0]], [True, False, True], True:
        assert x[array(index)].tolist() == x[np.array(index)].tolist()
    for value in 1.0, True, [1]:
        with pytest.raises(TypeError, match="index"):
            operator.index(array(value))


@pytest.mark.parametrize("compare", COMPARISONS)
def test_an_array_with_no_axis_compares_as_its_number(compare):
    values = [2, 3, 2.5, float("nan"), 2**63 - 1, 2.0**63, True]
    for a in values:
        for b in values:
            for pair in (array(a), b), (a, array(b)), (array(a), array(b)):
                assert compare(*pair) is compare(a, b)
    others = np.array([1, 2, 3])
    assert compare(array(2), others).tolist() == compare(2, others).tolist()


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize("values", [[], [1], [1, 1]], ids=str)
def test_an_array_with_an_axis_refuses_to_compare(compare, values):
    ours = array(values)
    for other in 1, values, ours, array(1), None:
        for pair in (ours, other), (other, ours):
            with pytest.raises(TypeError, match=r"can be compared.*tolist"):
                compare(*pair)


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize("other", [[3], "3", pa.scalar(3), int], ids=type)
def test_what_a_number_cannot_be_compared_with_is_refused(compare, other):
    for pair in (array(3), other), (other, array(3)):
        with pytest.raises(TypeError):
            compare(*pair)
    assert array(3) not in [None, 2]


def test_an_array_has_no_hash():
    with pytest.raises(TypeError, match="unhashable"):
        hash(array(1))


def test_rows_share_memory_and_keep_its_protection():
    x = np.zeros((2, 2), int)
    for row in stridekit.from_dlpack(x[::-1]):
        stridekit.copy(np.array([x.max() + 1, 0]), out=row)
    assert x.tolist() == [[2, 0], [1, 0]]
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        stridekit.copy(np.arange(2), out=next(iter(stridekit.from_dlpack(x))))
    for function in len, iter:
        with pytest.raises(TypeError, match=r"shape \(\)"):
            function(array(1))


@pytest.mark.parametrize(
    ("x", "text", "shape"),
    [
        (np.array(2.5), "2.5", ""),
        (np.ones((2, 2), np.uint8), "[[1, 1], [1, 1]]", ""),
        (np.ones(0), "[]", ""),
        (np.ones((2**40, 0)), "[]", f", shape=({2**40}, 0)"),
        (np.arange(1001), "[0, 1, 2, ..., 998, 999, 1000]", ", shape=(1001,)"),
        (
            np.broadcast_to(True, 2**60),
            "[True, True, True, ..., True, True, True]",
            f", shape=({2**60},)",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_array_prints_its_values(x, text, shape):
    ours = stridekit.from_dlpack(x)
    assert str(ours) == f"{ours}" == text
    assert repr(ours) == f"stridekit.Array({text}{shape}, dtype='{x.dtype}')"


def test_a_huge_array_prints_briefly_and_has_no_list():
    text = str(array(np.broadcast_to(np.int8(7), (2,) * 60)))
    assert (text.count("7"), text.count("["), text[-4:]) == (1000, text.count("]"), "...]")
    with pytest.raises(MemoryError):
        array(np.broadcast_to(np.int8(7), 2**59)).tolist()
