"""`diff` where a side is a trace or a saved profile."""

import csv
import io

import numpy as np
import pytest
from support import models, traces
from support.command import QUICK, codes, ortprof, ortprof_json, refusal
from support.traces import shaped


def test_pauses_on_one_side_hide_no_slowdown(tmp_path):
    a = [[("mm", "MatMul", 400 + run % 5 + 4000 * (run % 12 == 8))] for run in range(51)]
    b = [[("mm", "MatMul", 482 + run % 5)] for run in range(51)]
    sides = [
        traces.write(tmp_path, traces.varying(runs), name) for runs, name in ((a, "a.json"), (b, "b.json"))
    ]
    result = ortprof_json("diff", *sides, "--fail-if-slower", "5%", status=3)
    assert (result["verdict"], result["rows"][0]["status"]) == ("slower", "slower")
    assert result["ratio"] == pytest.approx(494 / 412, abs=0.005)


def tokens(*shape):
    return dict.fromkeys(("input_ids", "attention_mask", "token_type_ids"), np.ones(shape, np.int64))


def unnamed_sizes():
    return models.from_text("(float[?, ?] x) => (float[] y) { a = Tanh(x) y = Softmax(a) }")


@pytest.mark.parametrize(
    ("model", "feeds"),
    [
        (models.cnn(), {"image": np.ones((3, 3, 40, 56), np.float32)}),
        (models.encoder(), tokens(2, 50)),
        (unnamed_sizes(), {"x": np.ones((7, 9), np.float32)}),
    ],
    ids=["blocked", "tokens", "unnamed"],
)
def test_a_model_runs_at_the_recorded_shapes(tmp_path, model, feeds):
    path, saved = models.save(model, tmp_path), tmp_path / "saved.trace.json"
    shapes = [word for name, array in feeds.items() for word in ("--shape", f"{name}={list(array.shape)}")]
    ortprof("run", path, *QUICK, *shapes, "-o", saved)
    for recording in (traces.record(model, feeds, tmp_path), saved):
        result = ortprof_json("diff", recording, path, *QUICK)
        assert {each["name"]: tuple(each["shape"]) for each in result["b"]["inputs"]} == {
            name: array.shape for name, array in feeds.items()
        }
        assert "different-inputs" not in codes(result["notes"])


def test_a_model_runs_with_a_traces_threads_unless_told(tmp_path):
    path = models.save(models.mlp(), tmp_path)
    trace = traces.record(models.mlp(), {"x": models.weights(32, 128)}, tmp_path)
    assert [
        ortprof_json("diff", trace, path, "--runs", 3, *words)["b"]["threads"]
        for words in ((), ("--threads", 2))
    ] == [1, 2]


def test_a_model_with_other_names_runs_at_the_recorded_shapes(tmp_path):
    trace = traces.record(unnamed_sizes(), {"x": np.ones((7, 9), np.float32)}, tmp_path)
    other = models.from_text("(float[n, 9] pixels) => (float[] out) { out = Exp(pixels) }")
    assert ortprof_json("diff", trace, models.save(other, tmp_path), *QUICK)["b"]["inputs"][0]["shape"] == [
        7,
        9,
    ]


@pytest.mark.parametrize("name", ["mm", "renamed"])
def test_traces_of_other_shapes_are_not_judged(tmp_path, name):
    a = traces.write(tmp_path, traces.steady([("mm", "MatMul", 100, shaped(1, 64))], 20), "a.json")
    b = traces.write(tmp_path, traces.steady([(name, "MatMul", 900, shaped(64, 64))], 20), "b.json")
    done = ortprof("diff", a, b, "--fail-if-slower", "5%", status=1)
    assert "1x64 against 64x64" in done.stderr and "cannot be judged" in done.stderr
    result = ortprof_json("diff", a, b)
    assert (result["verdict"], "different-inputs" in codes(result["notes"])) == ("inconclusive", True)


def test_saved_profiles_of_other_shapes_are_not_judged(tmp_path):
    model = models.save(unnamed_sizes(), tmp_path)
    for rows in (1, 512):
        ortprof("run", model, *QUICK, "--shape", f"x={rows}x64", "-o", tmp_path / f"{rows}.trace.json")
    ortprof("diff", "1.trace.json", "512.trace.json", "--fail-if-slower", "5%", status=1, cwd=tmp_path)


def test_a_wider_model_on_the_same_inputs_is_judged(tmp_path):
    sides = [
        traces.record(models.mlp(hidden), {"x": models.weights(32, 128)}, tmp_path) for hidden in (64, 96)
    ]
    assert "different-inputs" not in codes(ortprof_json("diff", *sides)["notes"])


def test_options_that_a_recording_cannot_follow_are_not_ignored(tmp_path):
    model, saved = models.save(models.mlp(), tmp_path), tmp_path / "saved.trace.json"
    ortprof("run", model, *QUICK, "-o", saved)
    assert "Leave out --model" in refusal("report", saved, "--model", model)
    for words in (("report", saved), ("diff", saved, saved)):
        assert "Leave out --warmup" in refusal(*words, "--warmup", 3)
    assert "Leave out --warmup" in refusal("diff", saved, model, "--a", "--warmup 3")
    assert "no effect on it: --threads 2" in ortprof("diff", saved, saved, "--threads", 2).stderr
    assert "no effect" not in ortprof("diff", saved, model, *QUICK).stderr


def test_a_negative_interval_is_two_numbers_in_csv(tmp_path):
    sides = [traces.write(tmp_path, traces.steady([("a", "Add", us)], 20), f"{us}.json") for us in (90, 40)]
    (row,) = csv.DictReader(io.StringIO(ortprof("diff", *sides, "--csv").stdout))
    assert [float(number) for number in row["change_interval"].split()] == [-50, -50]
