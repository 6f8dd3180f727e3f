"""Published models, with no flags that describe them."""

import sys
from pathlib import Path

import onnx
import pytest
from full.real_models import MODELS, ensure
from support.command import ROOT, codes, ortprof_json

LIGHT = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
BRIEF = ("--runs", 1, "--warmup", 1, "--by", "node")


def real(name):
    return ensure(ROOT / "build/models", name)


@pytest.mark.parametrize("model", [*MODELS, *LIGHT], ids=lambda model: Path(model).stem)
def test_each_runs_with_probes_and_maps(model):
    result = ortprof_json("run", real(model) if model in MODELS else model, *BRIEF)
    assert result["profile"]["method"] == "probe"
    assert result["mapped_share"] >= 0.95
    assert model not in MODELS or "non-finite-outputs" not in codes(result["notes"])


@pytest.mark.parametrize("name", ["resnet18", "resnet18-dynamo", "resnet18-static-int8"])
def test_resnet18_has_its_published_multiply_adds_and_its_layers(name):
    rows = ortprof_json("run", real(name), *BRIEF)["rows"]
    products = sum(row["flops"] for row in rows if "Conv" in row["op"] or "Gemm" in row["op"]) / 2
    assert products == pytest.approx(1.81e9, rel=0.005)
    modules = {
        row["module"]
        for row in ortprof_json("run", real(name), *BRIEF, "--by", "module", "--depth", 1)["rows"]
    }
    assert {"layer1", "layer2", "layer3", "layer4", "fc"} <= modules


def test_a_decoder_takes_one_step_on_its_cache():
    shapes = {
        each["name"]: each["shape"]
        for each in ortprof_json("run", real("gpt2"), *BRIEF, "--method", "none")["inputs"]
    }
    assert (shapes["input_ids"], shapes["attention_mask"], shapes["past_key_values.3.key"]) == (
        [1, 1],
        [1, 128],
        [1, 12, 127, 64],
    )


def test_int8_minilm_answers_nearly_as_float_does():
    result = ortprof_json("diff", real("minilm"), real("minilm-int8"), "--runs", 5, "--runtime", sys.prefix)
    assert 0.9 < result["outputs"][0]["cosine"] < 1
    replaced = [row["a_ops"] for row in result["rows"] if "DynamicQuantizeMatMul" in row.get("b_ops", [])]
    assert len(replaced) == 1 and "MatMul" in replaced[0]
