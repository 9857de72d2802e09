"""Times stridekit beside NumPy, PyTorch, OpenCV and Pillow on one thread, as Markdown tables."""

import argparse
import math
import platform
import re
import time
from pathlib import Path
from statistics import geometric_mean

import cv2
import images
import loader
import numpy as np
import PIL
import torch
import torchvision
from case import Case

import functions
import layouts

FAMILIES = {**images.FAMILIES, **functions.FAMILIES, **layouts.FAMILIES}
PEERS = ("NumPy", "PyTorch", "OpenCV", "Pillow")
LEAST_ROUNDS = 5
#: A peer's sum must be this many times as close as stridekit promises, or it is of something else.
#: NumPy adds f32 rows one after another, and does not meet the promise itself.
PEER_SLACK = 100

#: The best time of each library that can do a case, in seconds.
Times = dict[str, float]


def verify(case: Case) -> None:
    """Exits unless every way gives the expected values in row-major order."""
    for library, calls in case.ways.items():
        for call in calls:
            if case.out is not None:
                case.out.fill(0)
            returned = call()
            if isinstance(returned, tuple) and case.out is None:
                returned = returned[0]
            result = np.asarray(returned) if case.out is None else case.out
            if result.shape != case.expected.shape or not result.flags.c_contiguous:
                right = False
            elif case.tolerance is None:
                right = np.array_equal(result, case.expected)
            else:
                slack = PEER_SLACK if library in PEERS else 1
                right = bool((abs(result - case.expected) <= slack * case.tolerance).all())
            if not right:
                raise SystemExit(f"{library} is wrong on {case.name}")


def race(case: Case, budget: float) -> Times:
    """The ways take turns, each starting a round in turn, so that noise falls on all alike."""
    ways = [(library, call) for library, calls in case.ways.items() for call in calls]
    best = {library: math.inf for library, _ in ways}
    deadline, rounds = time.perf_counter() + budget, 0
    while rounds < LEAST_ROUNDS or time.perf_counter() < deadline:
        # The first call of a pair meets the cache and the heap as another library left them.
        for library, call in ways:
            for _ in range(2):
                start = time.perf_counter()
                for _ in range(case.repeats):
                    call()
                best[library] = min(best[library], (time.perf_counter() - start) / case.repeats)
        ways.append(ways.pop(0))
        rounds += 1
    return best


def duration(seconds: float) -> str:
    if seconds >= 1e-3:
        return f"{seconds * 1e3:.2f} ms"
    return f"{seconds * 1e6:.{2 if seconds < 1e-5 else 0}f} µs"


def ratio(rows: list[Times], peer: str) -> str:
    """The peer's time over stridekit's, as a geometric mean over the cases that it can do."""
    ratios = [times[peer] / times["stridekit"] for times in rows if peer in times]
    return f"{geometric_mean(ratios):.2f}x" if ratios else ""


def lead(times: Times) -> float:
    return min(times[peer] for peer in PEERS if peer in times) / times["stridekit"]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.machine()


def report(results: dict[str, dict[str, Times]]) -> None:
    titles, rules = " | ".join(f"Against {peer}" for peer in PEERS), "--:|" * len(PEERS)
    print(f"| Family | Cases | {titles} | Worst, against the fastest |\n|---|--:|{rules}--:|")
    for family, cases in results.items():
        rows = list(cases.values())
        means = " | ".join(ratio(rows, peer) for peer in PEERS)
        print(f"| {family} | {len(rows)} | {means} | {min(map(lead, rows)):.2f}x |")

    print(f"\n| Case | stridekit | {titles} | |\n|---|--:|{rules}---|")
    for cases in results.values():
        for name, times in cases.items():
            ratios = " | ".join(ratio([times], peer) for peer in PEERS)
            verdict = "lost" if lead(times) < 1 else ""
            print(f"| `{name}` | {duration(times['stridekit'])} | {ratios} | {verdict} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verify", action="store_true", help="check results and time nothing")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases or families with TEXT")
    parser.add_argument("--budget", type=float, default=500, metavar="MS", help="time for a case")
    parser.add_argument("--loader", action="store_true", help="JPEG files to batches instead")
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)

    modules = np, torch, torchvision, cv2, PIL
    print(f"{machine()}; {', '.join(f'{m.__name__} {m.__version__}' for m in modules)}.\n")
    if options.loader:
        loader.report(options.verify, options.budget / 1e3)
        return

    results: dict[str, dict[str, Times]] = {}
    for family, cases in FAMILIES.items():
        for case in cases():
            if options.only in family or options.only in case.name:
                verify(case)
                times = {} if options.verify else race(case, options.budget / 1e3)
                results.setdefault(family, {})[case.name] = times
    if not results:
        parser.error(f"no case or family has {options.only!r} in its name")
    if options.verify:
        print(f"{sum(map(len, results.values()))} cases agree")
    else:
        report(results)


if __name__ == "__main__":
    main()
