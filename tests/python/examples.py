"""Runs the Python examples of a page of the manual, one after another, in the working folder."""

import re
from pathlib import Path

import numpy as np
from support import models, traces
from support.command import ROOT

# These need the packages of the full tests.
HEAVY = ("distributed", "duckdb", "parquet", "optimum")


def run_examples(page, heavy=False):
    """Returns the names that they define."""
    models.save(models.cnn(), Path())
    Path("traces").mkdir()
    for host in ("a", "b"):
        trace = traces.record(models.cnn(), {"image": np.ones((1, 3, 32, 32), np.float32)}, Path())
        trace.rename(f"traces/{host}.json")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        if heavy or not any(package in example for package in HEAVY):
            exec(example, names)
    return names
