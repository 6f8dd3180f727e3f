"""Nothing of the user's is lost, and nothing leaks."""

import base64
import gzip
import json
import re
import shutil
import subprocess

import pytest
from support import models, traces
from support.command import ORTPROF, QUICK, ROOT, codes, ortprof, ortprof_json, refusal

SHARED_FORMS = ("page.html", "chart.svg", "comment.md", "saved.trace.json")


def with_weights_in(data, folder, name):
    return models.save(models.mlp(), folder, name, save_as_external_data=True, location=data)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(
    "words",
    [
        ("run", "own.onnx", "-o", "weights.json"),
        ("run", "other.onnx", "-o", "weights.json"),
        ("run", "own.onnx", "--save-trace", "weights.json"),
        ("tune", "own.onnx", "-o", "weights.json"),
        ("diff", "other.onnx", "own.onnx", "-o", "weights.json"),
        ("run", "own.onnx", "--runs", 0, "--save-optimized", "out.onnx"),
        ("run", "own.onnx", "--runs", 0, "--save-optimized", "out.onnx.data"),
        ("run", "own.onnx", "--runs", 0, "--save-optimized", "stray.onnx"),
    ],
    ids=range(8),
)
def test_no_output_replaces_weights(tmp_path, words):
    with_weights_in("weights.json", tmp_path, "own.onnx")
    with_weights_in("out.onnx.data", tmp_path, "other.onnx")
    (tmp_path / "stray.onnx.data").write_text("of a model elsewhere")
    before = contents(tmp_path)
    assert "Choose another name" in refusal(*words, cwd=tmp_path).replace("choose", "Choose")
    assert contents(tmp_path) == before


def test_an_optimised_model_replaces_its_own_weights(tmp_path):
    model = with_weights_in("model.data", tmp_path, "model.onnx")
    for _ in range(2):
        ortprof("run", model, "--runs", 0, "--save-optimized", tmp_path / "out.onnx")
    assert ortprof_json("run", tmp_path / "out.onnx", *QUICK)["rows"]


def test_no_binary_looks_for_libraries_in_the_current_folder(tmp_path):
    build = ROOT / "build/release"
    binaries = [
        file
        for name in ("bin", "libexec", "lib", "python/ortprof/_native")
        for file in (build / name).iterdir()
    ]
    for file in binaries:
        dynamic = subprocess.run(["readelf", "-d", file], capture_output=True, text=True).stdout
        for entries in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", dynamic):
            assert all(entry.startswith(("/", "$ORIGIN")) for entry in entries.split(":")), file
    (tmp_path / "libz.so.1").write_text("no library")
    subprocess.run([ORTPROF, "--version"], cwd=tmp_path, check=True, capture_output=True)


def all_text(file):
    text = file.read_text()
    packed = re.findall(r'id="data">(.*?)<', text)
    return text + "".join(gzip.decompress(base64.b64decode(data)).decode() for data in packed)


def test_given_text_and_tokens_stay_out_of_files(tmp_path):
    model = models.from_text(
        "(string[1] s, int64[n] t) => (string[] a, int64[] b) { a = Identity(s) b = Neg(t) }"
    )
    outputs = [word for name in SHARED_FORMS for word in ("-o", tmp_path / name)]
    ortprof(
        "run",
        models.save(model, tmp_path),
        *QUICK,
        "--value",
        "s=my secret",
        "--value",
        "t=7771,7772",
        *outputs,
    )
    for name in SHARED_FORMS:
        assert not re.search("secret|7771,7772", all_text(tmp_path / name)), name


