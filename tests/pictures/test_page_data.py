"""The page as a file: its first screen and the figures that it carries. tests/full opens it in a browser."""

import base64
import gzip
import hashlib
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from support import models, traces
from support.command import QUICK, ortprof_json

NODES = [
    ("/head/Relu", "Relu", 50),
    ("/body/one/Conv", "Conv", 100),
    ("/body/two/Conv", "Conv", 300),
    ("/body/Add", "Add", 40),
]


class Page(HTMLParser):
    def __init__(self, folder, *words):
        super().__init__()
        self.result = ortprof_json(*words, "-o", folder / "page.html")
        self.source = (folder / "page.html").read_text()
        self.tags, self.texts, self.scripts = [], [], []
        self.feed(re.sub(r'<span class="flag">(.*?)</span>', r"\1", self.source).replace("<wbr>", ""))
        self.data = json.loads(gzip.decompress(base64.b64decode(self.scripts[0])))
        self.side = next(iter(self.data["sides"]), None)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if data.strip() and self.lasttag != "style":
            (self.scripts if self.lasttag == "script" else self.texts).append(data)

    def grouping(self, label):
        return next(grouping for grouping in self.side["groupings"] if grouping["label"] == label)


@pytest.fixture
def trace(tmp_path):
    return traces.write(tmp_path, traces.steady(NODES))


def runs_of(latencies):
    starts = np.cumsum([0, *latencies]) + 10 * np.arange(len(latencies) + 1)
    return [traces.run(int(start), int(latency)) for start, latency in zip(starts, latencies, strict=False)]


def test_the_first_screen_needs_no_script(trace, tmp_path):
    texts = Page(tmp_path, "report", trace).texts
    assert texts[texts.index("Median latency") + 1] == "500 µs"
    assert texts[texts.index("Conv") :][:4] == ["Conv", "400 µs", "80.0%", "2"]


def test_findings_and_notes_are_on_the_first_screen(tmp_path):
    trace = traces.write(tmp_path, traces.steady([(f"n{at}", "Add", 3) for at in range(200)]))
    trace.write_bytes(trace.read_bytes()[:-500])
    page = Page(tmp_path, "report", trace)
    (finding, *_), (note, *_) = page.result["findings"], page.result["notes"]
    assert {finding["code"], finding["message"], finding["flags"], note["message"]} <= set(page.texts)


