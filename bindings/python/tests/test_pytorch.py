"""What a tensor means beyond the memory that it exports."""

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad

import stridekit
from functions import OF_FLOATS

every_function = pytest.mark.parametrize("function", OF_FLOATS.values(), ids=OF_FLOATS)
LAZY = {
    "negated": lambda z: z.conj().imag,
    "conjugated": lambda z: z.conj(),
    "both": lambda z: z.conj()._neg_view(),
}
every_lazy_view = pytest.mark.parametrize("view", LAZY.values(), ids=LAZY)


@every_function
def test_a_lazy_negation_is_applied(function):
    x = torch.tensor([1 + 2j, 5j, -1j]).conj().imag
    assert function(x).tolist() == function(torch.tensor([-2.0, -5.0, 1.0])).tolist()


@every_lazy_view
def test_a_lazy_view_is_copied_and_its_import_takes_no_write(view):
    x = view(torch.tensor([1 + 2j, 3 - 4j]))
    array = stridekit.from_dlpack(x)
    out = torch.zeros(2, dtype=x.dtype)
    assert stridekit.copy(x).tolist() == stridekit.copy(x, out).tolist() == x.tolist()
    assert array.tolist() == x.tolist()
    with pytest.raises(ValueError, match="read-only"):
        stridekit.copy(out, out=array)


@every_lazy_view
def test_a_lazy_view_as_out_holds_the_values(view):
    z = torch.tensor([1 + 2j, 3 - 4j])
    out = view(z)
    x = torch.tensor([5 + 6j, 7j]) if out.is_complex() else torch.tensor([5.0, 7.0])
    with pytest.raises(ValueError, match="shape"):
        stridekit.copy(x[:1], out=out)
    assert (z.tolist(), z._version) == ([1 + 2j, 3 - 4j], 0)
    assert stridekit.copy(x, out=out) is out
    assert out.tolist() == view(z).tolist() == x.tolist()
    assert z._version > 0


def saved():
    """A loss, and a tensor that its backward pass needs."""
    t = torch.ones(2, 2)
    return (torch.ones(2, 2, requires_grad=True) * t).sum(), t


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(
    "alias",
    [
        lambda t: t,
        lambda t: t.T[1],
        lambda t: t[0, 0],
        torch.Tensor.detach,
        lambda t: torch.nn.Parameter(t, False),
        stridekit.from_dlpack,
        lambda t: stridekit.from_dlpack(stridekit.from_dlpack(t)),
        lambda t: next(iter(stridekit.from_dlpack(t))),
    ],
)
def test_autograd_notices_a_write_to_a_saved_tensor(alias, mode):
    loss, t = saved()
    with mode():
        out = alias(t)
        stridekit.copy(np.zeros(out.shape, np.float32), out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_reads_and_refused_writes_leave_autograd_alone():
    loss, t = saved()
    for function in OF_FLOATS.values():
        function(t)
    for x, out, cause in [
        (torch.ones(3), t, "shape"),
        (torch.ones(2, 2, dtype=torch.int32), t, "int32"),
        (t.T, t, "overlaps the input"),
        (torch.ones(2, 2), t[0].expand(2, 2), "overlap itself"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            stridekit.copy(x, out=out)
    assert t._version == 0
    loss.backward()


def test_an_inference_tensor_is_read_and_written():
    with torch.inference_mode():
        t = torch.zeros(2)
        assert stridekit.sum(stridekit.copy(torch.ones(2), out=t)) == 2
    assert stridekit.sum(stridekit.copy(torch.full((2,), 3.0), out=t)) == 6


@every_function
def test_a_gradient_is_not_dropped(function):
    parameter = torch.nn.Parameter(torch.ones(2))
    lazy = torch.ones(2, dtype=torch.complex64, requires_grad=True).conj().imag
    with forward_ad.dual_level():
        # `make_dual` would load a compiler.
        dual = torch._make_dual(torch.ones(2), torch.ones(2), level=0)
        for x in parameter, parameter * 1, lazy, dual:
            before = x.tolist()
            with pytest.raises(BufferError, match=r"gradient.*detach"):
                function(x)
            with pytest.raises(BufferError, match=r"gradient.*detach"):
                stridekit.copy(torch.full((2,), 5.0), out=x)
            assert x.tolist() == before
    assert function(parameter.detach()).tolist() == function(torch.ones(2)).tolist()


@pytest.mark.filterwarnings("ignore:.*prototype")
def test_a_masked_tensor_is_refused():
    x = torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False]))
    for call in stridekit.mean, lambda out: stridekit.copy(torch.ones(2), out):
        with pytest.raises(TypeError, match="fill or compress"):
            call(x)


def test_a_slice_of_a_tensor_with_no_memory_is_refused():
    freed = torch.ones(4)[2:]
    freed.untyped_storage().resize_(0)
    for x in freed, torch._efficientzerotensor(4)[2:]:
        with pytest.raises(BufferError, match="no memory"):
            stridekit.sum(x)
    with pytest.raises(BufferError, match="no memory"):
        torch.func.functionalize(lambda x: stridekit.sum(x[2:]))(torch.ones(4))


@pytest.mark.parametrize(
    "change",
    [
        torch.Tensor.t_,
        lambda t: t.resize_(1),
        lambda t: t.set_(torch.zeros(9)),
        lambda t: setattr(t, "data", torch.zeros(9)),
    ],
)
def test_an_import_keeps_its_shape_and_values_when_the_tensor_takes_others(change):
    t = torch.arange(6.0).reshape(2, 3).clone()
    array = stridekit.from_dlpack(t)
    change(t)
    assert array.tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    "move",
    [
        lambda t: t.resize_(1000),
        lambda t: t.untyped_storage().resize_(0),
        torch.Tensor.share_memory_,
    ],
)
def test_an_import_whose_memory_has_gone_raises(move):
    t = torch.ones(2, 2)
    array = stridekit.from_dlpack(t)
    row = next(iter(array))
    move(t)
    for use in stridekit.sum, np.asarray, np.from_dlpack, repr, stridekit.Array.tolist:
        for x in array, row:
            with pytest.raises(BufferError, match="moved or freed"):
                use(x)
    with pytest.raises(BufferError, match="moved or freed"):
        stridekit.copy(np.ones((2, 2), np.float32), out=array)


@pytest.mark.parametrize(
    ("consumer", "dtype"),
    [(np.asarray, torch.int8), (np.from_dlpack, torch.int32), (torch.from_dlpack, torch.bfloat16)],
)
def test_memory_that_was_lent_on_cannot_be_resized(consumer, dtype):
    t = torch.ones(3, dtype=dtype)
    stridekit.sum(stridekit.from_dlpack(t))
    t.resize_(4).fill_(1)
    taken = consumer(stridekit.from_dlpack(t[1]))
    with pytest.raises(RuntimeError, match="not resizable"):
        t.resize_(1000)
    assert taken.tolist() == 1
