"""On an NVIDIA card, with `./dev test --gpu`. These alone compare times, since only a card shows them."""

import os
from pathlib import Path

import numpy as np
import pytest
from support import devices, models, snippets
from support.command import QUICK, codes, ortprof, ortprof_json, refusal, rows_by
from support.downloads import from_pypi

CUDA = "CUDAExecutionProvider"


@pytest.fixture(scope="module")
def cuda():
    package = os.environ.get("ORTPROF_TEST_RUNTIME") or from_pypi("onnxruntime-gpu[cuda,cudnn]", alone=False)
    return devices.Device(CUDA, Path(package), "cuda")


@pytest.fixture
def heavy(tmp_path):
    """Milliseconds on a large card, so that Python's own cost is small."""
    layers = " ".join(f"m{n} = MatMul(t{n}, w) t{n + 1} = Tanh(m{n})" for n in range(16))
    model = models.from_text(
        f"(float[2048, 2048] t0) => (float[2048, 2048] t16) {{ {layers} }}",
        w=models.weights(2048, 2048, scale=0.02),
    )
    return models.save(model, tmp_path)


def test_the_card_is_listed_and_chosen(cuda, heavy):
    assert CUDA not in ortprof_json("runtimes", *cuda.runtime_words())["runtimes"][0]["unloadable_providers"]
    assert (
        "CPUExecutionProvider"
        not in ortprof_json("run", heavy, *QUICK, *cuda.runtime_words(), "--provider", "auto")["runtime"][
            "providers"
        ]
    )


@pytest.mark.parametrize(("bound", "graph"), [(False, 0), (True, 0), (True, 1)])
def test_latency_is_that_of_a_python_loop(cuda, heavy, bound, graph):
    binding = ("--io-binding",) if bound else ()
    result = ortprof_json("run", heavy, "--value", "t0=1", *cuda.words(enable_cuda_graph=graph), *binding)
    assert rows_by(result, "op")["MatMul"]["calls_per_run"] == 16
    expected = cuda.python_loop_us(heavy, bound, reads_back=False, enable_cuda_graph=str(graph))
    assert result["latency_us"]["median"] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    "side_b",
    [
        "--io-binding",
        "--provider cuda:enable_cuda_graph=1",
        "--provider cuda:enable_cuda_graph=1 --io-binding",
    ],
)
def test_binding_and_graphs_keep_the_outputs_of_each_sample(cuda, tmp_path, side_b):
    (tmp_path / "samples").mkdir()
    for seed in range(3):
        np.save(tmp_path / f"samples/{seed}.npy", models.weights(32, 128, seed=seed))
    result = ortprof_json(
        "diff",
        models.save(models.mlp(), tmp_path),
        *QUICK,
        "--input",
        tmp_path / "samples",
        *cuda.words(),
        "--b",
        side_b,
    )
    assert result["outputs"][0]["error"] < 1e-5


def test_a_card_that_is_not_there_falls_back(cuda, heavy):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "provider CUDA cannot load" in refusal("run", heavy, *cuda.words(), env=hidden)
    result = ortprof_json("run", heavy, "--runs", 1, *cuda.words(), "--provider", "cpu", env=hidden)
    assert result["runtime"]["providers"] == ["CPUExecutionProvider"]
    assert "provider-unavailable" in codes(result["notes"])


def test_diff_tells_the_card_from_the_cpu_and_not_from_itself(cuda, heavy):
    assert ortprof_json("diff", heavy, *cuda.runtime_words(), "--b", "--provider cuda")["verdict"] == "faster"
    ortprof("diff", heavy, *cuda.words(), "--fail-if-slower", "5%")


def test_tune_prints_code_that_takes_the_card(cuda, heavy, tmp_path):
    result = ortprof_json(
        "tune", heavy, *cuda.words(), "--keep", "threads,provider,opt-level,parallel,config"
    )
    assert any("use_tf32=0" in trial["change"] and trial["error"] > 0 for trial in result["trials"])
    assert cuda.run_python(result["best"]["python"], "session.get_providers()[0]") == CUDA
    libraries = {
        "LD_LIBRARY_PATH": ":".join(
            [*map(str, cuda.package.glob("nvidia/*/lib")), os.environ.get("LD_LIBRARY_PATH", "")]
        )
    }
    assert f"placed on [{CUDA}]" in snippets.run_cpp(
        result["best"]["cpp"], result["runtime"], tmp_path, libraries
    )
