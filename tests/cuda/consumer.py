"""Usage: consumer.py PRODUCER_LIBRARY cupy|torch|driver

Imports a managed array through DLPack while kernels are still queued on it, checks its sum and
zeroes its first row, all on a stream of the consumer's own. `driver` does that with plain driver
calls, so that this file and the producer can be checked on the stand-in.
"""

import ctypes
import gc
import importlib
import sys
from collections.abc import Callable
from ctypes import byref, c_bool, c_char_p, c_double, c_size_t, c_ssize_t, c_void_p
from typing import Any

ROWS, COLUMNS, LAUNCHES = 1024, 1024, 200
ROW_SUM = COLUMNS * (COLUMNS - 1) // 2 + COLUMNS * LAUNCHES
# A capsule keeps a pointer to its name.
LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"


def bind(library: Any, name: str, result: Any, *arguments: Any) -> Any:
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function


class Producer:
    """The array on the Rust side. Each capsule must be consumed, as it has no destructor."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        new = bind(self.library, "producer_new", c_void_p, *[c_size_t] * 3)
        self.handle = c_void_p(new(ROWS, COLUMNS, LAUNCHES))

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        return bind(self.library, f"producer_{name}", result)(self.handle, *arguments)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, 0)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, (2, 0)):
            raise BufferError("only the array itself can be exported")
        versioned = max_version is not None and max_version[0] >= 1
        number = c_ssize_t(1 if stream is None else stream)
        tensor = self.call("export", c_void_p, number, c_bool(versioned))
        arguments = (c_void_p, c_char_p, c_void_p)
        new = bind(ctypes.pythonapi, "PyCapsule_New", ctypes.py_object, *arguments)
        return new(tensor, VERSIONED if versioned else LEGACY, None)


def with_cupy(producer: Producer, while_held: Callable[[], None]) -> float:
    cupy = importlib.import_module("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.from_dlpack(producer)
        assert (array.shape, array.dtype) == ((ROWS, COLUMNS), cupy.float32)
        total = float(array.get().sum(dtype="float64"))
        array[0].fill(0)
        while_held()
    return total


def with_torch(producer: Producer, while_held: Callable[[], None]) -> float:
    torch = importlib.import_module("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_dlpack(producer)
        assert (tensor.shape, tensor.dtype) == ((ROWS, COLUMNS), torch.float32)
        assert tensor.is_cuda
        total = float(tensor.sum(dtype=torch.float64))
        tensor[0].zero_()
        while_held()
    return total


def with_driver(producer: Producer, while_held: Callable[[], None]) -> float:
    driver = ctypes.CDLL("libcuda.so.1")
    stream, non_blocking = c_void_p(), 1
    assert driver.cuStreamCreate(byref(stream), non_blocking) == 0
    capsule = producer.__dlpack__(stream=stream.value, max_version=(1, 0))
    arguments = (ctypes.py_object, c_char_p)
    unwrap = bind(ctypes.pythonapi, "PyCapsule_GetPointer", c_void_p, *arguments)
    tensor = unwrap(capsule, VERSIONED)
    deleter, data = (c_void_p.from_address(tensor + at) for at in (16, 32))

    values = (ctypes.c_float * (ROWS * COLUMNS))()
    size = c_size_t(ctypes.sizeof(values))
    assert driver.cuMemcpyDtoHAsync_v2(values, data, size, stream) == 0
    assert driver.cuStreamSynchronize(stream) == 0
    assert driver.cuMemsetD8Async(data, 0, c_size_t(4 * COLUMNS), stream) == 0
    while_held()
    ctypes.CFUNCTYPE(None, c_void_p)(deleter.value or 0)(tensor)
    return float(sum(values))


def main(path: str, name: str) -> None:
    consume = {"cupy": with_cupy, "torch": with_torch, "driver": with_driver}[name]
    # The first round loads the consumer, which takes longer than the kernels do.
    for _ in range(2):
        producer = Producer(path)

        def while_held(producer: Producer = producer) -> None:
            assert not producer.call("evict", c_bool)
            assert producer.call("sum", c_double) == (ROWS - 1) * ROW_SUM

        assert consume(producer, while_held) == ROWS * ROW_SUM
        gc.collect()
        assert producer.call("evict", c_bool), "the deleter has not been called"
        producer.call("free", None)


if __name__ == "__main__":
    main(*sys.argv[1:])
