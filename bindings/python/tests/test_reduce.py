import math
import warnings
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.array_utils import normalize_axis_tuple

import stridekit
from layouts import FLOATS, INTEGERS, any_bits, axes, randoms, shapes, views

REDUCTIONS = ["min", "max", "sum", "prod", "mean", "var", "argmin", "argmax"]


def reduce(name, x, *arguments, **options):
    return np.from_dlpack(getattr(stridekit, name)(x, *arguments, **options))


def values(name, dtype, random, special, shape):
    if dtype == "bool":
        # Any byte but 0 is true. Without rare values nearly every minimum would be the same.
        truth = random.random(shape) < random.choice([0.02, 0.5, 0.98])
        raw = truth * random.integers(1, 256 if special else 2, shape)
        return np.asarray(raw, np.uint8).view(bool)
    if dtype in INTEGERS:
        if special:
            return np.asarray(random.integers(0, 3, shape), dtype)
        x = any_bits(random, dtype, shape)
        x |= name == "prod"  # Even factors would soon wrap to 0.
        return x
    if name == "prod":
        x = random.choice([-1, 1], shape) * random.uniform(0.995, 1.005, shape)
    else:
        x = random.normal(random.choice([0, 50]), 10, shape)
    x = np.asarray(x, np.float32 if dtype == "bfloat16" else dtype)
    if dtype == "bfloat16":
        x.view(np.uint32)[...] &= 0xFFFF0000
    if special and x.size:
        x.flat[random.integers(0, x.size, 3)] = random.choice([np.nan, np.inf, -np.inf, 0], 3)
    return x


def as_bfloat16(x):
    """The same values, as the upper halves of the floats. PyTorch needs positive strides."""
    x = np.flip(x, [axis for axis, stride in enumerate(x.strides) if stride < 0])[...]
    halves = x[..., None].view(np.int16)[..., int(np.little_endian)]
    return np.asarray(x), torch.from_dlpack(halves).view(torch.bfloat16)


def result_type(name, dtype):
    narrow = dtype in ("bool", "int8", "uint8", "int16", "uint16", "float16", "bfloat16")
    if name in ("min", "max"):
        return dtype
    if name in ("argmin", "argmax"):
        return "int64"
    if narrow and (name in ("mean", "var") or "float" in dtype):
        return "float32"
    return getattr(np, name)(np.ones(1, dtype)).dtype.name


def oracle(name, x, axis, keepdims):
    """NumPy's result, in its widest floats if the reduction rounds."""
    if name in ("mean", "var") or (name in ("sum", "prod") and x.dtype.kind == "f"):
        x = x.astype(np.longdouble)
    if name == "var":
        # Even those round the mean of 64-bit integers, which would give equal values a variance.
        reduced = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
        with np.errstate(invalid="ignore"):
            x = x - x[tuple(slice(1 if k in reduced else None) for k in range(x.ndim))]
    if name in ("argmin", "argmax") and isinstance(axis, tuple):
        axis = sorted(normalize_axis_tuple(axis, x.ndim))
        x = np.moveaxis(x, axis, range(len(axis)))
        x = x.reshape(math.prod(x.shape[: len(axis)]), *x.shape[len(axis) :])
        return np.expand_dims(getattr(np, name)(x, 0), axis if keepdims else ())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return np.asarray(getattr(np, name)(x, axis, keepdims=keepdims))


def allowed_error(name, x, axis, keepdims, exact, dtype):
    single = dtype == "float32"
    if name == "var":
        return (1e-4 if single else 1e-12) * exact
    if name == "prod":
        return x.size // max(exact.size, 1) * np.finfo(dtype).eps * abs(exact)
    return (1e-5 if single else 2e-14) * oracle(name, abs(x.astype(np.longdouble)), axis, keepdims)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS, "bfloat16"])
@pytest.mark.parametrize("name", REDUCTIONS)
@settings(max_examples=40)
@given(data=st.data(), shape=shapes(), random=randoms, special=st.booleans(), keep=st.booleans())
def test_reductions_agree_with_numpy(name, dtype, data, shape, random, special, keep):
    x = source = data.draw(views(shape, partial(values, name, dtype, random, special)))
    axis = data.draw(axes(len(shape)))
    if dtype == "bfloat16":
        x, source = as_bfloat16(x)
    elif dtype == "bool":
        x = np.asarray(x.view(np.uint8) != 0)
    try:
        exact = oracle(name, x, axis, keep)
    except ValueError:
        with pytest.raises(ValueError, match="needs at least one element"):
            reduce(name, source, axis, keepdims=keep)
        return

    result = getattr(stridekit, name)(source, axis, keepdims=keep)
    dtype_name = stridekit.from_dlpack(result).dtype
    assert (result.shape, dtype_name) == (exact.shape, result_type(name, dtype))
    if dtype_name == "bfloat16":
        result = result.float()
    result = np.from_dlpack(result)
    if exact.dtype != np.longdouble:
        np.testing.assert_array_equal(result, exact)
        assert result.dtype != bool or result.tobytes() == exact.tobytes()
        return
    finite = np.isfinite(exact)
    allowed = np.asarray(allowed_error(name, x, axis, keep, exact, result.dtype))
    np.testing.assert_array_equal(result[~finite], exact[~finite])
    assert (abs(result[finite] - exact[finite]) <= allowed[finite]).all()


def test_equal_wide_integers_have_no_variance():
    x = np.full(3, -6696874842932477345)
    assert reduce("var", x) == oracle("var", x, None, False) == 0


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("zeros", [[-0.0, 0.0], [0.0, -0.0]])
def test_negative_zero_is_the_smaller_but_ties_in_a_search(dtype, zeros):
    x = np.array(zeros, dtype)
    assert np.signbit(reduce("min", x))
    assert not np.signbit(reduce("max", x))
    assert (reduce("argmin", x), reduce("argmax", x)) == (0, 0)
    assert not np.signbit(reduce("sum", -abs(x)))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_float_sum_is_accurate_along_any_axis(order):
    x = np.ones((1025, 2), np.float32, order)
    x[0] = 2**24
    np.testing.assert_allclose(reduce("sum", x, 0), [16778240] * 2, rtol=1e-5)


def test_half_floats_are_accumulated_in_single():
    assert reduce("sum", np.ones((3000, 2), np.float16), 0).tolist() == [3000, 3000]
    assert reduce("mean", np.full(3, 40000, np.float16)) == 40000


def test_a_variance_does_not_cancel():
    assert reduce("var", np.array([30001, 30002, 30003, 30004], np.float32)) == 1.25


def test_every_byte_but_zero_is_true():
    x = np.array([2, 255, 1, 0], np.uint8).view(bool)
    assert [reduce(name, x).item() for name in ("sum", "mean", "argmax")] == [3, 0.75, 0]
    assert (reduce("prod", x[:3]), reduce("argmin", x[:3])) == (1, 0)
    assert reduce("max", x).tobytes() == reduce("min", x[:2]).tobytes() == b"\1"


def test_the_defaults_reduce_everything_and_drop_the_axes():
    x = np.arange(6).reshape(2, 3)
    assert reduce("sum", x).tolist() == 15
    assert reduce("sum", x, keepdims=True).tolist() == [[15]]
    assert reduce("sum", x, axis=np.int8(-1)).tolist() == [3, 12]


def test_the_highest_rank_is_reduced():
    x = np.arange(6).reshape(2, *[1] * 62, 3)
    assert np.array_equal(reduce("max", x, -1, keepdims=True), x[..., 2:])
