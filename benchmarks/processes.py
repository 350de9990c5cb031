"""Timing a Python process on one thread. Linux counts the caller's memory in its peak, so stay small."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1"
)


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes


def timed(*arguments: object) -> Run:
    """Run Python with these arguments, without the encoder's cache."""
    environment = os.environ | ONE_THREAD | {"MLNPARSE_CACHE": ""}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, env=environment
    ) as child:
        output = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"this failed: python {' '.join(map(str, arguments))}")
    megabytes = usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, output)
