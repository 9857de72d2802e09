"""The cases of benches/compare of half a mebibyte and more, as each library would write them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from case import Array, Call, Case, label, sample
from numpy.typing import DTypeLike

import stridekit


def copies(name: str, view: Array, *torch_ways: Call) -> Iterator[Case]:
    """A copy into new memory, and one into memory that is in use already."""
    # PyTorch has no negative strides. It flips by copying, and into new memory only.
    flips = tuple(axis for axis, stride in enumerate(view.strides) if stride < 0)
    tensor = torch.from_dlpack(np.flip(view, flips))
    if flips:
        torch_ways += (
            lambda: tensor.flip(flips).contiguous(),
            lambda: tensor.contiguous().flip(flips),
        )
    expected = view.copy()
    ways: dict[str, list[Call]] = {
        "stridekit": [partial(stridekit.copy, view)],
        "NumPy": [view.copy],
        "PyTorch": list(torch_ways) if flips else [tensor.contiguous, *torch_ways],
    }
    yield Case(name, ways, expected)

    out = np.empty_like(expected)
    ways = {
        "stridekit": [partial(stridekit.copy, view, out)],
        "NumPy": [partial(np.copyto, out, view)],
        "PyTorch": [] if flips else [partial(torch.from_dlpack(out).copy_, tensor)],
    }
    yield Case(f"{name}, out", ways, expected, out=out)


def permuted(
    dtype: DTypeLike, name: str, shape: Sequence[int], axes: Sequence[int]
) -> Iterator[Case]:
    x = sample(dtype, shape)
    return copies(label(x, name), x.transpose(axes))


def transposed(dtype: DTypeLike, *shapes: tuple[int, int]) -> Iterator[Case]:
    for shape in shapes:
        yield from permuted(dtype, "T", shape, (1, 0))


def transpositions() -> Iterator[Case]:
    yield from transposed(np.float32, (4096, 4096), (4001, 4003), (1000, 1000), (1023, 1025))
    yield from transposed(np.float64, (2048, 4096), (1000, 1000))


def narrow_elements() -> Iterator[Case]:
    yield from transposed(np.uint8, (1000, 1000), (4096, 4096))
    yield from transposed(np.int16, (1000, 1000), (2048, 2048))


def rotations() -> Iterator[Case]:
    """A pixel is one integer where its size allows, which is faster for the other two."""
    for dtype, channels in (np.uint8, ()), (np.int16, ()), (np.uint8, (3,)), (np.int32, ()):
        frame = sample(dtype, (1080, 1984, *channels))[:, :1920]
        for degrees in 90, 270:
            yield from copies(label(frame, f"rot{degrees}"), np.rot90(frame, -degrees // 90))


def channels() -> Iterator[Case]:
    for count in 2, 3, 4:
        yield from permuted(np.uint8, "HWC>CHW", (1080, 1920, count), (2, 0, 1))
        yield from interleaved(sample(np.uint8, (count, 1080, 1920)))
    yield from permuted(np.float32, "HWC>CHW", (224, 224, 3), (2, 0, 1))
    yield from interleaved(sample(np.float32, (3, 224, 224)))
    yield from permuted(np.float32, "NCHW>NHWC", (8, 64, 56, 56), (0, 2, 3, 1))
    yield from permuted(np.float32, "NHWC>NCHW", (8, 56, 56, 64), (0, 3, 1, 2))


def interleaved(planes: Array) -> Iterator[Case]:
    """Stacking the planes is as usual as a transposition, and has a longer inner loop."""
    arrays, tensors = list(planes), list(torch.from_dlpack(planes))
    for case in copies(label(planes, "CHW>HWC"), planes.transpose(1, 2, 0)):
        out = None if case.out is None else torch.from_dlpack(case.out)
        case.ways["NumPy"].append(partial(np.stack, arrays, -1, case.out))
        case.ways["PyTorch"].append(partial(torch.stack, tensors, -1, out=out))
        yield case


def channel_moves() -> Iterator[Case]:
    for dtype in np.uint8, np.uint16, np.float32:
        grey, rgb, rgba = (sample(dtype, (1080, 1920, count)) for count in (1, 3, 4))
        for name, x, view, code in (
            ("RGB>BGR", rgb, rgb[..., ::-1], cv2.COLOR_RGB2BGR),
            ("grey>RGB", grey, np.broadcast_to(grey, rgb.shape), cv2.COLOR_GRAY2RGB),
            ("RGBA>RGB", rgba, rgba[..., :3], cv2.COLOR_RGBA2RGB),
            ("RGBA>BGR", rgba, rgba[..., 2::-1], cv2.COLOR_RGBA2BGR),
        ):
            out = np.empty(view.shape, dtype)
            ways: dict[str, list[Call]] = {
                "stridekit": [partial(stridekit.copy, view, out)],
                "NumPy": [partial(np.copyto, out, view)],
                "OpenCV": [partial(cv2.cvtColor, x, code, out)],
            }
            yield Case(label(x, name), ways, view.copy(), out=out)

        planes, pixels = np.empty((3, 1080, 1920), dtype), np.empty_like(rgb)
        stacked = rgb.transpose(2, 0, 1).copy()
        for name, view, out, theirs in (
            ("split", rgb.transpose(2, 0, 1), planes, partial(cv2.split, rgb, list(planes))),
            (
                "merge",
                stacked.transpose(1, 2, 0),
                pixels,
                partial(cv2.merge, list(stacked), pixels),
            ),
        ):
            ways = {
                "stridekit": [partial(stridekit.copy, view, out)],
                "NumPy": [partial(np.copyto, out, view)],
                "OpenCV": [theirs],
            }
            yield Case(label(rgb, name), ways, view.copy(), out=out)


def high_ranks() -> Iterator[Case]:
    for shape, axes in (
        ((8, 512, 12, 64), (0, 2, 3, 1)),
        ((32, 32, 32, 32), (3, 2, 1, 0)),
        ((16, 20, 24, 16, 20), (4, 1, 3, 0, 2)),
        ((8, 8, 8, 8, 8, 8), (5, 4, 3, 2, 1, 0)),
        ((4, 16, 2, 2, 64, 64), (0, 1, 4, 2, 5, 3)),
    ):
        yield from permuted(np.float32, f"perm({''.join(map(str, axes))})", shape, axes)


def runs() -> Iterator[Case]:
    yield from permuted(np.float32, "BSHD>BHSD", (8, 512, 12, 64), (0, 2, 1, 3))
    square = sample(np.float32, (2048, 2048))
    for x in square, sample(np.uint8, (1080, 1920)):
        yield from copies(label(x, "[:,::-1]"), x[:, ::-1])
    yield from copies(label(square, "[::2,::2]"), square[::2, ::2])
    for x in sample(np.float32, (1, 1024)), sample(np.float32, (1024, 1)):
        yield from copies(label(x, "broadcast to 1024x1024 of"), np.broadcast_to(x, (1024, 1024)))


def reduction(name: str, x: Array, axis: int) -> Case:
    ours, tensor = getattr(stridekit, name), torch.from_dlpack(x)
    ways: dict[str, list[Call]] = {
        "stridekit": [partial(ours, x, axis)],
        "NumPy": [partial(getattr(x, name), axis)],
        "PyTorch": [partial(tensor.amin if name == "min" else getattr(tensor, name), axis)],
    }
    if name == "argmax":
        ways["PyTorch"].append(lambda: tensor.max(axis).indices)
    title = f"{label(x, name)} axis {axis}"
    if name != "sum":
        return Case(title, ways, getattr(x, name)(axis))
    exact = x.sum(axis, np.float64)
    return Case(title, ways, exact, tolerance=1e-5 * exact)


def reductions(names: Sequence[str], shapes: Sequence[tuple[int, int]]) -> Iterator[Case]:
    for shape in shapes:
        x = sample(np.float32, shape)
        yield from (reduction(name, x, axis) for name in names for axis in (1, 0))


FAMILIES: dict[str, Callable[[], Iterator[Case]]] = {
    "Transposition": transpositions,
    "Narrow elements": narrow_elements,
    "Rotation": rotations,
    "Channels": channels,
    "Channel moves": channel_moves,
    "Rank 4 to 6": high_ranks,
    "Runs, flips, steps": runs,
    "Large reductions": partial(
        reductions, ("min", "sum"), ((1024, 4096), (4096, 1024), (256, 65536))
    ),
    "Short rows": partial(reductions, ("min", "sum"), [(100_000, k) for k in (2, 3, 4, 5, 8)]),
    "Arg": partial(reductions, ("argmax",), ((4096, 1024), (256, 65536))),
}
