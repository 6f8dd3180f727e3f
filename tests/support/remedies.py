"""Finds a finding, and runs its line of Python."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime as ort

from support import models


def run_remedy(line):
    """With the names that docs/findings.md says a line may use."""
    feeds = {"image": models.weights(1, 3, 32, 32)}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        float_model = str(models.save(models.cnn(), Path(folder), "model_fp32.onnx"))
        names = {
            "ort": ort,
            "numpy": np,
            "options": ort.SessionOptions(),
            "run_options": ort.RunOptions(),
            "session": ort.InferenceSession(float_model),
            "requests": [feeds, feeds],
            "one_of_each_shape": [feeds],
            "float_model": float_model,
            "new_model": "new.onnx",
            "calibration_reader": models.calibration_reader(),
        }
        exec(line, names)
        assert "new_model" not in line or ort.InferenceSession("new.onnx").run(None, feeds)[0].shape == (
            1,
            10,
        )


def found(result, code):
    finding = next((finding for finding in result["findings"] if finding["code"] == code), None)
    if finding:
        run_remedy(finding["python"])
    return finding
