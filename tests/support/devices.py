"""Providers that run with no GPU, and the plain Python loop that their latency is held against."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from support import snippets
from support.downloads import from_conda, from_pypi


@dataclass
class Device:
    provider: str
    package: Path
    memory: str = "cpu"
    options: dict = field(default_factory=dict)
    plugin: Path | None = None
    env: dict = field(default_factory=dict)

    def runtime_words(self):
        return ("--runtime", self.package, *(("--plugin", self.plugin) if self.plugin else ()))

    def provider_word(self, **more):
        pairs = ",".join(f"{key}={value}" for key, value in {**self.options, **more}.items())
        return self.provider + (f":{pairs}" if pairs else "")

    def words(self, **more):
        return (*self.runtime_words(), "--provider", self.provider_word(**more))

    def run_python(self, lines, answer):
        return snippets.run_python(lines, answer, self.package, self.env)

    def python_loop_us(self, model, bound=False, reads_back=True, **more):
        """The median run of a built-in provider, on inputs of ones. The model's shapes are fixed."""
        return self.run_python(
            f"""
import time, onnxruntime as ort
if "{self.memory}" == "cuda" and hasattr(ort, "preload_dlls"):
    ort.preload_dlls()
session = ort.InferenceSession({str(model)!r}, providers=[({self.provider!r}, { ({**self.options, **more})!r})])
assert session.get_providers()[0] == {self.provider!r}
feeds = {{each.name: numpy.ones(each.shape, "f4") for each in session.get_inputs()}}
binding = session.io_binding()
for name, array in feeds.items():
    binding.bind_cpu_input(name, array)
for each in session.get_outputs():
    binding.bind_output(each.name, "{self.memory}")
def run():
    if not {bound}:
        return session.run(None, feeds)
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu() if {reads_back} else binding.synchronize_outputs()
times, end = [], time.perf_counter() + 1.5
while (start := time.perf_counter()) < end or len(times) < 20:
    run()
    times.append(time.perf_counter() - start)
""",
            "1e6 * numpy.median(times[5:])",
        )


def webgpu(as_plugin=False):
    mesa = from_conda("mesa-lavapipe", "libvulkan-loader")
    env = {
        "VK_DRIVER_FILES": str(next(mesa.glob("share/vulkan/icd.d/lvp*.json"))),
        "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
        "LD_LIBRARY_PATH": str(mesa / "lib"),
    }
    if not as_plugin:
        return Device("WebGpuExecutionProvider", from_pypi("onnxruntime-webgpu"), "webgpu", env=env)
    plugin = next(from_pypi("onnxruntime-ep-webgpu").glob("*/lib*webgpu.so"))
    return Device("WebGpuExecutionProvider", Path(sys.prefix), "webgpu", plugin=plugin, env=env)


def openvino():
    return Device(
        "OpenVINOExecutionProvider", from_pypi("onnxruntime-openvino"), options={"device_type": "CPU"}
    )


def qnn():
    """Its NPU's library simulates one on x86."""
    folder = from_pypi("onnxruntime-qnn") / "onnxruntime_qnn"
    options = {"backend_path": folder / "libQnnHtp.so"}
    return Device("qnn", Path(sys.prefix), options=options, plugin=folder / "libonnxruntime_providers_qnn.so")
