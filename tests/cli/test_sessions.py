"""Sessions and phases stay apart, and results take names."""

import shutil

import pytest
from support import models, traces
from support.command import QUICK, ortprof, ortprof_json, refusal, rows_by


def started(events):
    return [
        traces.event("Session", "model_loading_uri", 0, 5),
        traces.event("Session", "session_initialization", 10, 20),
        *events,
    ]


ENCODER = started(traces.steady([("proj", "MatMul", 50_000), ("conv", "Conv", 1000)], runs=2))
DECODER = started(traces.steady([("proj", "MatMul", 500), ("pick", "Gather", 100)], runs=11))


def generation(prompt_us=8000, step_us=100, steps=20):
    def step(tokens, us):
        return [
            ("proj", "MatMul", us, traces.shaped(1, tokens, 64)),
            ("attend", "Softmax", 10, traces.shaped(1, tokens, 64)),
        ]

    return traces.varying([step(200, prompt_us), *[step(1, step_us)] * steps])


@pytest.fixture
def files(tmp_path):
    return [traces.write(tmp_path, ENCODER, "encoder.json"), traces.write(tmp_path, DECODER, "decoder.json")]


def test_a_joined_file_that_was_sorted_by_time_still_has_two_sessions(tmp_path):
    later = [
        {**event, "ts": event["ts"] + 200_000 * (event["ts"] >= 1000)}
        for event in started(traces.steady([("b", "Mul", 7)]))
    ]
    events = sorted(ENCODER + later, key=lambda event: event["ts"])
    assert len(ortprof_json("report", traces.write(tmp_path, events))["sessions"]) == 2


@pytest.mark.parametrize("is_joined", [False, True])
def test_two_models_are_never_averaged(files, tmp_path, is_joined):
    given = [traces.write(tmp_path, ENCODER + DECODER, "joined.json")] if is_joined else files
    result = ortprof_json("report", *given, "--by", "node")
    assert [(session["runs"], session["latency_us"]["median"]) for session in result["sessions"]] == [
        (1, 51_010),
        (10, 610),
    ]
    assert [row["self_us"] for row in result["rows"] if row["node"] == "proj"] == [50_000, 500]
    assert result["rows"][0]["share"] == pytest.approx(50_000 / (51_010 + 10 * 610))
    assert [part["rows"][0]["share"] for part in result["parts"]] == pytest.approx(
        [50_000 / 51_010, 500 / 610]
    )


def test_text_has_a_table_of_sessions_then_rows_for_each(files):
    text = ortprof("report", *files).stdout
    assert text.index("Session") < text.index("Conv") < text.index("Gather")
    assert text.count("median") == 2


def test_one_session_can_be_picked(files):
    assert list(rows_by(ortprof_json("report", *files, "--session", "decoder"), "op")) == ["MatMul", "Gather"]
    assert "encoder" in refusal("report", *files, "--session", "other")


def test_traces_of_one_model_are_one_session(tmp_path):
    result = ortprof_json(
        "report",
        *[
            traces.write(tmp_path, started(traces.steady([("a", "Add", us)])), f"{us}.json")
            for us in (10, 12)
        ],
    )
    assert [(session["created"], session["runs"]) for session in result["sessions"]] == [(2, 4)]


def test_a_prompt_is_prefill_and_no_warm_up(tmp_path):
    result = ortprof_json("report", traces.write(tmp_path, generation()))
    assert {phase["name"]: phase["latency_us"]["median"] for phase in result["phases"]} == {
        "prefill": 8020,
        "decode": 120,
    }
    assert {row["phase"]: row["self_us"] for row in result["rows"] if row["op"] == "MatMul"} == {
        "prefill": 8000,
        "decode": 100,
    }


def test_a_diff_has_rows_for_each_phase(tmp_path):
    sides = [traces.write(tmp_path, generation(step_us=us), f"{us}.json") for us in (100, 150)]
    rows = [row for row in ortprof_json("diff", *sides)["rows"] if row["op"] == "MatMul"]
    assert {row["phase"]: row["change_us"] for row in rows} == {"prefill": 0, "decode": 50}


def test_sessions_survive_saving(files, tmp_path):
    result = ortprof_json(
        "report",
        *files,
        "--title",
        "Speech",
        "-o",
        tmp_path / "a.trace.json",
        "-o",
        tmp_path / "a.html",
        "-o",
        tmp_path / "a.png",
    )
    assert result["title"] == "Speech"
    assert ortprof_json("report", tmp_path / "a.trace.json") == result


def test_a_model_is_known_by_its_content(tmp_path):
    for name, ops in {"old": ["Tanh", "Softmax"], "new": ["Exp", "Tanh", "Softmax"]}.items():
        shutil.copy(
            models.save(models.chain(ops, [64, 64], [""] * len(ops)), tmp_path, f"{name}.onnx"),
            tmp_path / "m.onnx",
        )
        ortprof("run", tmp_path / "m.onnx", *QUICK, "-o", tmp_path / f"{name}.trace.json")
    rows = ortprof_json("diff", tmp_path / "old.trace.json", tmp_path / "new.trace.json", "--by", "node")[
        "rows"
    ]
    assert {row["op"]: (row["a_count"], row["b_count"]) for row in rows} == {
        "Exp": (0, 1),
        "Tanh": (1, 1),
        "Softmax": (1, 1),
    }


def test_a_diff_takes_labels_and_keeps_them(files, tmp_path):
    saved = tmp_path / "a.trace.json"
    text = ortprof("diff", files[1], files[1], "--label-a", "fp32", "--b=--label int8", "-o", saved).stdout
    assert text.startswith("int8 against fp32")
    assert ortprof("diff", saved).stdout == text
    assert ortprof("diff", saved, "--title", "Quantised").stdout.startswith("Quantised")


def test_a_longer_answer_is_no_slower_model(tmp_path):
    sides = [traces.write(tmp_path, generation(steps=steps), f"{steps}.json") for steps in (20, 10)]
    result = ortprof_json("diff", *sides, "--by", "node")
    assert (result["verdict"], result["ratio"]) == ("same", 1)
    assert {row["a_us"] for row in result["rows"] if row["node"] == "proj"} == {8000, 100}


def test_sessions_are_matched_by_their_nodes_or_refused(files, tmp_path):
    sides = [
        traces.write(tmp_path, ENCODER + DECODER, "a.json"),
        traces.write(tmp_path, DECODER + ENCODER, "b.json"),
    ]
    assert {row["change_us"] for row in ortprof_json("diff", *sides)["rows"]} == {0}
    assert "--session" in refusal("diff", files[1], sides[0])


def test_a_phase_keeps_the_numbers_of_its_runs(tmp_path):
    result = ortprof_json("report", traces.write(tmp_path, generation()), "--by", "run")
    assert sorted(row["run"] for row in result["parts"][1]["rows"]) == list(range(1, 21))
