"""A PyTorch Dataset of the photos in a folder. Usage: python examples/dataset.py FOLDER"""

import sys
from pathlib import Path

import torch
from PIL import Image, ImageOps
from torch.utils.data import DataLoader, Dataset

import stridekit

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Photos(Dataset[torch.Tensor]):
    """Each photo as ImageNet's models take it: upright, 3x224x224 and normalised."""

    def __init__(self, folder: Path) -> None:
        suffixes = {".jpg", ".jpeg", ".png", ".webp"}
        self.paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in suffixes)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        with Image.open(self.paths[index]) as photo:
            ImageOps.exif_transpose(photo, in_place=True)
            # Every other mode becomes three channels by itself.
            opaque = photo.convert("RGB") if photo.has_transparency_data else photo
            pixels = stridekit.to_tensor(opaque, resize=256, crop=224, mean=MEAN, std=STD)
        return torch.from_numpy(pixels)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (photos := Photos(Path(sys.argv[1]))):
        sys.exit("usage: python examples/dataset.py FOLDER, which has JPEG, PNG or WebP files")
    for batch in DataLoader(photos, batch_size=32, num_workers=2):
        print(tuple(batch.shape), f"mean {batch.mean():.3f}")
