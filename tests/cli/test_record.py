"""What `record` sees of a program."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import models
from support.command import ROOT, WITH_TEST_OPS, codes, ortprof, ortprof_json, rows_by
from support.programs import NATIVE, ort_library, python_program, record, sessions_of

TWO_SESSIONS = """
    small, large = (ort.InferenceSession(name, sess_options=options()) for name in ("small.onnx", "large.onnx"))
    time.sleep(0.3)
    start = time.perf_counter()
    for rows in (64, 128, 256) * 10:
        serve(large, 1, rows)
    print(time.perf_counter() - start)
    serve(small, 7)
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    outputs = (
        "-o",
        "saved.trace.json",
        "-o",
        "page.html",
        "-o",
        "rows.csv",
        "-o",
        "chart.svg",
        "-o",
        "text.md",
    )
    return folder, record(folder, python_program(folder, TWO_SESSIONS), "--by", "node", *outputs)


def test_wall_time_is_split(recorded):
    _, result = recorded
    program, sessions = result["program"], sessions_of(result)
    assert (program["command"], program["exit_status"]) == ([sys.executable, "app.py"], 0)
    assert program["runs_us"] + program["start_us"] + program["outside_us"] == pytest.approx(
        program["wall_us"]
    )
    assert program["outside_us"] > 300_000
    assert program["runs_us"] == pytest.approx(sum(each["total_us"] for each in sessions.values()), rel=1e-4)
    assert program["start_us"] == pytest.approx(sum(each["start_us"] for each in sessions.values()), rel=1e-4)
    assert 0.5 < sessions["large"]["total_us"] / 1e6 / float(result["printed"]) < 1


def test_each_session_is_described(recorded):
    folder, result = recorded
    large, small = sessions_of(result)["large"], sessions_of(result)["small"]
    assert (large["runs"], large["distinct_shapes"], large["created"]) == (30, 3, 1)
    assert (small["runs"], small["distinct_shapes"], result["runs"]["counted"]) == (7, 1, 37)
    assert (large["model"], large["flags"]) == (str(folder / "large.onnx"), ["--threads", "1"])
    assert large["providers"] == ["CPUExecutionProvider"]
    assert large["created_at"].startswith(str(folder / "app.py:"))


def test_nodes_are_weighted_to_the_recorded_runs(recorded):
    _, result = recorded
    rows = {row["node"]: row for row in result["rows"] if row["session"] == "large"}
    assert [row["calls_per_run"] for row in rows.values()] == pytest.approx([1] * 5)
    assert rows["/fc1/MatMul"]["total_us"] == pytest.approx(30 * rows["/fc1/MatMul"]["self_us"], rel=1e-3)
    assert rows["/fc1/MatMul"]["total_us"] > 4 * rows["/fc3/MatMul"]["total_us"]  # 16 times the work


def test_a_saved_recording_gives_the_same_report(recorded):
    folder, result = recorded
    again = ortprof_json("report", folder / "saved.trace.json", "--by", "node")
    for key in ("program", "runs"):
        assert again[key] == result[key]
    assert [row["self_us"] for row in again["rows"]] == pytest.approx(
        [row["self_us"] for row in result["rows"]]
    )
    alone = ortprof_json("report", folder / "saved.trace.json", "--session", "small")
    assert alone["runs"]["counted"] == 7


def test_the_timeline_holds_every_start_and_run(recorded):
    folder, _ = recorded
    events = json.loads((folder / "saved.trace.json").read_text())["traceEvents"]
    names = [event["name"] for event in events if event.get("cat") in ("Start", "Run")]
    assert (len(names), names.count("large"), names.count("small")) == (39, 30, 7)


def test_a_rare_costly_shape_is_not_lost_among_common_ones(tmp_path):
    """One run in a hundred gives Sin nearly all of the time."""
    model = models.from_text(
        "(float[a] p, float[b] q) => (float[a] y, float[b] z) { y = Tanh(p) z = Sin(q) }"
    )
    models.save(model, tmp_path)
    body = """
        session = ort.InferenceSession("model.onnx", options())
        one, many = np.ones(1, "f"), np.ones(300_000, "f")
        for turn in range(3000):
            session.run(None, {"p": one, "q": many if turn % 100 == 99 else one})
    """
    rows = rows_by(record(tmp_path, python_program(tmp_path, body)), "op")
    assert rows["Sin"]["total_us"] > 3 * rows["Tanh"]["total_us"]


