from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime as ort
import ortprof
import pytest
from ortprof._native import core
from support import models, traces

FEEDS = {"t0": np.ones((64, 64), np.float32)}
pytestmark = pytest.mark.usefixtures("scratch")
either_way = pytest.mark.parametrize("profiling", [True, False])


def open_session(profiling, model=None):
    options = ort.SessionOptions()
    options.enable_profiling = profiling
    options.intra_op_num_threads = 1
    return ort.InferenceSession(
        (model or models.chain(["Tanh", "Exp"], [64, 64])).SerializeToString(), options
    )


@either_way
def test_calls_pass_through_and_are_reported(profiling):
    session = open_session(profiling)
    with ortprof.profile(session) as live:
        assert live.get_inputs()[0].name == "t0"
        for _ in range(3):
            (output,) = live.run(None, FEEDS)
        session.run(output_names=None, input_feed=FEEDS)
    np.testing.assert_allclose(output, np.exp(np.tanh(FEEDS["t0"])), rtol=1e-5)
    session.run(None, FEEDS)
    assert live.report(warmup=1).runs == {"complete": 4, "warmup": 1, "counted": 3, "incomplete": 0}
    last = {row.node: row.self_us for row in live.report(by="node", run="last").rows}
    assert [record[:2] for record in live.records()] == [("n0", "Tanh"), ("n1", "Exp")]
    assert list(last) in (["n0", "n1"], ["n1", "n0"])
    assert min(*last.values(), *(seconds for _, _, seconds in live.records())) > 0


def test_an_if_costs_what_probes_say_and_not_what_the_profiler_adds():
    with ortprof.profile(open_session(False, models.loop_with_if())) as live:
        for _ in range(200):
            live.run(None, {"x": FEEDS["t0"]})
    report = live.report()
    shares = {row.op: row.share for row in report.rows}
    assert report.profile["method"] == "probe"
    assert shares["If"] < shares["MatMul"]


@either_way
def test_a_run_that_was_bound_before_the_block_is_recorded(profiling):
    session, other = open_session(profiling), open_session(False)
    run = session.run
    with ortprof.profile(session) as live:
        for _ in range(3):
            run(None, FEEDS)
            other.run(None, FEEDS)
    assert live.report().runs.complete == 3
    assert len(live.records()) == 2


@either_way
def test_runs_before_the_block_do_not_count(profiling):
    session = open_session(profiling)
    for _ in range(5):
        session.run(None, FEEDS)
    with ortprof.profile(session) as live:
        live.run(None, FEEDS)
    assert live.report().runs.counted == 1


@either_way
def test_nodes_in_subgraphs_are_recorded(profiling):
    with ortprof.profile(open_session(profiling, models.loop_with_if())) as live:
        live.run(None, {"x": FEEDS["t0"]})
    ops = [op for _, op, _ in live.records()]
    assert (ops.count("MatMul"), ops.count("Tanh"), ops[-1]) == (6, 3, "Loop")


@either_way
def test_every_way_to_run_from_several_threads(profiling):
    shared = ort.RunOptions()
    value = ort.OrtValue.ortvalue_from_numpy(FEEDS["t0"])
    with ortprof.profile(open_session(profiling)) as live, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda options: live.run(None, FEEDS, options), [None, shared] * 10))
        live.run_with_ort_values(None, {"t0": value}, run_options=shared)
        binding = live.io_binding()
        binding.bind_ortvalue_input("t0", value)
        binding.bind_output("t2")
        live.run_with_iobinding(binding)
    live.run(None, FEEDS, shared)  # writes no trace: the options are as they were
    assert live.report().runs.complete == 22


def test_a_session_can_be_profiled_again():
    session = open_session(True)
    for runs in (2, 3):
        with ortprof.profile(session) as live:
            for _ in range(runs):
                live.run(None, FEEDS)
        assert live.report().runs.complete == runs


@either_way
def test_an_exception_in_the_block_comes_through(profiling):
    with pytest.raises(ValueError, match="t0"), ortprof.profile(open_session(profiling)) as live:
        live.run(None, {})
    with pytest.raises(ortprof.Error, match="no run"):
        live.report()


def test_misuse_is_explained():
    with pytest.raises(TypeError, match="InferenceSession"):
        ortprof.profile("model.onnx")
    session = open_session(False)
    with ortprof.profile(session) as live:
        with pytest.raises(ortprof.Error, match="after the block"):
            live.records()
        with pytest.raises(ortprof.Error, match="already being profiled"):
            ortprof.profile(session).__enter__()


def test_records_list_device_kernels_after_the_nodes(tmp_path):
    records = core.read_trace(traces.write(tmp_path, traces.cuda()), "cuda").last_run_records()
    assert records == [
        ("conv", "Conv", 20e-6),
        ("relu", "Relu", 60e-6),
        ("MemcpyHostToDevice", "", 7e-6),
        ("sgemm", "Conv", 300e-6),
        ("add_bias", "Conv", 100e-6),
        ("elementwise", "Relu", 50e-6),
    ]


def test_the_replay_has_the_sessions_fixed_dimensions():
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("rows", 3)
    with ortprof.profile(ort.InferenceSession(models.mlp(8, "rows").SerializeToString(), options)) as live:
        live.run(None, {"x": np.ones((3, 128), np.float32)})
    assert live.report().flags == ["--fix-dim", "rows=3"]
