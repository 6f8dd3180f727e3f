"""Timing side by side, on a machine that may be noisy."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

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


def ortprof(*words: object) -> Any:
    """The command's JSON, on the ONNX Runtime that this Python has."""
    environment = {**os.environ, "ORTPROF_RUNTIME": sys.prefix}
    done = subprocess.run(
        [ORTPROF, *map(str, words), "--format", "json"], capture_output=True, env=environment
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


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )
