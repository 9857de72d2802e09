"""take, topk, cumsum and softmax."""

from functools import partial

import numpy as np
import pyarrow as pa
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

with_an_axis = shapes().filter(len)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "complex64", "complex128"])
@settings(max_examples=60)
@given(data=st.data(), shape=with_an_axis, random=randoms, index_type=st.sampled_from(INTEGERS))
def test_take_agrees_with_numpy(dtype, data, shape, random, index_type):
    x = data.draw(views(shape, partial(any_bits, random, dtype)))
    axis = data.draw(st.none() | one_axis(x.ndim))
    length = min(x.size if axis is None else shape[axis], np.iinfo(index_type).max)
    assume(length)
    least = 0 if index_type.startswith("u") else -length
    listed = data.draw(st.lists(st.sampled_from([1, 2, 5, 0]), max_size=3))
    indices = data.draw(
        views(listed, lambda shape: np.asarray(random.integers(least, length, shape), index_type))
    )
    expected = np.take(x, indices.astype(np.intp), axis)
    check_with_out(data, partial(stridekit.take, x, indices, axis), expected)


@pytest.mark.parametrize(
    "indices",
    [
        [2, -1],
        (2, 3),
        range(2, 4),
        [np.int8(2), torch.tensor(3)],
        torch.tensor([2, 3]),
        pa.array([2, 3]),
    ],
    ids=type,
)
def test_indices_of_any_kind(indices):
    assert stridekit.take(np.arange(10, 14), indices).tolist() == [12, 13]


def test_one_index_drops_the_axis_and_none_leave_it_empty():
    x = np.arange(6).reshape(2, 3)
    assert stridekit.take(x, -1, 1).tolist() == stridekit.take(x, np.int32(2), 1).tolist() == [2, 5]
    assert stridekit.take(x, [], 0).shape == (0, 3)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("wrong", [4, -5, 2**63 - 1, 2**64 - 1])
def test_an_index_out_of_range_writes_nothing(wrong, threads):
    indices = np.zeros(1000, np.uint64 if wrong > 0 else np.int64)
    indices[-1] = wrong
    out = np.zeros((1000, 1000))
    for given_as in indices, indices.tolist():
        with pytest.raises(IndexError, match=r"^indices: index -?\d+ is out of range"):
            stridekit.take(np.ones((4, 1000)), given_as, 0, out=out, threads=threads)
    assert not out.any()


def test_out_may_not_be_the_indices():
    indices = np.array([1, 0])
    with pytest.raises(ValueError, match="overlaps"):
        stridekit.take(np.arange(2), indices, out=indices)


def numbers(dtype, random, shape):
    """With ties, and for floats with NaN."""
    x = np.asarray(
        random.integers(0, random.choice([2, 100]), shape) - 50 * (dtype[0] in "if"), dtype
    )
    if dtype in FLOATS and x.size and random.random() < 0.5:
        x.flat[random.integers(0, x.size, 3)] = random.choice([np.nan, np.inf, -np.inf], 3)
    return x


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
@settings(max_examples=30)
@given(data=st.data(), shape=with_an_axis, random=randoms, largest=st.booleans())
def test_topk_agrees_with_a_stable_sort(dtype, data, shape, random, largest):
    x, axis = (
        data.draw(views(shape, partial(numbers, dtype, random))),
        data.draw(one_axis(len(shape))),
    )
    k = data.draw(st.integers(0, shape[axis]))
    keys = x.astype(np.float64) * (-1 if largest else 1)
    order = np.lexsort((keys, ~np.isnan(keys)), axis).take(range(k), axis)
    values, indices = stridekit.topk(x, k, axis, largest)
    assert_same_bits(indices, order)
    assert_same_bits(values, np.take_along_axis(x, order, axis))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_topk_and_softmax_default_to_the_last_axis_as_pytorch_has_them(dtype):
    x = torch.randperm(200, generator=torch.Generator().manual_seed(0)).reshape(4, 50).to(dtype)
    torch.testing.assert_close(stridekit.topk(x, 5), tuple(torch.topk(x, 5)))
    torch.testing.assert_close(stridekit.softmax(x / 16), torch.softmax(x / 16, -1))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
@settings(max_examples=30)
@given(data=st.data(), shape=with_an_axis, random=randoms)
def test_cumsum_of_integers_agrees_with_numpy(dtype, data, shape, random):
    x = data.draw(views(shape, partial(any_bits, random, dtype)))
    axis = data.draw(st.none() | one_axis(x.ndim))
    expected = np.cumsum(x.view(np.uint8) != 0 if dtype == "bool" else x, axis)
    check_with_out(data, partial(stridekit.cumsum, x, axis), expected)


def normal(dtype, random, shape):
    return np.asarray(random.normal(random.choice([0, 200]), 4, shape), dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@given(data=st.data(), shape=with_an_axis, random=randoms)
def test_cumsum_of_floats_is_as_accurate_as_a_sum(dtype, data, shape, random):
    x = data.draw(views(shape, partial(normal, dtype, random)))
    axis = data.draw(st.none() | one_axis(x.ndim))
    result, exact = stridekit.cumsum(x, axis), np.cumsum(x, axis, np.longdouble)
    assert (result.shape, result.dtype) == (exact.shape, np.promote_types(dtype, np.float32))
    bound = 2e-14 if dtype == "float64" else 1e-5
    assert (abs(result - exact) <= bound * np.cumsum(abs(x), axis, np.longdouble)).all()


def test_cumsum_gives_pytorch_its_own_type():
    x = torch.tensor([200, 100], dtype=torch.uint8)
    torch.testing.assert_close(stridekit.cumsum(x, 0), x.cumsum(0))


@pytest.mark.parametrize(
    ("dtype", "bound"), [("float16", 1e-3), ("float32", 2e-5), ("float64", 1e-13)]
)
@given(data=st.data(), shape=with_an_axis, random=randoms)
def test_softmax_agrees_with_numpy(dtype, bound, data, shape, random):
    x, axis = (
        data.draw(views(shape, partial(normal, dtype, random))),
        data.draw(one_axis(len(shape))),
    )
    weights = np.exp(x.astype(np.longdouble) - x.max(axis, keepdims=True, initial=-np.inf))
    result = stridekit.softmax(x, axis)
    assert (result.shape, result.dtype) == (x.shape, x.dtype)
    np.testing.assert_allclose(
        result,
        weights / weights.sum(axis, keepdims=True),
        bound,
        np.finfo(dtype).smallest_subnormal,
    )
    check_with_out(data, partial(stridekit.softmax, x, axis), result)


def test_softmax_takes_a_mask_and_the_highest_rank():
    assert stridekit.softmax(np.array([1e30, -np.inf, 1e30])).tolist() == [0.5, 0, 0.5]
    assert stridekit.softmax(np.ones([1] * 63 + [2])).ravel().tolist() == [0.5, 0.5]
