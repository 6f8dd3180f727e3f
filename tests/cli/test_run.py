"""`ortprof run`: settings, counts, runtimes and saved files."""

import itertools
import json
import os
import sys

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from support import models
from support.command import QUICK, WITH_TEST_OPS, codes, ortprof, ortprof_json, refusal, rows_by
from support.terminal import in_terminal


@pytest.fixture
def cnn(tmp_path):
    return models.save(models.cnn(), tmp_path)


def test_with_no_flags_it_reports_all_of_the_main_job(cnn):
    result = ortprof_json("run", cnn)
    assert result["runs"]["counted"] >= 5 and result["runs"]["warmup"] >= 1
    assert set(result["startup_us"]) == {"load", "init", "first_run"}
    latency = result["latency_us"]
    assert 0 < latency["min"] <= latency["median"] <= latency["p90"] <= latency["p99"] <= latency["max"]
    assert result["runtime"]["providers"] == ["CPUExecutionProvider"]
    assert [(i["name"], i["type"], i["shape"]) for i in result["inputs"]] == [
        ("image", "float", [1, 3, 224, 224])
    ]
    assert result["profile"]["method"] == "probe" and result["profile"]["slowdown"] > 0
    assert rows_by(result, "op")["Conv"]["calls_per_run"] == 2
    assert result["memory"]["peak_rss_bytes"] > 10**7


@pytest.mark.parametrize(("runs", "warmup"), [(7, 3), (1, 0), (25, 0)])
@pytest.mark.parametrize("method", ["probe", "ort", "none"])
def test_counts_are_exact(cnn, runs, warmup, method):
    result = ortprof_json("run", "--model", cnn, "--runs", runs, "--warmup", warmup, "--method", method)
    assert result["runs"] == {"complete": runs + warmup, "warmup": warmup, "counted": runs, "incomplete": 0}
    assert (result["profile"]["method"], bool(result["rows"])) == (method, method != "none")


def test_no_runs_only_creates_the_session(cnn):
    result = ortprof_json("run", cnn, "--runs", 0)
    assert (set(result["startup_us"]), result["runs"]["complete"]) == ({"load", "init"}, 0)


def test_settings_reach_the_session(cnn):
    result = ortprof_json("run", cnn, "--runs", 3, "--opt-level", "none", "--threads", 3, "--no-arena")
    assert "BatchNormalization" in rows_by(result, "op")
    assert result["threads"] == result["thread_pool"]["threads"] == 3
    disabled = "optimization.disable_specified_optimizers=ConvBNFusion;NchwcTransformer"
    assert "BatchNormalization" in rows_by(ortprof_json("run", cnn, *QUICK, "--config", disabled), "op")
    fixed = ortprof_json(
        "run", cnn, *QUICK, "--fix-dim", "height=32", "--config", "ep.dynamic.workload_type=Efficient"
    )
    assert fixed["inputs"][0]["shape"] == [1, 3, 32, 224]


def test_the_runtime_can_be_named_and_defaults_to_the_active_environment(cnn):
    def version(*words, **env):
        return ortprof_json("run", cnn, "--runs", 0, *words, env=env)["runtime"]["version"]

    library = f"{sys.prefix}/lib/libonnxruntime.so"
    assert version("--runtime", library) == version(ORTPROF_RUNTIME=str(library)) == "1.24.2"
    assert version(PATH="", VIRTUAL_ENV="", CONDA_PREFIX="") == "1.24.2"
    assert version("--runtime", sys.executable) == version(PATH="", VIRTUAL_ENV=sys.prefix) == ort.__version__
    assert "no libonnxruntime.so" in refusal("run", cnn, "--runtime", cnn.parent)
    assert "does not load as ONNX Runtime" in refusal("run", cnn, "--runtime", cnn)
    listed = {entry["version"]: entry["providers"] for entry in ortprof_json("runtimes")["runtimes"]}
    assert listed[ort.__version__] == ort.get_available_providers()


