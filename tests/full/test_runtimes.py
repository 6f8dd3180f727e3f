"""Old and new releases of ONNX Runtime."""

import os
import subprocess
import sys

import pytest
from support import models
from support.command import QUICK, ROOT, WITH_TEST_OPS, ortprof_json
from support.downloads import release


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
