"""`threads=`, in this process and in the workers of a data loader."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import stridekit
from functions import REDUCTIONS
from layouts import assert_same_bits

ROOT = Path(__file__).parents[3]
X = np.random.default_rng(0).random((3, 701, 301), np.float32)
ROWS = np.random.default_rng(1).integers(-301, 301, (2, 350))
needs_cores = pytest.mark.skipif(os.cpu_count() < 2, reason="a pool has at most one thread a core")

CALLS = {
    "copy": lambda x, **t: stridekit.copy(x.T, **t),
    "cast": lambda x, **t: stridekit.copy(x.T, dtype="float16", **t),
    "resize": lambda x, **t: stridekit.resize(x.transpose(1, 2, 0), 200, **t),
    "to_tensor": lambda x, **t: stridekit.to_tensor(x.transpose(1, 2, 0), mean=0.5, **t),
    "batch": lambda x, **t: stridekit.to_tensor(list(x), resize=99, **t),
}
ALONG = {
    **{name: getattr(stridekit, name) for name in [*REDUCTIONS, "cumsum", "softmax"]},
    "take": lambda x, axis, **t: stridekit.take(x, ROWS % x.shape[axis], axis, **t),
    "take one": lambda x, axis, **t: stridekit.take(np.stack([x, -x], axis), -1, axis, **t),
    "topk": lambda x, axis, **t: np.stack(stridekit.topk(x, 1, axis, **t)),
    "stack": lambda x, axis, **t: stridekit.stack([x, x[::-1]], axis, **t),
    "concatenate": lambda x, axis, **t: stridekit.concatenate([x, x[::-1]], axis, **t),
    "pad": lambda x, axis, **t: stridekit.pad(x, np.eye(3, dtype=int)[:, [axis]], "wrap", **t),
}


@needs_cores
@pytest.mark.parametrize("name", CALLS)
def test_threads_change_no_bit(name):
    assert_same_bits(CALLS[name](X, threads=2), CALLS[name](X))


@needs_cores
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("name", ALONG)
def test_threads_change_no_bit_along_any_axis(name, axis):
    x = X[:, :30, :30] if (name, axis) == ("take", 0) else X
    for threads in 2, 10**6:
        assert_same_bits(ALONG[name](x, axis, threads=threads), ALONG[name](x, axis))


def run(folder, program, *arguments):
    (folder / "program.py").write_text(program)
    command = [sys.executable, folder / "program.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


COUNT = """
import os, pathlib

def own_threads():
    tasks = pathlib.Path("/proc/self/task").iterdir()
    return sum((task / "comm").read_text() == "stridekit\\n" for task in tasks)
"""


@needs_cores
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_threads_start_only_when_asked_for_and_worthwhile_and_are_used_again(tmp_path):
    program = """
import numpy, stridekit
x = numpy.ones(1 << 20)
for work, options in (x, {}), (x[:9], {"threads": 2}), *[(x, {"threads": 2})] * 50:
    stridekit.sum(work, **options)
    print(own_threads())
"""
    counts = run(tmp_path, COUNT + program).split()
    assert (counts[:2], counts[-1]) == (["0", "0"], "2")


@needs_cores
@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and reads /proc")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_have_threads_of_their_own(tmp_path, method):
    program = """
import sys, threading, numpy, stridekit, torch

FRAME = numpy.random.default_rng(0).integers(0, 256, (720, 1280, 3), numpy.uint8)

def work(index):
    tensor = stridekit.to_tensor(FRAME[index:], resize=64, crop=64, threads=2)
    return tensor, stridekit.softmax(stridekit.copy(FRAME, dtype="float32"), 1, threads=2)[index]

class Frames(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return *work(index), own_threads()

def keep_busy():
    while not done.is_set():
        work(0)

if __name__ == "__main__":
    # The parent's pool exists, and is at work, when the workers start.
    expected = [numpy.stack(part) for part in zip(*map(work, range(8)))]
    done = threading.Event()
    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        loader = torch.utils.data.DataLoader(
            Frames(), 4, num_workers=2, multiprocessing_context=sys.argv[1], timeout=200
        )
        tensors, shares, counts = map(torch.cat, zip(*loader))
    finally:
        done.set()
    assert (tensors.numpy() == expected[0]).all() and (shares.numpy() == expected[1]).all()
    print(int(counts.max()))
"""
    assert run(tmp_path, COUNT + program, method) == "2\n"


def test_the_dataset_example_takes_photos_as_users_save_them(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from dataset import MEAN, STD, Photos

    photo = Image.open(ROOT / "tests/image/peers/chelsea.png").convert("RGB")
    sideways = Image.Exif()
    sideways[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.JPG", exif=sideways, quality=95)
    photo.convert("CMYK").save(tmp_path / "b.jpeg", quality=95)
    photo.convert("RGBA").save(tmp_path / "c.png")
    photo.quantize().save(tmp_path / "d.png")
    Image.fromarray(np.array(photo.convert("L"), np.uint16) * 257).save(tmp_path / "e.png")
    (tmp_path / "labels.txt").touch()

    options = {"resize": 256, "crop": 224, "mean": MEAN, "std": STD, "dtype": torch.float32}
    expected = stridekit.to_tensor([photo] * 4 + [photo.convert("L")], **options)
    errors = (torch.stack(list(Photos(tmp_path))) - expected).abs().mean((1, 2, 3))
    assert errors.max() < 0.05
    program = (ROOT / "examples/dataset.py").read_text()
    assert run(tmp_path, program, tmp_path).startswith("(5, 3, 224, 224) mean")
