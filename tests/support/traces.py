"""Traces: real ones from ONNX Runtime, and written ones whose figures are known by hand."""

import json
from pathlib import Path

import onnxruntime as ort


def record(model, feeds, folder, runs=4, **settings):
    """ORT's own trace of `runs` runs on each of `feeds`, which is one dict or a list."""
    options = ort.SessionOptions()
    options.enable_profiling = True
    options.profile_file_prefix = str(folder / "trace")
    options.intra_op_num_threads = 1
    for name, value in settings.items():
        setattr(options, name, value)
    session = ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    for each in feeds if isinstance(feeds, list) else [feeds]:
        for _ in range(runs):
            session.run(None, each)
    return Path(session.end_profiling())


def event(category, name, start, duration, thread=1, **args):
    return {
        "cat": category,
        "pid": 1,
        "tid": thread,
        "dur": duration,
        "ts": start,
        "ph": "X",
        "name": name,
        "args": args,
    }


def node(name, op, start, duration, thread=1, provider="CPUExecutionProvider", **args):
    return event(
        "Node", name + "_kernel_time", start, duration, thread, op_name=op, provider=provider, **args
    )


def run(start, duration, thread=1):
    return event("Session", "model_run", start, duration, thread)


def executor(start, duration, thread=1):
    return event("Session", "SequentialExecutor::Execute", start, duration, thread)


def kernel(name, start, duration, **args):
    return event("Kernel", name, start, duration, -1, **args)


def ort_layout(events, escape=True):
    """The bytes that ORT writes: names are raw up to 1.30, and escaped from 1.31."""

    def text(value):
        if isinstance(value, str):
            return json.dumps(value, ensure_ascii=False) if escape else f'"{value}"'
        return json.dumps(value, separators=(",", ":")) if isinstance(value, list) else json.dumps(value)

    def line(e):
        args = ",".join(f'"{key}" : {text(value)}' for key, value in e["args"].items())
        return (
            f'{{"cat" : "{e["cat"]}","pid" :{e["pid"]},"tid" :{e["tid"]},"dur" :{e["dur"]},"ts" :{e["ts"]},'
            f'"ph" : "X","name" :{text(e["name"])},"args" : {{{args}}}}}'
        )

    return ("[\n" + ",\n".join(map(line, events)) + "\n]\n").encode()


def write(folder, events, name="trace.json", escape=True):
    (folder / name).write_bytes(ort_layout(events, escape))
    return folder / name


def shaped(*dims):
    """The args of a node that takes and gives one tensor."""
    return {"input_type_shape": [{"float": list(dims)}], "output_type_shape": [{"float": list(dims)}]}


def steady(nodes, runs=3, gap=10):
    """Runs in which each (name, op, µs, args) takes its time, with `gap` µs outside nodes."""
    return varying([nodes] * runs, gap)


def varying(runs, gap=10):
    """The same, with a list of nodes for each run."""
    events, now = [], 1000
    for nodes in runs:
        start = now
        for name, op, duration, *args in nodes:
            events.append(node(name, op, now, duration, **(args[0] if args else {})))
            now += duration
        now += gap
        events.append(run(start, now - start))
        now += 100
    return events


def cuda(runs=3):
    """Each run: Conv launches 300 + 100 µs in 20 µs, Relu 50 µs in 60 µs, and an input copy takes 7 µs."""
    events = [kernel("MemcpyHostToDevice", 5, 999, parent_name="session_initialization", op_name="")]
    for start in range(1000, 1000 * (runs + 1), 1000):
        on_gpu = {"provider": "CUDAExecutionProvider"}
        events += [
            kernel("MemcpyHostToDevice", start + 1, 7),
            node("conv", "Conv", start + 10, 20, **on_gpu),
            kernel("sgemm", start + 25, 300, parent_name="conv_kernel_time", op_name="Conv"),
            kernel("add_bias", start + 325, 100, parent_name="conv_kernel_time", op_name="Conv"),
            node("relu", "Relu", start + 40, 60, **on_gpu),
            kernel("elementwise", start + 425, 50, parent_name="relu_kernel_time", op_name="Relu"),
            run(start, 500),
        ]
    return events
