"""The manual's commands run, and the reference keeps up with the code."""

import re
import shlex

import numpy as np
import pytest
from support import models, traces
from support.command import ROOT, ortprof

DOCS = ROOT / "docs"
BLOCKS = re.findall(
    r"```sh\n(.*?)```", "".join(page.read_text() for page in sorted(DOCS.glob("*.md"))), re.DOTALL
)


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.splitlines()[0])
def test_the_manuals_commands_run(block, tmp_path):
    for name in ("model.onnx", "old.onnx", "new.onnx"):
        models.save(models.cnn(), tmp_path, name)
    np.save(tmp_path / "sample.npy", np.ones((1, 3, 32, 32)))
    traces.write(tmp_path, traces.steady([("/stem/Conv", "Conv", 5)]))
    for line in filter(None, block.splitlines()):
        _, command, *words = shlex.split(line)
        briefly = ("--runs", 10) if command in ("run", "diff") else ()
        assert ortprof(command, *words, *briefly, cwd=tmp_path).stdout


@pytest.mark.parametrize("command", ["record", "run", "report", "diff", "tune", "optimize", "runtimes"])
def test_every_option_is_in_the_reference(command):
    options = set(re.findall(r"^ +(--[a-z-]+)", ortprof(command, "--help").stdout, re.MULTILINE))
    assert options and options <= set(re.findall(r"--[a-z-]+", (DOCS / "options.md").read_text()))


def test_every_finding_is_in_the_reference():
    codes = [
        rule.replace("_", "-")
        for rule in re.findall(
            r"rules::(\w+)", (ROOT / "src/ortprof/analysis/findings/rules.cpp").read_text()
        )
    ]
    assert sorted(codes) == sorted(
        re.findall(r"^\| `([a-z0-9-]+)`", (DOCS / "findings.md").read_text(), re.MULTILINE)
    )


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
