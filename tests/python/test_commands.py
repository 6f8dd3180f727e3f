import html
import inspect
import json
import os
import pickle
import re
import signal
import threading
import time

import ml_dtypes
import numpy as np
import onnxruntime as ort
import ortprof
import pytest
from onnxruntime import quantization
from support import command, models, traces

QUICK = {"runs": 5, "warmup": 1, "threads": 1}
STEADY = [("a", "Conv", 60), ("b", "Relu", 10), ("c", "Conv", 20)]


@pytest.fixture
def trace(tmp_path):
    return traces.write(tmp_path, traces.steady(STEADY))


def test_report_has_the_figures_as_attributes_and_tables(trace):
    report = ortprof.report(trace)
    assert (report.runs.counted, report.latency_us.median, report.outside_nodes_us) == (2, 100, 10)
    assert [(row.op, row["self_us"]) for row in report.rows] == [("Conv", 80), ("Relu", 10)]
    assert report.to_pandas().set_index("op")["share"].to_dict() == {"Conv": 0.8, "Relu": 0.1}
    assert report.to_arrow()["nodes"].to_pylist() == [2, 1]
    assert "latency_us" in dir(report)
    with pytest.raises(AttributeError, match="latency_us"):
        _ = report.latency


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, ""),
        ({"by": ["op", "node"], "top": 2, "sort": "name"}, "--by op,node --top 2 --sort name"),
        ({"group_by": "args.op_name", "warmup": 0}, "--warmup 0"),
        ({"run": slice(-2, None), "filter": "conv"}, "--run -2: --filter conv"),
    ],
)
def test_report_equals_the_command_line(loop_trace, options, words):
    report = ortprof.report(loop_trace, **options)
    assert report.to_dict() == command.ortprof_json("report", loop_trace, *words.split())
    assert str(report) + "\n" == command.ortprof("report", loop_trace, *words.split()).stdout


def test_printing_shows_the_notes(trace):
    trace.write_bytes(trace.read_bytes()[:-200])
    assert "note: " + str(trace) + " is cut off" in str(ortprof.report(trace))


def test_notebooks_get_the_page_in_a_frame(tmp_path):
    report = ortprof.report(traces.write(tmp_path, traces.steady([('"></iframe><b>', "Conv", 5)])))
    frame = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', report._repr_html_())
    assert html.unescape(frame[1]) == report.render("html")


def test_save_picks_the_form_and_spares_the_input(trace, tmp_path):
    report = ortprof.report(trace, output=tmp_path / "also.csv")
    report.save(tmp_path / "out.json")
    report.save(str(tmp_path / "out.trace.json.gz"))
    assert (tmp_path / "also.csv").read_text() == report.render("csv")
    assert json.loads((tmp_path / "out.json").read_text()) == report.to_dict()
    assert ortprof.report(tmp_path / "out.trace.json.gz").rows == report.rows
    with pytest.raises(ortprof.Error, match="never overwrites"):
        report.save(trace)


@pytest.mark.parametrize(
    "form", [lambda path: path, str, lambda path: path.read_bytes(), lambda _: models.mlp()]
)
def test_run_takes_a_path_bytes_or_a_proto(mlp, form, scratch):
    report = ortprof.run(form(mlp), by="node", opt_level="none", **QUICK)
    assert {row.node for row in report.rows} == {node.name for node in models.mlp().graph.node}
    assert report.runs.counted == 5
    assert report.runtime.version == ort.__version__


def test_options_take_python_values():
    report = ortprof.run(
        models.encoder(),
        shape={"input_ids": (2, 7)},
        value={"input_ids": range(10), "attention_mask": True},
        config={"session.intra_op.allow_spinning": False},
        provider=[("CPUExecutionProvider", {})],
        arena=False,
        no_memory_pattern=True,
        verify=False,
        seed=None,
        **QUICK,
    )
    assert [entry.shape for entry in report.inputs] == [[2, 7]] * 3
    assert "0..9" in report.inputs[0]["values"]
    assert {"--no-arena", "--no-memory-pattern", "session.intra_op.allow_spinning=0"} <= set(report.flags)


@pytest.mark.parametrize(
    "sizes",
    [
        {"dim": {"batch": np.array([1, 3]), "height": 8, "width": 8}},
        {"shape": {"image": [(1, 3, 8, 8), (3, 3, 8, 8)]}},
    ],
)
def test_a_list_of_sizes_sweeps(sizes):
    sweep = ortprof.run(models.cnn(), **sizes, **QUICK)
    assert [report.inputs[0].shape for report in sweep.reports.values()] == [[1, 3, 8, 8], [3, 3, 8, 8]]
    assert list(sweep.to_pandas()["size"]) == list(sweep.reports)
    assert pickle.loads(pickle.dumps(sweep)).to_dict() == sweep.to_dict()


