from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

import stridekit
from capsules import Producer, address
from layouts import FLOATS, INTEGERS, any_bits, randoms, shapes, views

DTYPES = ["bool", *INTEGERS, *FLOATS, "complex64", "complex128"]


@pytest.mark.parametrize("dtype", DTYPES)
@settings(max_examples=40)
@given(st.data(), shapes(), randoms)
def test_a_copy_has_the_same_bits_in_row_major_order(dtype, data, shape, random):
    x = data.draw(views(shape, partial(any_bits, random, dtype)))
    result = stridekit.copy(x)
    assert (result.shape, result.dtype) == (shape, dtype)
    copy = np.from_dlpack(result)
    assert copy.flags.c_contiguous
    assert copy.flags.writeable
    assert copy.tobytes() == x.tobytes()
    assert not np.shares_memory(copy, x)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "float64", "complex128"])
@settings(max_examples=60)
@given(st.data(), shapes(), randoms)
def test_out_is_filled_and_its_gaps_are_left(dtype, data, shape, random):
    buffers = []

    def zeros(shape):
        buffers.append(np.zeros(shape, dtype))
        return buffers[0]

    x = data.draw(views(shape, partial(any_bits, random, dtype)))
    out = data.draw(views(shape, zeros, broadcast=False))
    assert stridekit.copy(x, out=out) is out
    assert out.tobytes() == x.tobytes()
    out[...] = 0
    assert not any(buffers[0].tobytes())


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"])
def test_types_that_numpy_lacks_are_copied(dtype):
    raw = torch.from_numpy(any_bits(np.random.default_rng(0), np.uint8, (40, 60)))
    x = raw.view(getattr(torch, dtype)).T
    result = stridekit.copy(x)
    copy = torch.from_dlpack(result)
    assert (stridekit.from_dlpack(result).dtype, copy.dtype) == (dtype, x.dtype)
    assert torch.equal(copy.view(torch.uint8), x.contiguous().view(torch.uint8))


def test_a_type_of_three_bytes_is_copied():
    source = Producer((2, 4), (1, 2), bits=24)
    out = Producer((2, 4), bits=24)
    stridekit.copy(source, out=out)
    triples = source.memory.view(np.uint8).reshape(4, 2, 3)
    assert out.memory.tobytes() == triples.transpose(1, 0, 2).tobytes()


@pytest.mark.parametrize("shape", [(2, 3, *[1] * 61, 4), (0, *[2] * 20, *[1] * 43), (0,) * 64])
def test_the_highest_rank_is_copied(shape):
    x = np.arange(np.prod(shape), dtype=np.int16).reshape(shape).T
    assert np.array_equal(np.from_dlpack(stridekit.copy(x)), x)
    assert np.array_equal(stridekit.copy(x, out=np.zeros_like(x)), x)


@pytest.mark.parametrize("side", [1, 5, 100, 1500])
def test_a_copy_is_aligned_to_a_cache_line(side):
    x = np.arange(side * side, dtype=np.float32).reshape(side, side).T
    copy = stridekit.copy(x)
    assert address(copy) % 64 == 0
    assert np.array_equal(np.from_dlpack(copy), x)


def refuses_exactly_if_shared(memory, x, out):
    expected, before = x.copy(), memory.copy()
    if np.shares_memory(x, out):
        with pytest.raises(ValueError, match="overlaps the input"):
            stridekit.copy(x, out=out)
        assert np.array_equal(memory, before)
    else:
        assert np.array_equal(stridekit.copy(x, out=out), expected)


@st.composite
def slices(draw, length, within):
    step = draw(st.integers(1, min(4, within // length)))
    start = draw(st.integers(0, within - 1 - (length - 1) * step))
    return slice(start, start + (length - 1) * step + 1, step)


@settings(max_examples=400)
@given(st.data(), st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_views_of_one_array_are_refused_only_if_they_share_an_element(data, shape):
    memory = np.arange(9 ** len(shape), dtype=np.int16).reshape([9] * len(shape))

    def view():
        whole = memory.transpose(data.draw(st.permutations(range(len(shape)))))
        whole = np.flip(whole, tuple(data.draw(st.sets(st.integers(0, len(shape) - 1)))))
        return whole[tuple(data.draw(slices(length, 9)) for length in shape)]

    refuses_exactly_if_shared(memory, view(), view())


@given(st.integers(0, 12), st.integers(0, 12), st.integers(1, 3), st.integers(1, 3))
@example(0, 1, 1, 1)
def test_elements_that_share_only_a_part_overlap(first, second, step, other_step):
    memory = np.arange(40, dtype=np.float32)
    # Complex numbers need only the alignment of their parts.
    x = memory[first : first + 24].view(np.complex64)[::step][:3]
    out = memory[second : second + 24].view(np.complex64)[::other_step][:3]
    refuses_exactly_if_shared(memory, x, out)


def test_large_interleaved_views_are_told_apart():
    image = np.arange(1080 * 1920 * 3, dtype=np.int32).reshape(1080, 1920, 3)
    for x, out in [
        (image[..., 0], image[..., 2]),
        (image[:, :960], image[:, :959:-1]),
        (image[:540, ::2, 0], image[::2, 960:, 1]),
    ]:
        assert not np.shares_memory(x, out)
        refuses_exactly_if_shared(image, x, out)


def test_a_copy_onto_itself_is_refused():
    square, row = np.array([[1, 2], [30, 40]]), np.arange(1, 6)
    for x, out in (square.T, square), (row[:-1], row[1:]), (row, row):
        with pytest.raises(ValueError, match="overlaps the input"):
            stridekit.copy(x, out=out)
    assert (square.tolist(), row.tolist()) == ([[1, 2], [30, 40]], [1, 2, 3, 4, 5])
