"""Runs and times PyTorch's layers for pytorch.rs, over standard input and output.

It says `ready`, and then takes one request on each line:

    load LAYER EPSILON INNER_RANK LENGTH...   then x, the mask, the gain and the bias, each as
                                              a line with its size and that many bytes
    time CALLS                                answers with a line of nanoseconds
    fetch                                     answers with the bytes of the job's result
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import torch
from torch.nn import functional

Job = Callable[[], torch.Tensor]

# The heap grows for a few calls before large results stop faulting their pages in.
WARM_UP = 8

requests, replies = sys.stdin.buffer, sys.stdout.buffer


def receive(dtype: torch.dtype, shape: list[int]) -> torch.Tensor:
    data = bytearray(requests.read(int(requests.readline())))
    if not data:
        return torch.empty(0, dtype=dtype)
    # The copy has the alignment of PyTorch's own tensors.
    return torch.frombuffer(data, dtype=dtype).reshape(shape).clone()


def reply(data: bytes) -> None:
    replies.write(data)
    replies.flush()


def load(layer: str, epsilon: float, inner_rank: int, shape: list[int]) -> Job:
    inner = shape[len(shape) - inner_rank :]
    x = receive(torch.float32, shape)
    mask = receive(torch.bool, inner)
    gain = receive(torch.float32, inner)
    bias = receive(torch.float32, inner)
    out, hidden = torch.empty_like(x), torch.tensor(-torch.inf)
    jobs: dict[str, Job] = {
        "Softmax": partial(torch.softmax, x, -1, out=out),
        "MaskedSoftmax": lambda: torch.softmax(torch.where(mask, x, hidden, out=out), -1, out=out),
        "BiasedSoftmax": lambda: torch.softmax(torch.add(x, bias, out=out), -1, out=out),
        # These two take no `out`.
        "LayerNorm": partial(torch.layer_norm, x, inner, gain, bias, epsilon),
        "RmsNorm": partial(torch.rms_norm, x, inner, gain, epsilon),
        "Gelu": partial(functional.gelu, x, out=out),
        "GeluTanh": partial(functional.gelu, x, approximate="tanh", out=out),
        # What `functional.silu` calls, which does not pass `out` on.
        "Silu": partial(torch._C._nn.silu, x, out=out),
    }
    return jobs[layer]


def nanoseconds(job: Job, calls: int) -> int:
    """Each result is freed at once, so that the next can have the same warm memory."""
    start = time.thread_time_ns()
    for _ in range(calls):
        job()
    return time.thread_time_ns() - start


def serve() -> None:
    job: Job = partial(torch.empty, 0)
    reply(b"ready\n")
    while line := requests.readline():
        match line.decode().split():
            case ["load", layer, epsilon, inner_rank, *lengths]:
                job = load(layer, float(epsilon), int(inner_rank), [int(n) for n in lengths])
                nanoseconds(job, WARM_UP)
            case ["time", calls]:
                reply(b"%d\n" % nanoseconds(job, int(calls)))
            case ["fetch"]:
                reply(job().numpy().tobytes())
            case _:
                raise ValueError(f"unknown request {line!r}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with torch.inference_mode():
        serve()
