"""Pauses and cold runs are no node's cost."""

import numpy as np
import pytest
from support import models, traces
from support.command import codes, ortprof, ortprof_json, rows_by
from support.traces import shaped


def report(folder, runs, *words):
    return ortprof_json("report", traces.write(folder, traces.varying(runs)), "--by", "node", *words)


def with_one_pause():
    return [[("big", "MatMul", 100), ("tiny", "Concat", 5001 if run == 7 else 1)] for run in range(11)]


def test_a_pause_stands_apart_with_its_node_and_run(tmp_path):
    result = report(tmp_path, with_one_pause())
    assert [(row["node"], row["self_us"], row["typical_us"]) for row in result["rows"]] == [
        ("big", 100, 100),
        ("tiny", 501, 1),
    ]
    assert result["rows"][0]["share"] == pytest.approx(100 / 111)
    assert result["slow_calls_us"] == 500
    assert result["slow_calls"] == [
        {
            "node": "tiny",
            "op": "Concat",
            "calls": 1,
            "excess_us": 5000,
            "longest_us": 5000,
            "run": 7,
            "runs": [7],
        }
    ]


def test_the_table_still_adds_up(tmp_path):
    trace = traces.write(tmp_path, traces.varying(with_one_pause()))
    text = ortprof("report", trace, "-o", tmp_path / "chart.svg").stdout
    times = {line.split("  ")[-1].strip(): line.split()[0] for line in text.splitlines() if " µs  " in line}
    assert times == {
        "MatMul": "100",
        "Concat": "1.00",
        "(outside nodes)": "10.0",
        "(slow calls)": "500",
        "total": "611",
    }
    assert "tiny +5.00 ms in run 7" in text
    chart = (tmp_path / "chart.svg").read_text()
    assert chart.index(">MatMul<") < chart.index(">Concat<") < chart.index(">(slow calls)<")


def test_by_run_the_slow_run_leads(tmp_path):
    result = report(tmp_path, with_one_pause(), "--by", "run")
    assert (result["rows"][0]["run"], result["rows"][0]["typical_us"], result["slow_calls_us"]) == (
        7,
        5101,
        0,
    )


def test_a_pause_raises_no_finding(tmp_path):
    runs = [[("conv", "Conv", 900), ("turn", "Transpose", 90_000 if run == 5 else 30)] for run in range(20)]
    assert codes(report(tmp_path, runs)["findings"]) == []


def test_a_pause_between_nodes_moves_no_share(tmp_path):
    events = traces.steady([("a", "Add", 90)], runs=9)
    events[-1]["dur"] += 8000
    result = ortprof_json("report", traces.write(tmp_path, events))
    assert (result["outside_nodes_us"], result["typical_outside_nodes_us"]) == (1010, 10)
    assert result["rows"][0]["share"] == pytest.approx(0.9)


@pytest.mark.parametrize("rare", [1, 3])
def test_a_larger_shape_is_no_slow_call(tmp_path, rare):
    runs = [[("mm", "MatMul", 100, shaped(1, 64))]] * 20 + [[("mm", "MatMul", 9000, shaped(90, 64))]] * rare
    assert report(tmp_path, runs)["slow_calls"] == []


def test_a_pause_is_found_where_every_run_has_new_shapes(tmp_path):
    runs = [
        [("attend", "MatMul", 9000 if past == 220 else past, shaped(past, 64))] for past in range(200, 240)
    ]
    (slow,) = report(tmp_path, runs)["slow_calls"]
    assert (slow["runs"], slow["excess_us"]) == ([20], pytest.approx(9000 - 220, abs=30))


def test_time_slices_in_step_with_the_runs_favour_no_node(tmp_path):
    """Each run has two pauses. One of them falls on the same node in two runs of three."""
    runs = [
        [
            (f"n{at}", "Conv", 500 + 3000 * (at == run % 8) + 2000 * (at == 8 and run % 3 > 0))
            for at in range(9)
        ]
        for run in range(60)
    ]
    assert {row["typical_us"] for row in report(tmp_path, runs)["rows"]} == {500}


def test_a_node_that_is_slow_in_most_runs_is_slow(tmp_path):
    runs = [[("a", "Add", 100), ("b", "NonMaxSuppression", 1000 if run % 3 else 10)] for run in range(30)]
    assert report(tmp_path, runs, "--warmup", 0)["rows"][0]["typical_us"] == 670


@pytest.mark.parametrize(
    ("factors", "cold"),
    [
        ([20, 12, 8] + [1] * 17, 3),
        ([9, 9, 1, 1, 1], 2),
        ([9, 9, 1], 2),
        ([9, 1, 9, 1, 1, 1], 1),
        ([9, 1.1, 1, 1, 1], 1),
        ([9, 2, 1, 2, 1, 2, 1, 2, 2], 1),
        ([9, 9], 1),
        ([9], 0),
    ],
)
def test_leading_runs_are_left_out_while_they_are_cold(tmp_path, factors, cold):
    runs = [[("conv", "Conv", int(2000 * factor))] for factor in factors]
    assert report(tmp_path, runs)["runs"]["warmup"] == cold
    assert report(tmp_path, runs, "--warmup", 0)["runs"]["warmup"] == 0


def test_leading_runs_on_larger_shapes_are_not_cold(tmp_path):
    runs = [[("mm", "MatMul", 9000, shaped(90, 64))]] * 4 + [[("mm", "MatMul", 100, shaped(1, 64))]] * 20
    assert report(tmp_path, runs)["runs"]["warmup"] == 1


def test_orts_second_run_is_cold(tmp_path):
    """Its memory plan takes a new block, whose pages are then touched for the first time."""
    model = models.from_text(
        "(float[64, 256, 256] x) => (float y) { a = Neg(x) b = Concat<axis = 0>(a, a) y = ReduceMax<keepdims = 0>(b) }"
    )
    trace = traces.record(model, {"x": np.ones((64, 256, 256), np.float32)}, tmp_path, runs=7)
    latencies = [
        rows_by(ortprof_json("report", trace, "--by", "run", "--warmup", 0), "run")[at]["run_us"]
        for at in range(7)
    ]
    if latencies[1] < 2 * max(latencies[2:]):
        pytest.skip("new pages cost little here, or the machine is too busy to tell")
    assert ortprof_json("report", trace)["runs"]["warmup"] >= 2
