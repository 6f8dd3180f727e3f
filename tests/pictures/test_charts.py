"""Charts, read back from their files by XML and PNG decoding that shares nothing with the writers."""

import itertools
import struct
import subprocess
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from support import models, traces
from support.command import ORTPROF, QUICK, ortprof

SVG = "{http://www.w3.org/2000/svg}"
BLUE, ORANGE, GREY, GREEN, RED = "#0072b2", "#e69f00", "#b4bcc8", "#009e73", "#d55e00"
NODES = [("a", "Conv", 300), ("b", "Relu", 20), ("c", "Conv", 100), ("d", "Relu", 20), ("e", "Relu", 10)]


class Chart:
    """Every chart that a test opens is checked for clipped and overlapping labels."""

    def __init__(self, folder, *words):
        ortprof(*words, "-o", folder / "chart.svg", "-o", folder / "chart.png")
        self.png = (folder / "chart.png").read_bytes()
        self.root = ElementTree.parse(folder / "chart.svg").getroot()
        self.size = int(self.root.get("width")), int(self.root.get("height"))
        self.texts = [text.text for text in self.root.iter(SVG + "text")]
        boxes = {}
        for text in self.root.iter(SVG + "text"):
            x, y, width, size = (float(text.get(name)) for name in ("x", "y", "textLength", "font-size"))
            boxes[x, y - 0.76 * size, x + width, y + 0.24 * size] = text.text
            assert 0 <= x <= self.size[0] - width and size <= y <= self.size[1], text.text
        assert len(boxes) == len(self.texts)
        for a, b in itertools.combinations(boxes, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (boxes[a], boxes[b])

    def bars(self, colour):
        """Each as (x, y, width, height). A legend's swatches are lower than any bar."""
        boxes = [
            [float(box.get(name)) for name in ("x", "y", "width", "height")]
            for box in self.root.iter(SVG + "rect")
            if box.get("fill") == colour
        ]
        return [box for box in boxes if box[3] > 10]

    def lengths(self, colour):
        """As parts of the first."""
        return pytest.approx([bar[2] / self.bars(colour)[0][2] for bar in self.bars(colour)], abs=0.001)


def decode_png(png):
    assert png[:8] == b"\x89PNG\r\n\x1a\n"
    chunks, at = {}, 8
    while at < len(png):
        end = at + 8 + int.from_bytes(png[at : at + 4], "big")
        assert zlib.crc32(png[at + 4 : end]) == int.from_bytes(png[end : end + 4], "big")
        kind = png[at + 4 : at + 8]
        chunks[kind] = chunks.get(kind, b"") + png[at + 8 : end]
        at = end + 4
    width, height, *form = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    assert form == [8, 2, 0, 0, 0] and b"IEND" in chunks
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, 1 + 3 * width)
    assert (rows[:, 0] == 2).all(), "each row is the difference from the one above"
    return rows[:, 1:].cumsum(axis=0, dtype=np.uint8).reshape(height, width, 3)


@pytest.fixture
def trace(tmp_path):
    return traces.write(tmp_path, traces.steady(NODES, gap=50))


def test_two_panels_show_time_and_calls_by_operator(trace, tmp_path):
    chart = Chart(tmp_path, "report", trace)
    assert chart.texts[0].endswith("trace.json: time by operator")
    assert [text for text in chart.texts if text in ("Conv", "Relu")] == ["Conv", "Relu"]
    assert {"Self time per run (µs)", "Calls per run", "400 µs · 80.0%", "50.0 µs · 10.0%"} <= set(
        chart.texts
    )
    assert chart.lengths(BLUE) == [1, 50 / 400]
    assert chart.lengths(ORANGE) == [1, 3 / 2]


def test_a_bar_ends_at_its_value_on_the_axis(trace, tmp_path):
    chart = Chart(tmp_path, "report", trace)
    tick = next(text for text in chart.root.iter(SVG + "text") if text.text == "400")
    x, _, width, _ = chart.bars(BLUE)[0]
    assert float(tick.get("x")) + float(tick.get("textLength")) / 2 == pytest.approx(x + width, abs=0.6)


def test_by_and_top_are_followed(trace, tmp_path):
    chart = Chart(tmp_path, "report", trace, "--by", "node", "--top", "2")
    assert {"a", "c", "(3 more)", "(outside nodes)"} <= set(chart.texts) and "b" not in chart.texts
    assert chart.lengths(BLUE) == [1, 100 / 300]
    assert chart.bars(GREY)[0][2] == pytest.approx(chart.bars(BLUE)[0][2] * 50 / 300, abs=0.1)


