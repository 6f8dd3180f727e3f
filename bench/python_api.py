"""The Python package against the command line, and its events against json and pandas."""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas
import workloads
from timing import ORTPROF, ROOT, command, header, medians, real_model, row
from traces import RUNS_FOR_A_MILLION, plain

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
    large, small = plain(), workloads.transformer_trace("small", 30)
    model = real_model("resnet18")
    header("Python against the command, to the printed table", "Work", "Command s", "Python s", "Ratio")
    for name, (words, call) in {
        "report, a million events": (["report", large], lambda: ortprof.report(large)),
        "report by node": (["report", large, "--by", "node"], lambda: ortprof.report(large, by="node")),
        "report, 1 MB": (["report", small], lambda: ortprof.report(small)),
        "diff, two million events": (["diff", large, large], lambda: ortprof.diff(large, large)),
        "run, ResNet-18, 20 runs": (["run", model, "--runs", 20], lambda: ortprof.run(model, runs=20)),
    }.items():
        times = medians({"command": command(ORTPROF, *words), "python": partial(printed, call)})
        row(name, times["command"], times["python"], times["python"] / times["command"])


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
