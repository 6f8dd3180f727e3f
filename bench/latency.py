"""`run` with no flags: its latency against a plain timing loop, and how long its answer takes."""

import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import workloads
from timing import header, ortprof, real_model, row

ROUNDS = 3


def plain_loop_us(model: Path, inputs: list[dict[str, Any]]) -> float:
    feeds = {}
    for each in inputs:
        is_float = each["type"] == "float"
        feeds[each["name"]] = np.full(
            each["shape"], 0.5 if is_float else 1, "float32" if is_float else each["type"]
        )
    session = ort.InferenceSession(model)
    times = []
    deadline = time.perf_counter() + 1.5
    while (start := time.perf_counter()) < deadline:
        session.run(None, feeds)
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[len(times) // 8 :])


def main() -> None:
    header("Median latency", "Model", "ortprof µs", "Python loop µs", "Ratio", "Answer in s")
    models = {name: real_model(name) for name in ("mobilenet", "minilm", "resnet18")}
    for name, model in {"small transformer": workloads.transformer(), **models}.items():
        ours, theirs, waits = [], [], []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            result = ortprof("run", model)
            waits.append(time.perf_counter() - start)
            ours.append(result["latency_us"]["median"])
            theirs.append(plain_loop_us(model, result["inputs"]))
        ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
        row(
            name,
            round(statistics.median(ours)),
            round(statistics.median(theirs)),
            ratio,
            statistics.median(waits),
        )
