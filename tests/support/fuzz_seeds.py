"""Writes small traces of every kind into a folder, for the fuzzer to start from."""

import json
import sys
from pathlib import Path

from support import traces
from support.models import ODD_NAMES

DETAILS = {
    "node_index": "3",
    "input_type_shape": [{"float": [1, 2, 3]}, {"int64": []}],
    "output_type_shape": [{"float": [4]}],
    "mem_bytes_in_use": "10",
    "mem_in_use_peak": "20",
    "mem_arena_held": "30",
    "thread_scheduling_stats": {"main_thread": {"block_size": [1]}, "sub_threads": {"1": {"num_run": 1}}},
}
SEEDS = {
    "details": traces.steady([("a", "Softmax", 5, DETAILS), ("b", "MatMul", 7, DETAILS)], runs=2),
    "repeats": traces.steady([("a", "Softmax", 5, DETAILS)], runs=8),
    "names": traces.steady([(name, "Relu", 1) for name in ODD_NAMES], runs=1),
    "cuda": traces.cuda(runs=2),
    "webgpu": [*traces.steady([("a", "Add", 5)]), traces.event("Api", "a&Add&Add", 1, 3, -1)],
    "nested": [
        traces.node("in", "Add", 2, 1),
        traces.executor(1, 3),
        traces.node("if", "If", 1, 4),
        traces.run(0, 9),
    ],
    "parallel": [traces.node("a", "Add", 1, 4, 2), traces.node("b", "Add", 2, 4, 3), traces.run(0, 9)],
}

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, events in SEEDS.items():
    traces.write(folder, events, name, escape=False)
    (folder / f"{name}-wrapped").write_text(json.dumps({"traceEvents": events[::-1]}))
    (folder / f"{name}-lines").write_text("\n".join(map(json.dumps, events)))
