"""Overrides, kept workloads, and `diff` and `tune` on a program."""

import stat

import pytest
from support import models
from support.command import codes, ortprof, ortprof_json, refusal, rows_by
from support.programs import NATIVE, ort_library, python_program, record, sessions_of

SHOWS_ITS_OPTIONS = """
    shared = options(enable_cpu_mem_arena=False)
    shared.add_session_config_entry("session.disable_prepacking", "1")
    for name in ("small.onnx", "large.onnx"):
        session = ort.InferenceSession(name, shared)
        serve(session, 20 if name == "small.onnx" else 5)
        used = session.get_session_options()
        print(used.intra_op_num_threads, used.enable_cpu_mem_arena, used.get_session_config_entry("session.disable_prepacking"))
"""


def test_options_override_those_of_all_sessions_or_of_one(tmp_path):
    command = python_program(tmp_path, SHOWS_ITS_OPTIONS)
    assert (
        record(tmp_path, command, "--threads", "2", "--method", "none")["printed"] == "2 False 1\n2 False 1\n"
    )
    result = record(tmp_path, command, "--arena", "--session", "small")
    assert result["printed"] == "1 True 1\n1 False 1\n"
    assert ["--no-arena" in session["flags"] for session in result["sessions"]] == [False, True]
    unused = record(tmp_path, command, "--arena", "--session", "smal", "--method", "none")["notes"]
    assert (codes(unused), "small" in unused[0]["message"]) == (["options-unused"], True)


@pytest.mark.parametrize("how", ["path", "bytes"])
def test_a_native_program_takes_overrides_and_another_model(tmp_path, how):
    command = [NATIVE, ort_library(), models.save(models.mlp(), tmp_path, "old.onnx"), how, "3"]
    models.save(
        models.from_text("(float[32, 128] x) => (float[32, 128] y) { a = Identity(x) y = Neg(a) }"),
        tmp_path,
        "new.onnx",
    )
    result = record(
        tmp_path,
        command,
        "--replace",
        "old.onnx=new.onnx",
        "--opt-level",
        "none",
        "--memory-pattern",
        "--method",
        "ort",
    )
    assert result["printed"].split()[0] == "-0.5"
    assert sorted(rows_by(result, "op")) == ["Identity", "Neg"]
    assert result["sessions"][0]["flags"][:4] == ["--threads", "1", "--opt-level", "none"]
    assert "--no-memory-pattern" not in result["sessions"][0]["flags"]


@pytest.mark.parametrize("source", ["'large.onnx'", "open('large.onnx', 'rb').read()"])
def test_a_python_program_takes_another_model(tmp_path, source):
    command = python_program(tmp_path, f"print(serve(ort.InferenceSession({source}), 1)[0][0, 0])")
    models.save(
        models.from_text("(float[n, 128] x) => (float[n, 128] y) { y = Neg(x) }"), tmp_path, "new.onnx"
    )
    result = record(tmp_path, command, "--replace", "large.onnx=new.onnx")
    assert (result["printed"], list(rows_by(result, "op"))) == ("-0.5\n", ["Neg"])


def test_options_that_do_not_fit_a_program_are_refused_before_it_runs():
    assert "missing.onnx" in refusal("record", "--replace", "a=missing.onnx", "--", "echo", "ran")
    assert "its own inputs" in refusal("tune", "--dim", "n=1", "--", "echo", "ran", status=2)
    assert "No session" in refusal("diff", "--b", "--threads 1", "--", "echo", "ran")
    assert "exit status 1" in refusal("tune", "--", "false")


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    record(folder, python_program(folder, SHOWS_ITS_OPTIONS), "--keep", "work")
    (folder / "large.onnx").unlink()
    return (folder / "work").rename(folder / "moved")


def test_a_kept_workload_is_private_and_is_never_replaced(kept):
    assert stat.S_IMODE(kept.stat().st_mode) == 0o700
    assert "exists" in refusal("record", "--keep", kept, "--", "echo", "ran")


