"""What `tune` gains over ORT's defaults, and how near it comes to trying every combination."""

import itertools
import os
import shlex
from pathlib import Path

from timing import header, ortprof, real_model, row

MODELS = ("mobilenet", "resnet18", "resnet18-static-int8", "minilm-int8", "whisper-decoder")


def grid(dims: dict[str, int]) -> list[list[str]]:
    """Every combination of the settings that moved any of these models."""
    choices: list[list[list[str]]] = [
        [["--threads", str(count)] for count in range(1, len(os.sched_getaffinity(0)) + 1)],
        [[], ["--opt-level", "extended"]],
        [[], [word for name, size in dims.items() for word in ("--fix-dim", f"{name}={size}")]],
        [[], ["--no-arena"]],
        [[], ["--config", "session.intra_op.allow_spinning=0"]],
    ]
    return [
        [word for choice in combination for word in choice] for combination in itertools.product(*choices)
    ]


def latency_us(model: Path, flags: list[str]) -> float:
    return float(
        ortprof("run", model, *flags, "--method", "none", "--time", 0.25, "--warmup", 3)["latency_us"][
            "median"
        ]
    )


def concurrency() -> None:
    """A model with one thread leaves the other cores to other requests, and `tune` should find that."""
    header("For throughput, from one thread", "Model", "Winner", "Gain")
    words = ("--threads", 1, "--keep", "threads", "--goal", "throughput", "--budget", 20)
    best = ortprof("tune", real_model("mobilenet"), *words)["best"]
    row("mobilenet", shlex.join(best["flags"]), best["speedup"])


def main() -> None:
    concurrency()
    header("A 60 s budget", "Model", "Took s", "Winner", "Gain", "Time against the grid's best")
    for name in MODELS:
        model = real_model(name)
        tuned = ortprof("tune", model)
        dims = ortprof("run", model, "--runs", 1, "--method", "none")["dims"]
        best = min(grid(dims), key=lambda flags: latency_us(model, flags))
        sides = ("--a", shlex.join(best), "--b", shlex.join(tuned["best"]["flags"]))
        against = ortprof("diff", model, *sides, "--method", "none", "--time", 1)
        row(
            name,
            round(tuned["seconds"]),
            shlex.join(tuned["best"]["flags"]) or "the defaults",
            tuned["best"]["speedup"],
            against["ratio"],
        )
