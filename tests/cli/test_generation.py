"""Language models. The expected tokens come from the same model in NumPy, with no cache."""

import json

import numpy as np
import pytest
from support import decoders, models
from support.command import codes, ortprof, ortprof_json, refusal

PROMPT = [5, 17, 250, 3, 99, 41, 8, 120, 77, 64, 200, 12]
BRIEF = ("--runs", 3, "--threads", 1)
LAYOUTS = {
    "optimum": decoders.optimum,
    "genai": decoders.genai,
    "genai-unshared": lambda folder: decoders.genai(folder, shares=False),
    "embedder": decoders.with_embedder,
}


def ids(name="input_ids"):
    return ("--value", f"{name}={','.join(map(str, PROMPT))}")


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


@pytest.mark.parametrize("binding", [(), ("--io-binding",)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_decoder_gives_the_greedy_tokens(tmp_path, layout, binding):
    prompt = ids("ids" if "genai" in layout else "input_ids")
    result = ortprof_json("run", LAYOUTS[layout](tmp_path), *prompt, "--generate", 10, *BRIEF, *binding)
    generation, phases = result["generation"], by_name(result["phases"])
    assert generation["token_ids"] == decoders.greedy(PROMPT, 10)
    assert (generation["prompt_tokens"], generation["new_tokens"], generation["shares_cache"]) == (
        12,
        10,
        layout == "genai",
    )
    assert (phases["prefill"]["runs"], phases["decode"]["runs"]) == (3, 27)
    assert {"prefill", "decode"} <= {row["phase"] for row in result["rows"]}
    assert result["profile"]["method"] == "probe"
    per_token = 16 * 4 * (2 if "genai" in layout else 1)
    assert (generation["cache_bytes_per_token"], generation["cache_bytes"]) == (per_token, 21 * per_token)


@pytest.mark.parametrize("method", ["probe", "ort", "none"])
@pytest.mark.parametrize("merged", [True, False])
def test_an_encoder_and_its_decoders_give_the_greedy_tokens(tmp_path, merged, method):
    result = ortprof_json(
        "run",
        decoders.encoder_decoder(tmp_path, merged),
        *ids(),
        "--generate",
        12,
        *BRIEF,
        "--method",
        method,
    )
    assert result["generation"]["token_ids"] == decoders.greedy([7], 12, PROMPT)
    assert {phase["name"]: phase["runs"] for phase in result["phases"]} == {
        "encode": 3,
        "prefill": 3,
        "decode": 33,
    }
    assert {row["phase"] for row in result["rows"]} == (
        set() if method == "none" else {"encode", "prefill", "decode"}
    )
    assert result["generation"]["cache_bytes"] == (12 + 12) * 16 * 4


def test_the_figures_are_those_of_the_runs(tmp_path):
    folder = decoders.optimum(tmp_path / "lm")
    result = ortprof_json("run", folder, "--prompt", 40, "--generate", 9, *BRIEF, "--by", "phase,node")
    generation, phases = result["generation"], by_name(result["phases"])
    assert generation["first_token_us"] == pytest.approx(phases["prefill"]["latency_us"]["median"])
    assert generation["token_us"] == pytest.approx(phases["decode"]["latency_us"]["median"])
    medians = [sample["latency_us"] for sample in result["samples"] if "cache" in sample["sample"]]
    assert generation["tokens_per_second"] == pytest.approx(1e6 * 8 / sum(medians), rel=1e-4)
    assert generation["prompt_tokens_per_second"] == pytest.approx(
        40e6 / generation["first_token_us"], rel=1e-4
    )
    assert generation["weight_bytes"] == (folder / "model.onnx").stat().st_size
    heads = {row["phase"]: row for row in result["rows"] if row["node"] == "logits"}
    assert (heads["prefill"]["flops"], heads["decode"]["flops"]) == (2 * 40 * 16 * 300, 2 * 16 * 300)
    assert heads["decode"]["total_us"] == pytest.approx(24 * heads["decode"]["self_us"], rel=1e-3)
    assert heads["prefill"]["total_us"] == pytest.approx(3 * heads["prefill"]["self_us"], rel=1e-3)


def test_a_token_costs_more_on_a_long_cache(tmp_path):
    generation = ortprof_json(
        "run",
        decoders.optimum(tmp_path),
        "--prompt",
        1000,
        "--generate",
        9,
        "--runs",
        15,
        "--threads",
        1,
        "--roofline",
    )["generation"]
    assert generation["us_per_cached_token"] > 0
    assert 0 < generation["efficiency"] < 1


def test_the_prompt_is_seeded_or_comes_from_a_file(tmp_path):
    folder = decoders.optimum(tmp_path / "lm")
    tokens = [
        ortprof_json("run", folder, "--seed", seed, "--runs", 1)["generation"]["token_ids"]
        for seed in (1, 1, 2)
    ]
    assert (len(tokens[0]), tokens[0] == tokens[1], tokens[0] == tokens[2]) == (64, True, False)
    np.savez(tmp_path / "prompt.npz", input_ids=[PROMPT], attention_mask=[[1] * 12])
    result = ortprof_json("run", folder, "--input", tmp_path / "prompt.npz", "--generate", 1, *BRIEF)
    assert (result["generation"]["token_ids"], result["generation"]["token_us"]) == (
        decoders.greedy(PROMPT, 1),
        None,
    )
    assert "holds 12 tokens" in refusal("run", folder, "--input", tmp_path / "prompt.npz", "--prompt", 5)


def test_genais_session_options_count_unless_overridden(tmp_path):
    folder = decoders.genai(
        tmp_path, intra_op_num_threads=3, enable_mem_pattern=False, **{"session.disable_prepacking": "1"}
    )
    brief = ("--runs", 1, "--method", "none")
    assert ortprof_json("run", folder, *brief)["flags"] == [
        "--threads",
        "3",
        "--no-memory-pattern",
        "--config",
        "session.disable_prepacking=1",
    ]
    assert ortprof_json("run", folder, *brief, "--threads", 1, "--memory-pattern")["flags"][:3] == [
        "--threads",
        "1",
        "--config",
    ]


def test_the_plain_variant_runs_and_the_others_are_named(tmp_path):
    for name in ("model_q4", "model", "model_fp16"):
        folder = decoders.optimum(tmp_path / "onnx", name)
    result = ortprof_json("run", folder, *BRIEF)
    assert result["sessions"][0]["name"] == "model"
    assert "model_fp16.onnx, model_q4.onnx" in result["notes"][0]["message"]
    assert (
        ortprof_json("run", folder / "onnx/model_q4.onnx", "--prompt", 4, *BRIEF)["generation"][
            "prompt_tokens"
        ]
        == 4
    )


def test_a_file_alone_is_one_step_with_the_sizes_of_its_config(tmp_path):
    folder = decoders.encoder_decoder(tmp_path, merged=False)
    (folder / "config.json").write_text(
        '{"max_source_positions": 1500, "num_mel_bins": 80, "limit": Infinity}'
    )
    result = ortprof_json("run", folder / "decoder_with_past_model.onnx", *BRIEF)
    assert ("generation" in result, result["dims"]["encoder_sequence_length"]) == (False, 1500)
    assert "--generate" in next(note["message"] for note in result["notes"] if note["code"] == "one-step")


def test_the_folder_of_another_kind_of_model_runs_its_file(tmp_path):
    models.save(models.encoder(), tmp_path)
    assert "no cache" in refusal("run", tmp_path)
    (tmp_path / "config.json").write_text('{"architectures": ["BertModel"]}')
    assert ortprof_json("run", tmp_path, *BRIEF)["runs"]["counted"] == 3


def test_what_cannot_be_generated_is_explained(tmp_path):
    folder = decoders.optimum(tmp_path / "lm")
    assert "limit of 1024 positions" in refusal("run", folder, "--prompt", 1000, "--generate", 26)
    assert "one sequence" in refusal("run", folder, "--concurrency", 2, status=2)
    assert "batch of 4" in refusal("run", folder, "--dim", "batch_size=4")
    (folder / "config.json").write_text("{}")
    assert "a cache of 1,024 tokens" in refusal("run", folder, "--prompt", 1000, "--generate", 26)
    (folder / "config.json").write_text("{")
    assert "config.json is damaged" in refusal("run", folder)
    assert "no .onnx file" in refusal("run", tmp_path)
    odd = decoders.optimum(tmp_path / "odd", more_inputs=", float[1] mood")
    assert "--value mood=N" in refusal("run", odd)
    assert ortprof_json("run", odd, "--value", "mood=1", *BRIEF)["generation"]["new_tokens"] == 64
    (decoders.encoder_decoder(tmp_path / "half", merged=True) / "encoder_model.onnx").unlink()
    assert "no encoder_model.onnx" in refusal("run", tmp_path / "half")


def test_the_defaults_shrink_to_fit_a_short_model(tmp_path):
    (decoders.optimum(tmp_path) / "config.json").write_text('{"n_positions": 40}')
    generation = ortprof_json("run", tmp_path, *BRIEF)["generation"]
    assert (generation["prompt_tokens"], generation["new_tokens"]) == (20, 21)


def test_a_list_of_prompts_sweeps(tmp_path):
    done = ortprof(
        "run",
        decoders.optimum(tmp_path / "lm"),
        "--prompt",
        "8,500",
        *BRIEF,
        "-o",
        "s.json",
        "-o",
        "s.csv",
        "-o",
        "s.svg",
        "-o",
        "s.html",
        cwd=tmp_path,
    )
    points = json.loads((tmp_path / "s.json").read_text())["sweep"]
    assert [(point["size"], point["generation"]["prompt_tokens"]) for point in points] == [
        ("prompt=8", 8),
        ("prompt=500", 500),
    ]
    assert "First token" in done.stdout
    assert (tmp_path / "s.csv").read_text().startswith("size,first_token_us,")


def test_a_saved_generation_gives_the_same_report_and_can_be_compared(tmp_path):
    folder = decoders.encoder_decoder(tmp_path / "lm", merged=False)
    outputs = [
        word
        for ending in ("trace.json", "html", "svg", "md", "csv", "runs.csv")
        for word in ("-o", tmp_path / f"g.{ending}")
    ]
    result = ortprof_json("run", folder, "--prompt", 9, "--generate", 5, *BRIEF, *outputs)
    assert ortprof_json("report", tmp_path / "g.trace.json") == result
    merged = decoders.encoder_decoder(tmp_path / "merged", merged=True)
    comparison = ortprof_json("diff", tmp_path / "g.trace.json", merged, *BRIEF)
    assert (comparison["b"]["generation"]["prompt_tokens"], len(comparison["phases"])) == (9, 3)


def test_diff_compares_layouts_by_phase_on_the_tokens_of_a(tmp_path):
    sides = decoders.optimum(tmp_path / "a"), decoders.optimum(tmp_path / "b", nudge=0.3)
    outputs = by_name(
        ortprof_json("diff", *sides, *ids(), "--generate", 10, "--runs", 5, "--threads", 1)["outputs"]
    )
    text = PROMPT + decoders.greedy(PROMPT, 10)
    a, b = (
        np.array([decoders.logits_after(text[: 12 + at], nudge=nudge) for at in range(10)])
        for nudge in (0, 0.3)
    )
    assert outputs["logits"]["error"] == pytest.approx(np.linalg.norm(b - a) / np.linalg.norm(a), rel=1e-3)
    assert outputs["tokens"]["error"] == pytest.approx(np.mean(a.argmax(1) != b.argmax(1))) != 0

    layouts = (
        decoders.encoder_decoder(tmp_path / "split", merged=False),
        decoders.encoder_decoder(tmp_path / "merged", merged=True),
    )
    result = ortprof_json(
        "diff",
        *layouts,
        "--generate",
        4,
        "--runs",
        5,
        "--threads",
        1,
        "-o",
        tmp_path / "d.html",
        "-o",
        tmp_path / "d.trace.json",
    )
    assert ([phase["name"] for phase in result["phases"]], result["by"]) == (
        ["encode", "prefill", "decode"],
        ["phase", "op"],
    )
    assert result["outputs"][0]["error"] < 1e-5
    assert ortprof_json("diff", tmp_path / "d.trace.json")["phases"] == result["phases"]


def test_a_gate_trips_on_one_phase(tmp_path):
    """Only the prompt has logits to spare, and a hundred times the work in them."""
    sides = [
        decoders.optimum(tmp_path / str(last), last_only=last, vocabulary=30_000) for last in (True, False)
    ]
    result = ortprof_json(
        "diff",
        *sides,
        "--prompt",
        400,
        "--generate",
        3,
        "--runs",
        5,
        "--threads",
        1,
        "--fail-if-slower",
        "50%",
        status=3,
    )
    assert by_name(result["phases"])["prefill"]["verdict"] == "slower"
    assert codes(result["findings"]) == ["all-logits"]


def test_tune_searches_on_the_whole_generation(tmp_path):
    result = ortprof_json("tune", decoders.genai(tmp_path), "--budget", 3, "--generate", 8)
    assert result["trials"]
    assert "failed" not in [trial["status"] for trial in result["trials"]]


@pytest.mark.parametrize(
    ("layout", "expected"), [("optimum", True), ("genai-unshared", True), ("genai", False)]
)
def test_a_cache_that_is_copied_is_found(tmp_path, layout, expected):
    result = ortprof_json("run", LAYOUTS[layout](tmp_path), "--prompt", 500, "--generate", 9, *BRIEF)
    assert ("cache-copies" in codes(result["findings"])) == expected


@pytest.mark.parametrize("last_only", [False, True])
def test_logits_for_the_whole_prompt_are_found(tmp_path, last_only):
    result = ortprof_json("run", decoders.optimum(tmp_path, last_only=last_only, vocabulary=5000), *BRIEF)
    assert ("all-logits" in codes(result["findings"])) != last_only


def test_both_sides_get_the_lengths_that_fit_the_smaller_limit(tmp_path):
    roomy, tight = decoders.optimum(tmp_path / "a"), decoders.optimum(tmp_path / "b")
    config = json.loads((tight / "config.json").read_text())
    (tight / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 40}))
    result = ortprof_json("diff", roomy, tight, "--runs", 2, "--method", "none")
    assert [result[side]["generation"]["prompt_tokens"] for side in "ab"] == [20, 20]
    assert [result[side]["generation"]["new_tokens"] for side in "ab"] == [21, 21]
    assert [output["error"] for output in result["outputs"]] == [0, 0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--value", "input_ids=1,2,300"], "vocabulary of 300"),
        (["--value", "input_ids=1,2,3", "--prompt", 2], "holds 3 tokens"),
        (["--value", "position_ids=0"], "the loop feeds position_ids"),
        (["--dim", "past_sequence_length=50"], "Use --prompt"),
        (["--dim", "sequnce_length=16"], "Did you mean sequence_length"),
    ],
)
def test_what_a_generation_cannot_use_is_refused(tmp_path, words, cause):
    assert cause in refusal("run", decoders.optimum(tmp_path), *words)


def test_a_config_is_never_overwritten(tmp_path):
    folder = decoders.optimum(tmp_path)
    before = (folder / "config.json").read_text()
    assert (
        "never overwrites"
        in ortprof("run", folder / "model.onnx", "--runs", 1, "-o", folder / "config.json", status=1).stderr
    )
    assert (folder / "config.json").read_text() == before
