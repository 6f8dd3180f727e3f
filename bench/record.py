"""`record`: what it adds to a run and to five real programs, and its figures against their own timers."""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from timing import DATA, ORTPROF, ROOT, Words, cached, header, real_folder, row

PROGRAMS = ROOT / "bench/programs"
PACKAGES = (
    "onnxruntime",
    "rapidocr",
    "opencv-python-headless",
    "piper-tts",
    "sherpa-onnx",
    "onnxruntime-genai",
)
ROUNDS = 9
LOOP = """
import sys, time, numpy, onnxruntime as ort
options = ort.SessionOptions()
options.intra_op_num_threads = 1
session, feeds = ort.InferenceSession(sys.argv[1], options), {"x": numpy.ones((32, 128), "f")}
start = time.perf_counter()
for _ in range(int(sys.argv[2])):
    session.run(None, feeds)
print(1e6 * (time.perf_counter() - start))
"""


def run(*words: object, **variables: str) -> str:
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "ORT_DISABLE_TELEMETRY": "1", **variables}
    done = subprocess.run(list(map(str, words)), env=environment, capture_output=True, text=True, check=True)
    return done.stdout


def cost_of_a_run() -> None:
    runs = 100_000
    text = (
        '<ir_version: 8, opset_import: ["" : 17]> g (float[32, 128] x) => (float[32, 128] y) { y = Neg(x) }'
    )
    model = cached("neg.onnx", lambda path: onnx.save(onnx.parser.parse_model(text), path))
    library = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*"))
    header("The cost of a run", "Caller", "Alone µs", "Added µs")
    loops: dict[str, Words] = {
        "C++": [ORTPROF.with_name("native-program"), library, model, "path", runs],
        "Python": [sys.executable, "-c", LOOP, model, runs],
    }
    for name, words in loops.items():
        alone, recorded = [], []
        for _ in range(ROUNDS):
            alone.append(float(run(*words).split()[-1]) / runs)
            recorded.append(float(run(ORTPROF, "record", "--", *words).split()[-1]) / runs)
        row(
            name,
            statistics.median(alone),
            statistics.median(b - a for a, b in zip(alone, recorded, strict=True)),
        )


def programs_python() -> Path:
    """An environment of the programs' own, which has no ortprof."""
    python = DATA / "programs/bin/python"
    if not python.with_name("piper").exists():
        run(sys.executable, "-m", "venv", python.parents[1])
        run(python, "-m", "pip", "install", *PACKAGES)
        # RapidOCR asks for the OpenCV that needs a display's libraries.
        run(python, "-m", "pip", "install", "--force-reinstall", "--no-deps", "opencv-python-headless")
    return python


def write_voice(folder: Path) -> None:
    """A Piper voice, with what sherpa-onnx needs to read it too."""
    from huggingface_hub import hf_hub_download

    file = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    folder.mkdir()
    config = Path(
        shutil.copyfile(hf_hub_download("rhasspy/piper-voices", file + ".json"), folder / "voice.onnx.json")
    )
    phonemes = json.loads(config.read_text())["phoneme_id_map"]
    (folder / "tokens.txt").write_text("".join(f"{text} {ids[0]}\n" for text, ids in phonemes.items()))
    model = onnx.load(hf_hub_download("rhasspy/piper-voices", file))
    facts = "model_type=vits comment=piper language=English voice=en-us has_espeak=1 n_speakers=1 sample_rate=22050"
    onnx.helper.set_model_props(model, dict(fact.split("=") for fact in facts.split()))
    onnx.save(model, folder / "voice.onnx")


def real_programs() -> dict[str, Words]:
    python, voice = programs_python(), cached("voice", write_voice)
    return {
        "RapidOCR": [python, PROGRAMS / "ocr.py"],
        "Piper": [python, PROGRAMS / "voice.py", voice / "voice.onnx"],
        "Whisper under Optimum": [sys.executable, PROGRAMS / "transcribe.py", real_folder("whisper")],
        "onnxruntime-genai": [python, PROGRAMS / "chat.py", real_folder("smollm-int4")],
        "sherpa-onnx": [python, PROGRAMS / "sherpa.py", voice],
    }


def seconds_of(words: Words, **variables: str) -> float:
    start = time.perf_counter()
    run(*words, **variables)
    return time.perf_counter() - start


def recorded(words: Words, scratch: Path, *options: object, **variables: str) -> Any:
    run(ORTPROF, "record", "-o", scratch / "report.json", *options, "--", *words, **variables)
    return json.loads((scratch / "report.json").read_text())["program"]


def compare(name: str, words: Words, scratch: Path) -> None:
    figures: list[tuple[float, ...]] = []
    has_profiler = name not in ("onnxruntime-genai", "sherpa-onnx")
    timer = scratch / "timer.json"
    for turn in range(ROUNDS):
        alone = seconds_of(words)
        # These options sample the inputs as usual, and save the time of the replay.
        program = recorded(words, scratch, "--method=none", f"--keep={scratch}/{turn}", OWN_TIMER=str(timer))
        shutil.rmtree(scratch / str(turn))
        profiled = (
            seconds_of(words, OWN_PROFILER=str(scratch / "trace")) if has_profiler and turn < 3 else math.nan
        )
        own = sum(json.loads(timer.read_text()))
        figures.append(
            (alone, program["wall_us"] / 1e6 / alone, profiled / alone, program["runs_us"] / 1e6 / own)
        )
    start = time.perf_counter()
    wall = recorded(words, scratch)["wall_us"] / 1e6
    columns = [
        [figure for figure in column if not math.isnan(figure)] for column in zip(*figures, strict=True)
    ]
    row(
        name,
        *(statistics.median(column) if column else "" for column in columns),
        time.perf_counter() - start - wall,
    )


def tune(words: Words) -> None:
    result: Any = json.loads(run(ORTPROF, "tune", "--format", "json", "--", *words))
    flags = result["best"]["flags"]
    gains = []
    with tempfile.TemporaryDirectory() as scratch:
        for _ in range(ROUNDS):
            alone = seconds_of(words)
            gains.append(1e6 * alone / recorded(words, Path(scratch), "--method=none", *flags)["wall_us"])
    header("tune on RapidOCR", "Flags", "Its gain", "Measured apart")
    row(" ".join(flags), result["best"]["speedup"], statistics.median(gains))


def main() -> None:
    cost_of_a_run()
    programs = real_programs()
    header(
        "Real programs", "Program", "Alone s", "Recorded", "enable_profiling", "Runs / own timer", "Replay s"
    )
    for name, words in programs.items():
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, words, Path(scratch))
    tune(programs["RapidOCR"])
