"""stridekit::image against Pillow, OpenCV and PyTorch themselves. `.ci/steps/images` runs it."""

import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

EXAMPLES = Path(os.environ["EXAMPLES"])
PHOTO = np.asarray(Image.open(Path(__file__).with_name("chelsea.png")))
NOISE = np.random.default_rng(1).integers(0, 256, (203, 317, 3), np.uint8)
PILLOW = {
    name: Image.Resampling[name.upper()] for name in ("box", "bilinear", "bicubic", "lanczos")
}

# Shrinking, enlarging, both at once, one axis alone, and halving.
each_size = pytest.mark.parametrize(
    "size",
    [(224, 224), (96, 130), (7, 11), (640, 962), (100, 700), (450, 40), (300, 200), (150, 225)],
)
each_image = pytest.mark.parametrize("image", [PHOTO, NOISE], ids=["photo", "noise"])


def ours(image, size, name="bilinear", antialias=True, encoding=None, shape=None, output="same"):
    source = [encoding or image.dtype, *(shape or image.shape)]
    command = [EXAMPLES / "image_filter", *source, name, antialias, output, *size]
    done = subprocess.run(map(str, command), input=image.tobytes(), capture_output=True, check=True)
    return np.frombuffer(done.stdout, image.dtype).reshape(*size, -1)


def pillow(image, size, name):
    return np.asarray(Image.fromarray(image).resize(size[::-1], PILLOW[name]))


def interpolated(image, size, **options):
    planes = torch.tensor(image.astype(np.float64)).permute(2, 0, 1)[None]
    return torch.nn.functional.interpolate(planes, size, **options)[0].permute(1, 2, 0).numpy()


def assert_near(actual, expected, levels, bias=0.03):
    """No sample is further off, and there is no bias beyond what chance gives so few."""
    error = actual.astype(float) - expected
    assert np.abs(error).max() <= levels
    assert abs(error.mean()) <= bias + 2 / np.sqrt(error.size)


@each_image
@each_size
@pytest.mark.parametrize("name", ["box", "bilinear"])
def test_box_and_bilinear_are_pillows(image, size, name):
    assert_near(ours(image, size, name), pillow(image, size, name), 1)


