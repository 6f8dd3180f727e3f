"""The saved profile: what it gives back, what it refuses, and what a trace viewer needs of it."""

import base64
import json
from collections import defaultdict

import numpy as np
import pytest
from support import models, traces
from support.command import QUICK, ROOT, codes, ortprof, ortprof_json, refusal, rows_by

VERSION_1 = ROOT / "tests/fixtures/version-1.trace.json"
ENDINGS = {".trace.json": b'{"tr', ".trace.json.gz": b"\x1f\x8b", ".trace.json.zst": b"\x28\xb5\x2f\xfd"}


def save(folder, *words):
    ortprof(*words, "-o", folder / "saved.trace.json")
    return folder / "saved.trace.json"


def tracks_of(saved):
    """Checks the Trace Event format's rules, and gives each track's slices as (name, depth)."""
    events = json.loads(saved.read_text(encoding="utf-8"))["traceEvents"]
    names, tracks, open_ends = {}, defaultdict(list), defaultdict(list)
    for event in events:
        assert event["ph"] in ("M", "X") and type(event["pid"]) is type(event["tid"]) is int
        track = event["pid"], event["tid"]
        if event["ph"] == "M":
            assert event["name"] in ("process_name", "thread_name") and track not in names
            names[track] = event["args"]["name"]
            continue
        start, length = round(1000 * event["ts"]), round(1000 * event["dur"])
        assert start >= 0 and length >= 0
        around = open_ends[track] = [end for end in open_ends[track] if end > start]
        assert all(start + length <= end for end in around), f"{event} does not nest"
        tracks[names[event["pid"], 0], names[track]].append((event["name"], len(around)))
        around.append(start + length)
    return tracks


def first_run(tracks):
    return {track: slices for (process, track), slices in tracks.items() if process.endswith("run 0")}


def test_a_run_reads_back_with_the_same_figures(tmp_path):
    outputs = [word for ending in ENDINGS for word in ("-o", tmp_path / f"run{ending}")]
    measured = ortprof_json("run", models.save(models.cnn(), tmp_path), *QUICK, "--by", "node", *outputs)
    for ending, magic in ENDINGS.items():
        assert (tmp_path / f"run{ending}").read_bytes().startswith(magic)
        assert ortprof_json("report", tmp_path / f"run{ending}", "--by", "node") == measured


@pytest.mark.parametrize("by", ["op", "node,shape", "module,provider", "run"])
def test_a_real_trace_reads_back_under_any_grouping(tmp_path, by):
    trace = traces.record(models.loop_with_if(), {"x": models.weights(64, 64)}, tmp_path)
    saved = save(tmp_path, "report", trace)
    assert ortprof_json("report", saved, "--by", by) == ortprof_json("report", trace, "--by", by)
    assert ortprof_json("report", saved, "--warmup", "2") == ortprof_json("report", trace, "--warmup", "2")


def test_device_times_read_back(tmp_path):
    trace = traces.write(tmp_path, traces.cuda())
    result = ortprof_json("report", save(tmp_path, "report", trace), "--by", "kernel")
    assert result == ortprof_json("report", trace, "--by", "kernel")
    assert rows_by(result, "kernel")["sgemm"]["device_us"] == 300


def test_a_saved_diff_holds_both_sides(tmp_path):
    a, b = (models.save(models.mlp(hidden), tmp_path, f"{hidden}.onnx") for hidden in (128, 512))
    outputs = [word for ending in ENDINGS for word in ("-o", tmp_path / f"diff{ending}")]
    measured = ortprof_json("diff", a, b, *QUICK, *outputs)
    for ending in ENDINGS:
        assert ortprof_json("diff", tmp_path / f"diff{ending}") == measured
    side_a = ortprof_json("report", tmp_path / "diff.trace.json")
    assert side_a["latency_us"] == measured["a"]["latency_us"] and "saved-diff" in codes(side_a["notes"])
    assert {process[:2] for process, _ in tracks_of(tmp_path / "diff.trace.json")} == {"A:", "B:"}


def test_two_saved_profiles_compare_as_their_traces_do(tmp_path):
    for name, us in (("a", 100), ("b", 150)):
        trace = traces.write(tmp_path, traces.steady([("n", "Conv", us)], 20), f"{name}.json")
        ortprof("report", trace, "-o", tmp_path / f"{name}.trace.json")
    saved = ortprof_json("diff", tmp_path / "a.trace.json", tmp_path / "b.trace.json")
    assert saved == ortprof_json("diff", tmp_path / "a.json", tmp_path / "b.json")
    assert saved["ratio"] == pytest.approx(160 / 110)


def test_it_holds_no_weights_and_no_input_data(tmp_path):
    np.save(tmp_path / "x.npy", models.weights(32, 128, seed=5))
    saved = save(tmp_path, "run", models.save(models.mlp(), tmp_path), *QUICK, "--input", tmp_path / "x.npy")
    # Random floats do not compress, and the input alone takes 16 kB.
    assert saved.stat().st_size < 12_000


def test_nested_calls_nest_for_a_viewer(tmp_path):
    trace = traces.record(models.loop_with_if(), {"x": models.weights(64, 64)}, tmp_path)
    slices = first_run(tracks_of(save(tmp_path, "report", trace)))["thread 1"]
    assert (slices[0], slices.count(("choose", 1))) == (("loop", 0), 6)
    assert [name for name, _ in slices].count("activate") == 6