def test_threads_and_children_are_followed(tmp_path):
    body = """
        import multiprocessing, subprocess, threading
        def work():
            serve(ort.InferenceSession("small.onnx", options()), 5)
        if len(sys.argv) > 1:
            work()
        elif __name__ == "__main__":
            session = ort.InferenceSession("small.onnx", options())
            workers = [multiprocessing.get_context("fork").Process(target=serve, args=(session, 5))]
            workers += [multiprocessing.get_context("spawn").Process(target=work)]
            workers += [threading.Thread(target=serve, args=(session, 5)) for _ in range(3)]
            for worker in workers:
                worker.start()
            subprocess.run([sys.executable, "-I", __file__, "child"], check=True)
            for worker in workers:
                worker.join()
    """
    result = record(tmp_path, python_program(tmp_path, body))
    (session,) = result["sessions"]
    assert (session["runs"], session["created"]) == (30, 3)
    assert "session-rebuilt" not in codes(result["findings"])


def test_every_way_to_run_in_python(tmp_path):
    body = """
        import threading
        session = ort.InferenceSession(open("small.onnx", "rb").read(), options(2))
        x = np.ones((4, 128), "f")
        value = ort.OrtValue.ortvalue_from_numpy(x)
        session.run(output_names=["y"], input_feed={"x": x.tolist()})
        session.run(None, {"x": np.ones((128, 4), "f").T})
        session.run_with_ort_values(None, {"x": value})
        binding = session.io_binding()
        binding.bind_output("y")
        for bind in (lambda: binding.bind_cpu_input("x", x), lambda: binding.bind_ortvalue_input("x", value),
                     lambda: binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)):
            bind()
            session.run_with_iobinding(binding)
        done = threading.Event()
        session.run_async(None, {"x": x}, lambda *_: done.set(), None)
        done.wait()
        time.sleep(0.05)
        try:
            session.run(None, {"x": x[:, :5]})
        except Exception as error:
            print(type(error).__name__)
    """
    result = record(tmp_path, python_program(tmp_path, body))
    assert (result["sessions"][0]["runs"], result["printed"]) == (7, "InvalidArgument\n")
    assert rows_by(result, "op")["MatMul"]["nodes"] == 3


@pytest.mark.parametrize(
    "binds", ["bind_cpu_input('x', x)", "bind_input('x', 'cpu', 0, np.float32, x.shape, x.ctypes.data)"]
)
def test_bound_inputs_are_replayed(tmp_path, binds):
    body = f"""
        session, x = ort.InferenceSession("small.onnx", options()), np.ones((9, 128), "f")
        binding = session.io_binding()
        binding.{binds}
        binding.bind_output("y")
        session.run_with_iobinding(binding)
    """
    assert record(tmp_path, python_program(tmp_path, body))["inputs"][0]["shape"] == [9, 128]


@pytest.mark.parametrize("how", ["path", "bytes", "binding", "async"])
def test_a_program_that_opens_the_library(tmp_path, how):
    command = [NATIVE, ort_library(), models.save(models.mlp(), tmp_path, "net.onnx"), how, "25"]
    result = record(tmp_path, command)
    (session,) = result["sessions"]
    assert (session["name"], session["runs"]) == ("net", 25)
    assert session["flags"][2:] == ["--no-memory-pattern", "--config", "session.set_denormal_as_zero=1"]
    output, own_us = result["printed"].split()
    assert output == subprocess.run(command, capture_output=True, text=True).stdout.split()[0]
    assert session["total_us"] < float(own_us)
    assert rows_by(result, "op")["MatMul"]["calls_per_run"] == pytest.approx(3)


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_a_program_that_links_the_library(tmp_path, binding):
    (tmp_path / "libonnxruntime.so.1").symlink_to(ort_library())
    link = [
        ROOT / "build/release/tests/libnative-program-code.a",
        "-Wl,--no-as-needed",
        ort_library(),
        "-ldl",
    ]
    paths = f"-Wl,-z,{binding},-rpath,{tmp_path}:{sys.prefix}/lib"
    subprocess.run([os.environ["CXX"], *link, paths, "-o", tmp_path / "linked"], check=True)
    result = record(tmp_path, ["./linked", "linked", models.save(models.mlp(), tmp_path), "path", "4"])
    assert (result["sessions"][0]["runs"], result["profile"]["method"]) == (4, "probe")


def test_a_long_run_has_exact_totals_and_a_bounded_profile(tmp_path):
    model = models.save(models.from_text("(float[32, 128] x) => (float[32, 128] y) { y = Neg(x) }"), tmp_path)
    result = record(tmp_path, [NATIVE, ort_library(), model, "path", "300000"], "-o", "saved.trace.json")
    assert (result["sessions"][0]["runs"], result["runs"]["counted"]) == (300_000, 300_000)
    assert result["program"]["runs_us"] == pytest.approx(result["sessions"][0]["total_us"], rel=1e-4)
    assert "runs-thinned" in codes(result["notes"])
    assert (tmp_path / "saved.trace.json").stat().st_size < 8e6


