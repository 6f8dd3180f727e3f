"""What `tune` gains over ORT's defaults, and how near it comes to trying every combination."""

import itertools
import os
import shlex
from pathlib import Path

from findings import rapidocr
from timing import header, ortprof, real_model, row

SEARCHES = 20
MODELS = ("mobilenet", "resnet18", "resnet18-static-int8", "minilm-int8", "whisper-decoder")


def grid(dims: dict[str, int]) -> list[list[str]]:
    """Every combination of the settings that moved any of these models."""
    choices: list[list[list[str]]] = [
        [["--threads", str(count)] for count in range(1, len(os.sched_getaffinity(0)) + 1)],
        [[], ["--opt-level", "extended"]],
        [[], [word for name, size in dims.items() for word in ("--fix-dim", f"{name}={size}")]]
        if dims
        else [[]],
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


def against_luck() -> None:
    """Two threads swing widely on this model, and a search that builds on them can lose a sure gain."""
    words = (rapidocr("cls"), "--shape", "1x3x48x192", "--opt-level", "none", "--threads", 1, "--budget", 10)
    gains = [ortprof("tune", *words)["best"]["speedup"] for _ in range(SEARCHES)]
    header("From --opt-level none", "Searches", "That gained 1.3 or more", "Least gain")
    row(SEARCHES, sum(gain >= 1.3 for gain in gains), min(gains))


def on_a_slow_model() -> None:
    model, size = rapidocr("det"), ("--shape", "1x3x1664x1664")
    tuned = ortprof("tune", model, *size, "--no-arena")
    brief = (*size, "--method", "none", "--runs", 2, "--warmup", 2)
    settings = [flags for flags in grid({}) if flags[:2] != ["--threads", "1"]]
    best = min(settings, key=lambda flags: ortprof("run", model, *brief, *flags)["latency_us"]["median"])
    sides = ("--a", shlex.join(best), "--b", shlex.join(tuned["best"]["flags"]))
    header("A model of half a second", "Took s", "Trials", "Winner", "Gain", "Time against the grid's best")
    against = ortprof("diff", model, *size, *sides, "--method", "none")["ratio"]
    row(
        round(tuned["seconds"]),
        len(tuned["trials"]),
        shlex.join(tuned["best"]["flags"]) or "the defaults",
        tuned["best"]["speedup"],
        against,
    )


def main() -> None:
    concurrency()
    against_luck()
    on_a_slow_model()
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