@pytest.mark.parametrize("trips", [np.array(3), 3, ort.OrtValue.ortvalue_from_numpy(np.array(3))])
def test_the_values_of_feeds_reach_the_model(trips, scratch):
    model = models.from_text("""(int64 trips, float[n] x) => (float[n] y) {
        y = Loop<body = b (int64 i, bool go, float[n] h) => (bool more, float[n] next) {
            more = Identity(go)
            next = Tanh(h)
        }>(trips, , x)
    }""")
    report = ortprof.run(model, {"trips": trips, "x": np.ones(10, np.float32)[::2]}, **QUICK)
    assert {row.op: row.calls_per_run for row in report.rows}["Tanh"] == 3
    assert report.inputs[1].shape == [5]


def test_feeds_may_be_sequences_strings_or_types_that_numpy_lacks():
    model = models.from_text(
        """(seq(float[n]) items, string[w] words, bfloat16[k] half) => (float[m] a, float[w] b, float[k] c) {
            a = ConcatFromSequence<axis = 0>(items)
            b = Cast<to = 1>(words)
            c = Cast<to = 1>(half)
        }"""
    )
    feeds = {
        "items": [np.ones(2, np.float32), np.ones(3, np.float32)],
        "words": np.array(["1.5", "2"], object),
        "half": np.ones(7, ml_dtypes.bfloat16),
    }
    shapes = " ".join(row.shape for row in ortprof.run(model, feeds, by="shape", method="ort", **QUICK).rows)
    assert all(shape in shapes for shape in ["float[5]", "string[2]", "bfloat16[7]"])


def test_samples_come_from_any_iterable(scratch):
    feeds = ({"image": np.ones((1, 3, size, size), np.float32)} for size in (8, 16, 512))
    report = ortprof.run(models.cnn(), feeds, runs=9, threads=1, arena=0)
    assert (report.samples[0].sample, report.samples[0].shapes) == ("sample 2", ["1x3x512x512"])
    assert [sample.runs for sample in report.samples] == [3, 3, 3]
    assert "--no-arena" in report.flags


def test_signatures_list_the_keywords():
    assert {"feeds", "threads", "by", "verify"} <= set(inspect.signature(ortprof.run).parameters)
    assert "threads" not in inspect.signature(ortprof.report).parameters


def test_a_share_is_a_fraction_everywhere(trace, tmp_path):
    slower = traces.write(tmp_path, traces.steady([*STEADY, ("d", "Add", 10)]), "slower.json")
    for share in (0.05, "5%"):
        comparison = ortprof.diff(trace, slower, threshold=share)
        assert comparison.threshold == 0.05
        assert comparison.is_slower_by(share)
    with pytest.raises(ortprof.UsageError, match="fraction"):
        comparison.is_slower_by(5)


def test_diff_takes_traces_and_reports(trace, tmp_path, scratch):
    slower = traces.write(tmp_path, traces.steady([*STEADY, ("d", "Add", 100)]), "slower.json")
    expected = command.ortprof_json("diff", trace, slower, "--by", "node")
    assert expected["ratio"] == 2
    for a, b in [
        (trace, slower),
        (ortprof.report(trace), ortprof.report(slower)),
        (ortprof.report(trace), slower),
    ]:
        assert ortprof.diff(a, b, by="node").to_dict() == expected
    comparison = ortprof.diff(a=trace, b=slower, by="node")
    assert pickle.loads(pickle.dumps(comparison)).to_dict() == expected
    assert [side.latency_us.mean for side in comparison.reports] == [100, 200]
    assert not comparison.is_slower_by(1.5)


def test_diff_gives_each_side_its_own_options(mlp):
    odd = "a \"b\" 'c' \\n é"
    comparison = ortprof.diff(mlp, a={"opt_level": "none", "config": {"x": odd}}, b="--no-arena", **QUICK)
    assert {"none", f"x={odd}"} <= set(comparison.a.flags)
    assert "--no-arena" in comparison.b.flags
    assert comparison.outputs[0].max_abs_error < 1e-4
    assert pickle.loads(pickle.dumps(comparison)).to_dict() == comparison.to_dict()


def test_findings_come_with_the_report(mlp):
    report = ortprof.run(mlp, runs=5, threads=8 * os.cpu_count())
    finding = next(finding for finding in report.findings if finding.code == "too-many-threads")
    assert "--threads" in finding.flags


def test_tune(mlp):
    tuning = ortprof.tune(mlp, budget=2, threads=1, keep=["threads"])
    assert tuning.baseline.flags == ["--threads", "1"]
    assert "--threads 1" in " ".join(tuning.best.flags)
    assert len(tuning.to_pandas()) == len(tuning.trials)