@pytest.mark.parametrize("factor", [6, 10])
def test_a_box_with_ties_has_the_exact_mean(factor):
    """Pillow's own weights round all of these ties one way."""
    size = (300 // factor, 450 // factor)
    image = np.ascontiguousarray(PHOTO[:, :450])
    exact = image.reshape(size[0], factor, size[1], factor, 3).mean((1, 3))
    assert_near(ours(image, size, "box"), exact, 1)
    assert_near(ours(image, size, "box"), pillow(image, size, "box"), 2, bias=0.17)


def test_a_box_has_pillows_pixels_at_every_ratio():
    """Many of these put a pixel's centre on the edge of a box."""
    for width in range(1, 41):
        rows = np.ascontiguousarray(NOISE[:8, : 3 * width // 2 + 1])
        for size in [(8, width), (8, 2 * width), (8, 14), (8, 6)]:
            assert (
                np.abs(ours(rows, size, "box").astype(int) - pillow(rows, size, "box")).max() <= 1
            )


@each_size
@pytest.mark.parametrize("name", ["bicubic", "lanczos"])
def test_bicubic_and_lanczos_are_pillows_on_a_photograph(size, name):
    actual, expected = ours(PHOTO, size, name), pillow(PHOTO, size, name)
    assert (np.abs(actual.astype(int) - expected) <= 2).mean() >= 0.995
    assert_near(actual, expected, 255)


@each_size
@pytest.mark.parametrize("name", ["bicubic", "lanczos"])
def test_on_noise_they_are_pillows_in_our_order_of_passes(size, name):
    height, width, _ = NOISE.shape
    between = (size[0], width) if size[0] <= height else (height, size[1])
    assert_near(ours(NOISE, size, name), pillow(pillow(NOISE, between, name), size, name), 2)


@each_image
@each_size
def test_without_antialiasing_bilinear_is_opencvs_and_pytorchs(image, size):
    actual = ours(image, size, antialias=False).astype(int)
    assert np.abs(actual - cv2.resize(image, size[::-1], interpolation=cv2.INTER_LINEAR)).max() <= 2
    assert np.abs(actual - interpolated(image, size, mode="bilinear")).max() <= 1.05


@each_image
@each_size
def test_nearest_is_pytorchs_exact_one(image, size):
    """A centre on the edge between two pixels is left to float error there."""
    clear = [
        (2 * np.arange(m) + 1) * n % (2 * m) != 0 for n, m in zip(image.shape, size, strict=False)
    ]
    same = ours(image, size, "nearest") == interpolated(image, size, mode="nearest-exact")
    assert same[np.ix_(*clear)].all()


@each_image
@each_size
@pytest.mark.parametrize("name", PILLOW)
def test_floats_and_words_are_pillows_floats(image, size, name):
    plane = image[..., 1].astype(np.float32)
    exact = pillow(plane * 257, size, name)[..., None]
    assert np.abs(ours(plane[..., None] / 255, size, name) - exact / 65535).max() <= 1e-6
    words = ours((plane[..., None] * 257).astype(np.uint16), size, name)
    assert np.abs(words - exact.clip(0, 65535)).max() <= 0.52


@each_size
@pytest.mark.parametrize(
    ("name", "antialias"), [("bilinear", True), ("bilinear", False), ("bicubic", True)]
)
def test_floats_are_pytorchs(size, name, antialias):
    image = NOISE.astype(np.float32) / 255
    exact = interpolated(image, size, mode=name, antialias=antialias)
    assert np.abs(ours(image, size, name, antialias) - exact).max() <= 1e-6


@each_size
def test_alpha_weights_the_colours_as_in_pillow(size):
    """Pillow premultiplies in eight bits, so the faint pixels are compared with its floats."""
    alpha = np.resize(NOISE[..., 0], PHOTO.shape[:2])
    image = np.dstack([PHOTO, alpha])
    actual = ours(image, size, encoding="alpha")
    weights = pillow(alpha.astype(np.float32), size, "bilinear")
    weighted = [
        pillow(PHOTO[..., c] * alpha.astype(np.float32), size, "bilinear") for c in range(3)
    ]
    shown = weights >= 1
    assert (
        np.abs(actual[..., :3][shown] - np.dstack(weighted)[shown] / weights[shown, None]).max()
        <= 0.6
    )
    assert np.abs(actual.astype(int) - pillow(image, size, "bilinear"))[weights > 120].max() <= 4


def test_grey_is_pillows():
    grey = ours(NOISE, NOISE.shape[:2], output="grey")[..., 0]
    assert (grey == np.asarray(Image.fromarray(NOISE).convert("L"))).all()


@pytest.mark.parametrize("encoding", ["NV12", "NV21", "I420", "YUYV", "UYVY"])
def test_yuv_is_opencvs_and_resizes_as_its_rgb_does(encoding):
    rgb = np.ascontiguousarray(PHOTO[:, :450])
    if encoding in ("YUYV", "UYVY"):
        raw = cv2.cvtColor(rgb, getattr(cv2, f"COLOR_RGB2YUV_{encoding}"))
    else:
        raw = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
        if encoding != "I420":
            planes = raw[300:].reshape(2, -1)[:: 1 if encoding == "NV12" else -1]
            raw[300:] = planes.T.reshape(150, 450)
    code = getattr(cv2, f"COLOR_YUV2RGB_{encoding}")
    # OpenCV raises luma to 16 first, and cuts its factors to three decimals.
    for frame in (raw, np.resize(NOISE, raw.shape).clip(16, 240)):
        actual = ours(frame, (300, 450), encoding=encoding, shape=rgb.shape)
        assert_near(actual, cv2.cvtColor(frame, code), 1, bias=0.1)
    for size in [(224, 224), (75, 101), (500, 700)]:
        error = ours(raw, size, encoding=encoding, shape=rgb.shape) - pillow(
            cv2.cvtColor(raw, code), size, "bilinear"
        ).astype(int)
        assert (np.abs(error) <= 2).mean() >= 0.995
        assert abs(error.mean()) <= 0.2


def test_rgb565_has_opencvs_high_bits():
    raw = np.ascontiguousarray(NOISE[..., :2])
    actual = ours(raw, NOISE.shape[:2], encoding="BGR565", shape=NOISE.shape)
    assert (
        actual & [0xF8, 0xFC, 0xF8] == cv2.cvtColor(raw, cv2.COLOR_BGR5652RGB) & [0xF8, 0xFC, 0xF8]
    ).all()


def torchvision_steps(path):
    """What Resize(256), CenterCrop(224), ToTensor() and Normalize() do to a Pillow image."""
    image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    image = image.resize([256 * side // min(image.size) for side in image.size], PILLOW["bilinear"])
    left, top = (round((side - 224) / 2) for side in image.size)
    planes = torch.tensor(np.asarray(image.crop((left, top, left + 224, top + 224)))).permute(
        2, 0, 1
    )
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return ((planes / 255 - mean) / std).numpy()


def assert_same_tensor(actual, expected):
    assert actual.dtype == np.float32
    assert np.abs(actual - expected).max() <= 1.01 / 255 / 0.224
    # Where the byte is the same, so is every bit.
    assert (actual == expected).mean() > 0.6
    assert (actual == expected)[np.abs(actual - expected) < 0.01].all()


def test_the_examples_give_torchvisions_tensor(tmp_path):
    sizes = [
        (451, 300),
        (300, 451),
        (1, 1),
        (37, 90),
        (2000, 1333),
        (257, 256),
        (259, 256),
        (900, 30),
    ]
    paths = [tmp_path / f"{orientation}.png" for orientation in range(1, 9)]
    for orientation, (size, path) in enumerate(zip(sizes, paths, strict=True), 1):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(PHOTO).resize(size).save(path, exif=exif, compress_level=1)
    expected = np.stack([torchvision_steps(path) for path in paths])

    for path, tensor in zip(paths, expected, strict=True):
        subprocess.run([EXAMPLES / "preprocess", path, tmp_path / "one.npy"], check=True)
        assert_same_tensor(np.load(tmp_path / "one.npy"), tensor)

    (tmp_path / "._1.png").write_text("hidden")
    command = [EXAMPLES / "batch", tmp_path, tmp_path / "all.npy"]
    assert "skipped" in subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert_same_tensor(np.load(tmp_path / "all.npy"), expected)
