"""The models and traces that the benchmarks make for themselves."""

import json
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper, parser
from timing import cached, real_model


def model(name: str, signature: str, body: Iterable[str], **shapes: tuple[int, ...]) -> Path:
    """A model from ONNX's text syntax, with random weights of these shapes."""

    def write(path: Path) -> None:
        made = parser.parse_model(
            f'<ir_version: 8, opset_import: ["" : 17]> g {signature} {{ {" ".join(body)} }}'
        )
        dice = np.random.default_rng(0)
        for key, shape in shapes.items():
            made.graph.initializer.append(
                numpy_helper.from_array(dice.standard_normal(shape, np.float32) / 8, key)
            )
        for node in made.graph.node:
            node.name = node.name or node.output[0]
        onnx.save(made, path)

    return cached(f"{name}.onnx", write)


def chain(nodes: int, start: str = "x") -> list[str]:
    """Trivial nodes from `start` to y."""
    names = [start, *(f"t{at}" for at in range(nodes - 1)), "y"]
    return [f"{names[at + 1]} = {('Neg', 'Abs')[at % 2]}({names[at]})" for at in range(nodes)]


def trivial(nodes: int) -> Path:
    return model(f"trivial{nodes}", "(float[4] x) => (float[4] y)", chain(nodes))


def transformer(layers: int = 2, width: int = 32) -> Path:
    """Attention blocks with a free sequence length, named as PyTorch's exporter names them."""
    steps = [
        ("query", "MatMul(IN, wq)"), ("key", "MatMul(IN, wk)"), ("value", "MatMul(IN, wv)"),
        ("shape", "Shape(IN)"), ("flat", "Reshape(query@, shape@)"), ("turned", "Transpose<perm = [0, 2, 1]>(key@)"),
        ("scores", "MatMul(flat@, turned@)"), ("odds", "Softmax(scores@)"), ("mixed", "MatMul(odds@, value@)"),
        ("biased", "Add(mixed@, bias)"), ("act", "Tanh(biased@)"), ("sum", "Add(act@, IN)"),
        ("out", "LayerNormalization(sum@, bias)"),
    ]  # fmt: skip
    body = []
    for layer in range(layers):
        for name, call in steps:
            text = call.replace("IN", f"out{layer - 1}" if layer else "x").replace("@", str(layer))
            body.append(
                f'["/encoder/layer.{layer}/{name}/{text.split("(")[0].split("<")[0]}"] {name}{layer} = {text}'
            )
    square = (width, width)
    signature = f"(float[1, sequence, {width}] x) => (float[] out{layers - 1})"
    return model(
        f"transformer{layers}x{width}", signature, body, wq=square, wk=square, wv=square, bias=(width,)
    )


def record(
    name: str, path: Path, feeds: Iterable[dict[str, Any]], threads: int = 1, arena: bool = True
) -> Path:
    """ORT's own trace of one run on each of `feeds`."""

    def write(target: Path) -> None:
        options = ort.SessionOptions()
        options.enable_profiling = True
        options.profile_file_prefix = str(target)
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = arena  # with none, events have no memory statistics, as up to ORT 1.27
        session = ort.InferenceSession(path, options)
        for each in feeds:
            session.run(None, each)
        Path(session.end_profiling()).rename(target)

    return cached(f"{name}.json", write)


def transformer_trace(name: str, runs: int, threads: int = 1, lengths: int = 1, arena: bool = False) -> Path:
    """98 events a run."""
    feeds = ({"x": np.ones((1, 8 + run % lengths, 32), np.float32)} for run in range(runs))
    return record(name, transformer(8), feeds, threads, arena)


def sentence_trace(name: str, lengths: int) -> Path:
    """MiniLM on two threads: 185 events a run, whose times and thread statistics really vary."""

    def feeds(run: int) -> dict[str, Any]:
        tokens = np.ones((1, 8 + run % lengths), np.int64)
        return {"input_ids": tokens, "attention_mask": tokens, "token_type_ids": 0 * tokens}

    return record(name, real_model("minilm"), map(feeds, range(5400)), threads=2, arena=False)


def rewritten(name: str, source: Path, change: Callable[[dict[str, Any]], Iterable[str]]) -> Path:
    """A trace with the texts that `change` gives for each event of `source`."""

    def write(target: Path) -> None:
        with source.open() as lines, target.open("w") as out:
            events = (json.loads(line.rstrip(",\n")) for line in lines if line.startswith("{"))
            for at, text in enumerate(text for event in events for text in change(event)):
                out.write(("," if at else "[") + text)
            out.write("]")

    return cached(name, write)


def with_kernels(source: Path) -> Path:
    """As CUDA writes it: each node of the first half of `source` is followed by a kernel."""

    def write(target: Path) -> None:
        lines = source.read_text().splitlines()[1:500_000]
        with target.open("w") as out:
            out.write("[\n")
            for line in lines:
                out.write(line + "\n")
                event = json.loads(line[:-1])
                if event["cat"] == "Node":
                    out.write(
                        f'{{"cat" : "Kernel","pid" :-1,"tid" :-1,"dur" :3,"ts" :{event["ts"] + 1},"ph" : "X",'
                        f'"name" :"kernel_{event["args"]["op_name"]}","args" : {{"parent_name" : "{event["name"]}",'
                        f'"op_name" : "{event["args"]["op_name"]}","grid_x" : "50","stream" : "7"}}}},\n'
                    )
            out.write(lines[0][:-1] + "\n]\n")

    return cached("gpu.json", write)


def repeated(name: str, source: Path, times: int) -> Path:
    """`source` again and again, each time later, which ORT's cap on events would not allow."""

    def write(target: Path) -> None:
        events = [line.rstrip(",") for line in source.read_text().splitlines()[1:-1]]
        parts = [(head, *rest.split(",", 1)) for head, rest in (event.split('"ts" :', 1) for event in events)]
        with target.open("w") as out:
            for copy in range(times):
                out.write(",\n" if copy else "[\n")
                out.write(
                    ",\n".join(f'{head}"ts" :{int(ts) + copy * 10**9},{tail}' for head, ts, tail in parts)
                )
            out.write("\n]\n")

    return cached(name, write)


def compressed(source: Path, tool: str) -> Path:
    def write(target: Path) -> None:
        with target.open("wb") as out:
            subprocess.run([tool, "-c", source], stdout=out, check=True)

    return cached(f"{source.name}.{tool}", write)
