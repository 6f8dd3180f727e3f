"""Published language models give the tokens of their own libraries' greedy loops."""

import numpy as np
import pytest
from full.real_models import ensure
from support import decoders, devices
from support.command import ROOT, codes, ortprof_json
from support.downloads import from_pypi, release
from support.snippets import run_python

PROMPT = [464, 3290, 1718, 262, 2613, 290, 4966, 284, 262, 1097]
BRIEF = ("--generate", 16, "--runs", 1, "--warmup", 0)


def folder_of(name):
    return ensure(ROOT / "build/models", name)


def generate(folder, *words, **options):
    return ortprof_json("run", folder, *BRIEF, *words, **options)


def with_prompt(name="input_ids", prompt=PROMPT):
    return ("--value", f"{name}={','.join(map(str, prompt))}")


def optimum_tokens(kind, folder, **inputs):
    import optimum.onnxruntime
    import torch
    from transformers import GenerationConfig, GenerationMixin

    model = getattr(optimum.onnxruntime, kind).from_pretrained(folder, use_io_binding=False)
    # Plain greedy search, with no end token and none of Whisper's suppressed ones.
    model.generation_config = GenerationConfig(
        max_new_tokens=16, decoder_start_token_id=model.config.decoder_start_token_id
    )
    return GenerationMixin.generate(model, **{name: torch.tensor(value) for name, value in inputs.items()})[
        0, -16:
    ].tolist()


@pytest.mark.parametrize("name", ["smollm-int4", "smollm-int4-pruned", "smollm-fp32"])
def test_genai(name):
    packages = from_pypi("onnxruntime-genai", alone=False)
    script = ROOT / "bench/programs/tokens.py"
    lines = f"import runpy, sys; sys.argv = {['', str(folder_of(name)), '16', *map(str, PROMPT)]}; made = runpy.run_path('{script}')"
    result = generate(folder_of(name), *with_prompt(), "--runtime", packages)
    assert result["generation"]["token_ids"] == run_python(lines, "made['tokens']", packages)
    assert ("all-logits" in codes(result["findings"])) != name.endswith("pruned")
    assert "cache-copies" not in codes(result["findings"])


@pytest.mark.parametrize("name", ["distilgpt2", "smollm-optimum"])
def test_optimums_decoders(name):
    result = generate(folder_of(name), *with_prompt())
    assert result["generation"]["token_ids"] == optimum_tokens(
        "ORTModelForCausalLM", folder_of(name), input_ids=[PROMPT]
    )
    assert result["profile"]["method"] == "probe"


@pytest.mark.parametrize("file", ["", "decoder_with_past_model.onnx"])
def test_t5(file):
    prompt = [13959, 1566, 12, 2968, 10, 37, 629, 19, 1627, 5, 1]
    expected = optimum_tokens(
        "ORTModelForSeq2SeqLM", folder_of("t5"), input_ids=[prompt], attention_mask=[[1] * 11]
    )
    assert (
        generate(folder_of("t5") / file, *with_prompt(prompt=prompt))["generation"]["token_ids"] == expected
    )


@pytest.mark.parametrize("file", ["", "decoder_with_past_model.onnx"])
def test_whisper(file, tmp_path):
    features, start = (
        np.random.default_rng(0).standard_normal((1, 80, 3000), np.float32),
        [50258, 50259, 50359, 50363],
    )
    np.save(tmp_path / "clip.npy", features)
    expected = optimum_tokens(
        "ORTModelForSpeechSeq2Seq", folder_of("whisper"), input_features=features, decoder_input_ids=[start]
    )
    result = generate(
        folder_of("whisper") / file,
        "--input",
        f"input_features={tmp_path}/clip.npy",
        *with_prompt(prompt=start),
    )
    assert result["generation"]["token_ids"] == expected


@pytest.mark.parametrize(
    "file", ["decoder_model.onnx", "decoder_with_past_model.onnx", "decoder_model_merged.onnx"]
)
def test_one_file_of_whisper_has_the_encoders_real_length(file):
    assert (
        ortprof_json("run", folder_of("whisper") / file, "--runs", 1)["dims"]["encoder_sequence_length"]
        == 1500
    )


def test_the_oldest_release_generates(tmp_path):
    result = generate(
        decoders.encoder_decoder(tmp_path, merged=True),
        *with_prompt(prompt=[3, 4]),
        "--runtime",
        release("1.16.3"),
    )
    assert result["generation"]["token_ids"] == decoders.greedy([7], 16, [3, 4])


@pytest.mark.parametrize("layout", [decoders.optimum, decoders.genai])
def test_the_cache_stays_on_a_device(tmp_path, layout):
    device, prompt = devices.webgpu(), [5, 17, 250, 3]
    words = with_prompt("ids" if layout is decoders.genai else "input_ids", prompt)
    result = generate(layout(tmp_path), *words, *device.words(), env=device.env)
    assert result["generation"]["token_ids"] == decoders.greedy(prompt, 16)
    assert result["runtime"]["providers"][0] == "WebGpuExecutionProvider"


def test_a_token_moves_about_the_weights_and_the_cache():
    generation = ortprof_json("run", folder_of("smollm-int4"), "--roofline")["generation"]
    assert generation["bytes_per_token"] == pytest.approx(
        generation["weight_bytes"] + generation["cache_bytes"], rel=0.15
    )
