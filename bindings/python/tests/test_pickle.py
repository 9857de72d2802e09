import copy
import pickle

import numpy as np
import pytest
import torch

import stridekit
from functions import OF_FLOATS, OF_IMAGES

#: `Array([[1, 2, 3], [4, 5, 6]], dtype='int16')` in version 1. Users' files hold such bytes.
STORED = (
    b"cstridekit\n_unpickle\n(I1\nVlittle\n(I0\nI16\nI1\nt(I2\nI3\nt"
    b"C\x0c\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00\x06\x00tR."
)


@pytest.mark.parametrize("kind", [np.asarray, torch.tensor, stridekit.from_dlpack])
@pytest.mark.parametrize("name", [*OF_FLOATS, *OF_IMAGES])
def test_every_result_pickles(name, kind):
    result = {**OF_FLOATS, **OF_IMAGES}[name](kind(np.arange(6, dtype=np.float32).reshape(2, 3)))
    restored = pickle.loads(pickle.dumps(result))
    assert (type(restored), restored.dtype) == (type(result), result.dtype)
    assert restored.tolist() == result.tolist()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize(
    "x",
    [
        np.arange(12).reshape(3, 4).T[::-2],
        np.ones((2, 0), bool),
        np.array(1j),
        torch.ones(2).bfloat16(),
    ],
    ids=["strided", "empty", "scalar", "bfloat16"],
)
def test_an_array_keeps_its_values_in_memory_of_its_own(x, protocol):
    array = stridekit.from_dlpack(x)
    for restored in pickle.loads(pickle.dumps(array, protocol)), copy.deepcopy(array):
        assert (restored.shape, restored.dtype) == (array.shape, array.dtype)
        assert restored.tolist() == x.tolist()
        stridekit.copy(array, out=restored)


def test_a_stored_pickle_opens_and_is_what_is_written():
    array = pickle.loads(STORED)
    assert (array.tolist(), array.dtype) == ([[1, 2, 3], [4, 5, 6]], "int16")
    assert pickle.dumps(array, 0).startswith(b"cstridekit\n_unpickle\n")


@pytest.mark.parametrize(("dtype", "fields"), [(">i4", (0, 32, 1)), (">c8", (5, 64, 1))])
def test_a_pickle_from_a_big_endian_machine(dtype, fields):
    data = np.array([1, -2], dtype).tobytes()
    assert stridekit._unpickle(1, "big", fields, (2,), data).tolist() == [1, -2]


def test_a_pickle_that_is_later_or_damaged_is_refused():
    with pytest.raises(ValueError, match="version 2 is unknown"):
        stridekit._unpickle(2, None)
    with pytest.raises(ValueError, match="not a byte order"):
        stridekit._unpickle(1, "middle", (0, 16, 1), (2,), b"1234")
    for shape in (3,), (2**62, 8):
        with pytest.raises(ValueError, match="bytes are not elements"):
            stridekit._unpickle(1, "little", (0, 16, 1), shape, b"1234")
