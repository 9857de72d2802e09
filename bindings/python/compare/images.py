"""A decoded photo to a normalised tensor, as each library does it best."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from case import Array, Call, Case
from PIL import Image
from torchvision.transforms import v2

import stridekit

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
SCALE = (1 / (255 * np.array(STD))).astype(np.float32).reshape(3, 1, 1)
SHIFT = (-np.array(MEAN) / STD).astype(np.float32).reshape(3, 1, 1)
#: A usual photo of ImageNet, a frame of video, and a phone's photo.
SIZES = (375, 500), (1080, 1920), (3024, 4032)


def photograph(height: int, width: int) -> Image.Image:
    path = Path(__file__).parents[3] / "tests/image/peers/chelsea.png"
    return Image.open(path).convert("RGB").resize((width, height))


def torchvision_way(antialias: bool = True) -> v2.Compose:
    """It resizes bytes, as its guide advises, and takes a PIL image or a tensor."""
    geometry = v2.Resize(256, antialias=antialias), v2.CenterCrop(224), v2.ToImage()
    numbers = v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD, inplace=True)
    return v2.Compose([*geometry, v2.Lambda(torch.Tensor.contiguous), *numbers])


def normalised(pixels: Array) -> Array:
    planes = pixels.transpose(2, 0, 1).astype(np.float32, "C")
    planes *= SCALE
    planes += SHIFT
    return planes


def normalised_by_opencv(pixels: Array) -> Array:
    planes = np.empty((3, *pixels.shape[:2]), np.float32)
    for index, plane in enumerate(cv2.split(pixels)):
        scale, shift = SCALE[index].item(), SHIFT[index].item()
        cv2.addWeighted(plane, scale, plane, 0, shift, planes[index], cv2.CV_32F)
    return planes


def centre(height: int, width: int) -> tuple[float, float, float, float]:
    """The part of a landscape photo that the crop keeps, so that no peer resizes the rest."""
    longer = 256 * width // height
    left, across, down = round((longer - 224) / 2), width / longer, height / 256
    return left * across, 16 * down, (left + 224) * across, 240 * down


def photos(from_pil: bool, antialias: bool) -> Iterator[Case]:
    for size in SIZES:
        yield photo_case(photograph(*size), from_pil, antialias)


def photo_case(photo: Image.Image, from_pil: bool, antialias: bool) -> Case:
    pixels, box = np.array(photo), centre(photo.height, photo.width)
    left, top, right, bottom = map(round, box)
    theirs, tensor = torchvision_way(antialias), torch.from_numpy(pixels).permute(2, 0, 1)
    method = cv2.INTER_AREA if antialias else cv2.INTER_LINEAR

    def by_opencv() -> Array:
        part = np.asarray(photo.crop(box)) if from_pil else pixels[top:bottom, left:right]
        return np.asarray(cv2.resize(part, (224, 224), interpolation=method))

    def by_pillow() -> Array:
        return np.asarray(photo.resize((224, 224), Image.Resampling.BILINEAR, box))

    def ours() -> Array:
        source = photo if from_pil else pixels
        return stridekit.to_tensor(
            source, resize=256, crop=224, antialias=antialias, mean=MEAN, std=STD
        )

    ways: dict[str, list[Call]] = {
        "stridekit": [ours],
        "PyTorch": [partial(theirs, photo if from_pil else tensor)],
        "OpenCV": [lambda: normalised(by_opencv()), lambda: normalised_by_opencv(by_opencv())],
    }
    if antialias:
        # Pillow always antialiases, and starts from its own image.
        ways["Pillow"] = [lambda: normalised(by_pillow())]
    name = f"{'PIL' if from_pil else 'array'} {photo.height}x{photo.width}"
    expected = theirs(tensor).numpy()
    return Case(name + ("" if antialias else ", no antialiasing"), ways, expected, 2.01 * SCALE)


def channel_orders() -> Iterator[Case]:
    """Through `format`, and into new memory. The family "Channel moves" has those through views."""
    for size in SIZES[:2]:
        rgb = np.array(photograph(*size))
        bgr, bgra = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA)
        convert = partial(stridekit.to_tensor, dtype="uint8", layout="HWC")
        for name, x, ours, code in (
            ("BGR>RGB by copy", bgr, partial(stridekit.copy, bgr[..., ::-1]), cv2.COLOR_BGR2RGB),
            ("BGR>RGB", bgr, partial(convert, bgr, format="bgr"), cv2.COLOR_BGR2RGB),
            ("BGRA>RGB", bgra, partial(convert, bgra, format="bgra"), cv2.COLOR_BGRA2RGB),
        ):
            ways: dict[str, list[Call]] = {
                "stridekit": [ours],
                "OpenCV": [partial(cv2.cvtColor, x, code)],
            }
            yield Case(f"u8 {name} {size[0]}x{size[1]}", ways, rgb)


FAMILIES: dict[str, Callable[[], Iterator[Case]]] = {
    "Photo to tensor, from an array": partial(photos, False, True),
    "Photo to tensor, from a PIL image": partial(photos, True, True),
    "Photo to tensor, no antialiasing": partial(photos, False, False),
    "Channel orders": channel_orders,
}
