"""Each finding on a planted case, and on a healthy twin that must stay quiet."""

import os

import numpy as np
import pytest
from onnxruntime import quantization
from support import models, traces
from support.command import WITH_TEST_OPS, codes, ortprof_json
from support.models import from_text, weights
from support.remedies import found

GPU = {"provider": "CUDAExecutionProvider"}
STEADY = ("--runs", 100, "--warmup", 3, "--threads", 1)


@pytest.fixture
def run(tmp_path):
    def profile(model, *words, **options):
        path = model if isinstance(model, os.PathLike) else models.save(model, tmp_path)
        return ortprof_json("run", path, *STEADY, *words, **options)

    return profile


@pytest.fixture
def report(tmp_path):
    return lambda events: ortprof_json("report", traces.write(tmp_path, events))


def partitions(count):
    on_qnn = {"provider": "QNNExecutionProvider"}
    return [
        node
        for n in range(count)
        for node in ((f"p{n}", f"QNN_77_{n}", 1000, on_qnn), (f"cut{n}", "Erf", 30))
    ]


def same_work(*times):
    shapes = {"input_type_shape": [{"float": [64, 64]}], "output_type_shape": [{"float": [64, 64]}]}
    return [(f"m{at}", "MatMul", us, shapes) for at, us in enumerate(times)]


@pytest.mark.parametrize(
    ("code", "planted", "healthy", "node"),
    [
        (
            "provider-fallback",
            [("a", "Conv", 500, GPU), ("b", "Resize", 500)],
            [("a", "Conv", 500, GPU), ("b", "Shape", 2)],
            "b",
        ),
        (
            "host-device-copies",
            [("a", "Conv", 500, GPU), ("out", "MemcpyToHost", 300, GPU), ("in", "MemcpyFromHost", 90, GPU)],
            [("a", "Conv", 500, GPU), ("out", "MemcpyToHost", 5, GPU), ("in", "MemcpyFromHost", 5, GPU)],
            "out",
        ),
        ("many-partitions", partitions(6), partitions(1), "cut0"),
        ("denormals", same_work(200, 4000), same_work(200, 260), "m1"),
    ],
)
def test_findings_that_only_a_written_trace_can_show(report, code, planted, healthy, node):
    finding = found(report(traces.steady(planted, runs=5)), code)
    assert finding["nodes"][0] == node
    assert finding["flags"] in finding["remedy"] and finding["python"] in finding["remedy"]
    assert not report(traces.steady(healthy, runs=5))["findings"]


def test_a_healthy_model_gets_none(run):
    assert not run(models.mlp(1024))["findings"]
    assert not run(models.cnn())["findings"]


def test_a_provider_that_did_not_load(run):
    assert found(run(models.mlp(), "--provider", "cuda", "--provider", "cpu"), "provider-fallback")


def test_quantisation(run, tmp_path):
    original = models.save(models.cnn(), tmp_path, "float.onnx")
    static = models.quantise(original, tmp_path / "static.onnx", quantization.QuantFormat.QOperator)
    assert found(run(models.quantise(original, tmp_path / "dynamic.onnx", "dynamic")), "slow-integer-ops")
    assert not found(run(static), "slow-integer-ops")

    wrapped = from_text(
        """(uint8[1, 32, 56, 56] x) => (uint8[] y) {
            a = DequantizeLinear(x, scale, zero)  w = DequantizeLinear(kernel, scale, zero)
            b = Conv(a, w)  y = QuantizeLinear(b, scale, zero) }""",
        kernel=np.ones((32, 32, 3, 3), np.uint8),
        scale=np.array(0.1, np.float32),
        zero=np.array(0, np.uint8),
    )
    assert found(run(wrapped, "--opt-level", "none"), "unfused-qdq")["flags"] == "--opt-level all"
    assert not found(run(wrapped), "unfused-qdq")
    unfused = [("in", "DequantizeLinear", 300), ("erf", "Erf", 500), ("out", "QuantizeLinear", 300)]
    assert found(ortprof_json("report", traces.write(tmp_path, traces.steady(unfused))), "unfused-qdq")


def test_half_precision(run):
    graph = "({0}[512, 512] x) => ({0}[] y) {{ a = Erf(x) y = Softmax(a) }}"
    assert found(run(from_text(graph.format("float16"))), "fp16-casts")
    assert not found(run(from_text(graph.format("float"))), "fp16-casts")


def test_denormal_weights_are_reported_only_where_they_cost(run):
    finding = found(run(models.misbehaving("slow-unless-flushing"), *WITH_TEST_OPS), "denormals")
    assert (finding["flags"], finding["helped"]) == ("--config session.set_denormal_as_zero=1", True)
    assert not found(run(models.misbehaving("sleep"), *WITH_TEST_OPS), "denormals")


def test_layout(run):
    steps = " ".join(
        f"c{n} = Conv(t{n}, w) t{n + 1} = Transpose<perm = [0, 1, 3, 2]>(c{n})" for n in range(4)
    )
    assert found(
        run(from_text(f"(float[1, 16, 96, 96] t0) => (float[] t4) {{ {steps} }}", w=weights(16, 16, 1, 1))),
        "layout-changes",
    )


@pytest.mark.parametrize(("pairs", "expected"), [(4, True), (1, False)])
def test_orts_own_layout_changes(report, pairs, expected):
    costs = (("ReorderInput", 100), ("Conv", 100), ("ReorderOutput", 100), ("Selu", 900))
    nodes = [(f"{op}{n}", op, us) for n in range(pairs) for op, us in costs]
    assert bool(found(report(traces.steady(nodes)), "layout-changes")) == expected


