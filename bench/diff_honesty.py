"""How often `diff`, with its default budget, cries wolf or misses a change. COMPARISONS sets the count."""

import os
from collections import Counter
from pathlib import Path

import workloads
from timing import header, ortprof, row

COMPARISONS = int(os.environ.get("COMPARISONS", "100"))


def stack(layers: int) -> Path:
    """Equal layers, so that 11 take a tenth longer than 10."""
    body = [f"m{at} = MatMul(h{at}, w{at}) h{at + 1} = Tanh(m{at})" for at in range(layers)]
    shapes = {f"w{at}": (96, 96) for at in range(layers)}
    return workloads.model(f"stack{layers}", f"(float[64, 96] h0) => (float[] h{layers})", body, **shapes)


def main() -> None:
    verdicts = ("faster", "slower", "same", "inconclusive")
    header(f"{COMPARISONS} comparisons", "B", *verdicts, "Any node flagged", "Median ratio")
    for name, b in {"the same model": stack(10), "a tenth more layers": stack(11)}.items():
        results = [ortprof("diff", stack(10), b, "--by", "node", "--threads", 1) for _ in range(COMPARISONS)]
        counts = Counter(result["verdict"] for result in results)
        flagged = sum(any(node["status"] != "same" for node in result["rows"]) for result in results)
        ratios = sorted(result["ratio"] for result in results)
        row(name, *(counts[verdict] for verdict in verdicts), flagged, ratios[len(ratios) // 2])
