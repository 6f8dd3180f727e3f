import re

from python.examples import run_examples
from support.command import ROOT


def test_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("python.md")
    assert names["report"].inputs[0].shape == [4, 3, 64, 64]
    assert names["live"].report().runs.complete == 10
    assert (tmp_path / "report.html").exists()


def test_onnx_array_api(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = run_examples("onnx-array-api.md")["by_label"].index
    assert labels.str.startswith("[-CPU]BatchNormalization(").any()


def test_the_library_page_quotes_the_example_that_is_built():
    built = "".join(file.read_text() for file in (ROOT / "examples/consumer").iterdir())
    quoted = re.findall(r"```(?:cpp|cmake)\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    assert len(quoted) == 2
    assert {line.strip() for line in "".join(quoted).splitlines()} <= {
        line.strip() for line in built.splitlines()
    }
