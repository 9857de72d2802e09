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
from functions import REDUCTIONS
from layouts import FLOATS, INTEGERS, any_bits, axes, randoms, shapes, views

NAMES = [name for name in REDUCTIONS if name not in ("any", "all", "logsumexp")]


def reduce(name, x, *arguments, **options):
    return np.from_dlpack(getattr(stridekit, name)(x, *arguments, **options))


def values(name, dtype, random, special, shape):
    name = name.removeprefix("nan")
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
    name = name.removeprefix("nan")
    narrow = dtype in ("bool", "int8", "uint8", "int16", "uint16", "float16", "bfloat16")
    if name in ("min", "max"):
        return dtype
    if name in ("argmin", "argmax"):
        return "int64"
    if narrow and (name in ("mean", "var", "std") or "float" in dtype):
        return "float32"
    return getattr(np, name)(np.ones(1, dtype)).dtype.name


def oracle(name, x, axis, keepdims, **options):
    """NumPy's result, in its widest floats if the reduction rounds."""
    plain = name.removeprefix("nan")
    is_float = x.dtype.kind == "f"
    name = name if is_float else plain
    if plain in ("mean", "var", "std") or (plain in ("sum", "prod") and is_float):
        x = x.astype(np.longdouble)
    if plain in ("var", "std") and not is_float:
        # Even those round the mean of 64-bit integers, which would give equal values a variance.
        reduced = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
        x = x - x[tuple(slice(1 if k in reduced else None) for k in range(x.ndim))]
    if plain in ("argmin", "argmax") and isinstance(axis, tuple):
        axis = sorted(normalize_axis_tuple(axis, x.ndim))
        x = np.moveaxis(x, axis, range(len(axis)))
        x = x.reshape(math.prod(x.shape[: len(axis)]), *x.shape[len(axis) :])
        return np.expand_dims(oracle(name, x, 0, False), axis if keepdims else ())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        result = np.asarray(getattr(np, name)(x, axis, keepdims=keepdims, **options))
        if name in ("nanargmin", "nanargmax"):
            # NumPy takes NaN as the losing infinity, and so may give its position.
            best = getattr(np, name.replace("arg", ""))(x, axis, keepdims=True)
            return np.asarray(np.argmax(x == best, axis, keepdims=keepdims))
        return result


def allowed_error(name, x, axis, keepdims, exact, dtype):
    single = dtype == "float32"
    if name.endswith(("var", "std")):
        return (1e-4 if single else 1e-12) * exact
    if name.endswith("prod"):
        return x.size // max(exact.size, 1) * np.finfo(dtype).eps * abs(exact)
    return (1e-5 if single else 2e-14) * oracle(name, abs(x.astype(np.longdouble)), axis, keepdims)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS, "bfloat16"])
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=25)
@given(data=st.data(), shape=shapes(), random=randoms, special=st.booleans(), keep=st.booleans())
def test_reductions_agree_with_numpy(name, dtype, data, shape, random, special, keep):
    x = source = data.draw(views(shape, partial(values, name, dtype, random, special)))
    axis = data.draw(axes(len(shape)))
    if dtype == "bfloat16":
        x, source = as_bfloat16(x)
    elif dtype == "bool":
        x = np.asarray(x.view(np.uint8) != 0)
    options = {"ddof": data.draw(st.integers(0, 2))} if name.endswith(("var", "std")) else {}
    try:
        exact = oracle(name, x, axis, keep, **options)
    except ValueError:
        with pytest.raises(ValueError, match=r"^x: .*(needs at least one element|are NaN)"):
            reduce(name, source, axis, keepdims=keep)
        return

    result = getattr(stridekit, name)(source, axis, keepdims=keep, **options)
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


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
@pytest.mark.parametrize("name", ["any", "all"])
@settings(max_examples=25)
@given(data=st.data(), shape=shapes(), random=randoms, keep=st.booleans())
def test_truths_agree_with_numpy(name, dtype, data, shape, random, keep):
    def rarely_deciding(shape):
        zero = (random.random(shape) < random.choice([0, 0.01, 0.3])) == (name == "all")
        x = any_bits(random, "uint8" if dtype == "bool" else dtype, shape)
        return np.asarray(np.where(zero, x.dtype.type(-0.0), x)).view(dtype)

    x, axis = data.draw(views(shape, rarely_deciding)), data.draw(axes(len(shape)))
    result = getattr(stridekit, name)(x, axis, keepdims=keep)
    with np.errstate(invalid="ignore"):
        truths = x.view(np.uint8) != 0 if dtype == "bool" else x != 0
    expected = np.asarray(getattr(np, name)(truths, axis, keepdims=keep))
    assert (result.dtype, result.shape) == (bool, expected.shape)
    assert result.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float64"])
@pytest.mark.parametrize("shape", [(2, 700_000), (2, 300, 500), (2, 3, 40_000)], ids=str)
def test_one_element_decides_a_long_result_wherever_it_is(dtype, shape):
    others, count = tuple(range(1, len(shape))), math.prod(shape[1:])
    for position in 0, 4095, 4096, 36_863, 36_864, count // 2, count - 1:
        for name, rest in ("any", 0), ("all", 1):
            x = np.full(shape, rest, dtype)
            x[1].flat[position] = not rest
            for order in "CF":
                laid = np.asarray(x, order=order)
                assert reduce(name, laid, others).tolist() == [rest, not rest]
                assert reduce(name, laid) == (not rest)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "int64", *FLOATS])
@settings(max_examples=40)
@given(data=st.data(), shape=shapes(), random=randoms, special=st.booleans(), keep=st.booleans())
def test_logsumexp_agrees_with_numpy(dtype, data, shape, random, special, keep):
    x = data.draw(views(shape, partial(values, "logsumexp", dtype, random, special)))
    axis = data.draw(axes(len(shape)))
    result = stridekit.logsumexp(x, axis, keepdims=keep)
    wide = (x.view(np.uint8) != 0 if dtype == "bool" else x).astype(np.longdouble)
    with np.errstate(invalid="ignore"):
        exact = np.asarray(np.logaddexp.reduce(wide, axis, keepdims=keep))
    assert (result.shape, result.dtype) == (exact.shape, result_type("mean", dtype))
    allowed = 2e-5 if result.dtype == np.float32 else 1e-13
    np.testing.assert_allclose(result, exact, 2 * np.finfo(result.dtype).eps, allowed)


def test_a_position_among_nothing_but_nan_is_refused_with_nothing_written():
    x, out = np.array([[1, 2], [np.nan, np.nan]]), np.full(2, 7)
    with pytest.raises(ValueError, match=r"^x: .*NaN"):
        stridekit.nanargmax(x, 1, out=out)
    assert out.tolist() == [7, 7]
    assert stridekit.nanargmax(np.array([np.nan, -np.inf])) == 1


def test_a_truth_reads_a_repeat_once():
    x = np.broadcast_to(np.arange(2.0)[:, None], (2, 2**58))
    assert (stridekit.any(x), stridekit.all(x, 1).tolist()) == (True, [False, True])
