"""Bad models, crashes, hangs and interruptions."""

import json
import os
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import models, traces
from support.command import ORTPROF, QUICK, WITH_TEST_OPS, codes, ortprof_json, refusal


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (models.mlp().SerializeToString()[:5000], "cut off"),
        (b"\x00\x01 not a model", "not a whole ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (traces.ort_layout(traces.steady([("a", "Add", 5)])), "ortprof report"),
        (models.misbehaving("none").SerializeToString(), "--op-library"),
    ],
    ids=range(6),
)
def test_a_bad_model_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "m.onnx").write_bytes(content)
    assert cause in refusal("run", tmp_path / "m.onnx")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    assert "does not exist" in refusal("run", tmp_path / "m.onnx")
    assert "holds no .onnx file" in refusal("run", tmp_path)


@pytest.mark.parametrize(("fault", "message"), [("crash", "crashed with signal 6"), ("hang", "--timeout")])
def test_a_crash_or_hang_becomes_a_message(tmp_path, fault, message):
    model = models.save(models.misbehaving(fault), tmp_path)
    assert message in refusal("run", model, *WITH_TEST_OPS, "--timeout", 3, env={"TMPDIR": str(tmp_path)})
    assert os.listdir(tmp_path) == ["model.onnx"]


def test_a_shape_too_large_for_memory_is_refused(tmp_path):
    assert "memory" in refusal("run", models.save(models.cnn(), tmp_path), "--dim", "batch=100000000")
    assert "memory" in refusal("run", models.save(models.encoder(1), tmp_path), "--dim", "sequence=2000000")


def processes_using(folder):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if f"{folder}/ortprof-".encode() in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def long_run(tmp_path):
    words = [
        ORTPROF,
        "run",
        models.save(models.mlp(), tmp_path),
        "--time",
        "60",
        "--threads",
        "1",
        "-o",
        tmp_path / "out.json",
    ]
    with subprocess.Popen(
        words, env={**os.environ, "TMPDIR": str(tmp_path)}, stderr=subprocess.PIPE, text=True
    ) as process:
        wait_until(lambda: len(processes_using(tmp_path)) == 2)
        yield process
        process.kill()
    wait_until(lambda: not processes_using(tmp_path) and os.listdir(tmp_path) == ["model.onnx"])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_file_or_process(long_run, stop):
    long_run.send_signal(stop)
    assert long_run.wait(30) == -stop


@pytest.mark.parametrize("command", ["run", "diff", "tune"])
def test_sigkill_at_any_time_leaves_nothing_in_tmpdir(tmp_path, command):
    model = models.save(models.mlp(), tmp_path)
    for delay in (0, 0.003, 0.02, 0.1, 0.4, 0.9):
        with subprocess.Popen(
            [ORTPROF, command, model], env={**os.environ, "TMPDIR": str(tmp_path)}
        ) as process:
            wait_until(lambda: len(os.listdir(tmp_path)) > 1)
            time.sleep(delay)
            process.kill()
        wait_until(lambda: os.listdir(tmp_path) == ["model.onnx"])
    wait_until(lambda: not processes_using(tmp_path))


def test_ctrl_z_stops_the_workers_and_its_pause_is_no_latency(tmp_path):
    def is_stopped(process):
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("T")

    words = [
        ORTPROF,
        "run",
        models.save(models.mlp(), tmp_path),
        "--time",
        "4",
        "--method",
        "none",
        "--format",
        "json",
    ]
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    # A group of its own, as a shell's job has. The kernel does not stop one that has no parent outside it.
    with subprocess.Popen(words, env=env, stdout=subprocess.PIPE, process_group=0) as process:
        wait_until(lambda: processes_using(tmp_path))
        time.sleep(1)
        os.killpg(process.pid, signal.SIGTSTP)
        try:
            wait_until(lambda: all(map(is_stopped, [process.pid, *processes_using(tmp_path)])))
            time.sleep(2)
            assert all(map(is_stopped, processes_using(tmp_path)))
        finally:
            os.killpg(process.pid, signal.SIGCONT)
        assert json.load(process.stdout)["latency_us"]["max"] < 2e6


def test_a_killed_worker_is_reported(long_run, tmp_path):
    for worker in processes_using(tmp_path):
        os.kill(worker, signal.SIGKILL)
    assert long_run.wait(30) == 1
    assert "killed" in long_run.stderr.read()


def test_ten_runs_in_one_folder_do_not_disturb_each_other(tmp_path):
    folder = tmp_path / "modèles de test"
    folder.mkdir()
    models.save(models.mlp(), folder)

    def profile(runs):
        words = ("run", "model.onnx", *QUICK, "--runs", runs, "--method", "ort")
        return ortprof_json(*words, cwd=folder, env={"TMPDIR": str(folder)})["runs"]["counted"]

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(profile, range(1, 11))) == list(range(1, 11))
    assert os.listdir(folder) == ["model.onnx"]


def test_a_long_run_stays_under_orts_event_cap(tmp_path):
    model = models.save(models.chain(["Neg", "Abs"] * 500, [1]), tmp_path)
    result = ortprof_json("run", model, "--runs", 1500, "--threads", 1, "--method", "ort")
    assert result["runs"]["counted"] == 1500
    assert [row["calls_per_run"] for row in result["rows"]] == [500, 500]
    assert "event-cap" not in [note["code"] for note in result["notes"]]


def test_a_trace_that_ort_could_not_write_is_blamed_on_the_disk(tmp_path):
    model = models.save(models.chain(["Neg", "Abs"] * 50, [1]), tmp_path)
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))}
    notes = ortprof_json("run", model, *QUICK, **limited)["notes"]
    assert (codes(notes)[-1], "TMPDIR chooses" in notes[-1]["message"]) == ("no-node-times", True)
    assert "no space left" in refusal("run", model, *QUICK, "--method", "ort", **limited)


def test_closed_standard_input_is_an_error_and_no_hang():
    assert "standard input" in refusal("report", "-", preexec_fn=lambda: os.close(0))


def test_a_verdict_from_a_busy_machine_says_so(tmp_path):
    on_one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})}
    words = ("diff", models.save(models.mlp(), tmp_path), "--threads", 1, "--method", "none", "--time", 0.5)
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], **on_one_core) as rival:
        try:
            result = ortprof_json(*words, **on_one_core)
        finally:
            rival.kill()
    assert ("busy-machine" in codes(result["notes"]), "was busy" in result["summary"]) == (True, True)
