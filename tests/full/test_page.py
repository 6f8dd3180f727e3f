"""The page in Chromium. Every test also fails on a console message, a script error or a request."""

import html
import json
import os
import re
import shutil
import subprocess
import time

import pytest
from playwright.sync_api import expect, sync_playwright
from support import decoders, models, traces
from support.command import QUICK, ortprof
from support.programs import python_program

NODES = [
    ("/head/Relu", "Relu", 50),
    ("/body/one/Conv", "Conv", 100),
    ("/body/two/Conv", "Conv", 300),
    ("/body/Add", "Add", 40),
]
# Down the canvas, in pixels.
ICICLE_ROWS = [36, 60, 84, 108]
TIMELINE_HOST, TIMELINE_DEVICE = 60, 108


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run("apt-get update -q && apt-get install -qy chromium", shell=True, check=True)
    chromium = shutil.which("chromium")
    assert chromium, "These tests need Chromium. Install it with: sudo apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    page.set_default_timeout(10_000)
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def show(page, tmp_path):
    def show(*words, tab=None):
        ortprof(*words, "-o", tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        if tab:
            open_tab(page, tab)

    return show


@pytest.fixture
def trace(tmp_path):
    return traces.write(tmp_path, traces.steady(NODES))


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def names(page):
    return page.locator("table.data > tbody > tr:not(.details) > td:first-child").all_inner_texts()


def on_canvas(page, fraction, y):
    box = page.locator("canvas").bounding_box()
    return box["x"] + fraction * box["width"], box["y"] + y


def tooltip_at(page, fraction, y):
    page.mouse.move(*on_canvas(page, fraction, y))
    return page.locator(".tooltip > *").all_inner_texts()


def visit_every_view(page):
    """Gives the views that say they have no data."""
    page.get_by_role("tablist").wait_for()
    empty = set()
    for name in page.get_by_role("tab").all_inner_texts():
        open_tab(page, name)
        for button in [None, *page.locator(".choice:visible [aria-pressed]").all()[::-1]]:
            if button:
                button.click()
                settle(page)
            for _ in range(2):
                page.evaluate("document.querySelector('[aria-expanded=false]')?.click()")
            content = page.locator("main").inner_html()
            assert not any(word in content for word in ("NaN", "undefined", "Infinity", ">null")), name
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        if page.locator(".empty").count():
            empty.add(name)
    return empty


def test_the_table_sorts_filters_and_regroups(page, show, trace):
    show("report", trace, tab="Table")
    assert names(page) == ["Conv", "Relu", "Add", "(outside nodes)"]
    assert page.locator("tr.opens").first.locator(".number").all_inner_texts() == [
        "400 µs",
        "80.0%",
        "2",
        "2",
    ]
    press(page, "Self time")
    press(page, "Self time")
    assert names(page) == ["Add", "Relu", "Conv", "(outside nodes)"]
    press(page, "Module")
    assert names(page) == ["body/two", "body/one", "head", "body", "(outside nodes)"]
    press(page, "Operator")
    page.get_by_role("searchbox").fill("TWO|relu")
    assert names(page) == ["Conv", "/body/two/Conv", "Relu"]
    page.get_by_role("searchbox").fill("nothing")
    assert names(page) == ["No row matches."]


def test_an_operator_opens_down_to_a_node_and_its_neighbours(page, show, tmp_path):
    show("run", models.save(models.mlp(), tmp_path), *QUICK, tab="Table")
    press(page, "Tanh")
    press(page, "/fc1/Tanh")
    details = page.locator(".node")
    expect(details).to_contain_text("float[32,256] → float[32,256]")
    expect(details).to_contain_text("In your model/fc1/TanhTakes from/fc1/MatMulFeeds/fc2/MatMul")
    details.get_by_role("button", name="/fc2/MatMul").click()
    expect(details).to_contain_text("2,097,152 FLOP")


def test_numbers_read_as_in_the_terminal(page, show, tmp_path):
    times = [1, 9, 10, 99, 100, 999, 1000, 1125, 9994, 9996, 99_960, 100_500, 999_499, 999_500, 12_345_678]
    trace = traces.write(tmp_path, traces.steady([(f"n{us}", f"Op{us}", us) for us in times]))
    show("report", trace, tab="Table")
    printed = re.findall(r"^ +([\d.]+) (\S+) +([\d.]+%) .* (Op\d+)$", ortprof("report", trace).stdout, re.M)
    rows = [row.split() for row in page.locator("tr.opens").all_inner_texts()]
    assert len(rows) == len(times)
    assert [(*row[1:4], row[0]) for row in rows] == printed


def test_the_icicle_zooms(page, show, trace):
    show("report", trace, tab="Modules")
    assert tooltip_at(page, 0.7, ICICLE_ROWS[2]) == ["body/one", "100 µs per run, 20.0%"]
    page.mouse.click(*on_canvas(page, 0.7, ICICLE_ROWS[2]))
    assert tooltip_at(page, 0.05, ICICLE_ROWS[3])[0] == "/body/one/Conv"
    press(page, "Reset zoom")
    assert tooltip_at(page, 0.05, ICICLE_ROWS[3])[0] == "/body/two/Conv"


def test_the_timeline_has_device_lanes_and_pans(page, show, tmp_path):
    show("report", traces.write(tmp_path, traces.cuda()), tab="Timeline")
    assert tooltip_at(page, 0.14, TIMELINE_HOST) == ["relu", "Relu", "60.0 µs, from 40.0 µs"]
    assert tooltip_at(page, 0.9, TIMELINE_DEVICE)[1] == "elementwise"
    press(page, "Zoom in")
    assert tooltip_at(page, 0.9, TIMELINE_DEVICE)[1] == "add_bias"
    page.mouse.down()
    page.mouse.move(*on_canvas(page, 0.4, TIMELINE_DEVICE), steps=3)
    page.mouse.up()
    assert tooltip_at(page, 0.8, TIMELINE_DEVICE)[1] == "elementwise"


def test_the_keyboard_is_enough(page, show, trace):
    show("report", trace)
    page.get_by_role("tablist").wait_for()

    def type_keys(keys):
        for key in keys.split():
            page.keyboard.press(key)
            settle(page)

    type_keys("Tab Tab ArrowRight Tab Home")
    assert page.locator(".tooltip > *").all_inner_texts() == ["Run 0", "500 µs", "warm-up"]
    type_keys("Shift+Tab ArrowRight")
    page.get_by_role("button", name="Conv").focus()
    type_keys("Enter Tab Enter")
    expect(page.locator(".node h3")).to_have_text("/body/two/Conv")
    page.get_by_role("tab", selected=True).focus()
    type_keys("ArrowRight Tab Tab Tab Tab ArrowDown ArrowDown ArrowDown ArrowRight ArrowDown")
    expect(page.locator(".node h3")).to_have_text("/body/one/Conv")


def test_the_theme_follows_the_system_and_the_button(page, show, trace):
    page.emulate_media(color_scheme="dark")
    show("report", trace)
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 26)")
    press(page, "Light theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 248)")


