"""Kernels on a device, in each provider's form."""

import pytest
from support import traces
from support.command import codes, ortprof_json, refusal, rows_by
from support.traces import event, kernel, node, run


def host_and_device(result):
    return [(row["op"], row["self_us"], row.get("device_us")) for row in result["rows"]]


def relinked(change):
    events = traces.cuda()
    for each in events:
        if each["args"].get("parent_name", "").endswith("_kernel_time"):
            each["args"] = change(each["args"])
    return events


@pytest.mark.parametrize(
    "events",
    [
        traces.cuda(),
        sorted(traces.cuda(), key=lambda e: e["ts"]),
        relinked(lambda args: {"op_name": args["op_name"]}),
        relinked(lambda args: {"ort_event_name": args["parent_name"], "ort_op_name": args["op_name"]}),
    ],
    ids=["cuda", "sorted", "2021", "plugin"],
)
def test_device_time_stands_beside_host_time_and_ranks(tmp_path, events):
    result = ortprof_json("report", traces.write(tmp_path, events))
    assert host_and_device(result) == [("Conv", 20, 400), ("Relu", 60, 50)]
    assert (result["device_us"], result["device_outside_nodes_us"]) == (457, 7)


def test_kernels_and_copies_are_listed(tmp_path):
    rows = ortprof_json("report", traces.write(tmp_path, traces.cuda()), "--by", "kernel")["rows"]
    assert [(r["kernel"], r["device_us"], r["is_copy"]) for r in rows] == [
        ("sgemm", 300, False),
        ("add_bias", 100, False),
        ("elementwise", 50, False),
        ("MemcpyHostToDevice", 7, True),
    ]
    assert "device" in refusal(
        "report", traces.write(tmp_path, traces.steady([("a", "Add", 1)])), "--by", "kernel"
    )


def test_a_kernel_that_ends_after_its_run_stays_with_its_node(tmp_path):
    events = []
    for start, cost in ((0, 900), (100, 5)):
        events += [
            node("n", "Conv", start + 1, 2),
            kernel("k", start + 150, cost, parent_name="n_kernel_time"),
            run(start, 10),
        ]
    assert ortprof_json("report", traces.write(tmp_path, events))["rows"][0]["device_us"] == 5


@pytest.mark.parametrize("device_starts", [(1002, 1122, 1242), (0, 10, 20)], ids=["host clock", "own clock"])
def test_webgpu_events_find_their_run(tmp_path, device_starts):
    events = traces.steady([("a&b", "Add", 10)])
    events += [
        event("Api", "a&b&Add&Binary", at, cost, -1)
        for at, cost in zip(device_starts, (9, 2, 4), strict=True)
    ]
    assert host_and_device(ortprof_json("report", traces.write(tmp_path, events))) == [("Add", 10, 3)]


@pytest.mark.parametrize("offset", [0, -1000], ids=["host clock", "own clock"])
def test_nameless_webgpu_nodes_get_their_kernels_in_order(tmp_path, offset):
    on_gpu = {"provider": "WebGpuExecutionProvider"}
    ops = ("MatMul", "MatMul", "Reshape", "Conv", "Relu", "Conv", "MatMul")
    events = traces.steady([(f"{op}_{at}", op, 2, on_gpu) for at, op in enumerate(ops)], gap=900)
    shaders = [
        ("MatMul", 10),
        ("MatMul", 20),
        ("Conv", 1),
        ("Conv", 30),
        ("Relu", 5),
        ("Conv", 40),
        ("MatMul", 50),
    ]
    for start in (1000, 2014, 3028):
        events += [
            event("Api", f"&{op}&p", start + offset + 50 + 60 * at, us, -1)
            for at, (op, us) in enumerate(shaders)
        ]
    rows = rows_by(ortprof_json("report", traces.write(tmp_path, events), "--by", "node"), "node")
    assert [rows[f"{op}_{at}"].get("device_us") or 0 for at, op in enumerate(ops)] == [
        10,
        20,
        0,
        31,
        5,
        40,
        50,
    ]


def test_a_cut_among_trailing_device_events_understates_nothing(tmp_path):
    events = traces.steady([("a", "Add", 10)]) + [
        event("Api", "a&Add&Add", at, 4, -1) for at in (1002, 1122, 1242)
    ]
    (tmp_path / "cut.json").write_bytes(traces.ort_layout(events)[:-30])
    result = ortprof_json("report", tmp_path / "cut.json")
    assert host_and_device(result) == [("Add", 10, None)]
    assert "device-events-lost" in codes(result["notes"])


def test_partitions_share_a_readable_name(tmp_path):
    on_trt = {"provider": "TensorrtExecutionProvider"}
    parts = [
        (f"TensorrtExecutionProvider_TRTKernel_graph_g_77_{n}_{n}", f"TRTKernel_graph_g_77_{n}", 10, on_trt)
        for n in (0, 1)
    ]
    result = ortprof_json(
        "report", traces.write(tmp_path, traces.steady([*parts, ("q", "QLinearAdd", 1, on_trt)]))
    )
    assert {op: row["nodes"] for op, row in rows_by(result, "op").items()} == {
        "TensorRT partition": 2,
        "QLinearAdd": 1,
    }


def test_kernels_of_runs_past_the_event_cap_are_charged_to_no_other(tmp_path):
    events = traces.cuda(runs=4)
    kept = [each for each in events if each["ts"] < 3000]
    later_kernels = [each for each in events if each["ts"] >= 3000 and each["cat"] == "Kernel"]
    trace = traces.write(tmp_path, [*kept, *later_kernels, event("Session", "profile_truncated", 9000, 0)])
    assert host_and_device(ortprof_json("report", trace)) == [("Conv", 20, 400), ("Relu", 60, 50)]


def test_nodes_of_one_name_keep_their_own_kernels(tmp_path):
    events = traces.steady([("n", "Conv", 2), ("n", "Relu", 1)], runs=1)
    events += [event("Api", "n&Conv&Conv", 1005, 80, -1), event("Api", "n&Relu&Relu", 1006, 5, -1)]
    assert host_and_device(ortprof_json("report", traces.write(tmp_path, events))) == [
        ("Conv", 2, 80),
        ("Relu", 1, 5),
    ]


def test_a_gpu_trace_with_no_kernels_says_what_its_times_are(tmp_path):
    host_only = [each for each in traces.cuda() if each["cat"] != "Kernel"]
    assert codes(ortprof_json("report", traces.write(tmp_path, host_only))["notes"]) == ["host-times-only"]