def test_strings_and_a_deleted_model_are_replayed(tmp_path):
    models.save(models.from_text("(string[n] s) => (float[n] y) { y = Cast<to = 1>(s) }"), tmp_path)
    body = """
        import shutil, tempfile
        with tempfile.TemporaryDirectory() as folder:
            session = ort.InferenceSession(shutil.copy("model.onnx", folder), options())
        session.run(None, {"s": np.array(["1.5", "22", "-3"])})
    """
    assert list(rows_by(record(tmp_path, python_program(tmp_path, body)), "op")) == ["Cast"]


def test_a_library_of_operators_is_loaded_for_the_replay(tmp_path):
    models.save(models.misbehaving("none"), tmp_path)
    body = f"""
        given = options()
        given.register_custom_ops_library("{WITH_TEST_OPS[1]}")
        ort.InferenceSession("model.onnx", given).run(None, {{"x": np.ones(64, "f")}})
    """
    assert list(rows_by(record(tmp_path, python_program(tmp_path, body)), "op")) == ["Misbehave"]


@pytest.mark.parametrize("words", [(), ("--method", "ort")])
def test_what_cannot_be_replayed_is_profiled_in_the_program(tmp_path, words):
    body = f"""
        given, weights = options(), ort.OrtValue.ortvalue_from_numpy(np.ones((128, 128), "f"))
        if {not words}:
            given.add_initializer("w3", weights)
        serve(ort.InferenceSession("small.onnx", given), 50)
    """
    result = record(tmp_path, python_program(tmp_path, body), *words)
    assert "profiled-in-program" in codes(result["notes"])
    assert (result["runs"]["counted"], rows_by(result, "op")["MatMul"]["calls_per_run"]) == (
        50,
        pytest.approx(3),
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "app.py",
        "large.onnx",
        "report.json",
        "small.onnx",
    ]


def test_inputs_that_are_no_tensors_are_profiled_in_the_program(tmp_path):
    model = models.from_text("(seq(float[2]) s) => (float[n] y) { y = ConcatFromSequence<axis = 0>(s) }")
    models.save(model, tmp_path)
    body = """
        session = ort.InferenceSession("model.onnx", options())
        for _ in range(3):
            session.run(None, {"s": [np.ones(2, "f")] * 3})
    """
    result = record(tmp_path, python_program(tmp_path, body))
    assert (result["runs"]["counted"], list(rows_by(result, "op"))) == (3, ["ConcatFromSequence"])


def test_a_replay_that_differs_is_noted(tmp_path):
    """The program's runs take turns on one core with three others."""
    body = """
        import threading
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        session = ort.InferenceSession("large.onnx", options())
        threads = [threading.Thread(target=serve, args=(session, 4, 4096)) for _ in range(6)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    """
    result = record(tmp_path, python_program(tmp_path, body))
    assert "replay-differs" in codes(result["notes"])
    assert result["sessions"][0]["replay_ratio"] < 0.8
    assert result["program"]["runs_us"] < 0.5 * result["sessions"][0]["total_us"]


def test_findings_about_the_program(tmp_path):
    body = """
        cores = os.cpu_count() + 1
        both = [ort.InferenceSession(name, options(cores, enable_cpu_mem_arena=False)) for name in ("small.onnx", "large.onnx")]
        for session in both * 20:
            serve(session, 1, 256)
        for _ in range(30):
            serve(ort.InferenceSession("large.onnx", options(), ["CUDAExecutionProvider", "CPUExecutionProvider"]), 1)
    """
    result = record(tmp_path, python_program(tmp_path, body))
    assert {"session-rebuilt", "pools-compete", "arena-off", "provider-fallback"} <= set(
        codes(result["findings"])
    )
    rebuilt = sessions_of(result)["large#2"]
    assert (rebuilt["created"], rebuilt["unavailable_providers"]) == (30, ["CUDAExecutionProvider"])


def test_a_plain_program_has_none_of_those_findings(recorded):
    assert not {"session-rebuilt", "pools-compete", "arena-off", "provider-fallback"} & set(
        codes(recorded[1]["findings"])
    )


@pytest.mark.parametrize(
    ("code", "cause"), [("pass", "statically"), ("import numpy, onnxruntime", "created no session")]
)
def test_no_session_is_explained(tmp_path, code, cause):
    outputs = [f"-ofile.{kind}" for kind in ("html", "trace.json", "csv", "md", "svg", "png")]
    result = record(tmp_path, [sys.executable, "-c", code], *outputs)
    assert (result["sessions"], codes(result["notes"])) == ([], ["no-session"])
    assert cause in result["notes"][0]["message"]
    assert cause in ortprof("report", tmp_path / "file.trace.json").stderr


