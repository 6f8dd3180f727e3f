"""What diff --accuracy costs beside Polygraphy, and what optimize gains at each limit."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import DATA, ORTPROF, header, ortprof, real_model, real_samples, row, watch_tree

POLYGRAPHY = """
import glob, sys, numpy, onnx
from polygraphy import constants
from polygraphy.backend.onnx import BytesFromOnnx, ModifyOutputs, OnnxFromPath
from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx
from polygraphy.comparator import Comparator, CompareFunc
*models, folder = sys.argv[1:]
marked = [ModifyOutputs(OnnxFromPath(model), outputs=constants.MARK_ALL) for model in models]
runners = [OnnxrtRunner(SessionFromOnnx(BytesFromOnnx(model))) for model in marked]
samples = [dict(numpy.load(file)) for file in sorted(glob.glob(folder + "/*.npz"))]
Comparator.compare_accuracy(Comparator.run(runners, data_loader=samples), compare_func=CompareFunc.simple())
"""

SEARCHES = [
    ("minilm", "minilm", 15),
    ("minilm", "minilm", 10),
    ("minilm", "minilm", 5),
    ("resnet18", "image", 5),
    ("distilbert", "distilbert", 5),
    ("resnet50", "image", 5),
]


def beside_polygraphy() -> None:
    packages = DATA / "polygraphy"
    if not packages.exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "--quiet", "--target", packages, "polygraphy"],
            check=True,
        )
    a, b, samples = real_model("minilm"), real_model("minilm-int8"), real_samples("minilm-128")
    header(
        "MiniLM against its int8, on 32 samples of 128 tokens", "Tool", "Seconds", "Peak MB of all processes"
    )
    row("ortprof", *watch_tree(ORTPROF, "diff", a, b, "--input", samples, "--accuracy"))
    row(
        "Polygraphy",
        *watch_tree("env", f"PYTHONPATH={packages}", sys.executable, "-c", POLYGRAPHY, a, b, samples),
    )


def search(name: str, samples: str, limit: int) -> None:
    model, inputs = real_model(name), real_samples(samples)
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        result = ortprof(
            "optimize",
            model,
            "--input",
            inputs,
            "--threads",
            1,
            "--max-error",
            f"{limit}%",
            "-o",
            Path(scratch, "fast.onnx"),
        )
    best = result["best"] or {"speedup": 1.0, "error": 0.0, "recipe": "none"}
    single = [
        each["speedup"]
        for each in result["candidates"]
        if each["status"] in ("best", "allowed") and "," not in each["recipe"]
    ]
    row(
        name,
        f"{limit}%",
        best["speedup"],
        100 * best["error"],
        max(single, default=1.0),
        time.perf_counter() - start,
        best["recipe"],
    )


def main() -> None:
    beside_polygraphy()
    header("optimize", "Model", "Limit", "Speed-up", "Error %", "Best single recipe", "Seconds", "Recipe")
    for each in SEARCHES:
        search(*each)
