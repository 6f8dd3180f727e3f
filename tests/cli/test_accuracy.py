"""diff --accuracy. The expected errors come from NumPy, on the same weights and samples."""

import numpy as np
import onnx
import pytest
from support import models
from support.command import codes, ortprof, ortprof_json, refusal, rows_by

BRIEF = ("--runs", 4, "--threads", 1)
WEIGHTS = {f"w{at}": models.weights(32, 32, scale=0.2, seed=at) for at in range(3)}
NUDGED = WEIGHTS | {"w1": WEIGHTS["w1"] + models.weights(32, 32, scale=0.02, seed=9)}
CHAIN = """(float[n, 32] x) => (float[n, 32] y) {
    a = MatMul(x, w0)  b = Tanh(a)  c = MatMul(b, w1)  d = Tanh(c)  y = MatMul(d, w2)
}"""


def relative(a, b):
    return np.linalg.norm(b - a) / np.linalg.norm(a)


def write_samples(folder, samples):
    folder.mkdir()
    for at, sample in enumerate(samples):
        np.savez(folder / f"{at}.npz", **sample)
    return folder


def accuracy(tmp_path, a, b, samples, *words):
    sides = models.save(a, tmp_path, "a.onnx"), models.save(b, tmp_path, "b.onnx")
    return ortprof_json(
        "diff", *sides, "--accuracy", "--input", write_samples(tmp_path / "in", samples), *BRIEF, *words
    )


@pytest.fixture
def rows():
    return [{"x": models.weights(2 + at, 32, scale=1 + at, seed=at)} for at in range(3)]


def test_a_node_owns_its_error_and_later_ones_inherit_it(tmp_path, rows):
    result = accuracy(tmp_path, models.from_text(CHAIN, **WEIGHTS), models.from_text(CHAIN, **NUDGED), rows)
    before = np.tanh(np.concatenate([sample["x"] for sample in rows]) @ WEIGHTS["w0"])
    c = [before @ side["w1"] for side in (WEIGHTS, NUDGED)]
    nodes = {row["node"]: row for row in result["accuracy"]}
    assert result["accuracy"][0]["node"] == "c"
    assert nodes["c"]["own_error"] == nodes["c"]["error"] == pytest.approx(relative(*c), rel=1e-4)
    assert nodes["d"]["error"] == pytest.approx(relative(*np.tanh(c)), rel=1e-4)
    assert nodes["y"]["error"] == pytest.approx(result["outputs"][0]["error"])
    assert [nodes[name]["own_error"] for name in "abdy"] == [0] * 4
    assert nodes["c"]["a_us"] > 0 and nodes["c"]["b_us"] > 0


def test_the_errors_are_saved_and_shown(tmp_path, rows):
    saved = tmp_path / "saved.trace.json"
    result = accuracy(
        tmp_path, models.from_text(CHAIN, **WEIGHTS), models.from_text(CHAIN, **NUDGED), rows, "-o", saved
    )
    assert ortprof_json("diff", saved)["accuracy"] == result["accuracy"]
    for form in ("text", "md"):
        text = ortprof("diff", saved, "--format", form).stdout
        assert (
            text.index("B peaks at")
            < text.index("% in y")
            < text.index("By operator")
            < text.index("Own error")
        )


def test_the_first_nan_is_named(tmp_path, rows):
    text = "(float[n, 32] x) => (float[n, 32] y) { a = Abs(x)  b = Add(a, shift)  c = Sqrt(b)  y = Tanh(c) }"
    a, b = (models.from_text(text, shift=np.float32([shift])) for shift in (1, -1))
    result = accuracy(tmp_path, a, b, rows)
    assert [(first["side"], first["node"], first["kind"]) for first in result["non_finite"]] == [
        ("b", "c", "nan")
    ]
    assert result["accuracy"][0]["node"] == "b"


def test_an_infinite_mask_on_both_sides_is_no_fault(tmp_path, rows):
    text = "(float[n, 32] x) => (float[n, 32] y) { masked = Add(x, mask)  y = Softmax(masked) }"
    model = models.from_text(text, mask=np.float32([0, -np.inf] * 16))
    assert accuracy(tmp_path, model, model, rows)["non_finite"] == []


