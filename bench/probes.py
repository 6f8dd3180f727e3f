"""What each method of timing nodes costs, and how true its shares are.

Any model in build/extra-models is measured too.
"""

import statistics
from pathlib import Path
from typing import Any

import workloads
from timing import ROOT, header, ortprof, real_model, row

ROUNDS = 3
WORK = {"work1": 96, "work2": 192, "work4": 384}
TRIVIAL_NODES = 300


def profiles(model: Path, threads: int, method: str) -> list[Any]:
    words = ("run", model, "--threads", threads, "--method", method, "--time", 0.6, "--by", "node")
    return [ortprof(*words) for _ in range(ROUNDS)]


def cost(results: list[Any]) -> tuple[float, float]:
    """The slowdown, and the nodes' sum over the plain latency."""
    sums = [sum(node["self_us"] for node in each["rows"]) / each["latency_us"]["mean"] for each in results]
    return statistics.median(each["profile"]["slowdown"] for each in results), statistics.median(sums)


def known_cost(parts: list[str]) -> Path:
    """MatMuls whose work stands 1:2:4, and a chain of trivial nodes; or some of these alone."""
    products = [part for part in parts if part in WORK]
    body = [f"{part} = MatMul(x, {part}_w)" for part in products]
    outputs = [f"float[] {part}" for part in products]
    if "chain" in parts:
        body += workloads.chain(TRIVIAL_NODES, "s")
        outputs.append("float[] y")
    shapes = {f"{part}_w": (96, WORK[part]) for part in products}
    return workloads.model(
        "-".join(parts), f"(float[96, 96] x, float[4] s) => ({', '.join(outputs)})", body, **shapes
    )


def shares() -> None:
    parts = [*WORK, "chain"]
    header("Shares in percent, on a model of known cost", "Threads", "Method", *parts)
    for threads in (1, 2):
        alone = [
            statistics.median(r["latency_us"]["median"] for r in profiles(known_cost([p]), threads, "none"))
            for p in parts
        ]
        row(threads, "each part alone", *(100 * us / sum(alone) for us in alone))
        for method in ("probe", "ort"):
            times = dict.fromkeys(parts, 0.0)
            for node in (
                node for result in profiles(known_cost(parts), threads, method) for node in result["rows"]
            ):
                times[node["node"] if node["node"] in WORK else "chain"] += node["self_us"]
            row(threads, method, *(100 * us / sum(times.values()) for us in times.values()))


def main() -> None:
    models = {"small transformer": workloads.transformer(), "known cost": known_cost([*WORK, "chain"])}
    models |= {path.name: path for path in sorted((ROOT / "build/extra-models").glob("*.onnx"))}
    models |= {name: real_model(name) for name in ("mobilenet", "minilm-int8", "minilm", "resnet18")}
    columns = ("Probes: slowdown", "Probes: sum", "ORT: slowdown", "ORT: sum")
    header("Cost of timing nodes", "Model", "Threads", "Latency µs", *columns)
    for name, model in models.items():
        for threads in (1, 2):
            probed = profiles(model, threads, "probe")
            latency = round(statistics.median(each["latency_us"]["median"] for each in probed))
            row(name, threads, latency, *cost(probed), *cost(profiles(model, threads, "ort")))
    shares()