def test_names_stay_text(page, show, tmp_path):
    show("run", models.save(models.odd_names(), tmp_path), *QUICK, tab="Table")
    press(page, "Node")
    spelled = {name.replace("\n", "\\n").replace("\x1b", "\\x1b") for name in models.ODD_NAMES}
    assert set(names(page)) - {"(slow calls)", "(pauses outside nodes)"} == {*spelled, "(outside nodes)"}
    visit_every_view(page)
    assert page.locator("script").count() == 2


def test_a_diff_shows_changes_and_either_side(page, show, trace, tmp_path):
    other = traces.write(tmp_path, traces.steady([("/body/two/Conv", "Conv", 200)]), "other.json")
    show("diff", trace, other, tab="Changes")
    assert page.locator("tbody tr").first.locator(".number").all_inner_texts()[:3] == [
        "400 µs",
        "200 µs",
        "-200 µs",
    ]
    open_tab(page, "Table")
    assert len(names(page)) == 4
    press(page, f"B: {other}")
    assert names(page) == ["Conv", "(outside nodes)"]
    assert visit_every_view(page) == {"Roofline", "Memory"}


@pytest.mark.parametrize("width", [1200, 340])
@pytest.mark.parametrize(
    ("model", "words", "empty"),
    [
        (models.cnn, (*QUICK, "--roofline"), set()),
        (models.loop_with_if, (*QUICK, "--by", "node,shape"), set()),
        (models.encoder, (*QUICK, "--dim", "sequence=4,16", "--by", "run"), set()),
        (models.mlp, (*QUICK, "--method", "none"), {"Table", "Modules", "Timeline", "Roofline"}),
        (models.mlp, ("--runs", "0"), {"Latency", "Table", "Modules", "Timeline", "Roofline"}),
    ],
)
def test_every_view_draws_or_says_why_not(page, show, tmp_path, width, model, words, empty):
    page.set_viewport_size({"width": width, "height": 800})
    show("run", models.save(model(), tmp_path), *words)
    assert visit_every_view(page) - {"Memory"} == empty


