"""`ortprof tune`. Gains are tested only where no noise could hide them."""

import signal
import subprocess

import numpy as np
import pytest
from support import models
from support.command import ORTPROF, WITH_TEST_OPS, ortprof_json, refusal

OPTIONS = (
    "threads",
    "provider",
    "opt-level",
    "parallel",
    "arena",
    "memory-pattern",
    "fix-dim",
    "spinning",
    "denormals",
    "optimizers",
)


def only(*free):
    return ("--keep", ",".join(option for option in OPTIONS if option not in free))


@pytest.fixture
def wasteful(tmp_path):
    """The optimiser removes all but one node."""
    return models.save(models.chain(["Identity"] * 400 + ["Neg"], [4]), tmp_path)


def test_it_finds_the_gain_and_prints_code_that_runs(wasteful):
    result = ortprof_json(
        "tune", wasteful, "--threads", 1, "--opt-level", "none", "--budget", 20, *only("opt-level")
    )
    best = result["best"]
    assert best["flags"][:2] == ["--threads", "1"] and "none" not in best["flags"]
    assert best["speedup_interval"][0] < best["speedup"] < best["speedup_interval"][1]
    pasted = {}
    exec(best["python"], pasted)
    assert pasted["session"].get_session_options().intra_op_num_threads == 1


def test_kept_options_stay_and_the_baseline_can_win(wasteful):
    result = ortprof_json("tune", wasteful, "--opt-level", "none", "--budget", 5, *only())
    assert (result["trials"], result["best"]["flags"], result["best"]["speedup"]) == (
        [],
        ["--opt-level", "none"],
        1,
    )
    assert "Did you mean threads?" in refusal("tune", wasteful, "--keep", "thread", status=2)


def test_a_crashing_trial_is_reported_and_skipped(tmp_path):
    model = models.save(models.misbehaving("crash-if-flushing"), tmp_path)
    (trial,) = ortprof_json("tune", model, *WITH_TEST_OPS, "--budget", 10, *only("denormals"))["trials"]
    assert (trial["status"], "crashed" in trial["detail"]) == ("failed", True)


@pytest.mark.parametrize(
    "rest",
    ["y = Identity(s)", "y = Add(s, mask)", "c = Cast<to = 7>(s) i = Add(c, ids) y = Identity(i)"],
    ids=["plain", "masked", "ids"],
)
def test_a_candidate_that_answers_differently_cannot_win(tmp_path, rest):
    """Flushing denormals changes every sign from 1 to 0."""
    model = models.from_text(
        f"(float[64] x) => ({'int64' if 'ids' in rest else 'float'}[] y) {{ t = Mul(x, w) s = Sign(t) {rest} }}",
        w=np.full(64, 1e-40, np.float32),
        mask=np.array([-1e9] + [0] * 63, np.float32),
        ids=np.full(64, 50_000),
    )
    (trial,) = ortprof_json("tune", models.save(model, tmp_path), "--budget", 10, *only("denormals"))[
        "trials"
    ]
    assert trial["status"] == "outputs differ"
    assert trial["error"] > 0.9 and trial["speedup"] > 0


def test_a_weight_is_dequantised_once(tmp_path):
    model = models.from_text(
        "(float[1, 1, 256] x) => (float[] y) { w = DequantizeLinear(table, scale, zero) y = MatMul(x, w) }",
        table=np.ones((256, 4000), np.uint8),
        scale=np.array(0.01, np.float32),
        zero=np.array(128, np.uint8),
    )
    result = ortprof_json(
        "tune", models.save(model, tmp_path), "--threads", 1, "--budget", 10, *only("optimizers")
    )
    assert "--config session.disable_quant_qdq=1" in [trial["change"] for trial in result["trials"]]


def test_the_throughput_goal_tries_concurrent_requests(tmp_path):
    model = models.save(models.misbehaving("sleep"), tmp_path)
    result = ortprof_json(
        "tune", model, *WITH_TEST_OPS, "--threads", 1, "--goal", "throughput", "--budget", 5, *only()
    )
    assert result["trials"][0]["change"].startswith("--concurrency")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, -signal.SIGTERM)])
def test_ctrl_c_gives_the_best_so_far(stop, status, tmp_path):
    words = [ORTPROF, "tune", models.save(models.mlp(), tmp_path), "--budget", "600", "--verbose"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        # The baseline's profile takes three sessions, so the fifth is a trial's.
        sessions = (line for line in process.stderr if "Session successfully initialized" in line)
        for _ in range(5):
            next(sessions)
        process.send_signal(stop)
        shown, notes = process.communicate(timeout=60)
    assert (process.returncode, "Baseline" in shown, "interrupted" in notes) == (status, True, True)
