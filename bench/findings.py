"""How often a finding pays, and how often a known gain has a finding, on real models as people misconfigure or export them."""

import json
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
from record import PROGRAMS, programs_python
from timing import ORTPROF, cached, command, header, ortprof, real_model, real_samples, row


def rapidocr(name: str) -> Path:
    return next(programs_python().parents[1].glob(f"lib/*/site-packages/rapidocr/models/*{name}*.onnx"))


def edited(name: str, source: str, edit: Callable[[onnx.ModelProto], Any]) -> Path:
    def write(path: Path) -> None:
        model = onnx.load(real_model(source))
        onnx.save(edit(model) or model, path)

    return cached(f"{name}.onnx", write)


def list_weights(model: onnx.ModelProto) -> None:
    model.graph.input.extend(
        onnx.helper.make_tensor_value_info(each.name, each.data_type, each.dims)
        for each in model.graph.initializer
    )


def to_four_bits(model: onnx.ModelProto) -> Any:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(model)
    quantizer.process()
    return quantizer.model.model


def to_half(model: onnx.ModelProto) -> Any:
    from onnxruntime.transformers.float16 import convert_float_to_float16

    return convert_float_to_float16(model, keep_io_types=True)


def cases() -> list[tuple[str, tuple[object, ...], str, Path | None]]:
    """A name, the words of `run`, the finding that a known cure belongs to, and the model that a remedy leads to."""
    minilm, resnet, mobilenet = real_model("minilm"), real_model("resnet18"), real_model("mobilenet")
    page = (rapidocr("det"), "--shape", "1x3x1024x1024")
    return [
        ("MiniLM", (minilm,), "", None),
        ("MiniLM, int8", (real_model("minilm-int8"),), "", None),
        ("ResNet-18", (resnet,), "", None),
        ("ResNet-18, static int8", (real_model("resnet18-static-int8"),), "", None),
        ("MobileNet", (mobilenet,), "", None),
        ("Whisper's encoder", (real_model("whisper-encoder"),), "", None),
        ("OCR detector", page, "memory-held", None),
        ("OCR detector, no arena", (*page, "--no-arena"), "arena-off", None),
        (
            "OCR classifier, not optimised",
            (rapidocr("cls"), "--shape", "1x3x48x192", "--opt-level", "none"),
            "optimizer-off",
            None,
        ),
        ("MobileNet, parallel mode", (mobilenet, "--parallel", 2), "parallel-mode", None),
        ("MobileNet, 8 threads", (mobilenet, "--threads", 8), "too-many-threads", None),
        ("MiniLM, padded batches", (minilm, "--input", real_samples("minilm-padded")), "padding", None),
        (
            "ResNet-18, weights as inputs",
            (edited("listed", "resnet18", list_weights),),
            "weights-as-inputs",
            None,
        ),
        ("MiniLM, 4 bits by default", (edited("nbits", "minilm", to_four_bits),), "nbits-level", None),
        ("MiniLM, float16", (edited("half", "minilm", to_half),), "fp16-casts", minilm),
        (
            "ResNet-18, dynamic int8",
            (real_model("resnet18-dynamic-int8"),),
            "slow-integer-ops",
            real_model("resnet18-static-int8"),
        ),
    ]


def gain_of(finding: Any, words: tuple[object, ...], cure: Path | None, peak_bytes: float) -> float | None:
    if finding["code"] == "memory-held" and "peak_bytes_saved" in finding:
        return float(peak_bytes / (peak_bytes - finding["peak_bytes_saved"]))
    if "speedup" in finding:
        return float(finding["speedup"])
    return 1 / float(ortprof("diff", words[0], cure, "--method", "none")["ratio"]) if cure else None


def recorded(program: tuple[object, ...]) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        command(ORTPROF, "record", "-o", f"{scratch}/report.json", *program)()
        return json.loads(Path(scratch, "report.json").read_text())


def main() -> None:
    header("Findings", "Case", "Finding", "Gain of its remedy")
    gains, known = [], []
    for name, words, expected, cure in cases():
        fired = [finding["code"] for finding in ortprof("run", *words, "--time", 0.3)["findings"]]
        known += [expected in fired] if expected else []
        if not fired:
            row(name, "missed" if expected else "none", "")
            continue
        verified = ortprof("run", *words, "--time", 0.3, "--verify")
        measured = {finding["code"]: finding for finding in verified["findings"] + verified["ruled_out"]}
        for code in fired:
            gain = (
                gain_of(measured[code], words, cure, verified["memory"]["peak_rss_bytes"])
                if code in measured
                else None
            )
            # That one only explains the figures, and promises no gain.
            gains += [gain or 1] if code != "profiler-distortion" else []
            row(name, code, gain or "not measured")
    program = ("--", programs_python(), PROGRAMS / "ocr.py")
    for finding in recorded(program)["findings"]:
        flags = shlex.split(finding["flags"])
        gain = finding.get("speedup")
        if gain is None and flags[0] not in ("diff", "--dim"):
            result = ortprof("diff", "--b", finding["flags"], *program)
            peaks = [result[side]["memory"]["peak_rss_bytes"] for side in "ab"]
            gain = peaks[0] / peaks[1] if finding["code"] == "memory-held" else 1 / result["ratio"]
        gains.append(gain or 1)
        row("RapidOCR, the program", finding["code"], gain or "not measured")
    print(
        f"\n{sum(gain >= 1.05 for gain in gains)} of {len(gains)} findings gain 5%. {sum(known)} of {len(known)} known cures are named."
    )