def test_a_program_has_a_timeline_of_its_sessions(page, tmp_path):
    body = "[serve(ort.InferenceSession(name), 9) for name in ('small.onnx', 'large.onnx')]"
    ortprof("record", "-o", "page.html", "--", *python_program(tmp_path, body), cwd=tmp_path)
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#program canvas")).to_be_visible()
    assert "Table" not in visit_every_view(page)
    ortprof("record", "-o", "page.html", "--", "true", cwd=tmp_path)
    page.reload()
    expect(page.get_by_text("No session of ONNX Runtime was seen")).to_be_visible()


def test_a_generation_shows_its_speed_and_each_phase(page, show, tmp_path):
    show("run", decoders.encoder_decoder(tmp_path / "split", merged=False), "--runs", 3)
    expect(page.get_by_text("Time of a token against the cache's length").first).to_be_visible()
    assert "Table" not in visit_every_view(page)
    show("diff", tmp_path / "split", decoders.encoder_decoder(tmp_path / "merged", merged=True), "--runs", 5)
    expect(page.get_by_text("decode, for each token")).to_be_visible()
    assert "Changes" not in visit_every_view(page)


def test_memory_is_drawn_where_the_trace_has_it(page, show, tmp_path):
    feeds = {"x": models.weights(32, 128)}
    trace = traces.record(models.mlp(), feeds, tmp_path, enable_mem_pattern=False)
    first_node = next(
        event
        for event in reversed(json.loads(trace.read_text()))
        if event["name"] == "/fc1/MatMul_kernel_time"
    )
    show("report", trace, tab="Memory")
    page.locator(".plot").press("Home")
    name, reading = page.locator(".tooltip > *").all_inner_texts()
    amount, unit, *_ = reading.split()
    assert (name, unit) == ("/fc1/MatMul", "kB")
    assert float(amount) == pytest.approx(int(first_node["args"]["mem_bytes_in_use"]) / 1000, rel=0.005)


def test_it_works_in_a_sandboxed_frame(page, trace, tmp_path):
    """As in a notebook."""
    ortprof("report", trace, "-o", tmp_path / "page.html")
    source = html.escape((tmp_path / "page.html").read_text())
    page.set_content(f'<iframe sandbox="allow-scripts" width="900" height="600" srcdoc="{source}"></iframe>')
    frame = page.frame_locator("iframe")
    frame.get_by_role("tab", name="Table").click()
    expect(frame.locator("tr.opens")).to_have_count(3)


def test_a_million_events_of_20000_nodes_stay_small_and_quick(page, tmp_path):
    """Prints its times with pytest -s. The limits leave room for a busy machine."""
    nodes = [
        (f"/layers.{at // 100}/block.{at // 10 % 10}/Op_{at}", f"Op{at % 12}", 2 + at % 97)
        for at in range(20_000)
    ]
    trace = traces.write(tmp_path, traces.steady(nodes, runs=49))
    ortprof("report", trace, "-o", tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 5e6
    started = time.perf_counter()
    page.goto((tmp_path / "page.html").as_uri())
    page.wait_for_function("() => document.querySelector('nav')")
    seconds = {"open": time.perf_counter() - started}

    def measure(name, script):
        seconds[name] = page.evaluate(f"""async () => {{
            const buttons = [...document.querySelectorAll("button")];
            const button = (text) => buttons.find((each) => each.textContent === text);
            const box = document.querySelector("input");
            const start = performance.now();
            {script};
            await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
            return (performance.now() - start) / 1000;
        }}""")

    for text in ("Modules", "+", "Timeline", "+", "Table", "Node", "Calls"):
        measure(f"{len(seconds)}: {text}", f'button("{text}").click()')
    measure("filter", 'box.value = "op_19999"; box.dispatchEvent(new Event("input"))')
    assert names(page) == ["/layers.199/block.9/Op_19999"]
    print({name: round(1000 * value) for name, value in seconds.items()}, "ms")
    assert seconds.pop("open") < 3 and max(seconds.values()) < 1