def test_a_child_that_seems_to_outlast_its_parent_is_trimmed(tmp_path):
    events = [
        traces.node("child", "Add", 102, 9),
        traces.executor(101, 9),
        traces.node("loop", "Loop", 100, 10),
        traces.executor(99, 13),
        traces.run(98, 20),
    ]
    tracks = tracks_of(save(tmp_path, "report", traces.write(tmp_path, events)))
    assert first_run(tracks)["thread 1"] == [("loop", 0), ("child", 1)]


def test_kernels_that_overlap_take_separate_tracks(tmp_path):
    launched = {"parent_name": "conv_kernel_time", "op_name": "Conv"}
    events = [
        traces.node("conv", "Conv", 10, 20, provider="CUDAExecutionProvider"),
        traces.kernel("first", 15, 100, **launched),
        traces.kernel("beside", 50, 100, **launched),
        traces.kernel("after", 120, 10, **launched),
        traces.run(0, 200),
    ]
    tracks = first_run(tracks_of(save(tmp_path, "report", traces.write(tmp_path, events))))
    assert (tracks["device 1"], tracks["device 2"]) == ([("first", 0), ("after", 0)], [("beside", 0)])


def test_names_reach_a_viewer_whole(tmp_path):
    tracks = tracks_of(save(tmp_path, "run", models.save(models.odd_names(), tmp_path), *QUICK))
    threads = [slices for (_, track), slices in tracks.items() if track == "thread 1"]
    assert [name for name, _ in threads[0]] == models.ODD_NAMES


def changed(change):
    def apply(text):
        saved = json.loads(text)
        change(saved["ortprof"])
        return json.dumps(saved)

    return apply


def flip_a_bit(profile):
    column = bytearray(base64.b64decode(profile["calls"]["self_us"]))
    column[-6] ^= 1
    profile["calls"]["self_us"] = base64.b64encode(column).decode()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (changed(lambda profile: profile.update(version=3, nodes="new")), "version 3"),
        (changed(lambda profile: profile.pop("nodes")), "damaged"),
        (changed(lambda profile: profile["nodes"].pop()), "damaged"),
        (changed(lambda profile: profile["calls"].update(node=profile["runs"]["role"])), "wrong length"),
        (changed(flip_a_bit), "corrupt"),
        (lambda text: text[:-200], "damaged"),
        (lambda text: text[: text.index('"ortprof"') - 100], "cut off"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, damage, message):
    saved = save(
        tmp_path, "report", traces.write(tmp_path, traces.steady([("a", "Add", 5), ("b", "Mul", 7)]))
    )
    saved.write_text(damage(saved.read_text()))
    assert message in refusal("report", saved)


def test_version_1_is_still_read():
    """tests/fixtures/README.md lists the times in the file."""
    result = ortprof_json("report", VERSION_1, "--by", "node")
    assert result["runs"] == {"complete": 4, "warmup": 1, "counted": 3, "incomplete": 0}
    assert (result["latency_us"]["median"], result["latency_us"]["mean"]) == (180, 190)
    assert [(row["node"], row["self_us"], row["median_us"]) for row in result["rows"]] == [
        ("/fc/MatMul", 150, 140),
        ("/fc/Relu", 30, 30),
    ]
    assert result["outside_nodes_us"] == 10


def test_a_version_1_measurement_is_still_read():
    result = ortprof_json("report", VERSION_1.with_name("version-1-run.trace.json"), "--by", "node")
    assert (result["model"], result["flags"], result["runs"]["counted"]) == (
        "mlp.onnx",
        ["--threads", "1"],
        10,
    )
    assert rows_by(result, "node")["/fc1/MatMul"]["flops"] == 2 * 32 * 128 * 256


@pytest.mark.parametrize(("command", "name"), [("diff", "version-1-diff"), ("report", "version-1-verified")])
def test_version_1_keeps_its_conclusions(command, name):
    then = json.loads(VERSION_1.with_name(f"{name}.json").read_text())
    now = ortprof_json(command, VERSION_1.with_name(f"{name}.trace.json.gz"))
    if command == "diff":
        assert [now[field] for field in ("verdict", "ratio", "ratio_interval")] == [
            then[field] for field in ("verdict", "ratio", "ratio_interval")
        ]
        assert then["outputs"] and all(
            old.items() <= new.items() for old, new in zip(then["outputs"], now["outputs"], strict=True)
        )
        then, now = then["b"], now["b"]
    else:
        trials = [
            {entry["code"]: entry["speedup"] for entry in result["findings"] if "speedup" in entry}
            for result in (then, now)
        ]
        assert trials[0] and trials[0] == trials[1]
    for field in ("runs", "latency_us", "startup_us", "flags", "memory", "machine", "inputs", "profile"):
        assert now[field] == then[field]


def test_fields_that_a_later_release_adds_are_passed_over(tmp_path):
    saved = save(tmp_path, "report", traces.write(tmp_path, traces.steady([("a", "Add", 5)])))
    expected = ortprof_json("report", saved)
    whole = json.loads(saved.read_text())
    profile = whole["ortprof"]
    for place in (profile, profile["sessions"][0], profile["nodes"][0], profile["runs"]):
        place["later"] = "x"
    del profile["nodes"][0]["partition"]
    saved.write_text(json.dumps(whole))
    assert ortprof_json("report", saved) == expected
