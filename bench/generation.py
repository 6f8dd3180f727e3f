"""A language model's figures against onnxruntime-genai's own loop and trace, and how long the answer takes."""

import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from record import PROGRAMS, programs_python, run
from timing import header, ortprof, real_folder, row

ROUNDS = 5
NEW_TOKENS = 64


def decode_shares(report: Any) -> dict[str, tuple[float, float]]:
    """Each operator's time and calls in a decode step."""
    return {
        each["op"]: (each["typical_us"], each["calls_per_run"])
        for each in report["rows"]
        if each["phase"] == "decode"
    }


def largest_gap(ours: Any, trace: Any) -> float:
    """In points. ORT's profiler adds to each call what it shows for the most trivial node."""
    probed, traced = decode_shares(ours), decode_shares(trace)
    cost = min(us / calls for us, calls in traced.values())
    net = {op: us - cost * calls for op, (us, calls) in traced.items()}
    total = sum(us for us, _ in probed.values())
    return 100 * max(abs(us / total - net[op] / sum(net.values())) for op, (us, _) in probed.items())


def compare(folder: Path, length: int) -> None:
    python = programs_python()
    prompt = [100 + 7 * (at % 50) for at in range(length)]
    loop = (python, PROGRAMS / "tokens.py", folder, NEW_TOKENS, *prompt)
    words = (
        "run",
        folder,
        "--runtime",
        python.parents[1],
        "--value",
        "input_ids=" + ",".join(map(str, prompt)),
    )
    figures = []
    for _ in range(ROUNDS):
        theirs, ours = json.loads(run(*loop)), ortprof(*words)
        generation, slowdown = ours["generation"], ours["parts"][1]["profile"]["slowdown"]
        assert generation["token_ids"] == theirs["tokens"]
        figures.append(
            (
                generation["first_token_us"] / theirs["first_us"],
                generation["tokens_per_second"] / theirs["rate"],
                slowdown,
            )
        )
    with tempfile.TemporaryDirectory() as scratch:
        run(*loop, OWN_PROFILER=f"{scratch}/trace")
        gap = largest_gap(ours, ortprof("report", scratch))
    row(length, *map(statistics.median, zip(*figures, strict=True)), gap)


def main() -> None:
    folder = real_folder("smollm-int4")
    header(
        "Over genai's loop",
        "Prompt",
        "First token",
        "Tokens/s",
        "Probes' slowdown of decode",
        "Shares differ by",
    )
    for length in (128, 1024):
        compare(folder, length)
    header("With no flags", "Folder", "Answer in s", "First token ms", "Tokens/s", "Peak MB")
    for name in ("smollm-int4", "smollm-fp32", "smollm-optimum", "distilgpt2", "t5", "whisper"):
        own = real_folder(name)
        start = time.perf_counter()
        result = ortprof("run", own)
        generation = result["generation"]
        peak = round(result["memory"]["peak_rss_bytes"] / 1e6)
        row(
            name,
            time.perf_counter() - start,
            round(generation["first_token_us"] / 1e3),
            generation["tokens_per_second"],
            peak,
        )
    header("Memory", "New tokens", "Peak MB", "Cache MB")
    for count in (64, 1024):
        result = ortprof("run", folder, "--generate", count, "--runs", 1, "--method", "none")
        row(count, result["memory"]["peak_rss_bytes"] / 1e6, result["generation"]["cache_bytes"] / 1e6)
