"""Traces as people save, damage and mistake them."""

import gzip
import json
import resource
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import models, traces
from support.command import codes, ortprof_json, refusal

X = {"x": np.ones((64, 64), np.float32)}


def zstd(data):
    return subprocess.run(
        [f"{sys.prefix}/bin/zstd", "-c"], input=data, capture_output=True, check=True
    ).stdout


def resave(change):
    return lambda raw: change(json.loads(raw)).encode()


FORMS = {
    "gzip": gzip.compress,
    "gzip members": lambda raw: gzip.compress(raw[:999]) + gzip.compress(raw[999:]),
    "zstd": zstd,
    "crlf": lambda raw: raw.replace(b"\n", b"\r\n"),
    "bom": lambda raw: b"\xef\xbb\xbf" + raw,
    "utf-16": lambda raw: raw.decode().encode("utf-16"),
    "joined lines": lambda raw: raw.replace(b"\n", b""),
    "comma in shapes": lambda raw: raw.replace(b"]}]", b"]},]"),
    "indented": resave(lambda events: json.dumps(events, indent="\t", sort_keys=True)),
    "json lines": resave(lambda events: "\n".join(map(json.dumps, events))),
    "wrapped": resave(
        lambda events: json.dumps({"traceEvents": [{"ph": "M", "name": "x"}, *events], "a": 1})
    ),
    "by start": resave(lambda events: json.dumps(sorted(events, key=lambda e: e["ts"]))),
    "by name": resave(lambda events: json.dumps(sorted(events, key=lambda e: e["name"]))),
    "float times": resave(
        lambda events: json.dumps([{**e, "ts": e["ts"] + 0.0, "dur": e["dur"] + 0.0} for e in events])
    ),
}


