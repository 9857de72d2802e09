"""Each array function on large inputs, and on ten elements."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from case import Array, Call, Case, label, sample

import stridekit

LARGE = (2048, 2048)
EXACT = ("min", "max", "argmin", "argmax", "any", "all")


def case(name: str, ours: Call, numpy: Call, *pytorch: Call, error: float = 0) -> Case:
    """The first result is held to NumPy's, within `error` times its greatest magnitude."""
    expected = np.asarray(result[0] if isinstance(result := numpy(), tuple) else result)
    tolerance = np.asarray(error * abs(expected).max()) if error else None
    ways = {"stridekit": [ours], "NumPy": [numpy], "PyTorch": list(pytorch)}
    return Case(name, ways, expected, tolerance)


def numpy_softmax(x: Array, axis: int) -> Array:
    weights: Array = x - x.max(axis, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis, keepdims=True)
    return weights


def numpy_logsumexp(x: Array, axis: int) -> Any:
    most = x.max(axis, keepdims=True)
    weights = x - most
    return np.log(np.exp(weights, out=weights).sum(axis)) + most.squeeze(axis)


def numpy_topk(x: Array, k: int) -> tuple[Array, Array]:
    best = np.argpartition(x, -k)[..., -k:]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(x, best, -1)), -1)
    return np.take_along_axis(x, best, -1), best


def reduction(name: str, x: Array, axis: int, **options: int) -> Case:
    tensor = torch.from_numpy(x)
    numpy = {"softmax": numpy_softmax, "logsumexp": numpy_logsumexp}.get(name) or getattr(np, name)
    theirs = getattr(torch, {"min": "amin", "max": "amax"}.get(name, name), None)
    extra = {"correction": options.get("ddof", 0)} if name in ("var", "std") else {}
    is_exact = x.dtype.kind != "f" or name.removeprefix("nan") in EXACT
    return case(
        f"{label(x, name)} axis {axis}",
        partial(getattr(stridekit, name), x, axis, **options),
        partial(numpy, x, axis, **options),
        *[partial(theirs, tensor, axis, **extra)] if theirs else [],
        error=0 if is_exact else 1e-4,
    )


def reductions(*names: str) -> Iterator[Case]:
    for name in names:
        x = sample(np.float32, LARGE)
        if name.endswith("prod"):
            x = 0.9995 + x / 1000
        if name.startswith("nan"):
            x[::7, ::5] = np.nan
        yield from (reduction(name, x, axis) for axis in (1, 0))


def truths() -> Iterator[Case]:
    """Nothing decides the first, and an early element the last."""
    for name, rest in ("any", 0), ("all", 1):
        for dtype in bool, np.float32:
            yield from (reduction(name, np.full(LARGE, rest, dtype), axis) for axis in (1, 0))
    decided = reduction("any", sample(np.float32, (1 << 22,)) > 0.99, 0)
    yield replace(decided, name=f"{decided.name}, true early", repeats=100)


def running_sums() -> Iterator[Case]:
    yield from reductions("cumsum")
    yield reduction("cumsum", sample(np.int64, (1 << 22,)), 0)
    yield reduction("cumsum", sample(np.int32, LARGE), 1)


def softmaxes() -> Iterator[Case]:
    yield from reductions("softmax", "logsumexp")
    yield reduction("softmax", sample(np.float32, (100_000, 10)), 1)
    yield reduction("softmax", sample(np.float64, (1024, 1000)), 1)


def take(x: Array, count: int, axis: int) -> Case:
    indices = np.random.default_rng(0).integers(0, x.shape[axis], count)
    return case(
        f"{label(x, f'take {count} of')} axis {axis}",
        partial(stridekit.take, x, indices, axis),
        partial(x.take, indices, axis),
        partial(torch.from_numpy(x).index_select, axis, torch.from_numpy(indices)),
    )


def takes() -> Iterator[Case]:
    yield take(sample(np.float32, (30_000, 768)), 4096, 0)
    yield take(sample(np.uint8, (50_000, 32, 32, 3)), 512, 0)
    yield take(sample(np.float32, (100_000, 16)), 100_000, 0)
    yield take(sample(np.float32, (1 << 20,)), 1 << 20, 0)
    yield take(sample(np.float32, LARGE), 512, 1)


def topk(x: Array, k: int) -> Case:
    theirs = partial(torch.from_numpy(x).topk, k)
    return case(
        label(x, f"top {k} of"), partial(stridekit.topk, x, k), partial(numpy_topk, x, k), theirs
    )


def rankings() -> Iterator[Case]:
    for shape, k in ((1024, 1000), 5), ((16, 150_000), 50), ((1 << 22,), 1000):
        yield topk(sample(np.float32, shape), k)


