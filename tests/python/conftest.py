import tempfile

import numpy as np
import pytest
import python.package  # noqa: F401 (puts ortprof on the path)
from support import models, traces


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    """An empty folder that is both the working and the temporary one, and must end up empty."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def mlp(tmp_path):
    return models.save(models.mlp(), tmp_path)


@pytest.fixture
def loop_trace(tmp_path):
    """6 runs, each with 6 trips of a Loop."""
    return traces.record(models.loop_with_if(), {"x": np.ones((64, 64), np.float32)}, tmp_path, runs=6)
