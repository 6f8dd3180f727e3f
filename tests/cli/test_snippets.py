"""The Python and C++ that tune prints run, and give the settings that were measured."""

import ast
import json
import subprocess

import onnxruntime as ort
import pytest
from support import models, snippets
from support.command import ROOT, WITH_TEST_OPS, ortprof_json

KEEP_ALL = (
    "--budget",
    1,
    "--keep",
    "threads,provider,opt-level,parallel,arena,memory-pattern,fix-dim,config",
)
SHRINKAGE = "memory.enable_memory_arena_shrinkage"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    model = models.from_text("(float[batch, width] x) => (float[] y) { y = Neg(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[1].denotation = "DATA_FEATURE"
    path = models.save(model, tmp_path_factory.mktemp("tuned"), 'a "b" é.onnx')
    settings = "--threads 3 --parallel 2 --opt-level basic --no-memory-pattern --fix-dim batch=5 --fix-dim DATA_FEATURE=7"
    config = ("--config", "session.disable_prepacking=1", "--config", f"{SHRINKAGE}=cpu:0")
    return ortprof_json("tune", path, *KEEP_ALL, *settings.split(), *config, *WITH_TEST_OPS)


def test_python_gives_every_setting(tuned):
    pasted = {}
    exec(tuned["best"]["python"], pasted)
    options = pasted["session"].get_session_options()
    assert (options.intra_op_num_threads, options.inter_op_num_threads, options.enable_mem_pattern) == (
        3,
        2,
        False,
    )
    assert options.execution_mode == ort.ExecutionMode.ORT_PARALLEL
    assert options.graph_optimization_level == ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    assert options.get_session_config_entry("session.disable_prepacking") == "1"
    assert pasted["run_options"].get_run_config_entry(SHRINKAGE) == "cpu:0"
    assert pasted["session"].get_inputs()[0].shape == [5, 7]


def test_cpp_gives_every_setting(tuned, tmp_path):
    shape = "for (auto size : session.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape()) std::cerr << '<' << size;"
    shrinkage = f'std::cerr << "<" << run_options.GetConfigEntry("{SHRINKAGE}");'
    log = snippets.run_cpp(f"{tuned['best']['cpp']}\n{shape}{shrinkage}", tuned["runtime"], tmp_path)
    assert log.endswith("<5<7<cpu:0")
    for setting in (
        "execution_mode:1",
        "enable_mem_pattern:0",
        "graph_optimization_level:1",
        "thread_pool_size: 3",
        "thread_pool_size: 2",
        "session.disable_prepacking: 1",
    ):
        assert setting in log


def test_the_code_for_each_provider_compiles():
    programs = json.loads(subprocess.check_output(ROOT / "build/release/bin/print-programs"))
    snippets.check_cpp("\n".join(program["cpp"]) for program in programs)
    for program in programs:
        (listed,) = (line for line in program["python"] if line.startswith("providers = "))
        (name, options), last = ast.literal_eval(listed.removeprefix("providers = "))
        assert (name.lower(), options, last) == (
            program["provider"] + "executionprovider",
            {"device_id": "1"},
            "CPUExecutionProvider",
        )
        assert ("ort.preload_dlls()" in program["python"]) == (
            program["provider"] in ("tensorrt", "nvtensorrtrtx", "cuda") and program["version"] > "1.21"
        )
        ast.parse("\n".join(program["python"]))
    of_migraphx = ["".join(program["cpp"]) for program in programs if program["provider"] == "migraphx"]
    assert ["AppendExecutionProvider_MIGraphX" in code for code in of_migraphx] == [True, False]
