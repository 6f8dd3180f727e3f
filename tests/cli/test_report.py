"""The figures of `ortprof report`."""

import json
from collections import Counter

import numpy as np
import onnxruntime as ort
import pytest
from support import models, traces
from support.command import codes, ortprof, ortprof_json, refusal, rows_by
from support.traces import event, executor, node, run

X = {"x": np.ones((64, 64), np.float32)}


def nested_run(start, scale=1):
    """100 µs: Relu 10, then a Loop of 70 whose two MatMul calls take 20 each. 20 are outside nodes."""
    at = lambda offset: start + offset * scale  # noqa: E731
    return [
        event("Node", "/pre/Relu_fence_before", at(4), 0, op_name="Relu"),
        node("/pre/Relu", "Relu", at(5), 10 * scale),
        node("/rnn/cell/MatMul", "MatMul", at(22), 20 * scale),
        executor(at(21), 22 * scale),
        node("/rnn/cell/MatMul", "MatMul", at(52), 20 * scale),
        executor(at(51), 22 * scale),
        node("/rnn/Loop", "Loop", at(20), 70 * scale),
        executor(at(2), 95 * scale),
        run(start, 100 * scale),
    ]


@pytest.fixture
def trace(tmp_path):
    startup = [
        event("Session", "model_loading_uri", 0, 30),
        event("Session", "session_initialization", 40, 50),
    ]
    return traces.write(tmp_path, startup + nested_run(1000, 9) + nested_run(3000) + nested_run(4000, 3))


def test_time_in_a_loop_counts_once_and_fences_are_not_calls(trace):
    result = ortprof_json("report", trace)
    assert result["runs"] == {"complete": 3, "warmup": 1, "counted": 2, "incomplete": 0}
    assert result["startup_us"] == {"load": 30, "init": 50, "first_run": 900}
    assert result["latency_us"]["mean"] == 200
    assert result["outside_nodes_us"] == 40
    assert [(r["op"], r["nodes"], r["calls_per_run"], r["self_us"], r["share"]) for r in result["rows"]] == [
        ("MatMul", 1, 2, 80, 0.4),
        ("Loop", 1, 1, 60, 0.3),
        ("Relu", 1, 1, 20, 0.1),
    ]


def test_a_node_has_its_median_spread_and_parent(trace):
    row = rows_by(ortprof_json("report", trace, "--by", "node", "--warmup", 0), "node")["/rnn/cell/MatMul"]
    assert (row["op"], row["parent"], row["median_us"]) == ("MatMul", "/rnn/Loop", 120)
    assert row["stddev_us"] == pytest.approx(np.std([360, 40, 120], ddof=1))


@pytest.mark.parametrize(
    ("words", "mean"),
    [
        (["--run", "last"], 300),
        (["--run", "0"], 900),
        (["--run", "0:2"], 500),
        (["--run=-2:"], 200),
        (["--warmup", "2"], 300),
    ],
)
def test_runs_can_be_picked(trace, words, mean):
    assert ortprof_json("report", trace, *words)["latency_us"]["mean"] == mean


def test_picking_no_run_is_refused(trace):
    assert "3 complete runs" in refusal("report", trace, "--warmup", 3)
    assert "--run" in refusal("report", trace, "--run", "x", status=2)


def test_views(trace):
    def figures(*words):
        result = ortprof_json("report", trace, *words)
        return {tuple(row[key] for key in result["by"]): row["self_us"] for row in result["rows"]}

    assert figures("--by", "module") == {("rnn/cell",): 80, ("rnn",): 60, ("pre",): 20}
    assert figures("--by", "module", "--depth", 1) == {("rnn",): 140, ("pre",): 20}
    assert figures("--by", "run") == {(1,): 80, (2,): 240}
    assert figures("--by", "provider,op")["CPUExecutionProvider", "Loop"] == 60
    assert figures("-g", "args.op_name") == figures("-g", "args", "op_name") == figures()
    assert figures("--group_by", "name", "args.op_name") == figures("--by", "node,op")


def test_a_real_loop_agrees_with_a_plain_script(tmp_path):
    path = traces.record(models.loop_with_if(), X, tmp_path, runs=5)
    events = json.loads(path.read_text())
    total = Counter()
    for each in events:
        total[each["args"].get("op_name") or each["name"]] += each["dur"] / 5
    result = ortprof_json("report", path, "--warmup", 0)
    rows = rows_by(result, "op")
    assert {op: row["calls_per_run"] for op, row in rows.items() if op in ("Loop", "If", "Tanh")} == {
        "Loop": 1,
        "If": 6,
        "Tanh": 3,
    }
    assert rows["MatMul"]["self_us"] == pytest.approx(total["MatMul"])
    assert rows["If"]["self_us"] == pytest.approx(total["If"] - total["Tanh"] - total["Sigmoid"])
    assert sum(row["self_us"] for row in rows.values()) == pytest.approx(total["Loop"])
    assert result["outside_nodes_us"] == pytest.approx(total["model_run"] - total["Loop"])


