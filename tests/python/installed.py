"""What any installed ortprof must do, away from the checkout and its environment."""

import json
import re
import subprocess
import sys
from pathlib import Path

from support import models
from support.command import QUICK
from support.programs import NATIVE, ort_library

ENDINGS = [
    "html",
    "png",
    "svg",
    "csv",
    "md",
    "json",
    "runs.csv",
    "trace.json",
    "trace.json.gz",
    "trace.json.zst",
]
PLAIN = {"PATH": "/usr/bin:/bin", "ORT_DISABLE_TELEMETRY": "1"}


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_venv(python, folder, *requirements, **options):
    call(python, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    call(*pip, "install", "--no-compile", *requirements, **options)
    return folder


def check_main_job(command, folder):
    """Returns the library of the ONNX Runtime that it used."""
    model = models.save(models.mlp(), folder)
    outputs = [word for ending in ENDINGS for word in ("-o", f"out.{ending}")]
    assert "MatMul" in call(command, "run", model, *QUICK, *outputs, cwd=folder, env=PLAIN)
    assert all((folder / f"out.{ending}").stat().st_size > 100 for ending in ENDINGS)
    measured = json.loads((folder / "out.json").read_text())
    again = json.loads(call(command, "report", "out.trace.json.zst", "--format=json", cwd=folder, env=PLAIN))
    assert again["rows"] == measured["rows"]
    program = [NATIVE, ort_library(), model, "path", 3]
    call(command, "record", "-o", "program.json", "--", *program, cwd=folder, env=PLAIN)
    assert len(json.loads((folder / "program.json").read_text())["rows"]) == 3
    return Path(measured["runtime"]["path"])


def check_self_contained(prefix, binaries):
    for binary in binaries:
        for line in call("ldd", binary, env=PLAIN).splitlines():
            if "=>" in line:
                library = line.partition("=> ")[2]
                assert library.startswith((str(prefix), "/lib", "/usr/lib")), f"{binary}: {line}"


def check_venv(venv, folder):
    (package,) = venv.glob("lib/*/site-packages/ortprof")
    assert check_main_job(venv / "bin/ortprof", folder).is_relative_to(package.parent)
    check_self_contained(
        venv, [*package.glob("_native/*.so*"), *package.glob("bin/*"), *package.glob("libexec/*")]
    )
    script = "import ortprof; print(ortprof.run('model.onnx', runs=5).runtime.path)"
    assert Path(call(venv / "bin/python", "-c", script, cwd=folder, env=PLAIN)).is_relative_to(package.parent)


_USE_BOTH = """
import {}, {}, ortprof, numpy, onnxruntime, os
del os.environ["LD_PRELOAD"]  # it stands for the interpreter's own library, which a worker does not get
try:
    ortprof.report("absent.json")
except ortprof.Error:
    with ortprof.profile(onnxruntime.InferenceSession("model.onnx")) as live:
        live.run(None, dict(x=numpy.ones((32, 128), "float32")))
    print(live.report())
"""


def check_import_order(python, other, folder):
    models.save(models.mlp(), folder)
    # A conda interpreter would find its own, newer C++ runtime.
    known = call("/sbin/ldconfig", "--print-cache")
    env = {**PLAIN, "LD_PRELOAD": re.search(r"x86-64.* => (.*/libstdc\+\+.*)", known)[1]}
    for order in (("ortprof", other), (other, "ortprof")):
        assert "MatMul" in call(python, "-c", _USE_BOTH.format(*order), cwd=folder, env=env)