def figures(result):
    return result["runs"], result["latency_us"], result["rows"], result["outside_nodes_us"], result["notes"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = traces.record(models.loop_with_if(), X, tmp_path_factory.mktemp("clean"), intra_op_num_threads=2)
    return path.read_bytes(), figures(ortprof_json("report", path, "--by", "node,shape"))


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_gives_the_same_figures(clean, form, tmp_path):
    raw, expected = clean
    (tmp_path / "résumé of a trace").write_bytes(FORMS[form](raw))
    assert figures(ortprof_json("report", tmp_path / "résumé of a trace", "--by", "node,shape")) == expected
    assert figures(ortprof_json("report", "-", "--by", "node,shape", input=FORMS[form](raw))) == expected


@pytest.mark.parametrize("escape", [False, True], ids=["raw", "escaped"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_names_come_back_exactly(tmp_path, escape, newline):
    names = [*models.ODD_NAMES, "a_kernel_time", 'x","args" : {"op_name" : "Fake"}}', ""]
    (tmp_path / "t").write_bytes(
        traces.ort_layout(traces.steady([(n, "Relu", 5) for n in names]), escape).replace(b"\n", newline)
    )
    assert [row["node"] for row in ortprof_json("report", tmp_path / "t", "--by", "node")["rows"]] == names


def test_damage_costs_only_its_own_run(tmp_path):
    lines = traces.ort_layout(traces.steady([("a", "Add", 5), ("b", "Mul", 7)], runs=5)).split(b"\n")
    for damage in (lines[8][:50], b"\0" * 99, lines[8].replace(b'"ts" :', b'"ts" :?')):
        (tmp_path / "t").write_bytes(b"\n".join([*lines[:8], damage, *lines[9:]]))
        result = ortprof_json("report", tmp_path / "t")
        assert (result["runs"]["complete"], result["runs"]["incomplete"]) == (4, 1)
        assert [row["self_us"] for row in result["rows"]] == [7, 5]
        assert codes(result["notes"]) == ["repaired"]


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_a_cut_archive_gives_the_runs_before_the_cut(tmp_path, compress):
    packed = compress(traces.ort_layout(traces.steady([("a", "Add", 5)], runs=9000)))
    (tmp_path / "t").write_bytes(packed[: len(packed) // 2])
    result = ortprof_json("report", tmp_path / "t")
    assert 3000 < result["runs"]["complete"] < 6000
    assert (result["rows"][0]["self_us"], codes(result["notes"])) == (5, ["truncated"])


def test_the_event_cap_is_noticed_with_and_without_a_marker(tmp_path):
    events = traces.steady([("a", "Add", 1), ("b", "Add", 1)], runs=333_334)
    marker = traces.event("Session", "profile_truncated", 10**9, 0, dropped_event_count="2")
    for kept, complete in ((events[:1_000_000], 333_333), ([*events[:7], marker], 2)):
        result = ortprof_json("report", traces.write(tmp_path, kept))
        assert (result["runs"]["complete"], result["runs"]["incomplete"]) == (complete, 1)
        assert codes(result["notes"]) == ["event-cap"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "end_profiling"),
        (traces.ort_layout([traces.event("Session", "session_initialization", 0, 5)]), "never ran"),
        (traces.ort_layout(traces.steady([("a", "Add", 5)]))[:90], "cut off"),
        (traces.ort_layout(traces.steady([("a", "Add", 5)])) * 2, "several traces"),
        (b'{"hidden_size": 4}', "not a trace"),
        (b"[1, 2, 3]", "no event"),
        (b'[{"cat": "Node", "args": {"a": {"b": }, {"cat":}', "cut off"),
        (models.mlp().SerializeToString(), "ortprof run"),
    ],
    ids=range(8),
)
def test_a_refusal_names_the_cause(tmp_path, content, cause):
    (tmp_path / "t").write_bytes(content)
    assert cause in refusal("report", tmp_path / "t")


def test_missing_files_and_empty_folders_are_named(tmp_path):
    assert "does not exist" in refusal("report", tmp_path / "absent.json")
    assert "no trace in it" in refusal("report", tmp_path)


@pytest.mark.parametrize(
    "make",
    [
        lambda: b'[{"cat": "Node", "name": "' + b"x" * 20_000_000,
        lambda: b'[{"cat": "Node", "args": {"a": ' + b"[" * 100_000,
        lambda: traces.ort_layout(
            [*(traces.node("n", "If", 500 - d, 2 * d + 1) for d in range(300)), traces.run(0, 999)]
        ),
        lambda: (
            b"["
            + b"".join(
                b'{"cat":"Node","ts":1,"dur":1,"name":"%d_kernel_time"},' % n for n in range(1_000_001)
            )
        ),
    ],
    ids=["event size", "json nesting", "node nesting", "distinct nodes"],
)
def test_past_a_limit_is_refused_within_two_gigabytes(tmp_path, make):
    (tmp_path / "t").write_bytes(make())
    capped = lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))  # noqa: E731
    assert "limit" in refusal("report", tmp_path / "t", preexec_fn=capped)


@pytest.mark.parametrize("saved", [float, str])
def test_sizes_saved_as_floats_or_text_are_the_same_shapes(tmp_path, saved):
    shapes = {"input_type_shape": [{"float": [saved(2), saved(32)]}, {"int64": []}]}
    (tmp_path / "t.json").write_text(json.dumps(traces.steady([("n", "Add", 5, shapes)]), indent="\t"))
    (row,) = ortprof_json("report", tmp_path / "t.json", "--by", "shape")["rows"]
    assert row["shape"] == "float[2,32], int64[]"


@pytest.mark.parametrize(
    "line",
    ["ort-wasm.mjs:15 {}", "{} ort-wasm.mjs:15:2071", "[12:00:01.5] {}\r\nApp.js:3 frame {{done}}"],
    ids=["chrome", "firefox", "interleaved"],
)
def test_a_consoles_log_gives_the_trace_in_it(tmp_path, line):
    trace = traces.write(tmp_path, traces.steady([("a", "Add", 5), ("b", "Mul", 7)]))
    lines = ["model loaded", *trace.read_text().splitlines()]
    (tmp_path / "saved.log").write_text("\n".join(map(line.format, lines)))
    plain, logged = ortprof_json("report", trace), ortprof_json("report", tmp_path / "saved.log")
    assert (logged["rows"], logged["runs"], logged["notes"]) == (plain["rows"], plain["runs"], [])


@pytest.mark.parametrize(
    ("form", "cause"),
    [("zip", "zip archive"), ("tar", "tar archive"), ("gztar", "tar archive"), ("xztar", "xz file")],
)
def test_an_archive_is_named_as_one(tmp_path, form, cause):
    traces.write(tmp_path, traces.steady([("a", "Add", 5)]))
    assert cause in refusal("report", shutil.make_archive(tmp_path / "packed", form, tmp_path, "trace.json"))
