"""Users' programs, for `record`."""

import json
import sys
import textwrap
from pathlib import Path

from support import models
from support.command import ORTPROF, ortprof

NATIVE = ORTPROF.with_name("native-program")
START = """\
import os, signal, sys, time
import numpy as np
import onnxruntime as ort

def options(threads=1, **attributes):
    made = ort.SessionOptions()
    for name, value in {"intra_op_num_threads": threads, **attributes}.items():
        setattr(made, name, value)
    return made

def serve(session, runs, rows=32):
    for _ in range(runs):
        outputs = session.run(None, {"x": np.full((rows, 128), 0.5, "f")})
    return outputs

"""


def ort_library():
    import onnxruntime

    return next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*"))


def python_program(folder, body, python=sys.executable):
    """Its command. The folder gets small.onnx and large.onnx, which `serve` can run."""
    models.save(models.mlp(64, "rows"), folder, "small.onnx")
    models.save(models.mlp(2048, "rows"), folder, "large.onnx")
    (folder / "app.py").write_text(START + textwrap.dedent(body))
    return [str(python), "app.py"]


def record(folder, command, *words, **options):
    """The JSON report, with what the program printed as "printed"."""
    done = ortprof("record", "-o", "report.json", *words, "--", *command, cwd=folder, **options)
    return {**json.loads((folder / "report.json").read_text()), "printed": done.stdout}


def sessions_of(result):
    return {session["name"]: session for session in result["sessions"]}
