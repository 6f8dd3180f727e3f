"""Providers that need no GPU: latency on WebGPU against a Python loop, and the honesty of diff on OpenVINO."""

import importlib
import os
import sys
from collections import Counter
from functools import partial

from timing import ROOT, cached, header, ortprof, row

sys.path.append(str(ROOT / "tests"))
devices, models = (importlib.import_module(f"support.{name}") for name in ("devices", "models"))
ROUNDS = 7
SELF_COMPARISONS = 20


def main() -> None:
    webgpu = devices.webgpu()
    os.environ.update(webgpu.env)
    header(
        "Latency on WebGPU, over that of a Python loop that reads its outputs back",
        "Loop, µs",
        "Plain",
        "Bound",
        "Captured",
        "Both",
    )
    for sizes in ((128, 32), (512, 256)):
        model = cached(f"mlp-{sizes[0]}.onnx", partial(models.onnx.save, models.mlp(*sizes)))
        ratios = []
        for capture, bound in ((0, False), (0, True), (1, False), (1, True)):
            words = (*webgpu.words(enableGraphCapture=capture), *(("--io-binding",) if bound else ()))
            own, loop = [], []
            for _ in range(ROUNDS):
                result = ortprof("run", model, *words, "--value", "x=1", "--method", "none")
                own.append(result["latency_us"]["median"])
                loop.append(
                    webgpu.python_loop_us(model, bound or bool(capture), enableGraphCapture=str(capture))
                )
            # A process on lavapipe settles at one of two speeds, so each side's quickest is compared.
            ratios.append(min(own) / min(loop))
        row(round(min(loop)), *ratios)

    words = ("diff", model, *devices.openvino().words(), "--time", 1)
    verdicts = Counter(ortprof(*words)["verdict"] for _ in range(SELF_COMPARISONS))
    header("Verdicts on OpenVINO against itself", *verdicts)
    row(*verdicts.values())
