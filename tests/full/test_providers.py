"""Providers other than the CPU's, as far as they run with no GPU."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import devices, models, snippets
from support.command import QUICK, codes, ortprof, ortprof_json, refusal, rows_by
from support.downloads import from_pypi

NO_CPU_SETTINGS = "threads,provider,opt-level,parallel,arena,memory-pattern,fix-dim,config,io-binding"


@pytest.fixture
def mlp(tmp_path):
    return models.save(models.mlp(), tmp_path)


def test_openvino_compiles_a_partition(tmp_path):
    device = devices.openvino()
    words = ("run", models.save(models.cnn(), tmp_path), *QUICK)
    result = ortprof_json(*words, *device.words())
    assert result["runtime"]["providers"] == ["OpenVINOExecutionProvider"]
    assert [(row["op"], row["nodes"]) for row in result["rows"]] == [("OpenVINO partition", 1)]
    assert result["runs"]["counted"] == 10 and result["startup_us"]["load"] > 0
    assert ortprof_json(*words, *device.runtime_words(), "--provider", "auto")["runtime"]["providers"] == [
        "OpenVINOExecutionProvider"
    ]
    assert "cannot save" in refusal(*words, *device.words(), "--save-optimized", tmp_path / "out.onnx")


@pytest.mark.parametrize(("command", "compiles"), [("run", 1), ("diff", 2)])
def test_openvino_compiles_once_a_side(mlp, tmp_path, command, compiles):
    (tmp_path / "temporary").mkdir()
    trace = ("--save-trace", tmp_path / "t.json") if command == "run" else ()
    done = ortprof(
        command,
        mlp,
        "--time",
        0.3,
        *devices.openvino().words(),
        *trace,
        "--verbose",
        env={"TMPDIR": str(tmp_path / "temporary")},
        cwd=tmp_path,
    )
    assert done.stderr.count("Loaded model to the plugin") == compiles
    assert "OpenVINO partition" in done.stdout
    assert {path.name for path in tmp_path.rglob("*")} <= {"model.onnx", "temporary", "t.json"}


def test_qnn_is_known_by_its_name_and_later_processes_load_its_context(mlp):
    device = devices.qnn()
    assert ortprof_json("run", mlp, *QUICK, *device.words())["runtime"]["providers"] == [
        "QNNExecutionProvider"
    ]
    done = ortprof("diff", mlp, *QUICK, *device.words(), "--verbose")
    assert done.stderr.count("Session successfully initialized") >= 10
    assert (done.stderr + done.stdout).count("Completed stage: Graph Sequencing for Target") == 2


def test_the_users_own_context_is_written_once_and_needs_no_compile(mlp):
    words = (*QUICK, *devices.qnn().words())
    assert ortprof_json("diff", mlp, *words, "--config", "ep.context_enable=1")["rows"]
    assert ortprof_json("diff", mlp.with_name("model_ctx.onnx"), *words)["sample_kind"] == "processes"


def test_tune_tries_the_options_of_a_provider_that_needs_some(mlp):
    trials = ortprof_json("tune", mlp, *devices.qnn().words(), "--budget", 10, "--keep", NO_CPU_SETTINGS)[
        "trials"
    ]
    assert "htp_performance_mode=burst" in trials[0]["change"]


def test_webgpu_serves_several_bound_callers(mlp):
    device = devices.webgpu()
    assert ortprof_json(
        "run", mlp, "--runs", 200, *device.words(), "--io-binding", "--concurrency", 2, env=device.env
    )["rows"]


def test_a_provider_with_no_device_falls_back(mlp):
    device = devices.qnn()
    words = ("run", mlp, *QUICK, *device.runtime_words(), "--provider")
    assert "provider QNN cannot load" in refusal(*words, "qnn")
    result = ortprof_json(*words, "qnn", "--provider", "cpu")
    assert result["runtime"]["providers"] == ["CPUExecutionProvider"]
    assert {"provider-unavailable", "probes-unavailable"} & set(codes(result["notes"])) == {
        "provider-unavailable"
    }
    assert ortprof_json(*words, "auto")["runtime"]["providers"] == ["CPUExecutionProvider"]


@pytest.mark.parametrize("as_plugin", [False, True])
def test_webgpu_runs_on_a_software_device(tmp_path, as_plugin):
    device = devices.webgpu(as_plugin)
    model = models.mlp(2048)
    for node in model.graph.node:
        node.name = ""
    result = ortprof_json(
        "run", models.save(model, tmp_path), *QUICK, *device.words(), "--by", "node", env=device.env
    )
    assert result["runtime"]["providers"] == ["WebGpuExecutionProvider"]
    assert "probes-unavailable" in codes(result["notes"])
    assert sum(row["op"] == "MatMul" for row in result["rows"]) == 3
    assert as_plugin or all(row["device_us"] > 0 for row in result["rows"])


@pytest.mark.parametrize("as_plugin", [False, True])
@pytest.mark.parametrize(("capture", "binding"), [(1, ()), (1, ("--io-binding",)), (0, ("--io-binding",))])
def test_webgpu_latency_waits_for_the_device(tmp_path, as_plugin, capture, binding):
    """A run that does not wait is hundreds of times as quick."""
    device = devices.webgpu(as_plugin)
    model = models.save(models.mlp(512, 256), tmp_path)
    result = ortprof_json(
        "run", model, *QUICK, *device.words(enableGraphCapture=capture), *binding, env=device.env
    )
    assert result["latency_us"]["median"] > devices.webgpu().python_loop_us(model) / 10
    assert rows_by(result, "op")["MatMul"]["calls_per_run"] == 3


@pytest.mark.parametrize("as_plugin", [False, True])
def test_a_captured_graph_sees_each_sample(tmp_path, as_plugin):
    device = devices.webgpu(as_plugin)
    model = models.save(
        models.from_text("(float[n, 8] x) => (float[n, 8] y) { a = Tanh(x) y = Neg(a) }"), tmp_path
    )
    (tmp_path / "samples").mkdir()
    for seed in range(3):
        np.save(tmp_path / f"samples/{seed}.npy", models.weights(4, 8, seed=seed))
    words = (model, *QUICK, "--input", tmp_path / "samples", *device.runtime_words())
    captured = f"--provider {device.provider_word(enableGraphCapture=1)}"
    result = ortprof_json("diff", *words, "--method", "none", "--b", captured, env=device.env)
    assert result["outputs"][0]["error"] < 1e-3
    assert "one request at a time" in refusal(
        "run", *words, *captured.split(), "--concurrency", 2, env=device.env
    )
    np.save(tmp_path / "samples/3.npy", models.weights(5, 8))
    assert "one set of shapes" in refusal("run", *words, *captured.split(), env=device.env)


def test_a_plugin_wins_over_the_built_in_provider(mlp):
    device = devices.webgpu(as_plugin=True)
    device.package = devices.webgpu().package
    assert "1 device, numbered from 0" in refusal("run", mlp, *device.words(device=1), env=device.env)
    assert ortprof_json("run", mlp, *QUICK, *device.words(device=0), "--io-binding", env=device.env)["rows"]


def test_tune_shows_the_error_of_a_lower_precision(mlp):
    result = ortprof_json(
        "tune",
        mlp,
        *devices.openvino().words(),
        "--budget",
        20,
        "--tolerance",
        1e-6,
        "--keep",
        NO_CPU_SETTINGS,
    )
    trial = next(trial for trial in result["trials"] if "bf16" in trial["change"])
    assert trial["speedup"] > 0
    # A CPU with no bfloat16 stays with float32.
    assert (trial["status"] == "outputs differ") == (trial["error"] > 1e-6)


@pytest.mark.parametrize(
    "make", [devices.openvino, devices.qnn, devices.webgpu, lambda: devices.webgpu(as_plugin=True)]
)
def test_the_printed_code_takes_the_provider(mlp, tmp_path, make):
    device = make()
    result = ortprof_json(
        "tune",
        mlp,
        *device.words(),
        "--budget",
        1,
        "--keep",
        NO_CPU_SETTINGS + ",provider-options",
        env=device.env,
    )
    (provider,) = result["runtime"]["providers"]
    assert device.run_python(result["best"]["python"], "session.get_providers()[0]") == provider
    assert f"All nodes placed on [{provider}]" in snippets.run_cpp(
        result["best"]["cpp"], result["runtime"], tmp_path, device.env
    )


@pytest.fixture
def cuda_from_pip(tmp_path):
    """An environment as pip leaves it, with libraries from the toolkit, and the toolkit's stub for a driver."""
    if not shutil.which("nvcc") or shutil.which("nvidia-smi"):
        pytest.skip("needs the CUDA toolkit, and no driver")
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1] / "lib64"
    packages = tmp_path / "site-packages"
    subprocess.run(["cp", "-r", "--reflink=auto", from_pypi("onnxruntime-gpu"), packages], check=True)
    (packages / "nvidia/cu13/lib").mkdir(parents=True)
    for library in (*toolkit.glob("libcu*.so.1?"), *toolkit.glob("libcudnn.so.9")):
        (packages / "nvidia/cu13/lib" / library.name).symlink_to(library)
    (tmp_path / "libcuda.so.1").symlink_to(toolkit / "stubs/libcuda.so")
    return devices.Device("cuda", packages, env={"LD_LIBRARY_PATH": str(tmp_path)})


def test_cuda_is_loaded_from_pip_and_a_stub_driver_is_no_device(mlp, cuda_from_pip):
    device = cuda_from_pip
    words = ("run", mlp, *QUICK, *device.words(), "--provider", "cpu")
    log = ortprof(*words, "--verbose", env={**device.env, "LD_DEBUG": "files"}).stderr
    for library in ("libcublas.so.13", "libcudart.so.13"):
        assert f"calling init: {device.package}/nvidia/cu13/lib/{library}" in log
    assert "Ran on CPUExecutionProvider instead" in log
    listed = ortprof_json("runtimes", *device.runtime_words(), env=device.env)["runtimes"][0]
    assert "stub" in listed["unloadable_providers"]["CUDAExecutionProvider"]
    auto = ortprof_json("run", mlp, *QUICK, *device.runtime_words(), "--provider", "auto", env=device.env)
    assert auto["runtime"]["providers"] == ["CPUExecutionProvider"]
