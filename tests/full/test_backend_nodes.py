"""Every node test of the onnx package that ONNX Runtime itself runs, from its own data folder."""

import json
import subprocess
import sys
from pathlib import Path

import onnx
import onnxruntime as ort
from onnx import numpy_helper
from support.command import ORTPROF

NODE_TESTS = sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir())


def read_input(path, declared):
    kind = declared.type.WhichOneof("value")
    proto, convert = {
        "tensor_type": (onnx.TensorProto(), numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto(), numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto(), numpy_helper.to_optional),
    }[kind]
    proto.ParseFromString(path.read_bytes())
    return convert(proto)


def ort_runs(folder):
    try:
        session = ort.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
    except Exception:
        return False
    inputs = onnx.load(folder / "model.onnx").graph.input
    feeds = {i.name: read_input(folder / f"test_data_set_0/input_{n}.pb", i) for n, i in enumerate(inputs)}
    try:
        session.run(None, feeds)
    except Exception as error:
        # Python cannot pass some types that ORT itself runs.
        return "numpy" in str(error).lower()
    return True


def test_each_is_profiled_on_its_own_data():
    ort.set_default_logger_severity(4)
    runnable = [folder for folder in NODE_TESTS if ort_runs(folder)]
    faults, methods = {}, {}
    for folder in runnable:
        words = [
            "--runs",
            "1",
            "--warmup",
            "1",
            "--threads",
            "1",
            "--runtime",
            sys.prefix,
            "--format",
            "json",
        ]
        done = subprocess.run([ORTPROF, "run", folder / "model.onnx", *words], capture_output=True, text=True)
        result = json.loads(done.stdout) if done.returncode == 0 else None
        if result is None or not all(i["values"].startswith("from ") for i in result["inputs"]):
            faults[folder.name] = done.stderr
        else:
            methods.setdefault(result["profile"]["method"], {})[folder.name] = done.stderr
    counts = {method: len(names) for method, names in methods.items()}
    print(f"{len(NODE_TESTS)} node tests, {len(runnable)} that ORT runs, profiled by {counts}")

    assert len(runnable) > 1000
    assert not faults
    assert "none" not in methods
