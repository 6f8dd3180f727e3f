import gzip
import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime as ort
import ortprof
import pandas as pd
import pytest
from support import models, traces


def test_every_field_equals_what_a_json_parser_reads(tmp_path):
    feeds = {"x": np.ones((32, 128), np.float32)}
    trace = traces.record(models.mlp(), feeds, tmp_path, runs=200, intra_op_num_threads=2)
    expected = json.loads(trace.read_text())
    events = ortprof.events(trace)
    assert len(events) == len(expected)
    for row, event in zip(events.to_arrow().to_pylist(), expected, strict=True):
        for key, value in event.pop("args").items():
            cell = row.pop(f"args_{key}")
            assert (str(cell) if isinstance(value, str) else json.loads(cell)) == value
        assert {key: cell for key, cell in row.items() if cell is not None and key != "run"} == event


def test_the_three_forms_agree(loop_trace):
    events = ortprof.events(loop_trace)
    frame = events.to_pandas()
    assert events.to_dict() == events.to_arrow().to_pydict()
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == events.to_dict()
    assert isinstance(frame["name"].dtype, pd.CategoricalDtype)
    assert frame["args_output_size"].dtype == "Int64"


def test_columns_outlive_their_table(loop_trace):
    durations = ortprof.events(loop_trace)["dur"]
    assert durations.tolist() == [event["dur"] for event in json.loads(loop_trace.read_text())]


def test_runs_are_the_real_ones_in_any_order_and_layout(loop_trace, tmp_path):
    events = json.loads(loop_trace.read_text())
    per_run = (len(events) - 2) // 6
    runs = [-1, -1] + [run for run in range(6) for _ in range(per_run)]
    assert ortprof.events(loop_trace)["run"].tolist() == runs
    shuffled, runs = zip(
        *random.Random(0).sample(list(zip(events, runs, strict=True)), len(runs)), strict=True
    )
    (tmp_path / "shuffled.json.gz").write_bytes(gzip.compress(json.dumps(shuffled, indent=2).encode()))
    assert tuple(ortprof.events(tmp_path / "shuffled.json.gz")["run"]) == runs


def test_overlapping_runs_pool_threads_and_devices(tmp_path):
    overlapping = [
        traces.node("second", "Add", 20, 5, thread=2),
        traces.run(15, 20, thread=2),
        traces.node("first", "Add", 22, 30),
        traces.run(10, 50),
        traces.node("pooled", "Add", 110, 5, thread=3),
        traces.run(100, 50),
    ]
    assert ortprof.events(traces.write(tmp_path, overlapping))["run"].tolist() == [1, 1, 0, 0, 2, 2]
    assert ortprof.events(traces.write(tmp_path, traces.cuda(2)))["run"].tolist() == [-1] + [0] * 7 + [1] * 7


def test_concurrent_runs_each_hold_their_nodes(tmp_path):
    options = ort.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "trace")
    session = ort.InferenceSession(models.chain(["Tanh", "Exp", "Sin"], [9999]).SerializeToString(), options)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: session.run(None, {"t0": np.ones(9999, np.float32)}), range(40)))
    frame = ortprof.events(session.end_profiling()).to_pandas()
    assert frame[frame["cat"] == "Node"].groupby("run").size().to_dict() == dict.fromkeys(range(40), 3)


@pytest.mark.parametrize("escape", [True, False])
def test_odd_names_are_decoded_in_names_and_args(tmp_path, escape):
    written = traces.steady([(name, "Add", 5) for name in models.ODD_NAMES], runs=1)
    written += [traces.kernel("k", 1000, 1, parent_name=name + "_kernel_time") for name in models.ODD_NAMES]
    events = ortprof.events(traces.write(tmp_path, written, escape=escape))
    expected = [name + "_kernel_time" for name in models.ODD_NAMES]
    assert events["name"][: len(expected)].tolist() == expected
    assert events["args_parent_name"][-len(expected) :].tolist() == expected


def test_bytes_that_are_not_text_and_stray_commas(tmp_path):
    shape = {"input_type_shape": [{"float": [2]}]}
    trace = traces.write(tmp_path, traces.steady([("A", "opA", 5, shape), ("B", "opB", 5, shape)], runs=1))
    damaged = trace.read_bytes().replace(b"}]", b"},]", 1)
    trace.write_bytes(damaged.replace(b"A", b"\xff").replace(b"B", b"\xfe"))
    frame = ortprof.events(trace).to_pandas()[:2]
    assert list(frame["name"]) == ["\ufffd_kernel_time"] * 2
    assert list(frame["args_op_name"]) == ["op\ufffd"] * 2
    assert list(frame["args_input_type_shape"]) == ['[{"float":[2]}]'] * 2


def test_a_cut_trace_warns_and_keeps_its_whole_events(tmp_path):
    trace = traces.write(tmp_path, traces.steady([("a", "Add", 5)]))
    trace.write_bytes(trace.read_bytes()[:-30])
    with pytest.warns(ortprof.TraceWarning) as caught:
        assert ortprof.events(trace)["run"].tolist() == [0, 0, 1, 1, -1]
    assert "cut off" in str(caught[0].message)


def test_refusals(loop_trace, tmp_path):
    ortprof.report(loop_trace).save(tmp_path / "saved.trace.json")
    many_args = [traces.event("Node", "a", 1, 1, **{f"key{at}": "1" for at in range(300)})]
    for file, message in [
        (tmp_path / "saved.trace.json", "saved profile"),
        (traces.write(tmp_path, [], "none.json"), "no event"),
        (traces.write(tmp_path, many_args, "wide.json"), "256 distinct args"),
    ]:
        with pytest.raises(ortprof.Error, match=message):
            ortprof.events(file)
