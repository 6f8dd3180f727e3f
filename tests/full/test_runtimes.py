"""Old and new releases of ONNX Runtime, and providers other than the CPU."""

import os
import subprocess
import sys

import pytest
from support import models
from support.command import QUICK, ROOT, WITH_TEST_OPS, codes, ortprof_json, rows_by
from support.downloads import from_conda, from_pypi, release


@pytest.mark.parametrize("version", ["1.16.3", "1.19.2", "1.22.1", "1.25.1", "1.30.0", "1.31.0"])
def test_each_release_is_probed_and_mapped(version, tmp_path):
    runtime = release(version)
    env = {**os.environ, "ORTPROF_TEST_RUNTIME": str(runtime)}
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", ROOT / "tests/cli/test_nodes.py"], env=env, check=True
    )
    model = models.save(models.misbehaving("none"), tmp_path)
    result = ortprof_json(
        "run", model, *QUICK, *WITH_TEST_OPS, "--runtime", runtime, "--io-binding", "--roofline"
    )
    assert result["runtime"]["version"] == version
    assert ortprof_json("runtimes", "--runtime", runtime)["runtimes"][0]["version"] == version


def test_two_releases_are_compared(tmp_path):
    sides = ("--a", f"--runtime {release('1.16.3')}", "--b", f"--runtime {sys.prefix}")
    result = ortprof_json("diff", models.save(models.cnn(), tmp_path), *QUICK, *sides, "--by", "node")
    assert [result[side]["runtime"]["version"] for side in "ab"] == ["1.16.3", "1.31.1"]
    assert not {"added", "removed"} & {row["status"] for row in result["rows"]}


def test_openvino_compiles_a_partition(tmp_path):
    words = (
        "run",
        models.save(models.cnn(), tmp_path),
        *QUICK,
        "--runtime",
        from_pypi("onnxruntime-openvino"),
    )
    result = ortprof_json(*words, "--provider", "openvino:device_type=CPU")
    assert result["runtime"]["providers"] == ["OpenVINOExecutionProvider"]
    assert [(row["op"], row["nodes"]) for row in result["rows"]] == [("OpenVINO partition", 1)]
    assert ortprof_json(*words, "--provider", "auto")["runtime"]["providers"] == ["OpenVINOExecutionProvider"]


@pytest.mark.parametrize("as_plugin", [False, True])
def test_webgpu_runs_on_a_software_device(tmp_path, as_plugin):
    mesa = from_conda("mesa-lavapipe", "libvulkan-loader")
    env = {
        "VK_DRIVER_FILES": str(next(mesa.glob("share/vulkan/icd.d/lvp*.json"))),
        "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
        "LD_LIBRARY_PATH": str(mesa / "lib"),
    }
    runtime = ("--runtime", from_pypi("onnxruntime-webgpu"))
    if as_plugin:
        runtime = (
            "--runtime",
            sys.prefix,
            "--plugin",
            next(from_pypi("onnxruntime-ep-webgpu").glob("*/lib*webgpu.so")),
        )
    result = ortprof_json(
        "run", models.save(models.mlp(), tmp_path), *QUICK, *runtime, "--provider", "webgpu", env=env
    )
    assert result["runtime"]["providers"] == ["WebGpuExecutionProvider"]
    assert "probes-unavailable" in codes(result["notes"])
    assert rows_by(result, "op")["MatMul"]["calls_per_run"] == 3
    assert as_plugin or result["device_us"] > 0
