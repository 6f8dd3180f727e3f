"""Probes, source mapping and counted work, on both ORT releases of the environment."""

import os
import sys

import numpy as np
import pytest
from onnx import helper
from onnxruntime import quantization
from support import models, traces
from support.command import QUICK, WITH_TEST_OPS, codes, ortprof_json, refusal, rows_by
from support.models import from_text, weights

# The full tests run this file again on other releases.
OTHER = os.environ.get("ORTPROF_TEST_RUNTIME")


@pytest.fixture(params=[OTHER] if OTHER else [f"{sys.prefix}/lib/libonnxruntime.so", sys.prefix])
def profile(request, tmp_path):
    def by_node(model, *words):
        path = model if isinstance(model, type(tmp_path)) else models.save(model, tmp_path)
        return ortprof_json(
            "run", path, *QUICK, "--runtime", request.param, "--by", "node", "--method", "probe", *words
        )

    return by_node


def calls(result):
    return sorted((row["op"], row["calls_per_run"], row["source_nodes"]) for row in result["rows"])


def sources(result):
    return sorted(row["source_nodes"] for row in result["rows"] if row["mapping"] != "inserted")


def unnamed_branches():
    model = from_text(
        "(float[8, 8] x) => (float[] a, float[] b, float[] c) { a = MatMul(x, w1) b = MatMul(x, w2) t = Tanh(x) c = Neg(t) }",
        w1=weights(8, 3),
        w2=weights(8, 5),
    )
    for node in model.graph.node:
        node.name = ""
    return model


def containers():
    return from_text(
        """(float[2, 2] x) => (float[] y, float[] z, seq(map(int64, float)) labelled) {
            parts = SplitToSequence(x)  more = SequenceInsert(parts, x)  y = ConcatFromSequence<axis = 0>(more)
            maybe = Optional(x)  z = OptionalGetElement(maybe)
            labelled = ai.onnx.ml.ZipMap<classlabels_int64s = [0, 1]>(z) }"""
    )


def scan():
    return from_text(
        """(float[4] start, float[5, 4] rows) => (float[4] y) {
            y = Scan<num_scan_inputs = 1, body = step (float[4] h, float[4] row) => (float[4] next) {
                sum = Add(h, row)  next = Tanh(sum) }>(start, rows) }"""
    )


def half_precision():
    return from_text(
        "(float16[8, 8] x) => (float16[] y) { a = MatMul(x, w) b = Erf(a) y = Softmax(b) }",
        w=weights(8, 8).astype(np.float16),
    )


@pytest.mark.parametrize(
    "make",
    [
        models.cnn,
        models.encoder,
        models.loop_with_if,
        lambda: models.loop_with_if(0),
        models.odd_names,
        unnamed_branches,
        containers,
        scan,
        half_precision,
    ],
)
def test_probes_see_the_calls_that_orts_profiler_sees(profile, make):
    assert calls(profile(make(), "--threads", 2)) == calls(profile(make(), "--threads", 2, "--method", "ort"))


def test_odd_names_come_back_exactly(profile):
    assert set(rows_by(profile(models.odd_names()), "node")) == set(models.ODD_NAMES)


def test_branches_stay_apart_and_under_their_parents(profile):
    rows = [row for row in profile(models.loop_with_if(7))["rows"] if row["node"] == "activate"]
    assert {(r["op"], r["calls_per_run"], r["parent"]) for r in rows} == {
        ("Sigmoid", 4, "loop > choose"),
        ("Tanh", 3, "loop > choose"),
    }


def test_random_nodes_need_only_the_same_order(profile):
    assert (
        len(
            profile(from_text("(float[9] x) => (float[] y) { r = RandomNormalLike(x) y = Add(r, x) }"))[
                "rows"
            ]
        )
        == 2
    )


def test_where_probes_are_not_valid_it_says_why(tmp_path):
    model = models.save(models.mlp(), tmp_path)
    result = ortprof_json("run", model, *QUICK, "--parallel", 2)
    assert (result["profile"]["method"], "probes-unavailable" in codes(result["notes"])) == ("ort", True)
    assert "parallel mode" in refusal("run", model, *QUICK, "--parallel", 2, "--method", "probe")


