"""optimize. A winner's error is worked out again here, with ONNX Runtime's own Python package."""

import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from support import models
from support.command import codes, ortprof, ortprof_json, refusal

ON_THIS_RUNTIME = ("--runtime", sys.prefix, "--threads", 1, "--budget", 40)


def layers():
    """Dynamic int8 ruins the layer "frail": one of its inputs is huge, and has no weight."""
    frail = models.weights(512, 512, scale=0.04, seed=1)
    frail[0] = 0
    return models.from_text(
        """(float[64, 512] x) => (float[64, 512] y) {
            a = MatMul(x, w0)  b = Tanh(a)  shifted = Add(b, outlier)  frail = MatMul(shifted, w1)
            c = Tanh(frail)  d = MatMul(c, w2)  e = Tanh(d)  y = MatMul(e, w3)
        }""",
        outlier=np.float32([300] + [0] * 511),
        w1=frail,
        **{f"w{at}": models.weights(512, 512, scale=0.04, seed=at) for at in (0, 2, 3)},
    )


def with_weights_as_inputs():
    """ORT computes its weight anew in each run, which takes a hundred times as long as the product."""
    return models.from_text(
        "(float[1, 512] x, float[512, 512] w) => (float[1, 512] y) { u = Erf(w)  v = MatMul(u, u)  y = MatMul(x, v) }",
        w=models.weights(512, 512),
    )


def samples_in(folder, count=8):
    folder.mkdir()
    for at in range(count):
        np.save(folder / f"{at}.npy", models.weights(64, 512, scale=1, seed=100 + at))
    return folder


def outputs(model, files):
    session = ort.InferenceSession(model)
    return np.stack([session.run(None, {session.get_inputs()[0].name: np.load(file)})[0] for file in files])


def rebuilt_by_script(result, model):
    before = onnx.load(model)
    for file in model.parent.glob(model.name + "*"):
        file.unlink()
    subprocess.run([sys.executable, "-c", result["best"]["script"]], check=True, capture_output=True)
    return before, onnx.load(model)


def test_the_frail_layer_keeps_its_precision(tmp_path):
    model, fast, samples = (
        models.save(layers(), tmp_path),
        tmp_path / "fast.onnx",
        samples_in(tmp_path / "in"),
    )
    original = model.read_bytes()
    reports = ("-o", tmp_path / "f.svg", "-o", tmp_path / "f.html", "-o", tmp_path / "f.csv")
    result = ortprof_json(
        "optimize", model, "--input", samples, "--max-error", "5%", "-o", fast, *reports, *ON_THIS_RUNTIME
    )
    whole = next(each for each in result["candidates"] if each["recipe"] == "dynamic int8")
    mixes = [each for each in result["candidates"] if "×" in each["recipe"]]
    assert whole["error"] > 0.2 and model.read_bytes() == original
    if not any(each["status"] in ("best", "allowed") for each in mixes):
        pytest.skip("int8 gains nothing on this processor")

    held_out = [samples / f"{at}.npy" for at in (1, 3, 5, 7)]
    a, b = outputs(model, held_out), outputs(fast, held_out)
    assert result["best"]["error"] == pytest.approx(np.linalg.norm(b - a) / np.linalg.norm(a), rel=1e-3)
    assert result["best"]["error"] <= 0.05 and result["best"]["bytes"] == fast.stat().st_size
    written, rebuilt = rebuilt_by_script(result, fast)
    assert written == rebuilt
    assert {node.name: node.op_type for node in written.graph.node}.get("frail") == "MatMul"
    assert "the limit" in (tmp_path / "f.svg").read_text()


def test_static_int8_is_calibrated_and_its_script_reads_the_users_files(tmp_path):
    text = (
        "(float[1, 64, 32, 32] x) => (float[1, 64, 28, 28] y) { a = Conv(x, w)  b = Relu(a)  y = Conv(b, v) }"
    )
    unnamed = models.from_text(
        text, opset=11, w=models.weights(64, 64, 3, 3), v=models.weights(64, 64, 3, 3, seed=1)
    )
    for node in unnamed.graph.node:
        node.name = ""
    model, fast = models.save(unnamed, tmp_path), tmp_path / "fast.onnx"
    (tmp_path / "in").mkdir()
    for at in range(6):
        np.savez(tmp_path / f"in/{at}.npz", x=np.random.default_rng(at).random((1, 64, 32, 32)))
    result = ortprof_json(
        "optimize", model, "--input", tmp_path / "in", "--max-error", "30%", "-o", fast, *ON_THIS_RUNTIME
    )
    assert next(each for each in result["candidates"] if each["recipe"] == "static int8")["error"] > 1e-3
    if not result["best"]:
        pytest.skip("int8 gains nothing on this processor")
    written, rebuilt = rebuilt_by_script(result, fast)
    assert written == rebuilt


@pytest.mark.parametrize("external", [False, True])
def test_weights_leave_the_inputs_with_no_python(tmp_path, external):
    model = models.save(
        with_weights_as_inputs(), tmp_path, save_as_external_data=external, location="weights"
    )
    (tmp_path / "out").mkdir()
    fast = tmp_path / "out/fast.onnx"
    (tmp_path / "bare").mkdir()
    shutil.copy(ortprof_json("runtimes", "--runtime", sys.prefix)["runtimes"][0]["path"], tmp_path / "bare")
    result = ortprof_json(
        "optimize", model, "-o", fast, "--runtime", tmp_path / "bare", "--threads", 1, env={"PATH": ""}
    )
    assert (result["best"]["recipe"], result["best"]["speedup"] > 2) == ("weights out of the inputs", True)
    assert {"no-lossy-rewrite", "missing-tool"} <= set(codes(result["notes"]))
    np.save(tmp_path / "x.npy", models.weights(1, 512))
    assert outputs(fast, [tmp_path / "x.npy"]) == pytest.approx(
        outputs(model, [tmp_path / "x.npy"]), rel=1e-3, abs=1e-4
    )
    written, rebuilt = rebuilt_by_script(result, fast)
    assert written.graph.input == rebuilt.graph.input and len(written.graph.input) == 1


@pytest.mark.parametrize(
    ("words", "reason"), [([], "--max-error"), (["--max-error", "50%"], "Made-up inputs")]
)
def test_nothing_lossy_is_made_unasked_or_without_samples(tmp_path, words, reason):
    done = ortprof(
        "optimize", models.save(layers(), tmp_path), "-o", tmp_path / "fast.onnx", *words, *ON_THIS_RUNTIME
    )
    assert reason in done.stderr and "int8" not in done.stdout
    assert "Nothing is faster" in done.stdout or "onnxslim" in done.stdout
    assert (tmp_path / "fast.onnx").exists() != ("Nothing is faster" in done.stdout)


def test_the_input_is_never_the_output(tmp_path):
    model = models.save(layers(), tmp_path, save_as_external_data=True, location="fast.onnx")
    assert "never overwrites" in refusal("optimize", model, "-o", model)
    assert "weights" in refusal("optimize", model, "-o", tmp_path / "fast.onnx")
