"""Runs contenders in one environment, on requests from run.py."""

import gc
import importlib
import os
import pickle
import re
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from jobs import JOBS, Call

FAMILIES = ("walks", "messages", "sparse", "graphs", "gpu")

# Calls shorter than this are repeated, so that the clock can resolve them.
_SHORTEST_TIMING = 0.02

_calls: dict[str, tuple[Call, int, bool]] = {}


def _status_bytes(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def _as_numpy(result: Any) -> list[Any]:
    if isinstance(result, tuple | list):
        return [array for part in result for array in _as_numpy(part)]
    if hasattr(result, "cpu"):
        return [
            (result.float() if result.is_floating_point() and result.element_size() < 4 else result)
            .detach()
            .cpu()
            .numpy()
        ]
    return [result.get() if hasattr(result, "get") else np.asarray(result)]


def _seconds(call: Call, repeats: int, on_gpu: bool) -> float:
    if on_gpu:
        import torch

        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(repeats):
            call()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1000 / repeats
    began = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - began) / repeats


def _result_and_peak(call: Call, on_gpu: bool) -> tuple[Any, int]:
    if on_gpu:
        import torch

        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        return call(), torch.cuda.max_memory_allocated() - before
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_bytes("VmRSS")
    return call(), _status_bytes("VmHWM") - before


def prepare(
    job_name: str, name: str, inputs: dict[str, Any]
) -> tuple[list[Any], float, int] | None:
    """The contender's result, its one-off preparation in seconds, and a call's peak in bytes."""
    job = JOBS[job_name]
    # Arrays as a user's NumPy allocates them, not as views of a pickle's bytes.
    inputs = {
        key: value.copy() if isinstance(value, np.ndarray) else value
        for key, value in inputs.items()
    }
    began = time.perf_counter()
    call = job.contenders[name][1](**inputs)
    if call is None:
        return None
    _seconds(call, 1, job.on_gpu)
    until_first_result = time.perf_counter() - began
    result, peak = _result_and_peak(call, job.on_gpu)
    result = _as_numpy(result)
    once = _seconds(call, 1, job.on_gpu)
    _calls[name] = call, int(_SHORTEST_TIMING / once) + 1, job.on_gpu
    return result, max(until_first_result - once, 0), peak


def measure(name: str) -> float:
    call, repeats, on_gpu = _calls[name]
    # Another contender has had the cache, and this one's threads have gone to sleep.
    if repeats > 1:
        call()
    return _seconds(call, repeats, on_gpu)


def forget() -> None:
    _calls.clear()
    gc.collect()


def bandwidth(on_gpu: bool) -> float:
    """Bytes a second: read by every thread on the CPU, and read plus written on the GPU."""
    import torch

    source = torch.ones(2**28, device="cuda" if on_gpu else "cpu")
    call = source.clone if on_gpu else source.sum
    return source.nbytes * (1 + on_gpu) / min(_seconds(call, 1, on_gpu) for _ in range(5))


def serve() -> None:
    # Some peers print when they are imported.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(globals()[function](*arguments), replies)
        replies.flush()


for family in FAMILIES:
    importlib.import_module(family)

if __name__ == "__main__":
    serve()
