"""`run` on a graph of 50,000 nodes, on a model over 2 GB, and for a million runs."""

import time
from pathlib import Path

import numpy as np
import onnx
import workloads
from onnx import helper
from timing import cached, header, ortprof, row

SIDE = 8192
LAYERS = 9


def over_two_gigabytes() -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        block = np.full((SIDE, SIDE), 1 / SIDE, np.float32)
        weights = []
        with (folder / "weights").open("wb") as file:
            for layer in range(LAYERS):
                tensor = onnx.TensorProto(
                    name=f"w{layer}", data_type=onnx.TensorProto.FLOAT, dims=block.shape
                )
                tensor.data_location = onnx.TensorProto.EXTERNAL
                for key, value in (
                    ("location", "weights"),
                    ("offset", file.tell()),
                    ("length", block.nbytes),
                ):
                    tensor.external_data.add(key=key, value=str(value))
                (block + layer / SIDE**2).tofile(file)
                weights.append(tensor)
        nodes = [
            helper.make_node("MatMul", [f"h{at}", f"w{at}"], [f"h{at + 1}"], f"m{at}") for at in range(LAYERS)
        ]
        ends = [
            helper.make_tensor_value_info(f"h{at}", onnx.TensorProto.FLOAT, [1, SIDE]) for at in (0, LAYERS)
        ]
        graph = helper.make_graph(nodes, "large", ends[:1], ends[1:], weights)
        onnx.save(
            helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]),
            folder / "model.onnx",
        )

    return cached("large", write) / "model.onnx"


def main() -> None:
    header(
        "Large jobs",
        "Job",
        "Answer in s",
        "One session starts in s",
        "Method",
        "Slowdown",
        "Peak MB of the plain process",
    )
    jobs: dict[str, list[object]] = {
        "50,000 nodes": [workloads.trivial(50_000)],
        "2.4 GB of weights": [over_two_gigabytes()],
        "a million runs of 3 nodes": [workloads.trivial(3), "--runs", 1_000_000],
    }
    for name, words in jobs.items():
        start = time.perf_counter()
        result = ortprof("run", *words)
        seconds = time.perf_counter() - start
        startup = (result["startup_us"]["load"] + result["startup_us"]["init"]) / 1e6
        megabytes = round(result["memory"]["peak_rss_bytes"] / 1e6)
        row(name, seconds, startup, result["profile"]["method"], result["profile"]["slowdown"], megabytes)
