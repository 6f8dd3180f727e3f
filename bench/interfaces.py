"""The C++ library and the Python package against the command line, and events against json and pandas."""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas
import workloads
from timing import DATA, ORTPROF, ROOT, command, header, medians, real_model, row
from traces import RUNS_FOR_A_MILLION, plain

LIBRARY_CALL = ROOT / "build/release/bin/library-call"
PACKAGE = ROOT / "build/release/python"
sys.path.insert(0, str(PACKAGE))
import ortprof  # noqa: E402


def with_ortprof(trace: Path) -> object:
    return ortprof.events(trace).to_pandas()


def with_pandas(trace: Path) -> object:
    with trace.open() as file:
        return pandas.json_normalize(json.load(file))


def printed(call: Callable[[], object]) -> str:
    return str(call())


def events_against_pandas() -> None:
    header("A million events as a data frame", "Trace", "MB", "ortprof s", "json and pandas s", "Ratio")
    for name, trace in {
        "one thread": plain(),
        "thread statistics": workloads.transformer_trace("threads", RUNS_FOR_A_MILLION, threads=2),
    }.items():
        times = medians(
            {"ours": partial(with_ortprof, trace), "theirs": partial(with_pandas, trace)}, rounds=3
        )
        row(
            name,
            round(trace.stat().st_size / 1e6),
            times["ours"],
            times["theirs"],
            times["theirs"] / times["ours"],
        )


def against_the_command() -> None:
    os.environ["ORTPROF_RUNTIME"] = sys.prefix
    large, small, tiny = plain(), workloads.transformer_trace("small", 16), workloads.transformer()
    resnet, page = real_model("resnet18"), DATA / "x.html"
    # The C++ program's job; then the command, its files and its options.
    work: dict[str, tuple[str, str, list[Path], dict[str, object]]] = {
        "report, 1 MB": ("report", "report", [small], {}),
        "report, a million events": ("report", "report", [large], {}),
        "the same by node": ("nodes", "report", [large], {"by": "node"}),
        "the same as a page": ("html", "report", [large], {"output": page}),
        "diff, two of 1 MB": ("diff-traces", "diff", [small, small], {}),
        "diff, two million events": ("diff-traces", "diff", [large, large], {}),
        "run, small transformer, 20 runs": ("run", "run", [tiny], {"runs": 20}),
        "run, ResNet-18, 20 runs": ("run", "run", [resnet], {"runs": 20}),
        "diff, small transformer, 20 runs": ("diff-models", "diff", [tiny, tiny], {"runs": 20}),
        "tune, small transformer, 2 s": ("tune", "tune", [tiny], {"budget": 2}),
        "runtimes": ("runtimes", "runtimes", [], {}),
    }
    header("To the printed result", "Work", "Command s", "C++ over that", "Python over that")
    for name, (job, verb, files, options) in work.items():
        flags = [f"--{option}={value}" for option, value in options.items()]
        times = medians(
            {
                "command": command(ORTPROF, verb, *files, *flags),
                "c++": command(LIBRARY_CALL, job, files[0] if files else ""),
                "python": partial(printed, partial(getattr(ortprof, verb), *files, **options)),
            }
        )
        row(name, times["command"], times["c++"] / times["command"], times["python"] / times["command"])


def import_time() -> None:
    python = [sys.executable, "-c"]
    start = f"import sys; sys.path.insert(0, {str(PACKAGE)!r})"
    times = medians(
        {"bare": command(*python, start), "ours": command(*python, start + "; import ortprof")}, 21
    )
    header("A new interpreter", "Start s", "With import ortprof s")
    row(times["bare"], times["ours"])


def main() -> None:
    events_against_pandas()
    against_the_command()
    import_time()