def test_the_png_shows_what_the_svg_does(trace, tmp_path):
    chart = Chart(tmp_path, "report", trace)
    pixels = decode_png(chart.png)
    assert pixels.shape == (2 * chart.size[1], 2 * chart.size[0], 3)
    for colour in (BLUE, ORANGE):
        for x, y, width, height in chart.bars(colour):
            row = pixels[round(2 * y + height)]
            assert row[round(2 * (x + width)) - 2].tobytes().hex() == colour[1:]
            assert row[round(2 * (x + width)) + 2].tobytes().hex() != colour[1:]
    for text in chart.root.iter(SVG + "text"):
        x, y, width = (round(2 * float(text.get(name))) for name in ("x", "y", "textLength"))
        assert pixels[y - 16 : y, x : x + width].min() < 128, text.text


def test_the_svg_needs_no_font(trace, tmp_path):
    chart = Chart(tmp_path, "report", trace)
    outlines = {"#" + path.get("id"): path.get("d") for path in chart.root.iter(SVG + "path")}
    used = [use.get("{http://www.w3.org/1999/xlink}href") for use in chart.root.iter(SVG + "use")]
    assert len(used) == len("".join(chart.texts).replace(" ", ""))
    assert all(outlines[glyph] for glyph in used)


def test_names_stay_text(tmp_path):
    chart = Chart(tmp_path, "run", models.save(models.odd_names(), tmp_path), *QUICK, "--by", "node")
    spelled = [name.replace("\n", "\\n").replace("\x1b", "\\x1b") for name in models.ODD_NAMES]
    assert set(spelled) <= set(chart.texts)
    assert not [element for element in chart.root.iter() if element.tag in (SVG + "script", SVG + "b")]
    assert any("1 thread" in text and "--threads 1" in text and "64x256" in text for text in chart.texts)


def test_long_names_and_many_rows_fit(tmp_path):
    nodes = [(f"/start/{'W' * at}/end{at}", "Add", 10**7 // (at + 1) ** 2) for at in range(250)]
    trace = traces.write(tmp_path, traces.steady(nodes), "t" * 200 + ".json")
    chart = Chart(tmp_path, "report", trace, "--by", "node", "--top", "0")
    assert len(chart.bars(BLUE)) == 200 and "(50 more)" in chart.texts
    assert any(text.startswith("/start") and text.endswith("/end199") and "…" in text for text in chart.texts)


def test_a_device_gets_a_panel_of_its_own(tmp_path):
    trace = traces.write(tmp_path, traces.cuda())
    chart = Chart(tmp_path, "report", trace)
    assert {"Device time per run (µs)", "Host time per run (µs)"} <= set(chart.texts)
    assert chart.lengths(BLUE) == [1, 50 / 400]
    assert Chart(tmp_path, "report", trace, "--by", "kernel").lengths(BLUE) == [1, 1 / 3, 1 / 6, 7 / 300]


def test_a_diff_has_paired_bars(tmp_path):
    a = traces.write(tmp_path, traces.steady([("a", "Conv", 400), ("b", "Relu", 100)], 21), "a.json")
    b = traces.write(tmp_path, traces.steady([("a", "Conv", 100), ("c", "Gelu", 200)], 21), "b.json")
    chart = Chart(tmp_path, "diff", a, b)
    assert chart.lengths(BLUE) == [1, 1 / 4]
    assert chart.lengths(ORANGE) == [1, 2]
    assert chart.lengths(GREEN) == [1, 1 / 3] and len(chart.bars(RED)) == 1
    assert {"-75% faster", "added", "removed"} <= set(chart.texts)
    whiskers = [line for line in chart.root.iter(SVG + "polyline") if line.get("stroke") == "#1b2330"]
    assert len(whiskers) == 3 * (4 + 3), "a line and two caps for each of four times and three changes"


def test_a_sweep_shows_latency_against_size(tmp_path):
    model = models.save(models.encoder(), tmp_path)
    chart = Chart(tmp_path, "run", model, *QUICK, "--dim", "batch=1,2", "--dim", "sequence=4,16,256")
    assert {"batch=1", "batch=2", "sequence (log scale)", "Throughput (items/s)"} <= set(chart.texts)
    dots = [dot for dot in chart.root.iter(SVG + "circle") if dot.get("fill") == BLUE]
    (x4, y4), (x16, _), (x256, y256) = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in dots[:3]]
    assert x256 - x16 == pytest.approx(2 * (x16 - x4), abs=0.1)
    assert y256 < y4


@pytest.mark.parametrize(
    ("words", "label"), [(("--method", "none", *QUICK), "p99"), (("--runs", "0"), "initialise")]
)
def test_a_profile_without_rows_shows_what_it_has(tmp_path, words, label):
    chart = Chart(tmp_path, "run", models.save(models.mlp(), tmp_path), *words)
    assert chart.texts[0].endswith("no node was timed") and label in chart.texts


@pytest.mark.parametrize("ending", ["html", "svg", "png"])
def test_runtimes_has_no_picture(tmp_path, ending):
    done = subprocess.run(
        [ORTPROF, "runtimes", "-o", tmp_path / f"x.{ending}"], capture_output=True, text=True
    )
    assert done.returncode == 2 and "no output of that form" in done.stderr
    assert not list(tmp_path.iterdir())