def join(name: str, x: Array, axis: int) -> Case:
    arrays = [part.copy() for part in x]
    theirs = partial(getattr(torch, name), [torch.from_numpy(part) for part in arrays], axis)
    ours, numpy = (partial(getattr(module, name), arrays, axis) for module in (stridekit, np))
    return case(f"{label(x, name)} axis {axis}", ours, numpy, theirs)


def joins() -> Iterator[Case]:
    yield join("stack", sample(np.float32, (32, 3, 224, 224)), 0)
    yield join("stack", sample(np.int64, (1024, 512)), 0)
    yield join("stack", sample(np.uint8, (3, 1080, 1920)), -1)
    yield join("concatenate", sample(np.float32, (4, 1024, 1024)), 0)
    yield join("concatenate", sample(np.float32, (4, 16384, 64)), 1)


def pad(x: Array, widths: list[tuple[int, int]], mode: Any) -> Case:
    flat = [width for pair in widths[::-1] for width in pair]
    tensor, theirs = torch.from_numpy(x), []
    if mode == "constant":
        theirs.append(partial(torch.nn.functional.pad, tensor, flat))
    elif widths[0] == (0, 0):
        names = {"edge": "replicate", "reflect": "reflect"}
        theirs.append(partial(torch.nn.functional.pad, tensor, flat[:-2], names[mode]))
    ours, numpy = (partial(function, x, widths, mode) for function in (stridekit.pad, np.pad))
    return case(label(x, f"pad {mode}"), ours, numpy, *theirs)


def pads() -> Iterator[Case]:
    for mode in "constant", "edge", "reflect":
        yield pad(sample(np.float32, (64, 224, 224)), [(0, 0), (4, 4), (4, 4)], mode)
        yield pad(sample(np.uint8, (1080, 1920, 3)), [(16, 16), (16, 16), (0, 0)], mode)


def cast(x: Array, to: str, name: str = "") -> Case:
    theirs = partial(
        torch.from_numpy(x).to, getattr(torch, to), memory_format=torch.contiguous_format
    )
    ours = partial(stridekit.copy, x, dtype=to)
    return case(label(x, f"{name}to {to}"), ours, partial(x.astype, np.dtype(to), "C"), theirs)


def casts() -> Iterator[Case]:
    floats = sample(np.float32, LARGE) * 200
    for source, to in (
        *[("uint8", "float32"), ("float32", "float16"), ("float16", "float32")],
        *[("float64", "float32"), ("float32", "uint8"), ("int64", "int32"), ("int32", "int64")],
    ):
        yield cast(floats.astype(source), to)
    yield cast(sample(np.uint8, (1080, 1920, 3)).transpose(2, 0, 1), "float32", "HWC>CHW ")


def small_calls() -> Iterator[Case]:
    x = sample(np.float32, (10,))
    cases = [
        case(label(x, "copy"), partial(stridekit.copy, x), x.copy, torch.from_numpy(x).clone),
        cast(x, "float64"),
        *(
            reduction(name, x, 0)
            for name in ("sum", "max", "argmax", "mean", "std", "nanmean", "any")
        ),
        *(reduction(name, x, 0) for name in ("cumsum", "softmax", "logsumexp")),
        take(x, 10, 0),
        topk(x, 3),
        *(join(name, x.reshape(2, 5), 0) for name in ("stack", "concatenate")),
        pad(x, [(1, 1)], "constant"),
    ]
    for small in cases:
        # NumPy's methods are faster than its functions.
        name = small.name.split()[1]
        if name in ("sum", "max", "argmax", "mean", "std", "any", "cumsum"):
            small.ways["NumPy"].append(partial(getattr(x, name), 0))
        yield replace(small, repeats=200)


def small_tensors() -> Iterator[Case]:
    """Asking a tensor about its gradient, its sign and its storage takes a dozen calls."""
    x = sample(np.float32, (10,))
    tensor = torch.from_numpy(x)
    ours = partial(stridekit.max, tensor)
    yield replace(case(label(x, "max of a tensor"), ours, x.max, tensor.max), repeats=200)


FAMILIES: dict[str, Callable[[], Iterator[Case]]] = {
    "mean, var, std, prod": partial(reductions, "mean", "var", "std", "prod"),
    "nan*": partial(reductions, *(name for name in stridekit.__all__ if name.startswith("nan"))),
    "any, all": truths,
    "softmax, logsumexp": softmaxes,
    "cumsum": running_sums,
    "take": takes,
    "topk": rankings,
    "stack, concatenate": joins,
    "pad": pads,
    "Casts": casts,
    "Ten elements": small_calls,
    "Ten elements of a tensor": small_tensors,
}
