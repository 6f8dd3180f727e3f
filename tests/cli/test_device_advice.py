"""What ortprof says of a device's trace fits that device."""

import pytest
from support import snippets, traces
from support.command import codes, ortprof, ortprof_json, refusal
from support.remedies import found


def on(provider, **args):
    return {"provider": f"{provider}ExecutionProvider", **args}


@pytest.fixture
def report(tmp_path):
    return lambda events: ortprof_json("report", traces.write(tmp_path, events))


def slow_start(provider, op="Fused_77_0"):
    return [
        traces.event("Session", "session_initialization", 0, 90_000_000),
        *traces.steady([("n", op, 900, on(provider))]),
    ]


def held_arena(provider):
    def arena(used):
        return {
            "mem_bytes_in_use": str(used),
            "mem_in_use_delta": str(used),
            "mem_in_use_peak": str(10**9),
            "mem_arena_held": str(2 * 10**9),
        }

    return traces.varying(
        [[("n", "Conv", 900, on(provider, **arena(used)))] for used in [10**9] + [10**7] * 4]
    )


def test_remedies_are_the_devices_own(report):
    shrinkage = "--config memory.enable_memory_arena_shrinkage=gpu:0"
    expected = [
        (
            slow_start("Tensorrt"),
            "slow-start",
            "--provider tensorrt:trt_engine_cache_enable=1,trt_engine_cache_path=compiled",
        ),
        (slow_start("OpenVINO"), "slow-start", "--provider openvino:cache_dir=compiled"),
        (slow_start("MIGraphX"), "slow-start", "--provider migraphx:migraphx_model_cache_dir=compiled"),
        (slow_start("QNN"), "slow-start", "--config ep.context_enable=1"),
        (slow_start("CUDA", "Conv"), "slow-start", "--save-optimized optimized.onnx"),
        (
            held_arena("CUDA"),
            "memory-held",
            f"--provider cuda:arena_extend_strategy=kSameAsRequested {shrinkage}",
        ),
        (
            held_arena("ROCM"),
            "memory-held",
            f"--provider rocm:arena_extend_strategy=kSameAsRequested {shrinkage}",
        ),
        (held_arena("Tensorrt"), "memory-held", shrinkage),
        (held_arena("CPU"), "memory-held", "--no-arena"),
    ]
    findings = [found(report(events), code) for events, code, _ in expected]
    assert [finding["flags"] for finding in findings] == [flags for *_, flags in expected]
    assert '"trt_engine_cache_enable": "True"' in findings[0]["python"]
    assert "run_options.add_run_config_entry" in findings[5]["python"]
    snippets.check_cpp(finding.get("cpp", "") for finding in findings)


def test_only_nodes_between_partitions_cut_the_graph(report):
    cuts = [
        node
        for n in range(4)
        for node in ((f"p{n}", f"CoreML_7_{n}", 700, on("CoreML")), (f"pad{n}", "Pad", 40))
    ]
    finding = found(
        report(traces.steady([("pre", "Cast", 800), *cuts[:-1], ("post", "TopK", 900)])), "many-partitions"
    )
    assert sorted(finding["nodes"]) == ["pad0", "pad1", "pad2"]
    assert finding["python"] == 'providers = ["CPUExecutionProvider"]'


@pytest.mark.parametrize(("size", "expected"), [(4, False), (4096, True)])
def test_arithmetic_on_sizes_is_no_fallback(report, size, expected):
    shapes = {"input_type_shape": [{"int64": [size]}], "output_type_shape": [{"int64": [size]}]}
    nodes = [("conv", "Conv", 100, on("CUDA")), *((f"g{n}", "Gather", 5, shapes) for n in range(20))]
    assert ("provider-fallback" in codes(report(traces.steady(nodes))["findings"])) == expected


@pytest.mark.parametrize(
    ("provider", "op", "meaning"),
    [
        ("Dml", "Conv", "DirectML gave no device events, so a node's time is what the host took to record"),
        ("WebGpu", "Conv", "encode its shaders"),
        ("Tensorrt", "TRTKernel_graph_g_7_0", "queue its engine"),
        ("OpenVINO", "OpenVINO-EP-subgraph_1", "all of its work"),
        ("Novel", "Conv", "only if the provider waits"),
    ],
)
def test_rows_are_explained_for_their_provider(tmp_path, provider, op, meaning):
    trace = traces.write(tmp_path, [*traces.steady([("n", op, 900, on(provider))]), traces.run(9000, 100)])
    notes = ortprof("report", trace).stderr
    assert meaning in notes
    assert "cuda" not in (notes + refusal("report", trace, "--by", "kernel")).lower()
