"""`record` in other environments."""

import os
import subprocess
import sys

import pytest
from full.real_models import ensure
from support import devices, models
from support.command import ROOT, codes, rows_by
from support.downloads import from_conda, from_pypi, release
from support.programs import NATIVE, ort_library, python_program, record


def test_python_3_9_with_an_old_runtime(tmp_path):
    python = from_conda("python=3.9", "pip") / "bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "onnxruntime==1.16.3", "numpy<2"], check=True)
    command = python_program(tmp_path, "serve(ort.InferenceSession('small.onnx', options()), 9)", python)
    result = record(tmp_path, command, "--threads", "2")
    assert (result["runtime"]["version"], result["threads"], result["runs"]["counted"]) == ("1.16.3", 2, 9)
    assert rows_by(result, "op")["MatMul"]["nodes"] == 3


@pytest.mark.parametrize("version", ["1.16.3", "1.19.2", "1.22.1", "1.25.1", "1.31.0"])
def test_a_native_program_on_each_release(version, tmp_path):
    library = max(release(version).rglob("libonnxruntime.so.*"))
    result = record(
        tmp_path, [NATIVE, library, models.save(models.mlp(), tmp_path), "binding", "5"], "--no-arena"
    )
    assert (result["runtime"]["version"], result["profile"]["method"]) == (version, "probe")


def test_two_builds_in_one_process(tmp_path):
    body = f"""
        import ctypes
        serve(ort.InferenceSession("small.onnx", options()), 2)
        words = [b"", b"{max(release("1.22.1").rglob("libonnxruntime.so.*"))}", b"large.onnx", b"path", b"3"]
        ctypes.CDLL("./program.so").main(5, (ctypes.c_char_p * 5)(*words))
    """
    code = [
        "-Wl,--whole-archive",
        ROOT / "build/release/tests/libnative-program-code.a",
        "-Wl,--no-whole-archive",
    ]
    subprocess.run([os.environ["CXX"], "-shared", *code, "-ldl", "-o", tmp_path / "program.so"], check=True)
    sessions = record(tmp_path, python_program(tmp_path, body))["sessions"]
    assert [(each["runtime"]["version"], each["runs"]) for each in sessions] == [("1.31.1", 2), ("1.22.1", 3)]


def test_a_program_under_address_sanitizer(tmp_path):
    link = [ROOT / "build/release/tests/libnative-program-code.a", "-ldl", f"-Wl,-rpath,{sys.prefix}/lib"]
    subprocess.run([os.environ["CXX"], "-fsanitize=address", *link, "-o", tmp_path / "program"], check=True)
    command = ["./program", ort_library(), models.save(models.mlp(), tmp_path), "path", "5"]
    assert record(tmp_path, command, env={"ASAN_OPTIONS": "detect_leaks=0"})["runs"]["counted"] == 5


@pytest.mark.parametrize("is_override", [False, True])
def test_a_device_is_profiled_in_the_program(tmp_path, is_override):
    device = devices.openvino()
    providers = ["CPUExecutionProvider"] if is_override else [device.provider]
    command = python_program(
        tmp_path, f"serve(ort.InferenceSession('small.onnx', options(), {providers}), 30)"
    )
    words = ("--provider", "openvino") if is_override else ()
    result = record(tmp_path, command, *words, env={**device.env, "PYTHONPATH": str(device.package)})
    assert result["sessions"][0]["providers"] == ["OpenVINOExecutionProvider"]
    assert (result["runs"]["counted"], "profiled-in-program" in codes(result["notes"])) == (30, True)


def test_genai_is_replayed_with_its_shared_cache(tmp_path):

    packages = {"PYTHONPATH": str(from_pypi("onnxruntime-genai", alone=False))}
    command = [sys.executable, ROOT / "bench/programs/chat.py", ensure(ROOT / "build/models", "smollm-int4")]
    result = record(tmp_path, command, env=packages | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert {phase["name"]: phase["runs"] for phase in result["phases"]} == {"prefill": 3, "decode": 381}
    assert result["rows"][0]["op"] == "MatMulNBits"
