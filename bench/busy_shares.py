"""How far the nodes' shares move when other programs take every core."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from timing import header, ortprof, real_model, row

MODELS = ("mobilenet", "minilm-int8", "minilm", "resnet18", "piper", "vit")
ROUNDS = 3


@contextmanager
def every_core_taken() -> Iterator[None]:
    rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def nodes(model: Path, threads: int) -> list[Any]:
    rows: list[Any] = ortprof("run", model, "--threads", threads, "--by", "node")["rows"]
    return rows


def largest_move(a: list[Any], b: list[Any], field: str) -> float:
    """In points. The names that ORT generates change between sessions, so a node goes by its sources."""

    def shares(rows: list[Any]) -> dict[str, float]:
        whole = sum(node[field] for node in rows)
        return {str(node["source_nodes"]): 100 * node[field] / whole for node in rows if node["source_nodes"]}

    before, after = shares(a), shares(b)
    return max(abs(share - after.get(name, 0)) for name, share in before.items())


def same_top_five(a: list[Any], b: list[Any]) -> int:
    return len({node["node"] for node in a[:5]} & {node["node"] for node in b[:5]})


def main() -> None:
    columns = ("Busy", "Busy, by means", "Quiet again", "Top five kept: busy", "quiet again")
    header(f"The largest move of a node's share in points, worst of {ROUNDS}", "Model", "Threads", *columns)
    for name in MODELS:
        model = real_model(name)
        for threads in (1, 2):
            rounds = []
            for _ in range(ROUNDS):
                quiet, again = nodes(model, threads), nodes(model, threads)
                with every_core_taken():
                    rounds.append((quiet, nodes(model, threads), again))
            row(
                name,
                threads,
                max(largest_move(quiet, busy, "typical_us") for quiet, busy, _ in rounds),
                max(largest_move(quiet, busy, "self_us") for quiet, busy, _ in rounds),
                max(largest_move(quiet, again, "typical_us") for quiet, _, again in rounds),
                min(same_top_five(quiet, busy) for quiet, busy, _ in rounds),
                min(same_top_five(quiet, again) for quiet, _, again in rounds),
            )
