"""`ortprof diff`. Live verdicts are tested only where no noise could turn them."""

import random

import pytest
from support import models, traces
from support.command import QUICK, codes, ortprof, ortprof_json, refusal, rows_by


def noisy_trace(folder, name, costs, seed, noise=0.01):
    """60 runs of nodes that take `costs` µs, give or take `noise`."""
    dice, events, now = random.Random(seed), [], 0
    for _ in range(60):
        start = now
        for node, cost in costs.items():
            duration = round(dice.gauss(cost, noise * cost))
            events.append(traces.node(node, node.rstrip("0123456789"), now, duration))
            now += duration
        events.append(traces.run(start, now - start))
        now += 10
    return traces.write(folder, events, name)


def test_a_change_is_found_sized_and_placed(tmp_path):
    a = noisy_trace(tmp_path, "a.json", {"Conv1": 5000, "Conv2": 3000, "Relu": 1000, "Pad": 1000}, 1)
    b = noisy_trace(tmp_path, "b.json", {"Conv1": 5000, "Conv2": 6000, "Relu": 500, "Cast": 500}, 2)
    result = ortprof_json("diff", a, b, "--by", "node")
    low, high = result["ratio_interval"]
    assert (result["verdict"], 1.19 < low < result["ratio"] < high < 1.21) == ("slower", True)
    assert {row["node"]: row["status"] for row in result["rows"]} == {
        "Conv2": "slower",
        "Pad": "removed",
        "Relu": "faster",
        "Cast": "added",
        "Conv1": "same",
    }
    assert [row["node"] for row in result["rows"][:2]] == ["Conv2", "Pad"]
    assert (
        result["rows"][0]["a_us"]
        == rows_by(ortprof_json("report", a, "--by", "node"), "node")["Conv2"]["self_us"]
    )
    assert ortprof_json("diff", b, a)["verdict"] == "faster"
    assert (
        "**B is slower than A"
        in ortprof("diff", a, b, "--format", "md", "--fail-if-slower", "15%", status=3).stdout
    )
    ortprof("diff", a, b, "--fail-if-slower", "25%")


def test_noise_alone_flags_none_of_many_nodes(tmp_path):
    costs = {f"Add{n}": 1000 for n in range(500)}
    result = ortprof_json(
        "diff", *(noisy_trace(tmp_path, f"{seed}.json", costs, seed, 0.2) for seed in (1, 2)), "--by", "node"
    )
    assert (result["verdict"], {row["status"] for row in result["rows"]}) == ("same", {"same"})


def test_too_much_noise_is_inconclusive_and_trips_no_gate(tmp_path):
    sides = [noisy_trace(tmp_path, f"{cost}.json", {"Add": cost}, cost, 0.25) for cost in (1000, 1030)]
    result = ortprof_json("diff", *sides, "--fail-if-slower", "1%")
    assert (result["verdict"], result["more_sampling"] >= 2) == ("inconclusive", True)


def test_renamed_nodes_match_by_operator_and_order(tmp_path):
    a, b = (noisy_trace(tmp_path, f"{n}.json", {f"Add{n}": 1000, f"Add{n + 1}": 1000 * n}, n) for n in (1, 3))
    rows = ortprof_json("diff", a, b, "--by", "node")["rows"]
    assert [(row["a_nodes"], row["b_nodes"], row["status"]) for row in rows] == [
        (["Add2"], ["Add4"], "slower"),
        (["Add1"], ["Add3"], "same"),
    ]


def test_an_added_node_does_not_shift_the_unnamed_ones(tmp_path):
    def unnamed(name, *steps):
        nodes = [(f"{op}_{at}", op, us, {"node_index": str(at)}) for at, (op, us) in enumerate(steps)]
        return traces.write(tmp_path, traces.steady(nodes, runs=20), name)

    relus = [("Relu", 100), ("Relu", 900), ("Relu", 300)]
    rows = ortprof_json(
        "diff", unnamed("a.json", *relus), unnamed("b.json", ("Add", 50), *relus), "--by", "node"
    )["rows"]
    assert [row["status"] for row in rows] == ["added", "same", "same", "same"]


def test_live_sides_share_inputs_and_a_fusion_is_one_row(tmp_path):
    result = ortprof_json(
        "diff", models.save(models.cnn(), tmp_path), *QUICK, "--a", "--opt-level none", "--by", "node"
    )
    assert (result["a"]["flags"], result["b"]["flags"]) == (
        ["--threads", "1", "--opt-level", "none"],
        ["--threads", "1"],
    )
    assert (result["a"]["runs"]["counted"], result["sample_kind"], result["a"]["samples"] >= 5) == (
        10,
        "processes",
        True,
    )
    (stem,) = [row for row in result["rows"] if "/stem/Conv" in row["a_nodes"]]
    assert (stem["a_nodes"], len(stem["b_nodes"])) == (
        ["/stem/Conv", "/stem/BatchNormalization", "/stem/Relu"],
        1,
    )
    assert [row["status"] for row in result["rows"] if row["op"] in ("Identity", "ReorderOutput")] in (
        ["added", "removed"],
        ["removed", "added"],
    )
    assert result["outputs"][0]["max_rel_error"] < 1e-4


