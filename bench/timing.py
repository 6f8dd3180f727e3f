"""Timing side by side, on a machine that may be noisy."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parents[1]
ORTPROF = ROOT / "build/release/bin/ortprof"
DATA = ROOT / "build/bench"
Words = Sequence[object]


def medians(jobs: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Seconds for each job. They take turns, so that all meet the same noise."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def command(*words: object) -> Callable[[], object]:
    quiet = subprocess.DEVNULL
    return lambda: subprocess.run(list(map(str, words)), stdout=quiet, stderr=quiet, check=True)


def peak_megabytes(*words: object) -> float:
    """A child's peak counts what its parent held, so a small process stands between."""
    script = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", script, *map(str, words)], capture_output=True, check=True
    )
    return int(done.stdout.split()[-1]) * 1024 / 1e6


def watch_tree(*words: object) -> tuple[float, int]:
    """The seconds that a command takes, and the most megabytes that all its processes hold at once."""
    start, peak = time.perf_counter(), 0
    child = psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while child.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [child, *child.children(recursive=True)]))
        time.sleep(0.1)
    if child.returncode != 0:
        raise RuntimeError(f"{words[0]} ended with {child.returncode}")
    return time.perf_counter() - start, round(peak / 1e6)


def ortprof(*words: object) -> Any:
    """The command's JSON, on the ONNX Runtime that this Python has."""
    environment = {**os.environ, "ORTPROF_RUNTIME": sys.prefix}
    done = subprocess.run(
        [ORTPROF, str(words[0]), "--format", "json", *map(str, words[1:])],
        capture_output=True,
        env=environment,
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode())
    return json.loads(done.stdout)


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = DATA / name
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        draft = DATA / f"draft-{name}"
        write(draft)
        draft.rename(path)
    return path


def real_folder(name: str) -> Path:
    script = ROOT / "tests/full/real_models.py"
    subprocess.run([sys.executable, script, ROOT / "build/models", name], check=True, capture_output=True)
    return ROOT / "build/models" / name


def real_model(name: str) -> Path:
    return real_folder(name) / "model.onnx"


def real_samples(name: str) -> Path:
    script = ROOT / "tests/full/real_samples.py"
    subprocess.run([sys.executable, script, ROOT / "build/models", name], check=True, capture_output=True)
    return ROOT / "build/models/samples" / name


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )
