"""Images a second from JPEG files to batches: the example's Dataset beside torchvision's."""

import math
import runpy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from images import MEAN, SCALE, SIZES, STD, photograph, torchvision_way
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.io import decode_image

import stridekit

BATCH = 32
Photos = runpy.run_path(str(Path(__file__).parents[3] / "examples/dataset.py"))["Photos"]


class Files:
    """A dataset that decodes each file, and transforms it."""

    def __init__(
        self, paths: list[Path], decode: Callable[[Path], Any], transform: Callable[[Any], Any]
    ) -> None:
        self.paths, self.decode, self.transform = paths, decode, transform

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        return self.transform(self.decode(self.paths[index]))


def by_pillow(path: Path) -> Image.Image:
    with Image.open(path) as photo:
        photo.load()
        return photo


def by_torchvision(path: Path) -> Any:
    return decode_image(str(path))


def of_planes(planes: Any) -> Any:
    return stridekit.to_tensor(planes.permute(1, 2, 0), resize=256, crop=224, mean=MEAN, std=STD)


def datasets(folder: Path) -> dict[str, Any]:
    example = Photos(folder)
    return {
        "Pillow's decoding alone": Files(example.paths, by_pillow, lambda _: 0),
        "then stridekit, as in the example": example,
        "then torchvision v2": Files(example.paths, by_pillow, torchvision_way()),
        "`decode_image` alone": Files(example.paths, by_torchvision, lambda _: 0),
        "then stridekit": Files(example.paths, by_torchvision, of_planes),
        "then torchvision v2, on the tensor": Files(
            example.paths, by_torchvision, torchvision_way()
        ),
    }


def rates(size: tuple[int, int], verify: bool, budget: float) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        photo = photograph(*size)
        for index in range(1 if verify else BATCH):
            photo.save(Path(folder, f"{index}.jpg"), quality=90)
        loaders = {name: DataLoader(files, BATCH) for name, files in datasets(Path(folder)).items()}
        batches = {name: next(iter(loader)) for name, loader in loaders.items() if "then" in name}
        for name, batch in batches.items():
            if not ((batch - batches["then torchvision v2"]).abs() < 3 * torch.tensor(SCALE)).all():
                raise SystemExit(f"'{name}' is wrong on {size}")

        best, deadline, rounds = dict.fromkeys(loaders, math.inf), time.perf_counter() + budget, 0
        while not verify and (rounds < 3 or time.perf_counter() < deadline):
            for name, loader in loaders.items():
                start = time.perf_counter()
                next(iter(loader))
                best[name] = min(best[name], time.perf_counter() - start)
            rounds += 1
    return {name: BATCH / seconds for name, seconds in best.items()}


def report(verify: bool, budget: float) -> None:
    """All in one process, as in each of a loader's workers."""
    columns = [rates(size, verify, budget) for size in SIZES]
    if verify:
        print("the datasets agree")
        return
    titles = " | ".join(f"{height}x{width}" for height, width in SIZES)
    print(f"| Images a second | {titles} |\n|---|{'--:|' * len(SIZES)}")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:,.0f}' for column in columns)} |")