def test_the_page_may_load_nothing_and_run_only_its_own_script(trace, tmp_path):
    page = Page(tmp_path, "report", trace)
    policy = next(attrs["content"] for _, attrs in page.tags if "http-equiv" in attrs)
    digest = base64.b64encode(hashlib.sha256(page.scripts[1].encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; script-src 'sha256-{digest}';")
    assert [attrs[name] for _, attrs in page.tags for name in ("href", "src") if name in attrs] == ["data:,"]
    assert not re.search(r"innerHTML|insertAdjacentHTML|\bimport\b", page.scripts[1])


def test_names_stay_text(tmp_path):
    model = models.save(models.odd_names(), tmp_path, '<img src="x">&amp;.onnx')
    page = Page(tmp_path, "run", model, *QUICK, "--by", "node")
    spelled = [name.replace("\n", "\\n").replace("\x1b", "\\x1b") for name in models.ODD_NAMES]
    assert page.side["nodes"]["name"] == spelled
    assert {*spelled, str(model)} <= set(page.texts)
    assert len(page.scripts) == 2 and "img" not in dict(page.tags)


def test_groups_open_into_their_nodes(trace, tmp_path):
    page = Page(tmp_path, "report", trace)
    operators = page.grouping("operator")
    assert (operators["name"], operators["self"]) == (["Conv", "Relu", "Add"], [400, 50, 40])
    assert operators["members"] == [[2, 1], [0], [3]]
    assert operators["sums"]["self"] == [10]
    assert page.grouping("node")["order"] == [2, 1, 0, 3]


def test_the_module_tree_adds_up_with_the_costliest_first(trace, tmp_path):
    tree = Page(tmp_path, "report", trace).side["tree"]
    branches = zip(tree["name"], tree["depth"], tree["start"], tree["length"], strict=True)
    assert {name: place for name, *place in branches if name} == {
        "whole run": [0, 0, 500],
        "body": [1, 0, 440],
        "two": [2, 0, 300],
        "one": [2, 300, 100],
        "head": [1, 440, 50],
        "(outside nodes)": [1, 490, 10],
    }


def test_a_device_has_a_lane_and_kernels(tmp_path):
    page = Page(tmp_path, "report", traces.write(tmp_path, traces.cuda()))
    host, device = page.side["timeline"]["lanes"]
    assert (host["name"], host["startNs"]) == ("thread 1", [10_000, 40_000])
    assert (device["name"], device["lengthNs"]) == ("device", [7_000, 300_000, 100_000, 50_000])
    assert page.grouping("kernel")["device"] == [300, 100, 50, 7]
    assert page.side["tree"]["length"][0] == 457


def test_a_node_lists_its_first_shapes_and_folds_the_rest(tmp_path):
    events = []
    for run in range(11):
        shape = [{"float": [run]}]
        events.append(
            traces.node("n", "Relu", 100 * run, 10, input_type_shape=shape, output_type_shape=shape)
        )
        events.append(traces.run(100 * run, 20))
    shapes = Page(tmp_path, "report", traces.write(tmp_path, events)).side["nodes"]["shapes"]
    assert shapes["texts"] == [*(f"float[{n}] -> float[{n}]" for n in range(1, 9)), "(other shapes)"]
    assert shapes["self"] == [1] * 8 + [2]


def test_many_runs_are_thinned_and_counted(tmp_path):
    latencies = np.random.default_rng(0).integers(100, 200, 8000)
    latencies[5000] = 10**6
    page = Page(tmp_path, "report", traces.write(tmp_path, runs_of(latencies)), "--warmup", "40")
    series, histogram = page.side["latency"]["series"], page.side["latency"]["histogram"]
    stretches = latencies.reshape(400, 20)
    assert series["role"] == [0] * 2 + [1] * 398
    assert series["median"] == np.median(stretches, axis=1).tolist()
    assert (series["min"], series["max"]) == (stretches.min(axis=1).tolist(), stretches.max(axis=1).tolist())
    edges = histogram["start"] + histogram["width"] * np.arange(len(histogram["counts"]) + 1)
    assert histogram["counts"] == np.histogram(latencies[40:], edges)[0].tolist()
    assert histogram["beyond"] == 1 and sum(histogram["counts"]) == 7959


def test_a_measured_node_has_its_neighbours_and_work(tmp_path):
    nodes = Page(tmp_path, "run", models.save(models.mlp(), tmp_path), *QUICK).side["nodes"]
    assert nodes["producers"] == [[], [0], [1], [2], [3]]
    assert nodes["sources"][0] == ["/fc1/MatMul"]
    moved_bytes = 4 * (32 * 128 + 128 * 256 + 32 * 256)
    assert nodes["intensity"][0] == pytest.approx(2 * 32 * 128 * 256 / moved_bytes)


def test_a_diff_holds_both_sides_and_the_changes(trace, tmp_path):
    other = traces.write(tmp_path, traces.steady([*NODES[:2], ("/body/two/Conv", "Conv", 200)]), "b.json")
    page = Page(tmp_path, "diff", trace, other)
    by_operator, by_node = page.data["changes"]["groupings"]
    assert (by_operator["name"], by_operator["change"]) == (["Conv", "Add", "Relu"], [-100, -40, 0])
    assert (by_node["name"][0], by_node["a"][0], by_node["b"][0]) == ("/body/two/Conv", 300, 200)
    assert [side["latency"]["median"] for side in page.data["sides"]] == [500, 360]
    assert page.result["summary"] in page.texts


def test_tune_shows_its_trials_and_winner(tmp_path):
    model = models.save(models.mlp(), tmp_path)
    page = Page(tmp_path, "tune", model, "--threads", "1", "--budget", "2", "-o", tmp_path / "tune.svg")
    changes = {trial["change"] for trial in page.result["trials"]}
    assert changes and {page.result["summary"], *changes} <= set(page.texts)
    assert page.result["best"]["improved"] == (page.result["best"]["python"] in page.texts)
    bar_texts = re.findall(
        r"(better|no gain|unclear|worse|outputs differ|failed)</text>", (tmp_path / "tune.svg").read_text()
    )
    assert bar_texts[-len(page.result["trials"]) :] == [trial["status"] for trial in page.result["trials"]]