def test_runtimes_lists_the_one_named():
    listed = ortprof.runtimes(runtime=os.path.dirname(ort.__file__))
    assert [runtime.version for runtime in listed.runtimes] == [ort.__version__]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda mlp: ortprof.run(mlp, thread=1), TypeError, "thread. Did you mean threads"),
        (lambda mlp: ortprof.diff(mlp, b={"thread": 1}), ortprof.UsageError, "Did you mean threads"),
        (lambda mlp: ortprof.run(mlp, runs=3, time=1), ortprof.UsageError, "`runs` or `time`"),
        (lambda mlp: ortprof.run(mlp, runs=2.5), ortprof.UsageError, "runs cannot be 2.5"),
        (lambda mlp: ortprof.run(mlp, []), ortprof.UsageError, "no sample"),
        (lambda mlp: ortprof.diff(mlp, threshold=5), ortprof.UsageError, "0.05"),
        (lambda mlp: ortprof.run(mlp, threads=-1), ValueError, "whole number from 0"),
        (lambda mlp: ortprof.run(mlp, format="json"), ortprof.UsageError, "render"),
        (lambda mlp: ortprof.run(mlp, {"z": np.ones(2)}), ortprof.Error, "z"),
        (lambda mlp: ortprof.run(mlp, {"x": [object()]}), ortprof.UsageError, "numbers or strings"),
        (lambda mlp: ortprof.run(mlp, [np.ones(2)]), TypeError, "feeds"),
        (lambda mlp: ortprof.run(b"no model"), ortprof.Error, "model"),
        (lambda mlp: ortprof.run(7), TypeError, "ModelProto"),
        (lambda mlp: ortprof.report(), ortprof.UsageError, "name a trace"),
        (lambda mlp: ortprof.report(None), TypeError, "path"),
        (lambda mlp: ortprof.report("a\0b"), ortprof.UsageError, "null"),
        (lambda mlp: ortprof.report(os.fsdecode(b"-\xff.json")), ortprof.Error, "does not exist"),
        (lambda mlp: ortprof.events(mlp), ortprof.Error, "model"),
        (lambda mlp: ortprof.diff(mlp, mlp, mlp), ortprof.UsageError, "too many"),
    ],
)
def test_bad_input_raises(mlp, call, kind, message, scratch):
    with pytest.raises(kind, match=message):
        call(mlp)


def test_ctrl_c_stops_a_run_while_other_threads_go_on(mlp, scratch):
    # The timer's thread needs the GIL to send the signal.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        ortprof.run(mlp, time=3600, threads=1)


def test_ctrl_c_makes_tune_return_the_best_so_far(mlp, scratch):
    def interrupt_the_search():
        # Each worker has a folder, and only the trials start so many.
        folders = set()
        while len(folders) < 7:
            folders.update(scratch.iterdir())
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_the_search, daemon=True).start()
    assert "interrupted" in command.codes(ortprof.tune(mlp, budget=30).notes)


def test_a_gate_that_cannot_judge_raises(tmp_path):
    sides = [
        traces.write(tmp_path, traces.steady([("n", "Add", us)], runs=1), f"{us}.json") for us in (10, 90)
    ]
    with pytest.raises(ortprof.Error, match="no interval"):
        ortprof.diff(*sides).is_slower_by(0.05)


def test_a_list_of_thread_counts_sweeps():
    sweep = ortprof.run(models.mlp(), threads=[1, 2], runs=2, method="none")
    assert {label: report.threads for label, report in sweep.reports.items()} == {
        "threads=1": 1,
        "threads=2": 2,
    }


def test_a_report_never_replaces_its_trace_after_chdir(tmp_path, monkeypatch):
    trace = traces.write(tmp_path, traces.steady([("n", "Add", 5)]))
    monkeypatch.chdir(tmp_path)
    report = ortprof.report("trace.json")
    monkeypatch.chdir("/")
    for each in (
        report,
        pickle.loads(pickle.dumps(report)),
        ortprof.report(report, by="node"),
        ortprof.diff(report, report),
    ):
        with pytest.raises(ortprof.Error, match="is an input"):
            each.save(trace)


def test_optimize_takes_the_users_own_metric(tmp_path):
    model = models.save(models.mlp(1024, 64), tmp_path)
    feeds = [{"x": models.weights(64, 128, scale=1, seed=at)} for at in range(4)]

    def largest_gap(original, candidate):
        return np.abs(original["y"] - candidate["y"]).max()

    result = ortprof.optimize(
        model, feeds, max_error=1000, metric=largest_gap, threads=1, budget=15, output=tmp_path / "fast.onnx"
    )
    whole = next(each for each in result.candidates if each.recipe == "dynamic int8")
    quantization.quantize_dynamic(model, tmp_path / "int8.onnx", per_channel=True)
    a, b = (ort.InferenceSession(file) for file in (model, tmp_path / "int8.onnx"))
    gaps = [np.abs(a.run(None, sample)[0] - b.run(None, sample)[0]).max() for sample in feeds[1::2]]
    assert whole.error == pytest.approx(np.mean(gaps), rel=1e-4)
    assert (tmp_path / "fast.onnx").exists() == (result.best is not None)
    with pytest.raises(ZeroDivisionError):
        ortprof.optimize(model, feeds, max_error=1, metric=lambda a, b: 1 / 0)


def test_diff_gives_the_error_of_each_node(tmp_path):
    result = ortprof.diff(models.mlp(), accuracy=True, runs=3)
    assert [row.own_error for row in result.accuracy] == [0] * 5
    assert not result.is_larger_by("50%")
