"""resize and to_tensor, against torchvision, Pillow and OpenCV."""

import io
import mmap
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torchvision import transforms

import stridekit
from layouts import assert_same_bits, check_with_out, randoms, views

PHOTO = Image.open(Path(__file__).parents[3] / "tests/image/peers/chelsea.png").convert("RGB")
PIXELS = np.array(PHOTO)
IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
FILTERS = {
    "box": Image.Resampling.BOX,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}


def levels(image, **options):
    return stridekit.to_tensor(image, dtype="uint8", layout="HWC", **options)


def distance(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    assert a.shape == b.shape
    return abs(a - b)


@pytest.mark.parametrize("turn", [None, Image.Transpose.ROTATE_90])
@pytest.mark.parametrize(
    ("size", "crop"),
    [
        (256, 224),
        (232, 224),
        (97, (64, 33)),
        ((224, 224), None),
        (400, 384),
        (64, 101),
        (None, 199),
    ],
)
def test_the_photograph_agrees_with_torchvision(size, crop, turn):
    photo = PHOTO if turn is None else PHOTO.transpose(turn)
    geometry = [transforms.Resize(size)] if size else []
    geometry += [transforms.CenterCrop(crop)] if crop else []
    convert = transforms.Compose([transforms.ToTensor(), transforms.Normalize(**IMAGENET)])
    expected = convert(transforms.Compose(geometry)(photo))

    result = stridekit.to_tensor(photo, resize=size, crop=crop, **IMAGENET)
    assert (type(result), result.dtype) == (np.ndarray, np.float32)
    error = (result - expected.numpy()) * np.reshape(IMAGENET["std"], (3, 1, 1)) * 255
    assert abs(error).max() < (1.001 if size else 1e-9)
    assert abs(error.mean()) < 0.02
    # From the same resized bytes, the arithmetic is torchvision's to the bit.
    assert_same_bits(result, convert(levels(photo, resize=size, crop=crop)).numpy())


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("size", [(120, 199), (450, 600)])
def test_each_filter_agrees_with_pillow(name, size):
    errors = distance(
        stridekit.resize(PHOTO, size, filter=name), PHOTO.resize(size[::-1], FILTERS[name])
    )
    assert np.quantile(errors, 0.995) <= 1
    assert errors.max() <= 1 or name in ("bicubic", "lanczos")


def test_nearest_and_no_antialiasing():
    row = np.arange(10, 80, 10, np.uint8)[None]
    assert stridekit.resize(row, (1, 3), filter="nearest").tolist() == [[20, 40, 60]]
    theirs = cv2.resize(PIXELS, (150, 100))
    assert distance(stridekit.resize(PIXELS, (100, 150), antialias=False), theirs).max() <= 2
    assert distance(stridekit.resize(PIXELS, (100, 150)), theirs).max() > 20


@pytest.mark.parametrize(("dtype", "white"), [("uint8", 255), ("uint16", 65535), ("float32", 1)])
@settings(max_examples=40)
@given(data=st.data(), random=randoms, channels=st.sampled_from([(), (1,), (2,), (3,), (4,)]))
def test_any_layout_agrees_with_pytorch(dtype, white, data, random, channels):
    source, size = (data.draw(st.tuples(st.integers(1, 70), st.integers(2, 70))) for _ in range(2))
    x = data.draw(
        views(source + channels, lambda shape: (random.random(shape) * white).astype(dtype))
    )
    planes = torch.tensor(np.atleast_3d(x).astype(float)).permute(2, 0, 1)[None]
    exact = torch.nn.functional.interpolate(planes, size, mode="bilinear", antialias=True)[
        0
    ].numpy()

    resized = stridekit.resize(x, size)
    assert (resized.shape, resized.dtype) == (size + channels, dtype)
    assert distance(np.atleast_3d(resized), exact.transpose(1, 2, 0)).max() < (
        1.1 if white > 1 else 1e-5
    )
    check_with_out(data, lambda **out: stridekit.resize(x, size, **out), resized)

    mean, std = random.random((2, len(exact), 1, 1), np.float32) + 0.5
    tensor = (np.atleast_3d(resized).transpose(2, 0, 1) / np.float32(white) - mean) / std
    check_with_out(
        data, lambda **out: stridekit.to_tensor(x, resize=size, mean=mean, std=std, **out), tensor
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
def test_a_half_is_the_rounded_float_and_a_pytorch_type_gives_a_tensor(dtype, layout):
    single = torch.from_numpy(stridekit.to_tensor(PHOTO, resize=64, **IMAGENET))
    expected = (single if layout == "CHW" else single.permute(1, 2, 0)).to(dtype)
    result = stridekit.to_tensor(PHOTO, resize=64, dtype=dtype, layout=layout, **IMAGENET)
    torch.testing.assert_close(result, expected, rtol=0, atol=0)
    named = stridekit.to_tensor(PHOTO, resize=64, dtype=str(dtype)[6:], layout=layout, **IMAGENET)
    assert torch.equal(torch.from_dlpack(named), expected)


def test_wider_samples_become_levels():
    for x in PIXELS.astype(np.uint16) * 257, PIXELS / np.float32(255):
        assert_same_bits(levels(x), PIXELS)
    assert levels(np.array([[-1, 2]], np.float32)).ravel().tolist() == [0, 255]


@pytest.mark.parametrize(
    "kind", [list, tuple, np.array, torch.tensor, lambda x: np.reshape(x, (3, 1, 1))]
)
def test_moments_of_any_kind(kind):
    expected = stridekit.to_tensor(PIXELS, **IMAGENET)
    assert_same_bits(
        stridekit.to_tensor(PIXELS, **{k: kind(v) for k, v in IMAGENET.items()}), expected
    )


def test_one_moment_serves_every_channel_and_either_may_be_left_out():
    unit = PIXELS.transpose(2, 0, 1) / np.float32(255)
    assert_same_bits(stridekit.to_tensor(PIXELS, mean=0.5), unit - 0.5)
    assert_same_bits(stridekit.to_tensor(PIXELS, std=[0.5]), unit * 2)


def test_a_letterbox_has_grey_bars():
    boxed = levels(PHOTO, letterbox=128)
    assert boxed.shape == (128, 128, 3)
    assert_same_bits(boxed[21:106], stridekit.resize(PHOTO, (85, 128)))
    assert (np.delete(boxed, range(21, 106), 0) == 114).all()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
def test_a_list_of_any_images_fills_one_batch(layout, threads):
    images = [
        PHOTO,
        PIXELS[::-1, 100:],
        torch.tensor(PIXELS[:50]),
        PHOTO.convert("L"),
        PIXELS / np.float32(255),
    ]
    options = {"resize": 72, "crop": 64, "layout": layout, **IMAGENET}
    expected = np.stack([np.asarray(stridekit.to_tensor(image, **options)) for image in images])
    assert_same_bits(stridekit.to_tensor(images, threads=threads, **options), expected)
    assert_same_bits(stridekit.to_tensor(images[:1], threads=threads, **options), expected[:1])
    out = torch.empty(expected.shape).to(memory_format=torch.channels_last)
    assert stridekit.to_tensor(tuple(images), out=out, threads=threads, **options) is out
    assert_same_bits(out.numpy(), expected)


def test_grey_is_repeated_only_where_three_channels_are_called_for():
    grey = PHOTO.convert("L")
    assert stridekit.to_tensor(grey).shape == (1, 300, 451)
    assert_same_bits(
        stridekit.to_tensor(grey, **IMAGENET), stridekit.to_tensor(grey.convert("RGB"), **IMAGENET)
    )
    assert_same_bits(levels([grey, PHOTO])[0], np.asarray(grey.convert("RGB")))


@pytest.mark.parametrize(
    ("last", "error"),
    [
        (PIXELS[:100], ValueError),
        (PHOTO.convert("RGBA"), ValueError),
        (PIXELS[:0], ValueError),
        (None, TypeError),
    ],
    ids=["size", "channels", "empty", "none"],
)
def test_a_bad_image_is_named_and_nothing_is_written(last, error):
    out = np.zeros((3, 3, 300, 451), np.float32)
    with pytest.raises(error, match=r"^image\[2\]: "):
        stridekit.to_tensor([PHOTO, PHOTO, last], out=out)
    assert not out.any()


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return Image.open(file)


@pytest.mark.parametrize(
    ("image", "meaning"),
    [
        *[(PHOTO.convert(mode), "RGB") for mode in ("P", "CMYK", "YCbCr", "HSV", "RGBX")],
        *[(PHOTO.convert(mode), mode) for mode in ("L", "LA", "RGBA")],
        (PHOTO.convert("1"), "L"),
        (PHOTO.convert("P").convert("PA"), "RGBA"),
        (Image.new("RGBa", (3, 2), (10, 20, 30, 51)), "RGBA"),
        (Image.new("La", (3, 2), (10, 51)), "LA"),
        (saved(PHOTO.convert("P"), "PNG", transparency=0), "RGBA"),
        (saved(PHOTO.convert("CMYK"), "JPEG"), "RGB"),
        (saved(PHOTO, "GIF"), "RGB"),
    ],
    ids=lambda value: getattr(value, "mode", value),
)
def test_a_pil_image_gives_what_its_mode_means(image, meaning):
    result = levels(image)
    assert_same_bits(result, np.atleast_3d(image.convert(meaning)))


@pytest.mark.parametrize(
    ("mode", "stored"), [("I;16", "<u2"), ("I;16L", "<u2"), ("I;16B", ">u2"), ("I;16N", "=u2")]
)
def test_sixteen_bits_are_scaled_by_their_own_white(mode, stored):
    samples = np.array([[0, 258, 65535]], np.uint16)
    image = Image.frombytes(mode, (3, 1), samples.astype(stored).tobytes())
    assert_same_bits(stridekit.resize(image, (1, 3)), samples)
    assert_same_bits(stridekit.to_tensor(image), samples[None] / np.float32(65535))


@pytest.mark.parametrize("mode", ["I", "LAB"])
def test_a_mode_with_no_one_meaning_is_named(mode):
    with pytest.raises(ValueError, match=f"^image: .*mode '{mode}'"):
        stridekit.to_tensor(Image.new(mode, (2, 2)))


def test_the_alpha_of_a_pil_image_hides_colours_and_an_arrays_fourth_channel_does_not():
    pixels = np.array([[[200, 0, 0, 255], [0, 200, 0, 0]]], np.uint8)
    assert stridekit.resize(Image.fromarray(pixels), (1, 1)).tolist() == [[[200, 0, 0, 128]]]
    assert stridekit.resize(pixels, (1, 1)).tolist() == [[[100, 100, 0, 128]]]


def test_a_file_that_is_cut_off_raises_pillows_error():
    file = io.BytesIO()
    PHOTO.save(file, "JPEG")
    with pytest.raises(OSError, match="truncated"):
        stridekit.to_tensor(Image.open(io.BytesIO(file.getvalue()[:5000])))


def test_an_array_interface_by_address_and_by_buffer():
    view = (PIXELS.astype(np.uint16) * 257)[::-2, 5:, ::-1]
    assert_same_bits(
        stridekit.resize(SimpleNamespace(__array_interface__=view.__array_interface__), 40),
        stridekit.resize(view, 40),
    )
    described = {
        "shape": (2, 2),
        "typestr": "|u1",
        "data": bytearray(range(9)),
        "strides": (-3, 2),
        "offset": 4,
    }
    assert levels(SimpleNamespace(__array_interface__=described)).ravel().tolist() == [4, 6, 1, 3]


@pytest.mark.parametrize(
    ("fields", "error", "cause"),
    [
        ({"shape": (2, 3)}, ValueError, "buffer of 4"),
        ({"shape": (2**62, 2**62)}, ValueError, "buffer of 4"),
        ({"strides": (-2, 1)}, ValueError, "from byte -2"),
        ({"offset": 1}, ValueError, "to 5"),
        ({"strides": (1,)}, ValueError, "stride"),
        ({"typestr": "<i4"}, TypeError, "<i4"),
        ({"typestr": np.dtype("u2").newbyteorder().str}, TypeError, "byte order"),
        ({"mask": b"1111"}, TypeError, "mask"),
        ({"shape": None}, ValueError, "no shape"),
        ({"data": (0, True)}, BufferError, "null"),
    ],
)
def test_a_bad_array_interface(fields, error, cause):
    described = {"shape": (2, 2), "typestr": "|u1", "data": b"1234", **fields}
    with pytest.raises(error, match=f"^image: .*{cause}"):
        stridekit.to_tensor(SimpleNamespace(__array_interface__=described))


@pytest.mark.parametrize(
    ("name", "order"),
    [("rgb", [0, 1, 2]), ("bgr", [2, 1, 0]), ("rgba", [0, 1, 2, 1]), ("bgra", [2, 1, 0, 1])],
)
def test_channel_orders_give_rgb(name, order):
    stored = np.ascontiguousarray(PIXELS[..., order])
    for options in {}, {"resize": 100, "crop": 90}:
        expected = stridekit.to_tensor(PIXELS, **options, **IMAGENET)
        assert_same_bits(stridekit.to_tensor(stored, format=name, **options, **IMAGENET), expected)
        raw = stridekit.to_tensor(
            stored.tobytes(), format=name, frame_size=(300, 451), **options, **IMAGENET
        )
        assert_same_bits(raw, expected)


@pytest.mark.parametrize(
    ("name", "shape", "code"),
    [
        ("nv12", (72, 64), cv2.COLOR_YUV2RGB_NV12),
        ("nv21", (72, 64), cv2.COLOR_YUV2RGB_NV21),
        ("i420", (72, 64), cv2.COLOR_YUV2RGB_I420),
        ("yuyv", (48, 64, 2), cv2.COLOR_YUV2RGB_YUY2),
        ("uyvy", (48, 64, 2), cv2.COLOR_YUV2RGB_UYVY),
    ],
)
def test_a_camera_frame_agrees_with_opencv(name, shape, code):
    frame = np.random.default_rng(0).integers(16, 236, shape, np.uint8)
    options = {"format": name, "colour": "bt601_limited"}
    result = levels(frame, **options)
    assert distance(result, cv2.cvtColor(frame, code)).max() <= 1
    assert_same_bits(levels(np.asfortranarray(frame), **options), result)
    with mmap.mmap(-1, frame.size) as mapped:
        mapped.write(frame.tobytes())
        for raw in frame.tobytes(), bytearray(frame), memoryview(frame), mapped, frame.ravel():
            assert_same_bits(levels(raw, frame_size=(48, 64), **options), result)
    if name != "i420":
        padded = np.pad(frame.reshape(len(frame), -1), ((0, 0), (0, 16)))
        assert_same_bits(
            levels(padded.tobytes(), frame_size=(48, 64), pitch=padded.shape[1], **options), result
        )


@pytest.mark.parametrize(
    ("colour", "red"),
    [
        ("bt601_limited", (81, 90, 240)),
        ("bt601_full", (76, 85, 255)),
        ("bt709_limited", (63, 102, 240)),
        ("bt709_full", (54, 99, 255)),
    ],
)
def test_each_colour_has_its_own_red(colour, red):
    y, u, v = red
    assert (
        distance(
            levels(bytes([y, u, y, v]), format="yuyv", frame_size=(1, 2), colour=colour),
            [[[255, 0, 0]] * 2],
        ).max()
        <= 1
    )


def test_rgb565_in_either_byte_order():
    assert levels(b"\x00\xf8", format="rgb565_le", frame_size=(1, 1)).tolist() == [[[255, 0, 0]]]
    assert levels(np.array([[[0, 31]]], np.uint8), format="rgb565_be").tolist() == [[[0, 0, 255]]]


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "CMYK"])
@pytest.mark.parametrize("size", [(2900, 3001), (451, 300)], ids=["strips", "whole"])
def test_a_pil_image_gives_the_same_bits_by_any_way_out_of_pillow(mode, size):
    image = PHOTO.resize(size, Image.Resampling.NEAREST).convert(mode)
    if mode in ("RGBA", "LA"):
        image.putalpha(image.getchannel(0).transpose(Image.Transpose.ROTATE_180))
    cases = {"resize": 97, "crop": (64, 120)}, {"letterbox": 80, "filter": "bicubic"}, {}

    def results():
        return [stridekit.resize(image, 33), *(levels(image, **options) for options in cases)]

    usual, core = results(), Image.core
    if mode in ("L", "RGB"):
        assert_same_bits(usual[0], stridekit.resize(np.asarray(image), 33))
    for name, value in ("alignment", 64), ("block_size", 4096):
        before = getattr(core, f"get_{name}")()
        getattr(core, f"set_{name}")(value)
        try:
            for result, expected in zip(results(), usual, strict=True):
                assert_same_bits(result, expected)
        finally:
            getattr(core, f"set_{name}")(before)


def test_a_pil_image_that_maps_a_buffer():
    image = Image.frombuffer("L", (2, 2), bytearray([1, 2, 3, 4]), "raw", "L", 0, -1)
    image.readonly = 0
    assert levels(image).ravel().tolist() == [3, 4, 1, 2]


def test_pillows_limit_for_files_is_none_for_an_image_in_memory(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert_same_bits(levels(PHOTO), PIXELS)


@pytest.mark.parametrize(("version", "exports"), [("11.2.1", False), ("11.3.0", True)])
def test_a_pillow_whose_export_leaks_is_not_asked_for_it(version, exports):
    program = f"""
import sys, PIL.Image, stridekit
PIL.__version__, asked, export = "{version}", [], PIL.Image.Image.__arrow_c_array__
PIL.Image.Image.__arrow_c_array__ = lambda image: asked.append(1) or export(image)
assert stridekit.resize(PIL.Image.new("RGB", (2, 2), "red"), 1).tolist() == [[[255, 0, 0]]]
assert bool(asked) == {exports}
"""
    subprocess.run([sys.executable, "-c", program], check=True)