def test_real_shapes_pool_use_and_memory(tmp_path):
    feeds = [{"image": np.ones((1, 3, side, side), np.float32)} for side in (64, 256)]
    level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    path = traces.record(
        models.cnn(), feeds, tmp_path, intra_op_num_threads=2, graph_optimization_level=level
    )
    result = ortprof_json("report", path, "--by", "node,shape", "--warmup", 0)
    relus = {row["shape"]: row["calls_per_run"] for row in result["rows"] if row["node"] == "/stem/Relu"}
    assert relus == {f"float[1,32,{n},{n}] -> float[1,32,{n},{n}]": 0.5 for n in (16, 64)}
    uses_pool = {row["node"]: row["uses_pool"] for row in result["rows"]}
    assert uses_pool["/block/Conv"] and not uses_pool["/head/Flatten"]
    assert result["thread_pool"]["threads"] == 2
    peaks = [int(e["args"].get("mem_in_use_peak", 0)) for e in json.loads(path.read_text())]
    (arena,) = result["arenas"]
    assert arena["peak_bytes"] == max(peaks)


def test_the_first_node_is_not_blamed_for_the_weights(tmp_path):
    def memory(peak, added):
        return {"mem_in_use_peak": str(peak), "mem_in_use_delta": str(added), "mem_arena_held": "9000"}

    nodes = [("a", "Shape", 1, memory(5010, 10)), ("b", "Conv", 1, memory(5310, 100))]
    (arena,) = ortprof_json("report", traces.write(tmp_path, traces.steady(nodes, runs=1)))["arenas"]
    assert arena["raised_by"] == [{"node": "b", "bytes": 300}, {"node": "a", "bytes": 10}]


def test_another_callers_unfinished_run_is_not_adopted(tmp_path):
    events = [node("a", "Add", 1, 5, thread=2), node("a", "Add", 2, 5), run(0, 10)]
    result = ortprof_json("report", traces.write(tmp_path, events))
    assert (result["rows"][0]["calls_per_run"], result["runs"]["incomplete"]) == (1, 1)


@pytest.mark.parametrize("thread", [1, 2])
def test_parallel_mode_ties_pool_threads_to_their_run_and_overlap_counts_once(tmp_path, thread):
    events = [node("a", "Add", 10, 40, thread), node("b", "Mul", 30, 40, thread=3), run(0, 100)]
    result = ortprof_json("report", traces.write(tmp_path, events))
    assert [row["self_us"] for row in result["rows"]] == [40, 40]
    assert result["outside_nodes_us"] == 40


def test_equal_names_in_different_graphs_stay_apart(tmp_path):
    events = [
        node("n", "Add", 1, 5),
        node("n", "Add", 12, 7),
        executor(11, 9),
        node("if", "If", 10, 12),
        run(0, 30),
    ]
    rows = ortprof_json("report", traces.write(tmp_path, events), "--by", "node")["rows"]
    assert {row.get("parent"): row["self_us"] for row in rows if row["node"] == "n"} == {None: 5, "if": 7}


def test_a_folder_merges_with_each_traces_own_warmup(tmp_path):
    traces.write(tmp_path, nested_run(0, 9) + nested_run(1000), "a.json")
    traces.write(tmp_path, nested_run(0, 9) + nested_run(1000, 3), "b.json")
    (tmp_path / "config.json").write_text('{"hidden_size": 4}')
    result = ortprof_json("report", tmp_path)
    assert (result["runs"]["warmup"], result["latency_us"]["mean"]) == (2, 200)
    assert codes(result["notes"]) == ["skipped-file"]
    other = traces.write(tmp_path, traces.steady([("x", "Conv", 5)]), "c.json")
    assert "different-models" in codes(ortprof_json("report", tmp_path / "a.json", other)["notes"])


def test_a_model_adds_sources_and_work_to_a_trace(tmp_path):
    path = traces.record(models.cnn(), {"image": np.ones((1, 3, 64, 64), np.float32)}, tmp_path)
    rows = ortprof_json("report", path, "--model", models.save(models.cnn(), tmp_path), "--by", "node")[
        "rows"
    ]
    (block,) = [row for row in rows if "/block/Conv" in row["source_nodes"]]
    assert block["flops"] == 2 * 16 * 16 * 32 * 32 * 9
    assert "no node of the trace" in refusal("report", path, "--model", models.save(models.mlp(), tmp_path))


def test_needs_no_runtime(trace):
    assert "MatMul" in ortprof("report", trace, env={"ORTPROF_RUNTIME": "/nowhere", "PATH": ""}).stdout
