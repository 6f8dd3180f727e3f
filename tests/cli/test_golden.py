"""The whole text and JSON of a few written traces. UPDATE_GOLDEN=1 writes the files again."""

import os

import pytest
from support import traces
from support.command import ROOT, ortprof
from support.traces import shaped

CASES = {
    "operators": "report a.json",
    "nodes": "report a.json --by node",
    "runs": "report a.json --by run --top 3",
    "merged": "report a.json b.json --by module",
    "device": "report cuda.json --by node",
    "kernels": "report cuda.json --by kernel",
    "diff": "diff a.json b.json --by node",
}


def network(conv_us):
    return traces.varying(
        [
            ("/stem/Conv", "Conv", conv_us + run % 3, shaped(1, 8, 32, 32)),
            ("/stem/Relu", "Relu", 40 + 3000 * (run == 9), shaped(1, 8, 32, 32)),
            ("/head/Gemm", "Gemm", 120, shaped(1, 10)),
        ]
        for run in range(21)
    )


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("name", CASES)
def test_the_output_is_as_pinned(tmp_path, name, form):
    for file, events in {"a.json": network(300), "b.json": network(450), "cuda.json": traces.cuda()}.items():
        traces.write(tmp_path, events, file)
    shown = ortprof(*CASES[name].split(), "--format", form, cwd=tmp_path).stdout
    golden = ROOT / "tests/golden" / f"{name}.{'txt' if form == 'text' else form}"
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(shown)
    assert shown == golden.read_text()