def test_inputs_stay_private(tmp_path):
    secret = np.float32(1234.5678)
    body = f"""
        session = ort.InferenceSession("small.onnx", options())
        session.run(None, {{"x": np.full((32, 128), {secret}, "f")}})
        print(oct(os.stat(os.environ["ORTPROF_RECORDING"]).st_mode & 0o777))
    """
    (scratch := tmp_path / "scratch").mkdir()
    outputs = ("-o", "page.html", "-o", "saved.trace.json")
    result = record(tmp_path, python_program(tmp_path, body), *outputs, env={"TMPDIR": str(scratch)})
    assert (result["printed"], list(scratch.iterdir())) == ("0o700\n", [])
    for name in ("page.html", "saved.trace.json", "report.json"):
        written = (tmp_path / name).read_bytes()
        assert b"1234.56" not in written
        assert secret.tobytes() * 2 not in written
        assert b"scratch" not in written


def test_a_weight_that_the_program_overrides_is_replayed(tmp_path):
    model = models.from_text("(float[4] x, float[4] b) => (float[4] y) { y = Add(x, b) }", b=np.ones(4, "f"))
    models.save(model, tmp_path)
    body = 'ort.InferenceSession("model.onnx").run(None, {"b": np.ones(4, "f"), "x": np.ones(4, "f")})'
    result = record(tmp_path, python_program(tmp_path, body))
    assert ([each["name"] for each in result["inputs"]], list(rows_by(result, "op"))) == (["x", "b"], ["Add"])


def test_threads_that_come_after_the_log_is_full_count_once(tmp_path):
    body = """
        import threading
        serve(ort.InferenceSession("small.onnx", options()), 34_000, 1)
        session = ort.InferenceSession("large.onnx", options())
        threads = [threading.Thread(target=serve, args=(session, 10, 1024)) for _ in range(8)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        time.sleep(1)
    """
    result = record(tmp_path, python_program(tmp_path, body), "--method", "none", "-o", "saved.trace.json")
    assert result["program"]["outside_us"] > 1e6
    events = json.loads((tmp_path / "saved.trace.json").read_text())["traceEvents"]
    assert sum(event["name"] == "large" for event in events) == 80


def test_a_failed_replay_quotes_no_input(tmp_path):
    """The program writes its output over the index, so the sample holds one that is out of range."""
    table = np.array([987654322, 0])
    models.save(
        models.from_text("(int64[1] x) => (int64[1] y) { y = Gather(table, x) }", table=table), tmp_path
    )
    body = """
        session, x = ort.InferenceSession("model.onnx"), ort.OrtValue.ortvalue_from_numpy(np.zeros(1, "i8"))
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", x)
        binding.bind_ortvalue_output("y", x)
        session.run_with_iobinding(binding)
    """
    result = record(tmp_path, python_program(tmp_path, body))
    assert codes(result["notes"]) == ["no-node-times"]
    assert "987654322" not in json.dumps(result)


@pytest.mark.parametrize(
    ("body", "compete"),
    [
        ("[serve(ort.InferenceSession(name, many), 1) for name in ('small.onnx', 'large.onnx') * 10]", False),
        (
            "[serve(each, 1) for each in [ort.InferenceSession('small.onnx', many) for _ in range(3)] * 10]",
            True,
        ),
    ],
)
def test_only_pools_that_live_together_compete(tmp_path, body, compete):
    command = python_program(tmp_path, f"many = options(os.cpu_count() + 1); {body}")
    assert ("pools-compete" in codes(record(tmp_path, command, "--method", "none")["findings"])) == compete


def test_a_model_in_a_new_temporary_file_each_time_is_one_session(tmp_path):
    body = """
        import shutil, tempfile
        for _ in range(6):
            with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
                serve(ort.InferenceSession(shutil.copy("small.onnx", file.name)), 1)
    """
    result = record(tmp_path, python_program(tmp_path, body))
    assert [(each["created"], each["runs"]) for each in result["sessions"]] == [(6, 6)]
    assert result["rows"]


def test_bytes_with_weights_in_a_folder_are_profiled_in_the_program(tmp_path):
    models.save(models.mlp(), tmp_path, save_as_external_data=True, location="w.bin")
    body = """
        given = options()
        given.add_session_config_entry("session.model_external_initializers_file_folder_path", os.getcwd())
        serve(ort.InferenceSession(open("model.onnx", "rb").read(), given), 5)
        serve(ort.InferenceSession("small.onnx"), 5)
        os.mkdir("work")
        open("work/log", "w")
    """
    result = record(tmp_path, python_program(tmp_path, body), "--keep", "work")
    assert {"profiled-in-program", "not-kept"} <= set(codes(result["notes"]))
    assert sorted(path.name for path in (tmp_path / "work").iterdir()) == ["0-small", "log", "workload.json"]
