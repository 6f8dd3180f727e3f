"""Many sets of inputs, which take turns."""

import csv

import numpy as np
import pytest
from support import models
from support.command import codes, ortprof, ortprof_json, refusal, rows_by

ROWS = [1, 8, 2048]


@pytest.fixture
def model(tmp_path):
    graph = "(float[rows, 64] x) => (float[rows, 64] y) { y = MatMul(x, w) }"
    return models.save(models.from_text(graph, w=models.weights(64, 64)), tmp_path)


@pytest.fixture
def requests(tmp_path):
    folder = tmp_path / "requests"
    folder.mkdir()
    for number, rows in enumerate(ROWS):
        np.save(folder / f"{number}.npy", models.weights(rows, 64))
    return folder


def order_of(file):
    with file.open() as lines:
        return [run for run in csv.DictReader(lines) if run["role"] == "counted"]


@pytest.mark.parametrize("method", ["probe", "ort"])
def test_each_sample_has_its_own_shapes_and_work(model, requests, method):
    result = ortprof_json(
        "run", model, "--input", requests, "--by", "sample", "--runs", 30, "--threads", 1, "--method", method
    )
    rows = rows_by(result, "sample")
    assert {name: row["flops"] for name, row in rows.items()} == {
        f"{at}.npy": 2 * size * 64 * 64 for at, size in enumerate(ROWS)
    }
    assert [row["runs"] for row in rows.values()] == [10, 10, 10]
    assert result["rows"][0]["shapes"] == ["2048x64"]
    assert (result["inputs"][0]["smallest"], result["inputs"][0]["largest"]) == ([1, 64], [2048, 64])
    assert result["sessions"][0]["distinct_shapes"] == 3


def test_repeated_files_take_turns(model, requests, tmp_path):
    files = [requests / "0.npy", requests / "2.npy"]
    ortprof(
        "run", model, "--input", files[0], "--input", files[1], "--runs", 6, "-o", tmp_path / "a.runs.csv"
    )
    assert [run["sample"] for run in order_of(tmp_path / "a.runs.csv")] == [*map(str, files)] * 3


def test_both_sides_of_a_diff_get_one_order(model, requests, tmp_path):
    ortprof("diff", model, "--b=--no-arena", "--input", requests, "--runs", 30, "-o", tmp_path / "a.runs.csv")
    runs = order_of(tmp_path / "a.runs.csv")
    for side in "ab":
        assert [run["sample"] for run in runs if run["side"] == side] == ["0.npy", "1.npy", "2.npy"] * 10


def test_outputs_are_compared_on_every_sample(tmp_path):
    for number, value in enumerate([1, 2, -3]):
        np.savez(tmp_path / f"{number}.npz", x=np.full(4, value, np.float32))
    sides = [
        models.save(
            models.from_text(f"(float[4] x) => (float[4] y) {{ y = {op}(x) }}"), tmp_path, f"{op}.onnx"
        )
        for op in ("Abs", "Relu")
    ]
    result = ortprof_json("diff", *sides, "--input", tmp_path, "--runs", 15)
    assert result["outputs"][0]["error"] == pytest.approx(3 / 14**0.5)
    assert "outputs-differ" in codes(result["notes"])


def test_tune_fixes_no_size_that_varies(model, requests):
    result = ortprof_json("tune", model, "--input", requests, "--budget", 3)
    assert result["trials"]
    assert not [
        trial for trial in result["trials"] if "--fix-dim" in trial["flags"] or trial["status"] == "failed"
    ]


def test_a_sample_that_does_not_fit_is_named(model, requests):
    np.save(requests / "odd.npy", models.weights(4, 63))
    assert "odd.npy" in refusal("run", model, "--input", requests)


def test_fewer_runs_than_samples_spread_over_them(model, tmp_path):
    for number in range(100):
        np.save(tmp_path / f"{number}.npy", models.weights(number + 1, 64))
    result = ortprof_json("run", model, "--input", tmp_path, "--runs", 4)
    assert {sample["sample"] for sample in result["samples"]} == {"0.npy", "25.npy", "50.npy", "75.npy"}
    assert "samples-left-out" in codes(result["notes"])


def test_samples_survive_saving_and_are_plotted(model, requests, tmp_path):
    saved, chart = tmp_path / "a.trace.json", tmp_path / "a.svg"
    result = ortprof_json(
        "run", model, "--input", requests, "--runs", 9, "--by", "sample", "-o", saved, "-o", chart
    )
    assert ortprof_json("report", saved, "--by", "sample") == result
    assert "latency against input size" in chart.read_text()


def test_no_sample_is_dropped_or_mistaken_for_another(model, requests, tmp_path):
    np.savez(tmp_path / "a.npz", x=models.weights(5, 64))
    other = tmp_path / "other"
    other.mkdir()
    np.save(other / "0.npy", models.weights(1, 64))
    result = ortprof_json(
        "run", model, "--input", requests, "--input", other, "--input", tmp_path / "a.npz", "--runs", 5
    )
    assert len({sample["sample"] for sample in result["samples"]}) == 5
    (requests / "odd").mkdir()
    np.save(requests / "odd/X.npy", models.weights(1, 64))
    assert "odd" in refusal("run", model, "--input", requests)


def test_samples_that_run_once_still_show_their_noise(model, tmp_path):
    for number in range(10):
        np.save(tmp_path / f"{number}.npy", models.weights(2**number, 64))
    low, high = ortprof_json("diff", model, model, "--input", tmp_path, "--runs", 10, "--method", "none")[
        "ratio_interval"
    ]
    assert high > low * 1.0001
