"""Live tensors. Each expected peak is worked out by hand, in units of one tensor of 1 MB."""

import json

import numpy as np
import pytest
from support import models
from support.command import ortprof, ortprof_json, refusal, rows_by
from support.models import from_text
from support.remedies import found

UNIT = 1_000_000
BRIEF = ("--runs", 3, "--warmup", 2, "--threads", 1)


@pytest.fixture
def run(tmp_path):
    def profile(body, *words, signature="(float[250000] x) => (float[] y)", **constants):
        model = models.save(from_text(f"{signature} {{ {body} }}", **constants), tmp_path)
        return ortprof_json("run", model, *BRIEF, *words)

    return profile


def test_the_peak_names_its_node_and_its_tensors(run):
    result = run(
        "a = Sin(x)  b = Cos(a)  wide = Concat<axis = 0>(b, b, b)  c = ReduceSum(wide)  y = Add(a, c)",
        "--by",
        "node",
    )
    memory = result["memory"]
    assert (memory["live_peak_bytes"], memory["peak_node"]) == (5 * UNIT, "wide")
    assert [
        (each["tensor"], each["node"], each["bytes"], each["kept_for"]) for each in memory["at_peak"]
    ] == [
        ("wide", "wide", 3 * UNIT, "c"),
        ("a", "a", UNIT, "y"),
        ("b", "b", UNIT, "wide"),
    ]
    rows = rows_by(result, "node")
    assert [rows["b"][name] for name in ("output_bytes", "at_peak_bytes", "live_bytes")] == [
        UNIT,
        UNIT,
        2 * UNIT,
    ]
    assert sum(memory["held_by"].values()) == pytest.approx(memory["held_rss_bytes"], abs=6)


@pytest.mark.parametrize("method", ["probe", "ort"])
def test_a_view_takes_no_memory_and_keeps_its_tensor_alive(run, method):
    body = (
        "a = Sin(x)  view = Reshape(a, shape)  b = Cos(view)  c = Sin(b)  d = Sub(c, view)  y = ReduceSum(d)"
    )
    memory = run(body, "--method", method, shape=np.array([500, 500]))["memory"]
    assert (memory["live_peak_bytes"], memory["at_peak"][0]["kept_for"]) == (3 * UNIT, "d")


@pytest.mark.parametrize(("op", "units"), [("Tanh", 1), ("Cos", 2)])
def test_an_activation_writes_over_its_input(run, op, units):
    assert run(f"a = Sin(x)  b = {op}(a)  y = ReduceSum(b)")["memory"]["live_peak_bytes"] == pytest.approx(
        units * UNIT, abs=4
    )


def test_a_branch_adds_to_what_waits_outside_it(run):
    body = """a = Sin(x)
        chosen = If(go) <
            then_branch = yes () => (float[] p) { wide = Concat<axis = 0>(a, a, a, a)  p = ReduceSum(wide) },
            else_branch = no () => (float[] q) { q = ReduceSum(a) }>
        y = Add(a, chosen)"""
    memory = run(body, "--value", "go=1", signature="(float[250000] x, bool go) => (float[] y)")["memory"]
    assert memory["live_peak_bytes"] == pytest.approx(5 * UNIT, abs=4)


def test_a_loop_keeps_two_turns_of_its_state(run):
    body = """y = Loop(trips, , x) <body = body (int64 i, bool go, float[250000] h) => (bool again, float[250000] next) {
        again = Identity(go)  next = Sin(h)
    }>"""
    assert run(body, trips=np.array(9))["memory"]["live_peak_bytes"] == pytest.approx(2 * UNIT, abs=4)


def test_the_worst_sample_counts_and_the_growth_is_given(run, tmp_path):
    (tmp_path / "in").mkdir()
    for size in (1000, 9000, 3000):
        np.save(tmp_path / f"in/{size}.npy", np.ones(size, np.float32))
    memory = run(
        "a = Sin(x)  y = Cos(a)", "--input", tmp_path / "in", signature="(float[n] x) => (float[n] y)"
    )["memory"]
    assert (memory["live_peak_bytes"], memory["peak_sample"], memory["bytes_per_input_element"]) == (
        72_000,
        "9000.npy",
        8,
    )


def test_weights_are_told_from_prepacked_ones(run):
    body = "a = MatMul(x, w)  y = Mul(a, scale)"
    held = run(
        body,
        signature="(float[4, 500] x) => (float[] y)",
        w=models.weights(500, 500),
        scale=models.weights(4, 500),
    )["memory"]["held_by"]
    assert (held["prepacked"], held["weights"]) == (UNIT, 8000)


def test_modules_show_memory_and_a_saved_profile_keeps_it(tmp_path):
    saved = tmp_path / "p.trace.json"
    before = ortprof_json("run", models.save(models.mlp(), tmp_path), *BRIEF, "-o", saved)
    after = ortprof_json("report", saved, "--by", "module", "--sort", "memory")
    assert after["memory"] == before["memory"]
    assert (after["rows"][0]["module"], after["rows"][0]["at_peak_bytes"]) == ("fc1", 32 * 256 * 4)
    assert "Kept for" in ortprof("report", saved, "--sort", "memory").stdout


def test_the_finding_measures_each_remedy(run):
    result = run(
        "a = Expand(x, size)  b = Sin(a)  y = ReduceSum(b)", "--verify", size=np.array([50, 250_000])
    )
    finding = found(result, "memory-held")
    assert finding["peak_bytes_saved"] > 50 * UNIT
    flags = {finding["flags"], *(other["flags"] for other in finding["alternatives"])}
    assert {
        "--no-memory-pattern",
        "--no-arena",
        "--no-memory-pattern --config arena.extend_strategy=1",
    } < flags
    assert all("peak_bytes_saved" in other for other in finding["alternatives"])


def test_viewers_get_each_source_node_once(tmp_path):
    model = models.save(models.cnn(), tmp_path)
    files = tmp_path / "x.explorer.json", tmp_path / "x.netron.json"
    result = ortprof_json("run", model, *BRIEF, "--by", "node", "-o", files[0], "-o", files[1])
    explorer, netron = (json.loads(file.read_text()) for file in files)
    values = {node: entry["value"] for node, entry in explorer["results"].items()}
    assert (
        set(values) <= {node.name for node in models.cnn().graph.node}
        and "/stem/BatchNormalization" in values
    )
    assert sum(values.values()) == pytest.approx(sum(row["typical_us"] for row in result["rows"]), rel=1e-4)
    assert netron["signature"] == "netron:attachment" and {entry["kind"] for entry in netron["metrics"]} == {
        "node"
    }
    assert {
        entry["target"]: entry["value"] for entry in netron["metrics"] if entry["name"] == "time (µs)"
    } == values

    ortprof("diff", model, "--accuracy", *BRIEF, "-o", files[0], "-o", files[1])
    assert json.loads(files[0].read_text())["name"] == "own error (%)"
    assert "B's time less A's (µs)" in {
        entry["name"] for entry in json.loads(files[1].read_text())["metrics"]
    }
    assert "graph viewer" in refusal("tune", model, "-o", files[0], status=2)