def test_a_provider_never_silently_becomes_the_cpu(cnn):
    assert "CUDA cannot load" in refusal("run", cnn, "--provider", "cuda")
    result = ortprof_json("run", cnn, *QUICK, "--provider", "cuda", "--provider", "cpu")
    (note,) = [note["message"] for note in result["notes"] if note["code"] == "provider-unavailable"]
    assert "CUDA" in note and "CPU" in note
    assert "provider-chosen" in codes(ortprof_json("run", cnn, *QUICK, "--provider", "auto")["notes"])


def test_saved_files_are_orts_own(cnn, tmp_path):
    ortprof("run", cnn, *QUICK, "--save-trace", tmp_path / "t.json", "--save-optimized", tmp_path / "o.onnx")
    assert sum(event["name"] == "model_run" for event in json.loads((tmp_path / "t.json").read_text())) == 12
    assert "BatchNormalization" not in [node.op_type for node in onnx.load(tmp_path / "o.onnx").graph.node]
    assert "never overwrites" in refusal("run", cnn, "--save-optimized", cnn)


def test_orts_own_format_runs(cnn, tmp_path):
    ortprof("run", cnn, "--runs", 0, "--opt-level", "basic", "--save-optimized", tmp_path / "m.ort")
    result = ortprof_json("run", tmp_path / "m.ort", *QUICK)
    assert (result["profile"]["method"], result["inputs"][0]["shape"]) == ("ort", [1, 3, 224, 224])
    assert "own format" in refusal("run", tmp_path / "m.ort", "--method", "probe")


def test_external_weights_are_followed_saved_and_protected(tmp_path):
    model = models.save(models.mlp(), tmp_path, save_as_external_data=True, location="w.onnx.data")
    assert "never overwrites" in refusal("run", model, *QUICK, "--save-optimized", tmp_path / "w.onnx")
    (tmp_path / "out").mkdir()
    result = ortprof_json("run", model, *QUICK, "--save-optimized", tmp_path / "out/o.onnx")
    assert result["profile"]["method"] == "probe"
    (tmp_path / "w.onnx.data").unlink()
    assert "w.onnx.data, which is missing" in refusal("run", model)
    assert ort.InferenceSession(tmp_path / "out/o.onnx").run(None, {"x": np.ones((32, 128), np.float32)})


def test_a_list_of_sizes_sweeps(cnn):
    points = ortprof_json("run", cnn, *QUICK, "--dim", "batch=1,4", "--dim", "height=32")["sweep"]
    assert [point["inputs"][0]["shape"] for point in points] == [[1, 3, 32, 224], [4, 3, 32, 224]]
    assert points[1]["items_per_second"] == pytest.approx(4 * points[1]["runs_per_second"])


def test_threads_and_concurrency_sweep_with_sizes(cnn):
    lists = ("--threads", "1,2", "--concurrency", "1,2", "--dim", "batch=1,2", "--dim", "height=32")
    points = ortprof_json("run", cnn, *QUICK, *lists, "--method", "none")["sweep"]
    ran = [(point["threads"], point["concurrency"], point["dims"]["batch"]) for point in points]
    assert ran == list(itertools.product((1, 2), repeat=3))
    assert points[4]["size"] == "threads=2 concurrency=1 batch=1"
    assert "only run sweeps" in refusal("tune", cnn, "--threads", "1,2", status=2)


def test_items_are_counted_along_the_batch_axis_alone(tmp_path):
    model = models.save(models.chain(["Tanh"], ["sequence", "batch", 8]), tmp_path)
    for point in ortprof_json("run", model, *QUICK, "--dim", "sequence=10,20", "--dim", "batch=3")["sweep"]:
        assert point["items_per_second"] == pytest.approx(3 * point["runs_per_second"])


