"""Findings about how a model was exported or is fed, and what measuring their remedies shows."""

import sys

import numpy as np
import onnx
import pytest
from onnx import helper
from support import models, traces
from support.command import codes, ortprof, ortprof_json
from support.models import from_text, weights
from support.remedies import found

BRIEF = ("--runs", 20, "--warmup", 2, "--threads", 1)


@pytest.fixture
def run(tmp_path):
    return lambda model, *words: ortprof_json("run", models.save(model, tmp_path), *BRIEF, *words)


def tried(result, code):
    return next(each for each in result["findings"] + result["ruled_out"] if each["code"] == code)


def test_weights_as_inputs(run):
    text = "(float[1, 256] x{}) => (float[1, 256] y) {{ u = MatMul(w, w)  y = MatMul(x, u) }}"
    finding = found(
        run(from_text(text.format(", float[256, 256] w"), w=weights(256, 256)), "--verify"),
        "weights-as-inputs",
    )
    assert finding["helped"] and finding["speedup"] > 5
    assert not run(from_text(text.format(""), w=weights(256, 256)))["findings"]


def test_a_weight_that_each_run_dequantises(run):
    model = from_text(
        "(int64[2] at) => (float[] y) { table = DequantizeLinear(stored, scale)  y = Gather(table, at) }",
        stored=np.ones((1000, 1000), np.uint8),
        scale=np.float32(0.1),
    )
    finding = found(run(model, "--verify"), "weight-dequantised")
    assert (finding["flags"], finding["helped"]) == ("--config session.disable_quant_qdq=1", True)
    assert not found(run(model, *finding["flags"].split()), "weight-dequantised")


@pytest.mark.parametrize("level", [0, 4])
def test_nbits_level(run, level):
    model = from_text(
        f"""(float[16, 512] x) => (float[] y) {{
            y = com.microsoft.MatMulNBits<K = 512, N = 512, bits = 4, block_size = 128, accuracy_level = {level}>(x, q, s)
        }}""",
        q=np.random.default_rng(0).integers(0, 256, (512, 4, 64), np.uint8),
        s=np.full(2048, 0.01, np.float32),
    )
    assert bool(found(run(model), "nbits-level")) == (level == 0)
    if level == 0:
        assert 0 < tried(run(model, "--verify"), "nbits-level")["error"] < 0.05


def test_zipmap(run):
    model = from_text(
        f"(float[500, 50] x) => (y) {{ p = Neg(x)  y = ai.onnx.ml.ZipMap<classlabels_int64s = {list(range(50))}>(p) }}"
    )
    floats = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [])
    model.graph.output[0].type.CopyFrom(
        helper.make_sequence_type_proto(helper.make_map_type_proto(onnx.TensorProto.INT64, floats))
    )
    finding = found(run(model, "--verify"), "zipmap")
    assert finding["nodes"] == ["y"] and finding["speedup"] > 5


def test_padding(run, tmp_path):
    model = from_text(
        "(float[b, n, 256] x, int64[b, n] attention_mask) => (float[b, n, 256] y) { a = MatMul(x, w)  y = MatMul(a, w) }",
        w=weights(256, 256),
    )
    for name, lengths in {"ragged": [100] + [4] * 7, "even": [100] * 8}.items():
        (tmp_path / name).mkdir()
        for at in range(8):
            mask = np.arange(100) < np.array(lengths)[:, None]
            np.savez(
                tmp_path / name / f"{at}.npz", x=weights(8, 100, 256), attention_mask=mask.astype(np.int64)
            )
    finding = found(run(model, "--input", tmp_path / "ragged", "--verify"), "padding")
    # 7 rows in 8 lack 96 positions in 100.
    assert finding["message"].startswith("84.0%") and finding["speedup"] > 2
    assert not found(run(model, "--input", tmp_path / "even"), "padding")


@pytest.mark.parametrize("share_of_others", [0, 1])
def test_a_batch_that_costs_more_for_each_item_is_measured_unasked(run, share_of_others):
    # Its work grows with the square of the batch.
    model = from_text(
        """(float[rows, 2048] x) => (float[] y) {
            a = Unsqueeze(x, axis)  b = Sub(a, x)  c = Erf(b)  d = ReduceSum<keepdims = 0>(c, axis)
            e = Mul(d, share)  y = Add(x, e)
        }""",
        axis=np.array([1]),
        share=np.float32(share_of_others),
    )
    finding = found(run(model, "--dim", "rows=32"), "costly-batch")
    assert (
        not finding
        if share_of_others
        else (finding["helped"], finding["flags"]) == (True, "--dim rows=1,2,4")
    )
    assert not found(run(model), "costly-batch")


