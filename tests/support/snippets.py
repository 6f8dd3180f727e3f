"""Runs the code that ortprof prints."""

import json
import os
import subprocess
import sys
from pathlib import Path

PREFIX = Path(sys.prefix)
HEADERS = PREFIX / "include/onnxruntime/core/session"
START = (
    "#define ORT_API_MANUAL_INIT\n#include <onnxruntime_cxx_api.h>\n#include <dlfcn.h>\n#include <iostream>\n"
)


def run_python(lines, answer, package=None, env=None, cwd=None):
    """The value of the expression `answer` after the lines, with the onnxruntime in the folder `package`."""
    script = f"import json, numpy\n{lines}\nprint('answer', json.dumps({answer}))"
    env = {**os.environ, **(env or {}), "PYTHONPATH": str(package or "")}
    done = subprocess.run([sys.executable, "-c", script], env=env, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.rpartition("answer")[2])


def compile_cpp(source, *words):
    subprocess.run(
        [os.environ["CXX"], "-std=c++17", f"-I{HEADERS}", "-xc++", "-", *words],
        input=START + source,
        text=True,
        check=True,
    )


def check_cpp(snippets):
    """Each may use `env`, and use or declare `options`, `run_options` and `session`."""
    given = "Ort::Env& env, Ort::SessionOptions& options, Ort::RunOptions& run_options, Ort::Session& session"
    compile_cpp(
        "".join(f"void f{at}({given}) {{ {{\n{lines}\n}} }}\n" for at, lines in enumerate(snippets)),
        "-fsyntax-only",
    )


def run_cpp(lines, runtime, folder, env=None):
    """Runs the lines on the library and version that a result names. Returns ORT's log."""
    api = min(int(runtime["version"].split(".")[1]), 24)
    compile_cpp(
        f"""int main() {{
            void* library = dlopen({json.dumps(runtime["path"])}, RTLD_NOW);
            Ort::InitApi(reinterpret_cast<const OrtApiBase* (*)()>(dlsym(library, "OrtGetApiBase"))()->GetApi({api}));
            Ort::Env env(ORT_LOGGING_LEVEL_VERBOSE);
            {lines}
            std::_Exit(0);
        }}""",
        "-ldl",
        f"-Wl,-rpath,{PREFIX / 'lib'}",
        "-o",
        folder / "snippet",
    )
    done = subprocess.run(
        [folder / "snippet"], env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stderr
