import os
import sys
import zipfile
from pathlib import Path

import onnxruntime as ort
from python.installed import (
    PLAIN,
    call,
    check_import_order,
    check_main_job,
    check_self_contained,
    check_venv,
    make_venv,
)
from support import models
from support.command import ROOT

TOOLS = Path(sys.prefix, "bin")


def test_the_wheel(tmp_path):
    # With this environment's Python and nanobind, ccache already holds the objects.
    path = {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
    call(ROOT / "tools/wheel.sh", "--no-build-isolation", "--wheel-dir", tmp_path, env=os.environ | path)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"ortprof/py.typed", "ortprof/_native/core.pyi"} <= set(archive.namelist())
        assert b"/lib/libonnxruntime.so" not in archive.read("ortprof/bin/ortprof")

    venv = make_venv(sys.executable, tmp_path / "a venv", wheel, f"onnxruntime=={ort.__version__}")
    check_venv(venv, tmp_path)
    check_import_order(venv / "bin/python", "onnxruntime", tmp_path)
    (tmp_path / "link").symlink_to(venv / "bin/ortprof")
    version = call(venv / "bin/python", "-m", "ortprof", "--version", env=PLAIN)
    assert (
        call(tmp_path / "link", "--version", env={"PATH": ""})
        == version
        == f"ortprof {wheel.name.split('-')[1]}\n"
    )
    assert "complete" in (venv / "share/bash-completion/completions/ortprof").read_text()


def test_cmake_install(tmp_path):
    call(TOOLS / "cmake", "--install", ROOT / "build/release", "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    check_main_job(prefix / "bin/ortprof", tmp_path)
    check_self_contained(
        prefix, [prefix / name for name in ("bin/ortprof", "libexec/ortprof-worker", "lib/libortprof.so")]
    )

    tools = [f"-DCMAKE_CXX_COMPILER={TOOLS}/g++", "-GNinja", f"-DCMAKE_MAKE_PROGRAM={TOOLS}/ninja"]
    build = tmp_path / "consumer"
    call(
        TOOLS / "cmake",
        "-S",
        ROOT / "examples/consumer",
        "-B",
        build,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *tools,
        env=PLAIN,
    )
    call(TOOLS / "cmake", "--build", build, env=PLAIN)
    printed = call(
        build / "slowest-nodes", models.save(models.mlp(), tmp_path), tmp_path / "nodes.csv", env=PLAIN
    )
    assert "/fc1/Tanh: " in printed
    assert (tmp_path / "nodes.csv").read_text().startswith("node,")