@pytest.mark.parametrize("length", ["n", 100])
def test_padding_stands_beside_other_lengths_and_a_fixed_one(run, tmp_path, length):
    model = from_text(
        f"""(float[b, {length}, 256] x, int64[b, {length}] mask, float[b, m] other) => (float[] y, float[] z) {{
            a = MatMul(x, w)  y = MatMul(a, w)  z = Neg(other)
        }}""",
        w=weights(256, 256),
    )
    (tmp_path / "samples").mkdir()
    for width in (7, 50):
        mask = (np.arange(100) < np.array([9, 4, 4, 5])[:, None]).astype(np.int64)
        np.savez(
            tmp_path / "samples" / f"{width}.npz", x=weights(4, 100, 256), mask=mask, other=weights(4, width)
        )
    finding = found(run(model, "--input", tmp_path / "samples", "--verify"), "padding")
    assert finding.get("helped") == (True if length == "n" else None)


def test_parallel_mode_and_an_optimiser_that_is_off(run):
    assert tried(run(models.mlp(), "--parallel", 2), "parallel-mode")["flags"] == "--parallel 0"
    folded = from_text(
        "(float[1, 256] x) => (float[] y) { u = Erf(w)  y = MatMul(x, u) }", w=weights(256, 256)
    )
    assert found(run(folded, "--opt-level", "none"), "optimizer-off")["flags"] == "--opt-level all"
    assert not run(folded)["findings"]


def test_a_remedy_that_does_not_help_is_ruled_out_and_saved_so(run, tmp_path):
    saved = tmp_path / "p.trace.json"
    # The remedy flushes denormals, which this model must not lose.
    tiny = from_text(
        "(float[64, 256] x) => (float[] y) { a = MatMul(x, w)  y = Mul(a, huge) }",
        w=np.full((256, 256), 1e-41, np.float32),
        huge=np.float32([1e30] * 256),
    )
    result = run(tiny, "--verify", "-o", saved)
    assert codes(result["ruled_out"]) == ["denormals"] and "denormals" not in codes(result["findings"])
    assert ortprof_json("report", saved)["ruled_out"] == result["ruled_out"]
    assert "Ruled out" in ortprof("report", saved).stdout


@pytest.mark.parametrize(("after_pause_us", "expected"), [(9000, ["idle-gaps"]), (1010, [])])
def test_idle_gaps(tmp_path, after_pause_us, expected):
    events, now = [], 0
    for number in range(30):
        us, pause = (after_pause_us, 200_000) if number % 3 == 2 else (1000, 10)
        now += pause
        events += [traces.node("conv", "Conv", now, us), traces.run(now, us + 1)]
        now += us + 1
    result = ortprof_json("report", traces.write(tmp_path, events))
    assert codes(result["findings"]) == expected
    assert not expected or "cost 80.0 ms" in found(result, "idle-gaps")["message"]


def test_warming_is_not_advised_where_every_change_of_shape_is_slow(tmp_path):
    runs = [
        [("conv", "Conv", 1000 if number % 3 else 9000, traces.shaped(1, 100 + number // 3 % 2))]
        for number in range(24)
    ]
    finding = found(ortprof_json("report", traces.write(tmp_path, traces.varying(runs))), "slow-new-shapes")
    assert "Over 7 changes that cost 56.0 ms" in finding["message"] and "start-up" not in finding["remedy"]


def test_no_layout_advice_without_a_convolution(run):
    assert not run(
        from_text("(float[1, 512, 512] x) => (float[] y) { t = Transpose<perm = [0, 2, 1]>(x)  y = Relu(t) }")
    )["findings"]


def test_few_runs_give_no_p99(tmp_path):
    model = models.save(models.mlp(), tmp_path)
    assert [", p99" in ortprof("run", model, "--runs", runs).stdout for runs in (5, 100)] == [False, True]


@pytest.mark.parametrize("goal", ["latency", "p99", "throughput", "cpu", "memory"])
def test_each_goal_of_tune_finds_a_planted_gain(tmp_path, goal):
    # Unless ORT folds it, each run makes and sums 100 MB of zeros.
    wasteful = from_text(
        "(float[4] x) => (float[4] y) { shape = Abs(size)  zeros = ConstantOfShape(shape)  sum = ReduceSum(zeros)  y = Add(x, sum) }",
        size=np.array([25_000_000]),
    )
    if goal == "memory":
        wasteful = from_text(
            "(float[4] x) => (float[] y) { a = Expand(x, size)  b = Erf(a)  y = ReduceSum(b) }",
            size=np.array([3_000_000, 4]),
        )
    free = "arena,memory-pattern" if goal == "memory" else "opt-level"
    kept = {
        "threads",
        "provider",
        "opt-level",
        "parallel",
        "arena",
        "memory-pattern",
        "fix-dim",
        "config",
        "concurrency",
    } - set(free.split(","))
    words = (
        "--goal",
        goal,
        "--threads",
        1,
        "--opt-level",
        "none",
        "--keep",
        ",".join(kept),
        "--budget",
        12,
        "--runtime",
        sys.prefix,
    )
    result = ortprof_json("tune", models.save(wasteful, tmp_path), *words)
    assert result["best"]["speedup"] > (1.2 if goal == "memory" else 5)
    assert goal != "memory" or max(trial["peak_bytes_saved"] for trial in result["trials"]) > 40e6