def test_run_takes_a_kept_workload(kept):
    result = ortprof_json("run", kept, "--time", "0.1", "--arena")
    assert list(sessions_of(result)) == ["small", "large"]
    assert result["sessions"][1]["flags"] == ["--threads", "1", "--config", "session.disable_prepacking=1"]
    assert {row["session"] for row in result["rows"]} == {"small", "large"}
    alone = ortprof_json("run", kept, "--runs", "4", "--session", "large")
    assert (alone["inputs"][0]["shape"], alone["runs"]["counted"]) == ([32, 128], 4)
    assert "large" in refusal("run", kept, "--session", "larg")


def test_diff_and_tune_take_a_kept_workload(kept):
    result = ortprof_json("diff", kept, "--b", f"--replace large={kept.parent}/small.onnx", "--time", "0.3")
    assert result["verdict"] == "faster"
    assert {each["name"]: each["error"] > 0 for each in result["outputs"]} == {
        "y of small": False,
        "y of large": True,
    }
    tuning = ortprof_json("tune", kept, "--budget", "4")
    assert "--arena" in [trial["change"] for trial in tuning["trials"]]


def test_a_damaged_workload_is_named(tmp_path):
    (tmp_path / "workload.json").write_text('{"version": 1, "sessions": [{"name": 3}]}')
    assert "damaged" in refusal("run", tmp_path)


def test_diff_compares_the_whole_program(tmp_path):
    models.save(models.mlp(4096), tmp_path, "large.onnx")
    models.save(models.mlp(16), tmp_path, "small.onnx")
    command = [NATIVE, ort_library(), "large.onnx", "path", "300"]
    done = ortprof(
        "diff",
        "--b",
        "--replace large.onnx=small.onnx",
        "--runs",
        "5",
        "-o",
        "d.json",
        "-o",
        "d.html",
        "-o",
        "d.trace.json",
        "-o",
        "d.svg",
        "--",
        *command,
        cwd=tmp_path,
    )
    assert "several times" in done.stderr
    assert done.stdout.count("B peaks at") == 1
    result = ortprof_json("diff", tmp_path / "d.trace.json")
    assert result["verdict"] == "faster"
    assert result["a"]["program"]["repeats"] == 5
    assert result["a"]["program"]["peak_rss_bytes"] > result["b"]["program"]["peak_rss_bytes"] > 1e6
    assert result["outputs"][0]["error"] > 0.01


def test_tune_proves_its_winner_on_the_program_and_prints_the_lines(tmp_path):
    """The program switches off the folding of a constant product, which is nearly all of its work."""
    model = models.from_text(
        "(float[n, 128] x) => (float[n, 128] y) { w = MatMul(a, b) y = MatMul(x, w) }",
        a=models.weights(128, 4096),
        b=models.weights(4096, 128),
    )
    models.save(model, tmp_path)
    body = """
        given = options(graph_optimization_level=ort.GraphOptimizationLevel.ORT_DISABLE_ALL)
        serve(ort.InferenceSession("model.onnx", given), 300)
    """
    result = ortprof_json(
        "tune", "--budget", "6", "--keep", "threads", "--", *python_program(tmp_path, body), cwd=tmp_path
    )
    assert "--opt-level" in result["best"]["flags"]
    assert result["best"]["speedup_interval"][0] > 1
    assert "app.py:" in result["best"]["python"]
    assert "options.graph_optimization_level" in result["best"]["python"]
    assert "repeated-program" in codes(result["notes"])


def test_threads_override_the_pool_that_sessions_share(tmp_path):
    command = [NATIVE, ort_library(), models.save(models.mlp(), tmp_path), "shared-pool", "3"]
    assert [record(tmp_path, command, *words)["threads"] for words in ((), ("--threads", "1"))] == [3, 1]


def test_a_sweep_of_a_kept_workload_has_a_throughput(kept):
    points = ortprof_json("run", kept, "--session", "small", "--threads", "1,2", "--time", "0.05")["sweep"]
    assert all(0.2 < point["runs_per_second"] * point["latency_us"]["mean"] / 1e6 < 1.01 for point in points)
