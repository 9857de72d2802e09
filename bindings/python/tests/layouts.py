"""Hypothesis strategies for NumPy arrays in every kind of layout."""

import math
from functools import partial

import numpy as np
from hypothesis import strategies as st

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
MOST_ELEMENTS = 6000
# Short axes make high ranks, and long ones reach the vector kernels.
LENGTHS = st.sampled_from([2, 3, 1, 4, 5, 8, 17, 33, 64, 130, 300, 1100] * 2 + [0])

randoms = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def shapes(draw):
    shape = []
    for length in draw(st.lists(LENGTHS, max_size=5)):
        fits = math.prod(filter(None, shape)) * length <= MOST_ELEMENTS
        shape.append(length if fits else 1)
    return tuple(shape)


@st.composite
def views(draw, shape, values, *, broadcast=True):
    """A permuted, stepped, cropped and perhaps broadcast view of `values(some_shape)`."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -2] + [0] * broadcast)) for _ in shape]
    margins = [draw(st.integers(0, 1)) for _ in shape]
    spans = [length * abs(step) if step else 1 for length, step in zip(shape, steps, strict=True)]
    base = values(tuple(spans[axis] + margins[axis] for axis in order))
    view = base.transpose(np.argsort(order))[(*(slice(margin, None) for margin in margins), ...)]
    view = view[(*(slice(None, None, step or 1) for step in steps), ...)]
    return np.broadcast_to(view, shape) if 0 in steps else view


def any_bits(random, dtype, shape):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return random.integers(0, 256, size, np.uint8).view(dtype).reshape(shape)


@st.composite
def axes(draw, rank):
    """None, an integer or a tuple, counted from either end."""
    chosen = draw(st.permutations(range(rank)))[: draw(st.integers(0, rank))]
    chosen = [axis - rank * draw(st.booleans()) for axis in chosen]
    return draw(st.sampled_from([*chosen[:1], tuple(chosen), None]))


def one_axis(rank):
    return st.integers(-rank, rank - 1)


def assert_same_bits(result, expected):
    expected = np.asarray(expected)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert result.tobytes() == expected.tobytes()


def check_with_out(data, call, expected):
    """The call gives `expected` in a new array, and in an `out` of any layout."""
    expected = np.asarray(expected)
    assert_same_bits(call(), expected)
    out = data.draw(views(expected.shape, partial(np.ones, dtype=expected.dtype), broadcast=False))
    assert call(out=out) is out
    assert_same_bits(out, expected)
