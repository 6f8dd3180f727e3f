"""One function for each command."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _ort
from ._errors import UsageError
from ._feeds import to_arrays
from ._keywords import (
    Command,
    DiffOptions,
    Feeds,
    Model,
    OptimizeOptions,
    RecordOptions,
    ReportOptions,
    RunOptions,
    RuntimesOptions,
    SideOptions,
    TuneOptions,
)
from ._merging import Trace, flatten, merge
from ._native import core
from ._options import checked_path, fraction_of, make_command, set_run_options
from ._results import Comparison, Optimization, Report, Runtimes, Sweep, Tuning
from ._scratch import Scratch
from ._signatures import checked, keywords

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from typing_extensions import Unpack


@keywords(RecordOptions)
def record(command: Command, **options: Unpack[RecordOptions]) -> Report:
    """Runs a program and profiles its sessions, as `ortprof record` does.

    `command` is a list of words. Session options override the program's own. A program that fails raises
    nothing: its status is in `program.exit_status`.
    """
    given: dict[str, Any] = {**options, "command": command}
    keep = given.pop("keep", "")
    with Scratch() as scratch:
        recording = make_command("record", given, scratch)
        recording.run.keep = checked_path(keep)
        return Report(recording.execute())


@keywords(RunOptions)
def run(
    model: Model, feeds: Feeds | Iterable[Feeds] | None = None, **options: Unpack[RunOptions]
) -> Report | Sweep:
    """Measures a model and profiles it, as `ortprof run` does.

    `feeds` maps input names to arrays, and several such samples take turns. Inputs that it leaves out come
    from the graph. Each keyword is the command line's option: `threads=2`, `dim={"batch": 4}`, `by="node"`.
    A list of sizes gives a Sweep.
    """
    with Scratch() as scratch:
        result = _for_running("run", {**options, "model": model, "feeds": feeds}, scratch, model).execute()
    return Sweep(result) if result.kind == "Sweep" else Report(result)


@keywords(ReportOptions)
def report(
    *traces: Trace | Iterable[Trace], executor: Executor | None = None, **options: Unpack[ReportOptions]
) -> Report:
    """Analyses traces, folders of traces and saved profiles, as `ortprof report` does.

    Reports count as traces, so this also merges them, or groups one in another way. With an
    `executor`, each file is read by one of its workers, and the result is the same.
    """
    parts = flatten(traces)
    if not parts:
        raise UsageError("name a trace.")
    files = [checked_path(part) for part in parts if isinstance(part, str)]
    with Scratch() as scratch:
        command = make_command("report", options, scratch)
        command.traces = files
        if executor is None and files == parts:
            return Report(command.execute())
        return Report(command.report(merge(parts, executor)))


@keywords(DiffOptions)
def diff(
    *sides: Model | Report, feeds: Feeds | Iterable[Feeds] | None = None, **options: Unpack[DiffOptions]
) -> Comparison:
    """Compares side B with side A, as `ortprof diff` does.

    A side is a model, a trace, a saved profile or a Report. With one model, or with a program as `command`, both sides use it. The
    keywords `a` and `b` hold options for one side only: `diff(model, a={"threads": 1}, b="--threads 2")`.
    """
    common: dict[str, Any] = {**options, "feeds": feeds}
    if "command" in common and sides:
        raise UsageError("give diff either models or a command, not both.")
    sides = ("",) if "command" in common else sides
    sides = sides or tuple(
        common.pop(name) for name in (["model"] if "model" in common else "ab") if name in common
    )
    if len(sides) not in (1, 2):
        raise UsageError(
            "diff has two sides, and this is one too many." if sides else "name two models or traces."
        )
    own_a, own_b = common.pop("a", {}), common.pop("b", {})
    with Scratch() as scratch:
        command = _for_running("diff", common, scratch, sides[0])
        command.side_b = command.run
        files = ["" if isinstance(side, Report) else checked_path(scratch.model(side)) for side in sides]
        command.run.model, command.side_b.model = files[0], files[-1]
        labels = [_set_side(command.run, "a", own_a, scratch), _set_side(command.side_b, "b", own_b, scratch)]
        command.labels = [own or given for own, given in zip(labels, command.labels, strict=True)]
        reports = [side._native if isinstance(side, Report) else None for side in sides]
        return Comparison(command.diff(reports) if any(reports) else command.execute())


@keywords(TuneOptions)
def tune(
    model: Model = "", feeds: Feeds | Iterable[Feeds] | None = None, **options: Unpack[TuneOptions]
) -> Tuning:
    """Searches the session settings for the fastest, as `ortprof tune` does.

    With `command` in place of a model, it tunes a program. The options given are the baseline.
    Ctrl-C during the search returns the best so far.
    """
    with Scratch() as scratch:
        return Tuning(
            _for_running("tune", {**options, "model": model, "feeds": feeds}, scratch, model).execute()
        )


@keywords(OptimizeOptions)
def optimize(
    model: Model, feeds: Feeds | Iterable[Feeds] | None = None, **options: Unpack[OptimizeOptions]
) -> Optimization:
    """Searches rewrites of a model for the fastest within `max_error`, as `ortprof optimize` does.

    An `output` that ends in .onnx gets the model. `metric(original, candidate)` takes both sides' outputs on one
    sample, as dicts of arrays, and returns an error. Its mean is then what `max_error` limits.
    """
    given: dict[str, Any] = {**options, "model": model, "feeds": feeds}
    metric, limit = given.pop("metric", None), given.pop("max_error", None)
    with Scratch() as scratch:
        command = _for_running("optimize", given, scratch, model)
        command.optimize_options.is_model_in_memory = not isinstance(model, str | os.PathLike)
        if limit is not None:
            is_plain = metric and not isinstance(limit, str)
            command.optimize_options.max_error = float(limit) if is_plain else fraction_of("max_error", limit)
        if not options.get("runtime") and _ort.library():
            command.optimize_options.python = sys.executable
        return Optimization(
            command.optimize(metric and (lambda a, b: float(metric(to_arrays(a), to_arrays(b)))))
        )


@keywords(RuntimesOptions)
def runtimes(**options: Unpack[RuntimesOptions]) -> Runtimes:
    """Lists the builds of ONNX Runtime that are found, as `ortprof runtimes` does."""
    return Runtimes(make_command("runtimes", options, Scratch()).execute())


def _for_running(action: str, options: dict[str, Any], scratch: Scratch, subject: object) -> core.Command:
    is_workload = isinstance(subject, str | os.PathLike) and core.is_kept_workload(checked_path(subject))
    # A program or a workload brings its own.
    is_given = options.get("runtime") or os.environ.get("ORTPROF_RUNTIME") or "command" in options
    if not is_given and not is_workload and (library := _ort.library()):
        options["runtime"] = library
    return make_command(action, options, scratch)


def _set_side(side: core.RunOptions, name: str, own: Any, scratch: Scratch) -> str:
    """Returns the side's label, if its options hold one."""
    labels: list[str] = []
    if isinstance(own, str):
        side.as_side(lambda: labels.append(side.parse_flags(name, own)))
    elif isinstance(own, Mapping):
        options = checked(own, list(SideOptions.__annotations__))
        labels.append(options.pop("label", ""))
        side.as_side(lambda: set_run_options(side, options, scratch))
    else:
        raise UsageError(f"{name} takes a dict of options, or one string of flags.")
    return labels[0]