def images(count=4):
    return [{"image": models.weights(1, 3, 32, 32, scale=1, seed=at)} for at in range(count)]


def test_blocked_and_fused_tensors_match_plain_ones(tmp_path):
    result = accuracy(tmp_path, models.cnn(), models.cnn(), images(), "--b", "--opt-level none")
    assert sum(row["op"] == "Conv" or row["op"] == "FusedConv" for row in result["accuracy"]) >= 2
    assert all(row["error"] < 1e-5 for row in result["accuracy"])


@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
def test_quantised_tensors_match_float_ones(tmp_path, form):
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        rest = iter(images())

        def get_next(self):
            return next(self.rest, None)

    source = models.save(models.cnn(), tmp_path)
    quantization.quantize_static(
        source,
        tmp_path / "q.onnx",
        Reader(),
        quantization.QuantFormat[form],
        activation_type=quantization.QuantType.QUInt8,
    )
    result = accuracy(tmp_path, models.cnn(), onnx.load(tmp_path / "q.onnx"), images())
    convolutions = [row for row in result["accuracy"] if row["b_op"] == "QLinearConv"]
    # Eight bits give an error of about 1%, and tensors in another order one of about 100%.
    assert len(convolutions) >= 2 and all(1e-3 < row["own_error"] < 0.1 for row in convolutions)


def test_padded_positions_do_not_count(tmp_path):
    text = """(float[1, n, 4] x, int64[1, n] attention_mask) => (float[1, n, 4] y) {
        a = Min(x, most)  y = Tanh(a)
    }"""
    a, b = (models.from_text(text, most=np.float32([most])) for most in (5, 50))
    x = np.float32([[[1] * 4] * 3 + [[100] * 4] * 2])
    result = accuracy(tmp_path, a, b, [{"x": x, "attention_mask": np.int64([[1, 1, 1, 0, 0]])}])
    assert [row["error"] for row in result["accuracy"]] == [0, 0]


def test_a_node_within_a_loop_is_found(tmp_path, rows):
    text = """(float[n, 32] x) => (float[n, 32] y) {
        y = Loop(trips, , x) <body = body (int64 i, bool go, float[n, 32] h) => (bool again, float[n, 32] next) {
            again = Identity(go)  product = MatMul(h, w1)  next = Tanh(product)
        }>
    }"""
    a, b = (models.from_text(text, trips=np.array(3), w1=side["w1"]) for side in (WEIGHTS, NUDGED))
    first, *others = accuracy(tmp_path, a, b, rows)["accuracy"]
    assert first["node"] == "product" and first["own_error"] > 0.01
    assert {row["own_error"] for row in others} == {0}


@pytest.mark.parametrize("key", ["op", "node"])
def test_a_quantised_product_shares_a_row_with_the_one_it_replaced(tmp_path, key):
    from onnxruntime import quantization

    source = models.save(models.mlp(), tmp_path)
    quantization.quantize_dynamic(source, tmp_path / "q.onnx")
    result = ortprof_json("diff", source, tmp_path / "q.onnx", "--by", key, *BRIEF)
    assert not {row["status"] for row in result["rows"]} & {"added", "removed"}
    row = rows_by(result, key)["MatMul" if key == "op" else "/fc1/MatMul"]
    assert (row["a_ops"], row["b_ops"]) == (["MatMul"], ["DynamicQuantizeMatMul"])


def test_it_needs_models_and_asks_for_real_inputs(tmp_path):
    model = models.save(models.mlp(), tmp_path)
    assert "accuracy-limited" in codes(
        ortprof_json("diff", model, "--accuracy", *BRIEF, "-o", tmp_path / "d.trace.json")["notes"]
    )
    assert "must be a model" in refusal("diff", tmp_path / "d.trace.json", "--accuracy", status=2)


def test_a_larger_peak_trips_its_gate(tmp_path):
    small, large = (models.save(models.mlp(hidden), tmp_path, f"{hidden}.onnx") for hidden in (8, 40_000))
    gate = ("--fail-if-larger", "30%", "--method", "none", *BRIEF)
    assert "larger than A" in ortprof("diff", small, large, *gate, status=3).stderr
    assert "B peaks at" in ortprof("diff", large, small, *gate).stdout