def test_much_more_work_is_slower_and_different_answers_are_flagged(tmp_path):
    small, large = (models.save(models.mlp(hidden), tmp_path, f"{hidden}.onnx") for hidden in (64, 4096))
    result = ortprof_json(
        "diff", small, large, "--time", 0.3, "--threads", 1, "--fail-if-slower", "50%", status=3
    )
    assert (result["verdict"], result["rows"][0]["op"]) == ("slower", "MatMul")
    assert "outputs-differ" in codes(result["notes"])


def test_sides_are_made_comparable(tmp_path):
    words = ("diff", models.save(models.encoder(), tmp_path), "--runs", 2, "--threads", 1)
    result = ortprof_json(*words, "--b", "--fix-dim sequence=16 --parallel 2")
    assert [(result[side]["inputs"][0]["shape"], result[side]["profile"]["method"]) for side in "ab"] == [
        ([1, 16], "ort")
    ] * 2


def test_output_errors_match_hand_calculation(tmp_path):
    sides = [models.save(models.chain([op], [2]), tmp_path, f"{op}.onnx") for op in ("Abs", "Relu")]
    (output,) = ortprof_json("diff", *sides, "--runs", 2, "--method", "none", "--value", "t0=3,-4")["outputs"]
    assert (output["max_abs_error"], output["max_rel_error"], output["cosine"]) == pytest.approx((4, 1, 0.6))


def test_a_profiled_latency_never_meets_an_unprofiled_one(tmp_path):
    model, trace, saved = models.save(models.mlp(), tmp_path), tmp_path / "t.json", tmp_path / "s.trace.json"
    ortprof("run", model, *QUICK, "--save-trace", trace, "-o", saved)
    live = ortprof_json("diff", trace, model, *QUICK)
    assert (live["b"]["profile"]["method"], "profiled-latency" in codes(live["notes"])) == ("ort", True)
    mixed = ortprof_json("diff", trace, saved)
    assert (mixed["verdict"], mixed["ratio"], "different-methods" in codes(mixed["notes"])) == (
        "inconclusive",
        None,
        True,
    )
    assert ortprof_json("diff", saved, model, *QUICK)["b"]["profile"]["method"] == "probe"


def test_kernels_of_the_warm_up_alone_are_refused(tmp_path):
    events = [*traces.cuda(runs=1), traces.node("conv", "Conv", 2010, 20), traces.run(2000, 500)]
    trace = traces.write(tmp_path, events)
    assert "the counted runs have none" in refusal("diff", trace, trace, "--by", "kernel")


def test_both_sides_of_a_saved_diff_leave_out_the_same_runs(tmp_path):
    trace, saved = noisy_trace(tmp_path, "a.json", {"Add": 1000}, 1), tmp_path / "d.trace.json"
    ortprof("diff", trace, trace, "-o", saved)
    result = ortprof_json("diff", saved, "--warmup", 10)
    assert ([result[side]["runs"]["counted"] for side in "ab"], result["ratio"]) == ([50, 50], 1)


def test_a_nodes_shapes_stay_apart(tmp_path):
    calls = [("n", "Add", us, {"input_type_shape": [{"float": [us]}]}) for us in (500, 50)]
    trace = traces.write(tmp_path, traces.steady(calls))
    rows = ortprof_json("diff", trace, trace, "--by", "node,shape")["rows"]
    assert {row["shape"]: row["a_us"] for row in rows} == {"float[500]": 500, "float[50]": 50}


def test_rows_filter_and_sort_as_in_a_report(tmp_path):
    def side(name, us):
        calls = [("big", "Conv", 900), ("moved", "Add", us), *[("often", "Mul", 5)] * 3]
        return traces.write(tmp_path, traces.steady(calls), name)

    words = ("diff", side("a.json", 100), side("b.json", 200), "--by", "node")
    first = [ortprof_json(*words, "--sort", key)["rows"][0]["node"] for key in ("time", "self", "calls")]
    assert first == ["moved", "big", "often"]
    shown = ortprof(*words, "--filter", "Conv").stdout
    assert ("big" in shown, "moved" in shown, "~ is within" in shown) == (True, False, True)


def test_an_output_that_only_b_has_is_a_difference(tmp_path):
    a = models.from_text("(float[2] x) => (float[2] y) { y = Abs(x) }")
    b = models.from_text("(float[2] x) => (float[2] y, float[2] z) { y = Abs(x) z = Neg(x) }")
    sides = models.save(a, tmp_path, "a.onnx"), models.save(b, tmp_path, "b.onnx")
    outputs = ortprof_json("diff", *sides, "--runs", 2, "--method", "none")["outputs"]
    assert [output.get("mismatch") for output in outputs] == [None, "only side B has it"]