def test_fused_nodes_map_to_their_sources(profile):
    result = profile(models.cnn())
    assert sources(result) == [
        ["/block/Conv", "/block/Add", "/block/Relu"],
        ["/head/Flatten"],
        ["/head/MatMul"],
        ["/head/Pool"],
        ["/stem/Conv", "/stem/BatchNormalization", "/stem/Relu"],
    ]
    assert (result["folded_nodes"], result["mapped_share"]) == (["/head/Identity"], 1)
    assert {row["op"] for row in result["rows"] if row["mapping"] == "inserted"} == {"ReorderOutput"}
    assert set(rows_by(profile(models.cnn(), "--by", "module"), "module")) == {
        "stem",
        "block",
        "head",
        "(added by ORT)",
    }


def test_a_repeated_computation_is_folded_and_not_charged_to_its_reader(profile):
    result = profile(
        from_text("(float[4] x) => (float[] y) { a = Tanh(x) b = Tanh(x) c = Neg(b) y = Sub(a, c) }")
    )
    assert rows_by(result, "node")["c"]["source_nodes"] == ["c"]
    assert result["folded_nodes"] in (["a"], ["b"])


@pytest.mark.parametrize(
    "form", [quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator, "dynamic"]
)
def test_quantised_models_are_probed_and_mapped(profile, tmp_path, form):
    original, quantised = models.save(models.cnn(), tmp_path), tmp_path / "int8.onnx"
    models.quantise(original, quantised, form)
    result = profile(quantised)
    convolutions = [row for row in result["rows"] if "Conv" in row["op"]]
    assert sorted(
        sum(name.startswith(f"/{part}/Conv") for name in row["source_nodes"]) > 0
        for part in ("stem", "block")
        for row in convolutions
    ) == [False, False, True, True]
    assert sorted(row["flops"] for row in convolutions) == [2 * 56 * 56 * 32 * 27, 2 * 56 * 56 * 32 * 32 * 9]
    assert result["mapped_share"] == 1


def test_modules_come_from_the_pytorch_exporters_metadata(profile):
    model = models.chain(["Tanh"], [4])
    helper.set_metadata_props(
        model.graph.node[0], {"pkg.torch.onnx.name_scopes": "['', 'blocks', 'blocks.0.act', 'tanh']"}
    )
    assert list(rows_by(profile(model, "--by", "module"), "module")) == ["blocks/0.act"]


def test_work_matches_hand_calculation_and_is_blank_where_unknown(profile):
    model = from_text(
        """(float[6, 10] x, float[1, 8, 12, 12] image, float[5, 2, 10] steps, int64[3] ids)
            => (float[] product, float[] flipped, float[] grouped, float[] up, float[] state, float[] rows, float[] pairs, int64[] where) {
            product = MatMul(x, w)
            flipped = Gemm<transA = 1>(x, v)
            grouped = Conv<group = 2>(image, kernel)
            up = ConvTranspose(image, kernel)
            state = LSTM<hidden_size = 4>(steps, lstm_w, lstm_r)
            rows = Gather(w, ids)
            pairs = Einsum<equation = "...ij,...kj->...ik">(steps, steps)
            where = NonZero(x) }""",
        w=weights(10, 7),
        v=weights(6, 3),
        kernel=weights(8, 4, 3, 3),
        lstm_w=weights(1, 16, 10),
        lstm_r=weights(1, 16, 4),
    )
    rows = rows_by(profile(model, "--opt-level", "none"), "node")
    assert {name: row["flops"] for name, row in rows.items()} == {
        "product": 2 * 6 * 10 * 7,
        "flipped": 2 * 10 * 6 * 3,
        "grouped": 2 * (8 * 10 * 10) * (4 * 3 * 3),
        "up": 2 * (8 * 12 * 12) * (4 * 3 * 3),
        "state": 2 * 5 * 2 * 16 * (10 + 4),
        "pairs": 2 * 5 * 2 * 2 * 10,
        "rows": None,
        "where": None,
    }
    assert (rows["product"]["bytes"], rows["rows"]["bytes"], rows["where"]["bytes"]) == (
        4 * (60 + 70 + 42),
        2 * 4 * 21 + 24,
        None,
    )