@pytest.mark.parametrize(("provider", "expected"), [(GPU, True), ({}, False)])
def test_attention_is_named_on_a_gpu_and_without_its_projections(report, provider, expected):
    def product(*shapes):
        return provider | {"input_type_shape": [{"float": shape} for shape in shapes]}

    scores = [1, 4, 64, 64]
    nodes = [
        ("scores", "MatMul", 100, product(scores, scores)),
        ("softmax", "Softmax", 100, product(scores)),
        ("value", "Gemm", 100, product([64, 256], [256, 256])),
        ("mix", "MatMul", 100, product(scores, scores)),
    ]
    finding = found(report(traces.steady(nodes)), "unfused-attention")
    assert bool(finding) == expected
    assert not finding or (sorted(finding["nodes"]), finding["stake_us"]) == (
        ["mix", "scores", "softmax"],
        300,
    )


def test_small_activations_on_large_weights_are_neither_attention_nor_dispatch(run):
    layers = " ".join(f"m{n} = MatMul(t{n}, w) t{n + 1} = Softmax(m{n})" for n in range(60))
    assert not run(from_text(f"(float[1, 1, 256] t0) => (float[] t60) {{ {layers} }}", w=weights(256, 256)))[
        "findings"
    ]


def test_many_tiny_nodes_and_their_verified_remedy(run, tmp_path):
    model = models.chain(["Identity"] * 400 + ["Neg"], [4])
    finding = found(run(model, "--opt-level", "none", "--verify"), "dispatch-bound")
    assert (finding["flags"], finding["helped"]) == ("--opt-level all", True)
    assert "requests" in found(run(models.chain(["Neg", "Abs"] * 200, [4])), "dispatch-bound")["python"]
    assert not found(run(models.chain(["Neg", "Abs"] * 60, [100_000])), "dispatch-bound")


def test_threads_against_the_affinity_mask(run):
    one_core = lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # noqa: E731
    assert (
        found(run(models.mlp(), "--threads", 4, "--runs", 3, preexec_fn=one_core), "too-many-threads")[
            "flags"
        ]
        == "--threads 1"
    )
    assert not found(run(models.mlp(), preexec_fn=one_core), "too-many-threads")


def test_default_threads_that_leave_the_affinity_mask_are_not_too_many(tmp_path):
    one_core = lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # noqa: E731
    result = ortprof_json("run", models.save(models.mlp(), tmp_path), "--runs", 3, preexec_fn=one_core)
    # In a cpuset, or on one physical core, they cannot leave it.
    if "outside-affinity" in codes(result["notes"]):
        assert "affinity" not in (found(result, "too-many-threads") or {"message": ""})["message"]
    else:
        assert result["runtime"]["threads"] == 1 or found(result, "too-many-threads")


def test_a_kernel_that_uses_one_thread(run):
    serial = from_text("(float[1000000] x) => (float[] y) { y = CumSum(x, axis) }", axis=np.array(0))
    assert found(run(serial, "--threads", 2, "--runs", 5), "threads-do-not-help")
    assert not found(run(serial, "--runs", 5), "threads-do-not-help")
    assert not found(run(models.mlp(4096), "--threads", 2, "--runs", 5), "threads-do-not-help")


@pytest.mark.parametrize(("first_us", "expected"), [(5000, ["slow-new-shapes"]), (1050, [])])
def test_new_shapes(report, first_us, expected):
    events = []
    for number, (width, us) in enumerate(
        (width, us) for width in range(1, 6) for us in (first_us, 1000, 1000)
    ):
        events += [
            traces.node("c", "Conv", 10_000 * number, us, input_type_shape=[{"float": [width]}]),
            traces.run(10_000 * number, us),
        ]
    result = report(events)
    assert codes(result["findings"]) == expected
    assert all(found(result, code) for code in expected)


@pytest.mark.parametrize(("init_us", "expected"), [(3_000_000, ["slow-start"]), (30_000, [])])
def test_start(report, init_us, expected):
    events = [
        traces.event("Session", "session_initialization", 0, init_us),
        *traces.steady([("c", "Conv", 1000)]),
    ]
    assert codes(report(events)["findings"]) == expected


def test_a_huge_graph_is_slow_to_start(run):
    assert found(run(models.chain(["Neg", "Abs"] * 10_000, [4]), "--runs", 2), "slow-start")


def test_memory_kept_after_one_huge_input(tmp_path):
    def findings(*sizes):
        feeds = [{"t0": np.ones(size, np.float32)} for size in sizes]
        return ortprof_json(
            "report", traces.record(models.chain(["Neg", "Abs"], ["n"]), feeds, tmp_path, runs=2)
        )

    assert found(findings(30_000_000, 100), "memory-held")["flags"] == "--no-arena"
    assert not found(findings(30_000_000), "memory-held")


def test_the_profilers_own_cost(tmp_path):
    tiny = traces.record(
        models.chain(["Neg", "Abs"] * 100, [4]), {"t0": np.ones(4, np.float32)}, tmp_path, runs=20
    )
    assert found(ortprof_json("report", tiny), "profiler-distortion")
    large = traces.record(models.mlp(4096, 256), {"x": np.ones((256, 128), np.float32)}, tmp_path)
    assert not found(ortprof_json("report", large), "profiler-distortion")