def test_paced_latency_counts_from_when_a_request_was_due(tmp_path):
    sleeper = (
        models.save(models.misbehaving("sleep"), tmp_path),
        *WITH_TEST_OPS,
        "--config",
        "session.set_denormal_as_zero=1",
    )
    result = ortprof_json("run", *sleeper, "--runs", 20, "--rate", 1000, "--method", "none")
    assert result["latency_us"]["max"] >= 20 * 5000 - 19 * 1000
    assert "rate-not-met" in codes(result["notes"])


def test_concurrent_and_bound_requests_are_all_counted(cnn):
    result = ortprof_json("run", cnn, *QUICK, "--concurrency", 3, "--io-binding")
    assert (result["runs"]["counted"], result["concurrency"], bool(result["rows"])) == (10, 3, True)


def test_non_finite_outputs_get_a_note(tmp_path):
    model = models.save(models.chain(["Neg", "Sqrt"], [4]), tmp_path)
    assert "non-finite-outputs" in codes(ortprof_json("run", model, *QUICK)["notes"])


def test_a_terminal_shows_progress_and_then_clears_it(cnn):
    progress, _, report = in_terminal(["run", cnn, "--time", 0.5], 80, NO_COLOR="1").rpartition("\r\x1b[K")
    assert "Measuring" in progress and "Latency" in report


def test_a_flag_takes_false(tmp_path):
    model = models.save(models.mlp(), tmp_path)
    for words, flags in ((["--arena=false"], ["--no-arena"]), (["--no-arena", "--no-arena=false"], [])):
        assert ortprof_json("run", model, "--runs", 0, *words)["flags"] == flags


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("session.intra_op.allow_spinning", None),
        ("memory.enable_memory_arena_shrinkage", None),
        ("session.intra_op.allow_spining", "Did you mean session.intra_op.allow_spinning?"),
        ("intra_op.allow_spinning", "Did you mean session.intra_op.allow_spinning?"),
        ("my.own.key", "may do nothing."),
    ],
)
def test_an_unknown_config_key_is_passed_on_with_a_note(tmp_path, key, advice):
    result = ortprof_json("run", models.save(models.mlp(), tmp_path), "--runs", 0, "--config", f"{key}=0")
    assert result["flags"] == ["--config", f"{key}=0"]
    assert [note["message"].endswith(advice) for note in result["notes"]] == ([True] if advice else [])


def test_the_cpu_share_is_possible_or_absent(tmp_path):
    model = models.save(models.mlp(rows=64), tmp_path)
    for runs in (1, 3, 3, 3, 100, 100, 1000):
        result = ortprof_json("run", model, "--runs", runs, "--warmup", 2, "--method", "none")
        assert result["busy_cores"] is None or 0 < result["busy_cores"] <= os.cpu_count()
    assert result["busy_cores"] is not None


def test_at_a_rate_nodes_are_timed_at_that_rate(tmp_path):
    """The operator sleeps for 5 ms after a pause."""
    model = models.save(models.misbehaving("slow-after-pause"), tmp_path)
    result = ortprof_json("run", model, *WITH_TEST_OPS, "--rate", 10, "--runs", 5)
    assert min(result["latency_us"]["min"], result["rows"][0]["typical_us"]) >= 5000
    assert 8 < result["runs_per_second"] <= 10


def test_bound_outputs_may_change_their_shape_or_be_sequences(tmp_path):
    varying = models.from_text(
        "(float[64] x) => (int64[] y) { r = RandomUniformLike(x) b = Greater(r, half) y = NonZero(b) }",
        half=np.array(0.5, np.float32),
    )
    assert (
        ortprof_json("run", models.save(varying, tmp_path), *QUICK, "--io-binding")["runs"]["counted"] == 10
    )
    sequence = models.save(
        models.from_text("(float[256, 256] x) => (seq(float) y) { y = SequenceConstruct(x, x) }"), tmp_path
    )
    result = ortprof_json("run", sequence, "--runs", 2000, "--method", "none", "--io-binding")
    # A sequence that grew in each run would hold 1 GB.
    assert result["memory"]["peak_rss_bytes"] < 300e6
