"""The extension in example/, which has the glue and not the module."""

import numpy as np
import pytest
import stridekit_example
import torch

import stridekit


def test_another_extension_takes_and_gives_arrays():
    x = torch.arange(6.0).reshape(2, 3).T
    half = stridekit_example.to_half(x)
    assert torch.equal(half, x.half())
    assert np.from_dlpack(stridekit.sum(half)) == 15
    assert stridekit_example.to_half(x.numpy()).dtype == np.float16
    assert stridekit_example.to_half(stridekit.from_dlpack(x)).tolist() == x.tolist()


def test_another_extension_writes_in_place():
    x = np.arange(4, dtype=np.float32)
    stridekit_example.scale(x[::-2], 10)
    assert x.tolist() == [0, 10, 2, 30]


def test_another_extension_writes_to_a_tensor_as_pytorch_would():
    z = torch.tensor([1 + 2j])
    for tensor in z.real, z.conj().imag:
        version = z._version
        stridekit_example.scale(tensor, 10)
        assert z._version > version
    assert z.tolist() == [10 + 20j]


def test_another_extension_gets_the_same_checks():
    with pytest.raises(TypeError, match="mask"):
        stridekit_example.to_half(np.ma.ones(2, np.float32))
    with pytest.raises(TypeError, match="expected f32, got float64"):
        stridekit_example.to_half(np.ones(2))
    with pytest.raises(ValueError, match="read-only"):
        stridekit_example.scale(np.broadcast_to(np.float32(1), 1), 2)
    with pytest.raises(ValueError, match="overlap itself"):
        stridekit_example.scale(torch.ones(1).expand(2), 2)