@pytest.mark.parametrize("command", ["run", "report", "diff", "tune"])
def test_shared_files_show_no_home_folder_or_user(tmp_path, command):
    home, data = tmp_path / "people/marguerite", tmp_path / "data/marguerite"
    for folder in (home, data):
        folder.mkdir(parents=True)
        models.save(models.chain(["Neg"], [4], ["/marguerite_net/Neg"]), folder)
        traces.write(folder, traces.steady([("a", "Add", 5)]))
    subjects = {
        "run": (home / "model.onnx", *QUICK, "--config", f"my.cache={data}/x"),
        "report": (home, data),
        "diff": (home / "model.onnx", data / "model.onnx", *QUICK),
        "tune": (home / "model.onnx", "--budget", 1),
    }
    forms = SHARED_FORMS[:-1] if command == "tune" else SHARED_FORMS
    outputs = [word for name in forms for word in ("-o", tmp_path / name)]
    ortprof(command, *subjects[command], *outputs, env={"HOME": str(home), "USER": "marguerite"})
    for name in forms:
        assert not re.search(r"marguerite\b(?!\\?_)", all_text(tmp_path / name)), name
    if command == "run":
        saved = ortprof_json("report", tmp_path / "saved.trace.json", "--by", "node")
        assert (saved["model"], saved["rows"][0]["node"]) == ("~/model.onnx", "/marguerite_net/Neg")


def test_a_folder_counts_each_run_once(tmp_path):
    for us in (10, 20):
        traces.write(tmp_path, traces.steady([("a", "Add", us)]), f"{us}.json")
    (tmp_path / "10.json.gz").write_bytes(gzip.compress((tmp_path / "10.json").read_bytes()))
    ortprof("report", tmp_path, "-o", tmp_path / "all.trace.json")
    result = ortprof_json("report", tmp_path)
    assert (result["runs"]["complete"], codes(result["notes"]).count("skipped-file") >= 2) == (6, True)
    (tmp_path / "20.json").unlink()
    traces.write(tmp_path, traces.steady([("a", "Add", 60)]), "60.json")
    result = ortprof_json("report", tmp_path)
    assert (result["runs"]["complete"], result["rows"][0]["self_us"]) == (9, 30)


def test_measurements_with_other_traffic_are_not_pooled_in_silence(tmp_path):
    model = models.save(models.mlp(), tmp_path)
    for callers in (1, 2):
        ortprof("run", model, *QUICK, "--concurrency", callers, "-o", tmp_path / f"{callers}.trace.json")
    shutil.copy(tmp_path / "1.trace.json", tmp_path / "copy.trace.json")
    result = ortprof_json("report", tmp_path)
    assert (result["runs"]["counted"], "different-traffic" in codes(result["notes"])) == (20, True)


def zeros_in_zstd(size):
    """A frame of blocks that each repeat one byte."""
    block = 1 << 17
    header = b"\x28\xb5\x2f\xfd\xc0\x38" + size.to_bytes(8, "little")
    blocks = [
        (block << 3 | 2 | (left == 1)).to_bytes(3, "little") + b"\0" for left in range(size // block, 0, -1)
    ]
    return header + b"".join(blocks)


def test_a_small_profile_that_expands_to_gigabytes_is_refused(tmp_path):
    saved = tmp_path / "saved.trace.json"
    ortprof("report", traces.write(tmp_path, traces.steady([("a", "Add", 5)])), "-o", saved)
    content = json.loads(saved.read_text())
    content["ortprof"]["calls"]["run"] = base64.b64encode(zeros_in_zstd(1 << 30)).decode()
    saved.write_text(json.dumps(content))
    assert "limit" in refusal("report", saved)
    with gzip.open(tmp_path / "long.trace.json.gz", "wb", compresslevel=1) as long:
        long.write(b'{"traceEvents":[],"ortprof":{"version":1,"nodes":[')
        for _ in range(300):
            long.write(b" " * 10**6)
    assert "limit" in refusal("report", tmp_path / "long.trace.json.gz")


def test_one_failed_point_of_a_sweep_keeps_the_others(tmp_path):
    model = models.save(models.chain(["Neg"], ["past + 1", 64]), tmp_path)
    words = ("run", model, *QUICK, "--dim", "past + 1=1,100000000000,2", "-o", tmp_path / "sweep.svg")
    result = ortprof_json(*words, status=1)
    assert [point["size"] for point in result["sweep"]] == ["past + 1=1", "past + 1=2"]
    assert [(each["size"], "memory" in each["error"]) for each in result["failures"]] == [
        ("past + 1=100000000000", True)
    ]
    assert ">past + 1<" in (tmp_path / "sweep.svg").read_text()


def test_an_empty_tmpdir_is_as_none(tmp_path):
    assert ortprof_json("run", models.save(models.mlp(), tmp_path), *QUICK, env={"TMPDIR": ""})["rows"]
