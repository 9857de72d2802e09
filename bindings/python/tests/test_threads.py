import subprocess
import sys
import threading

import numpy as np
import pytest

import stridekit


@pytest.fixture
def no_preemption():
    """Another thread then runs only when this one releases the GIL of its own accord."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("no_preemption")
@pytest.mark.parametrize("name", ["copy", "out", "export", "sum", "argmax", "topk", "to_tensor"])
def test_another_thread_runs_during_a_kernel(name):
    # Freeing a foreign array may release the GIL too, so these are made beforehand.
    x, out = (stridekit.copy(np.ones((1000, 1000), np.float32).__dlpack__()) for _ in range(2))
    call = {
        "out": lambda x: stridekit.copy(x, out),
        "topk": lambda x: stridekit.topk(x, 1),
        "export": lambda x: x.__dlpack__(copy=True),
    }.get(name) or getattr(stridekit, name)
    call(x)
    gate, ran = threading.Lock(), []
    gate.acquire()
    thread = threading.Thread(target=lambda: ran.append(gate.acquire()))
    thread.start()
    gate.release()
    for _ in range(5000):
        if not ran:
            call(x)
    during = bool(ran)
    thread.join()
    assert during


@pytest.mark.parametrize("dtype", ["float32", "int8", "bool"])
def test_a_racing_writer_spoils_only_the_results_that_read_its_elements(dtype):
    x = np.ones((2, 40, 600), dtype)
    noise = np.random.default_rng(0).integers(0, 256, (4, *x[0].view(np.uint8).shape), np.uint8)
    stop = threading.Event()

    def scribble():
        while not stop.is_set():
            for values in noise:
                x[0].view(np.uint8)[...] = values

    writer = threading.Thread(target=scribble)
    writer.start()
    try:
        for name in ["min", "sum", "var", "argmin", "argmax"] * 20:
            for axis in 1, 2:
                result = np.from_dlpack(getattr(stridekit, name)(x, axis))
                assert np.array_equal(result[1], getattr(np, name)(x[1], axis - 1))
    finally:
        stop.set()
        writer.join()


def test_the_interpreter_exits_cleanly_with_arrays_alive():
    program = """
import numpy, stridekit
array = stridekit.from_dlpack(numpy.ones(3))
result = numpy.from_dlpack(stridekit.copy(array))
cycle = [array.__dlpack__(), numpy.from_dlpack(array), numpy.asarray(array), result]
cycle.append(cycle)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
