"""Netron and Model Explorer, from PyPI, show ortprof's files in Chromium."""

import contextlib
import os
import socket
import subprocess
import sys
import time
import urllib.request

from full.test_page import browser  # noqa: F401
from playwright.sync_api import expect
from support import models
from support.command import QUICK, ortprof
from support.downloads import FOLDER

VIEWERS = FOLDER / "viewers"


@contextlib.contextmanager
def serving(code):
    if not VIEWERS.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", VIEWERS]
        subprocess.run(
            [*install, "--no-deps", "netron", "ai-edge-model-explorer", "model-explorer-onnx"], check=True
        )
        subprocess.run(
            [*install, "flask", "ipython", "dacite", "portpicker", "termcolor", "watchdog"], check=True
        )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"PYTHONPATH": str(VIEWERS), "BROWSER": "true"}
    server = subprocess.Popen([sys.executable, "-c", code.replace("PORT", str(port))], env=environment)
    try:
        for _ in range(300):
            with contextlib.suppress(OSError):
                urllib.request.urlopen(f"http://127.0.0.1:{port}")
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()


def local_page(chromium, address):
    page = chromium.new_page(viewport={"width": 1200, "height": 760})
    page.route(lambda url: not url.startswith((address, "blob:", "data:")), lambda route: route.abort())
    return page


def test_netron_shows_a_nodes_metrics(browser, tmp_path):  # noqa: F811
    model = models.save(models.cnn(), tmp_path)
    ortprof("run", model, *QUICK, "-o", tmp_path / "x.netron.json")
    with serving(
        "import netron; netron.start(None, ('127.0.0.1', PORT), browse=False); netron.wait()"
    ) as address:
        page = local_page(browser, address)
        page.context.add_cookies([{"name": "consent", "value": "1", "url": address}])
        page.goto(address)
        page.locator("#open-file-button").wait_for()
        page.locator("#open-file-dialog").set_input_files(model)
        page.locator(".graph-node").first.wait_for()
        page.locator("#open-file-dialog").set_input_files(tmp_path / "x.netron.json")
        page.wait_for_timeout(1000)
        page.locator(".node-item", has_text="MatMul").first.click()
        expect(page.locator("#sidebar")).to_contain_text("Metrics")
        assert "time (µs)" in [field.input_value() for field in page.locator("#sidebar input").all()]


def test_model_explorer_colours_the_graph(browser, tmp_path):  # noqa: F811
    model = models.save(models.cnn(), tmp_path)
    ortprof("run", model, *QUICK, "-o", tmp_path / "x.explorer.json")
    code = f"""import model_explorer, pathlib
config = model_explorer.config().add_model_from_path({str(model)!r})
config.add_node_data_from_path({str(tmp_path / "x.explorer.json")!r})
pathlib.Path({str(tmp_path / "query")!r}).write_text(config.to_url_param_value())
model_explorer.visualize_from_config(config, '127.0.0.1', PORT, ['model_explorer_onnx'], no_open_in_browser=True)
"""
    with serving(code) as address:
        page = local_page(browser, address)
        page.goto(f"{address}/?data={(tmp_path / 'query').read_text()}")
        expect(page.locator("node-data-provider-summary-panel")).to_contain_text("Sum", timeout=60_000)
        expect(page.locator("node-data-provider-summary-panel")).to_contain_text("GlobalAveragePool")