def test_the_roofline_names_what_bounds_each_node(tmp_path):
    model = from_text(
        """(float[512, 512] x, float[4000000] long, float[1] tiny) => (float[] dense, float[] stream, float[] small) {
            dense = MatMul(x, w)  stream = Neg(long)  small = Neg(tiny) }""",
        w=weights(512, 512),
    )
    result = ortprof_json("run", models.save(model, tmp_path), *QUICK, "--by", "node", "--roofline")
    assert {row["node"]: row.get("bound") for row in result["rows"]} == {
        "dense": "compute",
        "stream": "memory",
        "small": "dispatch",
    }


def test_merged_traces_map_the_nodes_of_a_subgraph(tmp_path):
    model = models.loop_with_if()
    trace = traces.record(model, {"x": models.weights(64, 64)}, tmp_path)
    rows = ortprof_json("report", trace, trace, "--model", models.save(model, tmp_path), "--by", "node")[
        "rows"
    ]
    assert [row["mapping"] for row in rows if row["node"] == "activate"] == ["exact", "exact"]


def test_probes_give_the_time_of_operators_of_known_duration(tmp_path):
    model = models.misbehaving("spin-100")
    model.graph.node.append(
        helper.make_node("Misbehave", ["y", "w"], ["z"], "long", domain="test", fault="spin-400")
    )
    model.graph.output[0].name = "z"
    words = ("--runs", 300, "--threads", 1, "--method", "probe", "--by", "node")
    rows = rows_by(ortprof_json("run", models.save(model, tmp_path), *WITH_TEST_OPS, *words), "node")
    # Each spins on the clock, so no noise makes it shorter, and a median stays near that.
    assert 100 <= rows["y"]["median_us"] < 115 and 400 <= rows["long"]["median_us"] < 420


@pytest.mark.parametrize("how", ["probe", "ort", "trace"])
def test_flops_leave_out_the_channels_that_ort_adds(tmp_path, how):
    model = models.from_text(
        """(float[1, 32, 16, 16] x) => (float[] y) {
            a = Conv<pads = [1, 1, 1, 1]>(x, w) b = Conv(x, v) y = Mul(a, b) }""",
        w=models.weights(3, 32, 3, 3),
        v=models.weights(3, 32, 1, 1),
    )
    path = models.save(model, tmp_path)
    if how == "trace":
        result = ortprof_json(
            "report", traces.record(model, {"x": models.weights(1, 32, 16, 16)}, tmp_path), "--model", path
        )
    else:
        result = ortprof_json("run", path, *QUICK, "--method", how)
    rows = rows_by(result, "op")
    assert (rows["Conv"]["flops"], rows["Mul"]["flops"]) == (2 * 3 * 16 * 16 * 32 * (9 + 1), 3 * 16 * 16)


@pytest.mark.parametrize(
    "lengths", ["last = Identity(fifteen)", "sum = ReduceSum<keepdims = 1>(mask) last = Sub(sum, one)"]
)
def test_flops_leave_out_the_empty_slots_of_a_cache(tmp_path, lengths):
    model = models.from_text(
        f"""(float[1, 1, 64] q, float[1, 2, 512, 32] past, int32[16] mask) => (float[] y, float[] keys, float[] values) {{
            {lengths}
            y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(q, q, q, past, past, last, total)
        }}""",
        fifteen=np.array([15], np.int32),
        one=np.array([1], np.int32),
        total=np.array(16, np.int32),
    )
    rows = rows_by(ortprof_json("run", models.save(model, tmp_path), *QUICK), "op")
    assert rows["GroupQueryAttention"]["flops"] == 2 * 2 * 64 * 16
