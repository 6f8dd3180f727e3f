import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from python.installed import PLAIN, call, check_import_order, check_venv, make_venv
from support import models
from support.command import ROOT


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """From the last commit, with an environment of its own, for a Python that is not conda's."""
    outside = [
        folder
        for folder in os.get_exec_path()
        if not Path(folder).resolve().is_relative_to(Path(sys.prefix).resolve())
    ]
    env = {
        name: value
        for name, value in os.environ.items()
        if name not in ("CXX", "CMAKE_PREFIX_PATH", "ORTPROF_ENV")
    }
    env["PATH"] = os.pathsep.join(outside)
    python = shutil.which("python3", path=env["PATH"])
    return make_venv(
        python, tmp_path_factory.mktemp("venv"), f"git+file://{ROOT}", "onnxruntime", "onnx", env=env
    )


def test_the_main_job(venv, tmp_path):
    check_venv(venv, tmp_path)


def test_its_own_runtime_wins_over_an_active_environment(venv, tmp_path):
    model = models.save(models.mlp(), tmp_path)
    printed = call(
        venv / "bin/ortprof",
        "run",
        model,
        "--runs=5",
        "--format=json",
        env=PLAIN | {"CONDA_PREFIX": sys.prefix},
    )
    assert Path(json.loads(printed)["runtime"]["path"]).is_relative_to(venv)


@pytest.mark.parametrize("other", ["onnxruntime", "onnx"])
def test_import_order(venv, other, tmp_path):
    check_import_order(venv / "bin/python", other, tmp_path)


def test_an_older_runtime_is_replayed_and_else_says_what_to_switch_on(venv, tmp_path):
    python = venv / "bin/python"
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "-t",
        tmp_path,
        "onnxruntime==1.22.1",
    )
    models.save(models.mlp(), tmp_path)
    script = """
import numpy, onnxruntime, ortprof
session, x = onnxruntime.InferenceSession("model.onnx"), numpy.ones((32, 128), "f")
with ortprof.profile(session) as live:
    live.run(None, {"x": x})
print(live.report().profile["method"])
binding = session.io_binding()
binding.bind_cpu_input("x", x)
binding.bind_output("y")
with ortprof.profile(session) as live:
    live.run_with_iobinding(binding)
live.report()
"""
    done = subprocess.run([python, "-c", script], cwd=tmp_path, env=PLAIN, capture_output=True, text=True)
    assert done.stdout == "probe\n"
    assert "1.22.1 cannot profile single runs" in done.stderr
    assert "enable_profiling = True" in done.stderr


def test_import_order_with_torch(tmp_path):
    """The wheel goes beside this environment's torch, which is too large to install twice."""
    call(ROOT / "tools/wheel.sh", "--no-build-isolation", "--wheel-dir", tmp_path)
    beside = make_venv(sys.executable, tmp_path / "venv", *tmp_path.glob("*.whl"))
    (packages,) = beside.glob("lib/*/site-packages")
    (packages / "torch.pth").write_text(sysconfig.get_path("purelib"))
    check_import_order(beside / "bin/python", "torch", tmp_path)
