"""stack, concatenate, pad, and casts."""

from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import stridekit
from layouts import (
    FLOATS,
    INTEGERS,
    any_bits,
    assert_same_bits,
    check_with_out,
    one_axis,
    randoms,
    shapes,
    views,
)

NUMBERS = ["bool", *INTEGERS, *FLOATS]
every_size = pytest.mark.parametrize(
    "dtype", ["uint8", "float16", "int32", "complex64", "complex128"]
)


@every_size
@settings(max_examples=50)
@given(data=st.data(), shape=shapes(), random=randoms, count=st.integers(1, 5))
def test_stack_agrees_with_numpy(dtype, data, shape, random, count):
    arrays = [data.draw(views(shape, partial(any_bits, random, dtype))) for _ in range(count)]
    axis = data.draw(one_axis(len(shape) + 1))
    check_with_out(data, partial(stridekit.stack, arrays, axis), np.stack(arrays, axis))


@every_size
@settings(max_examples=50)
@given(data=st.data(), shape=shapes().filter(len), random=randoms)
def test_concatenate_agrees_with_numpy(dtype, data, shape, random):
    axis, arrays, shape = data.draw(one_axis(len(shape))), [], list(shape)
    for length in [shape[axis], *data.draw(st.lists(st.integers(0, 3), max_size=4))]:
        shape[axis] = length
        arrays.append(data.draw(views(shape, partial(any_bits, random, dtype))))
    axis = data.draw(st.sampled_from([axis, axis, None]))
    check_with_out(data, partial(stridekit.concatenate, arrays, axis), np.concatenate(arrays, axis))


def test_a_join_takes_any_libraries_and_gives_the_first():
    joined = stridekit.stack((torch.zeros(2), np.ones(2, np.float32)))
    torch.testing.assert_close(joined, torch.tensor([[0.0, 0], [1, 1]]))


@every_size
@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@settings(max_examples=25)
@given(data=st.data(), shape=shapes().filter(lambda shape: 0 < len(shape) < 5), random=randoms)
def test_pad_agrees_with_numpy(dtype, mode, data, shape, random):
    assume(mode == "constant" or 0 not in shape)
    x = data.draw(views(shape, partial(any_bits, random, dtype)))
    width = st.sampled_from([0, 0, 1, 2, 5])
    pair = st.tuples(width, width)
    each = st.lists(pair, min_size=x.ndim, max_size=x.ndim)
    arrays = each.map(np.array)
    widths = data.draw(
        width | st.tuples(width) | pair | st.tuples(pair) | each | arrays | arrays.map(list)
    )
    options = {"constant_values": 7} if mode == "constant" and x.dtype.kind != "c" else {}
    check_with_out(
        data, partial(stridekit.pad, x, widths, mode, **options), np.pad(x, widths, mode, **options)
    )


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        *[
            ("bool", True),
            ("int8", -128),
            ("uint8", 255.0),
            ("int64", -(2**63)),
            ("uint64", 2**64 - 1),
        ],
        *[
            ("float16", 0.1),
            ("float32", -np.inf),
            ("float64", -0.0),
            ("int16", np.int8(-100)),
            ("complex64", 0),
        ],
    ],
)
def test_a_constant_keeps_its_value(dtype, value):
    assert_same_bits(
        stridekit.pad(np.zeros(0, dtype), (1, 0), constant_values=value), np.array([value], dtype)
    )


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("uint8", -1),
        ("int8", 128),
        ("int32", 0.5),
        ("int64", np.nan),
        ("bool", 2),
        ("uint64", 2**64),
        ("complex64", 1),
    ],
)
def test_a_constant_that_would_change_is_refused(dtype, value):
    with pytest.raises(ValueError, match=f"^constant_values: .*{dtype}"):
        stridekit.pad(np.zeros(1, dtype), 1, constant_values=value)


@pytest.mark.parametrize("source", NUMBERS)
@pytest.mark.parametrize("target", NUMBERS)
@settings(max_examples=5)
@given(data=st.data(), shape=shapes(), random=randoms)
def test_a_cast_agrees_with_numpy(source, target, data, shape, random):
    def values(shape):
        if source in FLOATS and target in INTEGERS:
            # NumPy leaves what is out of range to the CPU.
            return np.asarray(random.uniform(-127 * target.startswith("i"), 127, shape), source)
        x = any_bits(random, source, shape)
        if source in FLOATS:
            x[np.isnan(x)] = 0
        return x

    x = data.draw(views(shape, values))
    with np.errstate(all="ignore"):
        tidy = np.asarray(x.view(np.uint8) != 0) if source == "bool" != target else x
        expected = tidy.astype(target)
    check_with_out(data, partial(stridekit.copy, x, dtype=target), expected)


def test_a_float_beyond_an_integer_type_gives_the_nearer_limit():
    x = np.array([-1e9, np.nan, 300, np.inf])
    assert stridekit.copy(x, dtype="uint8").tolist() == [0, 0, 255, 255]
    assert stridekit.copy(x, dtype=bool).all()


@pytest.mark.parametrize(
    ("dtype", "name"),
    [
        *[
            (np.float16, "float16"),
            (np.dtype("i2"), "int16"),
            (np.bool_, "bool"),
            (np.longlong, "int64"),
        ],
        *[(float, "float64"), (int, "int64"), (bool, "bool"), ("uint8", "uint8")],
    ],
)
def test_a_type_may_be_given_as_numpy_takes_it(dtype, name):
    for _ in range(2):
        assert stridekit.copy(np.ones(2, np.float32), dtype=dtype).dtype == name


def test_the_type_may_choose_the_library():
    x = np.array([1.00390625, 1.01171875], np.float32)
    expected = torch.from_numpy(x).bfloat16()
    torch.testing.assert_close(stridekit.copy(x, dtype=torch.bfloat16), expected, rtol=0, atol=0)
    named = stridekit.copy(x, dtype="bfloat16")
    assert (type(named), named.tolist()) == (stridekit.Array, expected.tolist())
    assert stridekit.copy(expected, dtype="float32").dtype == torch.float32


def test_any_type_may_be_cast_to_itself():
    assert stridekit.copy(np.array([1j]), dtype=np.complex128).tolist() == [1j]
